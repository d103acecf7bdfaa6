use kernel_assay::kernels::{DeviceCsr, Options, Transpose, TransposeVariant, Transposed};

use crate::model::Matrix;
use crate::{Setup, kernel_of, on_a_device, submit};

/// They take one, two and three rounds, and have both short and long columns.
fn matrices() -> [Matrix; 7] {
    [
        Matrix::banded(101, 14),
        Matrix::scattered(901, 200, |row| if row % 9 == 0 { 30 } else { 0 }),
        Matrix::scattered(41, 4001, |row| if row == 7 { 3000 } else { row % 3 }),
        Matrix::scattered(30, 70_001, |_| 9),
        Matrix::scattered(2500, 1, |_| 1),
        Matrix::scattered(5, 0, |_| 0),
        Matrix::scattered(0, 3, |_| 0),
    ]
}

#[test]
fn a_transpose_is_right_by_each_devices_own_kernel() {
    for (setup, kernel) in
        [(Setup::Bare, TransposeVariant::Serial), (Setup::AsOnAGpu, TransposeVariant::Tiles)]
    {
        on_a_device(setup, async |context| {
            for a in matrices() {
                let on_device = DeviceCsr::upload(context, a.slices())?;
                let plan = Transpose::new(context, &on_device, Options::default())?;
                let c = DeviceCsr::allocate(context, plan.shape())?;
                submit(context, |encoder| plan.encode(encoder, &c))?;
                assert!(Matrix::read(context, &c).await? == a.transposed(), "{:?}", c.shape());
                assert_eq!(kernel_of(plan.choice()), kernel.name());
            }
            Ok(())
        });
    }
}

#[test]
fn a_transposed_copy_follows_new_values_when_it_is_told_to() {
    for setup in [Setup::Bare, Setup::AsOnAGpu] {
        on_a_device(setup, async |context| {
            for a in matrices().into_iter().step_by(2) {
                let (on_device, changed) =
                    (DeviceCsr::upload(context, a.slices())?, a.with_values(1));
                let copy = Transposed::new(context, &on_device)?;
                context.queue().write_buffer(
                    on_device.values(),
                    0,
                    bytemuck::cast_slice(&changed.values),
                );
                assert!(Matrix::read(context, copy.matrix()).await? == a.transposed());
                submit(context, |encoder| {
                    copy.encode_values(encoder);
                    Ok(())
                })?;
                assert!(Matrix::read(context, copy.matrix()).await? == changed.transposed());
            }
            Ok(())
        });
    }
}
