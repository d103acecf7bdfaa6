use std::collections::BTreeSet;

use kernel_assay::kernels::{
    Context, CsrPair, DeviceCsr, Error, Options, Spgeam, SpgeamVariant, Spgemm, SpgemmVariant,
};
use kernel_assay::wgpu;

use crate::model::Matrix;
use crate::{Setup, crossed, exact_buffer, kernel_of, on_a_device, submit};

/// Gives both operands new values, on the device and here.
fn renewed(
    context: &Context,
    operands: &CsrPair<f32>,
    [a, b]: &[Matrix; 2],
) -> Result<[Matrix; 2], Error> {
    let [a, b] = [a.with_values(5), b.with_values(6)];
    let [a_values, b_values] = [&a, &b].map(|matrix| exact_buffer(context, &matrix.values));
    submit(context, |encoder| operands.encode_values(encoder, &a_values, &b_values))?;
    Ok([a, b])
}

fn joined(context: &Context, [a, b]: &[Matrix; 2]) -> Result<CsrPair<f32>, Error> {
    let (a, b) = (DeviceCsr::upload(context, a.slices())?, DeviceCsr::upload(context, b.slices())?);
    CsrPair::join(context, &a, &b)
}

#[test]
fn every_product_can_be_repeated_for_new_values_and_a_gpu_picks_each_method() {
    let pairs = [
        [Matrix::banded(21, 3), Matrix::banded(21, 2)],
        [Matrix::banded(201, 3), Matrix::with_columns(201, 50_001, |row| row..row + 5)],
        [Matrix::scattered(301, 900, |_| 9), Matrix::scattered(900, 50_001, |_| 9)],
        [Matrix::scattered(2, 900, |_| 700), Matrix::scattered(900, 1 << 17, |_| 40)],
        [
            Matrix::scattered(9, 900, |row| 300 * usize::from(row == 4)),
            Matrix::scattered(900, 1 << 20, |_| 12),
        ],
        [Matrix::scattered(5, 3, |_| 0), Matrix::banded(3, 1)],
        [Matrix::scattered(0, 3, |_| 0), Matrix::banded(3, 1)],
    ];
    for setup in [Setup::Bare, Setup::AsOnAGpu] {
        on_a_device(setup, async |context| {
            let mut picked = BTreeSet::new();
            for variant in SpgemmVariant::ALL {
                // One plan takes every pair in turn, so its scratch is reused.
                let mut plan = Spgemm::new(context, Options::variant(*variant));
                for pair @ [a, b] in &pairs {
                    let operands = joined(context, pair)?;
                    let c = plan.compute(&operands, |shape| DeviceCsr::allocate(context, shape));
                    let c = c.await?;
                    assert!(Matrix::read(context, &c).await? == a.times(b), "{variant:?}");

                    let [a, b] = renewed(context, &operands, pair)?;
                    for c in [DeviceCsr::allocate(context, c.shape())?, c] {
                        submit(context, |encoder| plan.encode(encoder, &c))?;
                        assert!(Matrix::read(context, &c).await? == a.times(&b), "{variant:?}");
                    }
                    if *variant == SpgemmVariant::Auto {
                        picked.insert(kernel_of(plan.choice()));
                    }
                }
            }
            if setup == Setup::AsOnAGpu {
                let has_bitmaps = picked.remove("bitmap_rows");
                let profile = context.profile();
                let has_atomics = profile.features.contains(wgpu::Features::SHADER_FLOAT32_ATOMIC);
                assert_eq!(has_bitmaps, has_atomics && profile.loop_cap.is_none());
                assert_eq!(Vec::from_iter(picked), ["hash_row", "merge_path", "merge_rows"]);
            }
            Ok(())
        });
    }
}

#[test]
fn every_sum_can_be_repeated_for_new_values_and_a_gpu_picks_each_method() {
    let pairs = [
        [Matrix::banded(201, 3), Matrix::banded(201, 3)],
        [Matrix::banded(901, 3), Matrix::scattered(901, 901, |row| row % 50)],
        // As many entries, so only the device can tell that the patterns differ.
        [Matrix::banded(64, 0), Matrix::scattered(64, 64, |_| 1)],
        [Matrix::scattered(3, 3, |_| 0), Matrix::banded(3, 1)],
        [Matrix::scattered(0, 3, |_| 0), Matrix::scattered(0, 3, |_| 0)],
    ];
    for setup in [Setup::Bare, Setup::AsOnAGpu] {
        on_a_device(setup, async |context| {
            let mut picked = BTreeSet::new();
            for (pair @ [a, b], variant) in crossed(&pairs, SpgeamVariant::ALL) {
                let mut plan = Spgeam::new(context, Options::variant(variant));
                let operands = joined(context, pair)?;
                let allocate = |shape| DeviceCsr::allocate(context, shape);
                let c = plan.compute(&operands, 2.0, -1.0, allocate).await?;
                assert!(Matrix::read(context, &c).await? == a.plus(b, 2.0, -1.0), "{variant:?}");

                let fresh = allocate(plan.analyse(&operands).await?)?;
                let [a, b] = renewed(context, &operands, pair)?;
                for c in [fresh, c] {
                    submit(context, |encoder| plan.encode(encoder, &c, 0.0, 3.0))?;
                    assert!(
                        Matrix::read(context, &c).await? == a.plus(&b, 0.0, 3.0),
                        "{variant:?}"
                    );
                }
                if variant == SpgeamVariant::Auto {
                    picked.insert(kernel_of(plan.choice()));
                }
            }
            if setup == Setup::AsOnAGpu {
                assert_eq!(Vec::from_iter(picked), ["merge_path", "same_pattern"]);
            }
            Ok(())
        });
    }
}

#[test]
fn a_result_can_be_the_operand_of_another_plan() {
    on_a_device(Setup::Bare, async |context| {
        let a = Matrix::scattered(99, 99, |row| row % 5);
        let (on_device, allocate) =
            (DeviceCsr::upload(context, a.slices())?, |shape| DeviceCsr::allocate(context, shape));
        let (mut plan, mut power) = (Spgemm::new(context, Options::default()), on_device.clone());
        for _ in 0..2 {
            power = plan.compute(&CsrPair::join(context, &power, &on_device)?, allocate).await?;
        }
        assert_eq!(Matrix::read(context, &power).await?, a.times(&a).times(&a));
        Ok(())
    });
}
