use std::collections::BTreeSet;

use kernel_assay::kernels::{DeviceCsr, Options, Sddmm};

use crate::model::{Matrix, numbers};
use crate::{Setup, crossed, exact_buffer, on_a_device, submit};

#[test]
fn a_sampled_product_is_right_with_each_size_of_team() {
    let matrices = [
        Matrix::banded(23, 4),
        Matrix::scattered(301, 50, |row| if row % 40 == 3 { row % 7 } else { 0 }),
        Matrix::scattered(5, 0, |_| 0),
    ];
    for (setup, widths, expected) in [
        (Setup::Bare, &[0, 5, 8][..], &["entries"][..]),
        (
            Setup::AsOnAGpu,
            &[4, 8, 3, 44],
            &["entries", "teams, 2 lanes", "teams, 4 lanes", "teams, 8 lanes"],
        ),
    ] {
        on_a_device(setup, async |context| {
            let mut picked = BTreeSet::new();
            for (a, width) in crossed(&matrices, widths) {
                let on_device = DeviceCsr::upload(context, a.slices())?;
                let plan = Sddmm::new(context, &on_device, width, Options::default())?;
                let (u, v) = (numbers(a.rows() * width, 1), numbers(a.cols * width, 2));
                let [u_buffer, v_buffer, c] =
                    [&u, &v, &vec![f32::NAN; a.values.len()]].map(|it| exact_buffer(context, it));
                submit(context, |encoder| plan.encode(encoder, &u_buffer, &v_buffer, &c))?;
                let dot = |row: usize, column: u32| -> f32 {
                    (0..width).map(|at| u[row * width + at] * v[column as usize * width + at]).sum()
                };
                let of_row = |row| a.row(row).map(move |(column, value)| value * dot(row, column));
                let right = Vec::from_iter((0..a.rows()).flat_map(of_row));
                assert_eq!(context.read::<f32>(&c, right.len()).await?, right, "{width}");
                picked.insert(plan.choice().variant.clone());
            }
            assert_eq!(Vec::from_iter(picked), expected);
            Ok(())
        });
    }
}
