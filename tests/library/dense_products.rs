use kernel_assay::kernels::{
    Choice, Context, CsrSlices, DeviceCsr, Dsmm, Error, Options, Recording, Spmm, SpmmVariant,
    Spmv, SpmvVariant,
};
use kernel_assay::wgpu;

use crate::model::{Matrix, numbers};
use crate::{Setup, crossed, exact_buffer, kernel_of, on_a_device, submit};

fn matrices() -> [Matrix; 8] {
    [
        Matrix::banded(301, 1),
        Matrix::banded(203, 14),
        Matrix::scattered(2001, 1503, |row| if row % 40 == 0 { 60 } else { 0 }),
        Matrix::scattered(301, 4001, |row| if row == 7 { 3000 } else { row % 3 }),
        Matrix::scattered(9, 30_001, |row| if row == 2 { 12_000 } else { 1 }),
        Matrix::scattered(5, 3, |_| 0),
        Matrix::scattered(5, 0, |_| 0),
        Matrix::scattered(0, 3, |_| 0),
    ]
}

/// Runs a plan twice, on buffers of exactly the size needed and with new values in the matrix.
/// `place` gives the index of an element, from its row, its dense vector and the number of rows.
async fn check(
    context: &Context,
    (a, on_device): (&Matrix, &DeviceCsr<f32>),
    width: usize,
    place: impl Fn(usize, usize, usize) -> usize,
    encode: impl Fn(&mut wgpu::CommandEncoder, [&wgpu::Buffer; 2], f32, f32) -> Result<(), Error>,
) -> Result<(), Error> {
    for (seed, alpha, beta) in [(1, 2.0, -1.0), (2, 1.0, 0.0)] {
        let a = a.with_values(seed);
        context.queue().write_buffer(on_device.values(), 0, bytemuck::cast_slice(&a.values));
        let (x, mut y) = (numbers(a.cols * width, seed), numbers(a.rows() * width, seed + 2));
        let old_y = if beta == 0.0 { vec![f32::NAN; y.len()] } else { y.clone() };
        let (x_buffer, y_buffer) = (exact_buffer(context, &x), exact_buffer(context, &old_y));
        submit(context, |encoder| encode(encoder, [&x_buffer, &y_buffer], alpha, beta))?;
        for (row, vector) in (0..a.rows()).flat_map(|row| (0..width).map(move |at| (row, at))) {
            let product = a.row_times(row, |column| x[place(column, vector, a.cols)]);
            let element = &mut y[place(row, vector, a.rows())];
            *element = alpha * product + beta * *element;
        }
        assert!(context.read::<f32>(&y_buffer, y.len()).await? == y, "{:?}", on_device.shape());
    }
    Ok(())
}

/// Makes a plan of one type, checks it, and gives its choice.
macro_rules! checked {
    ($context:expr, $a:expr, $width:expr, $place:expr, $on_device:ident => $plan:expr) => {{
        let $on_device = DeviceCsr::upload($context, $a.slices())?;
        let plan = $plan.await?;
        let encode = |encoder: &mut _, [x, y]: [&_; 2], alpha, beta| {
            plan.encode_values(encoder);
            plan.encode(encoder, x, y, alpha, beta)
        };
        check($context, ($a, &$on_device), $width, $place, encode).await?;
        Ok(plan.choice().clone())
    }};
}

pub async fn checked_spmv(
    context: &Context,
    a: &Matrix,
    options: Options<SpmvVariant>,
) -> Result<Choice, Error> {
    checked!(context, a, 1, |row, _, _| row, matrix => Spmv::new(context, &matrix, options))
}

pub async fn checked_spmm(
    context: &Context,
    a: &Matrix,
    width: usize,
    options: Options<SpmmVariant>,
) -> Result<Choice, Error> {
    let place = |row, at, _| row * width + at;
    checked!(context, a, width, place, matrix => Spmm::new(context, &matrix, width, options))
}

pub async fn checked_dsmm(
    context: &Context,
    a: &Matrix,
    width: usize,
    options: Options<SpmmVariant>,
) -> Result<Choice, Error> {
    let place = |row, at, len| at * len + row;
    checked!(context, a, width, place, matrix => Dsmm::new(context, &matrix, width, options))
}

/// That the kernel is the one that was asked for, or is `sliced` and refuses a long row.
fn assert_obeyed(outcome: Result<Choice, Error>, name: &str, a: &Matrix) -> Result<(), Error> {
    match outcome {
        Err(Error::Limit(_)) if name == "sliced" && a.longest_row() > 2047 => {}
        outcome => assert!([&kernel_of(&outcome?), "auto"].contains(&name), "{name}"),
    }
    Ok(())
}

#[test]
fn every_spmv_is_right() {
    for setup in [Setup::Bare, Setup::AsOnAGpu] {
        on_a_device(setup, async |context| {
            for (a, variant) in crossed(&matrices(), SpmvVariant::ALL) {
                let outcome = checked_spmv(context, a, Options::variant(variant)).await;
                assert_obeyed(outcome, variant.name(), a)?;
            }
            Ok(())
        });
    }
}

#[test]
fn every_spmm_and_dsmm_is_right() {
    for (setup, widths) in [(Setup::Bare, &[0, 5][..]), (Setup::AsOnAGpu, &[1, 6, 16])] {
        on_a_device(setup, async |context| {
            for ((a, variant), width) in crossed(&crossed(&matrices(), SpmmVariant::ALL), widths) {
                let options = Options::variant(*variant);
                assert_obeyed(checked_spmm(context, a, width, options).await, variant.name(), a)?;
                assert_obeyed(checked_dsmm(context, a, width, options).await, variant.name(), a)?;
            }
            Ok(())
        });
    }
}

#[test]
fn a_repeated_product_creates_nothing_and_submits_nothing() {
    on_a_device(Setup::Bare, async |context| {
        let a = DeviceCsr::upload(context, Matrix::banded(50, 2).slices())?;
        let plan = Spmv::new(context, &a, Options::variant(SpmvVariant::MergePath)).await?;
        let (x, y) = (context.upload(&numbers(50, 0))?, context.zeros::<f32>(50)?);
        let first = plan.recording(&x, &y, 1.0, 0.0)?;
        let mut unsubmitted = context.device().create_command_encoder(&Default::default());
        plan.encode(&mut unsubmitted, &y, &x, 1.0, 0.0)?;
        plan.encode(&mut unsubmitted, &x, &y, 1.0, 0.0)?;
        assert!(std::ptr::eq(first.steps(), plan.recording(&x, &y, 1.0, 0.0)?.steps()));
        assert_eq!(context.read::<f32>(&y, 50).await?, [0.0; 50]);
        Ok(())
    });
}

#[test]
fn products_in_one_encoder_each_keep_their_own_scales() {
    on_a_device(Setup::Bare, async |context| {
        let a = Matrix::banded(50, 2);
        let (on_device, x) = (DeviceCsr::upload(context, a.slices())?, numbers(50, 0));
        let plan = Spmv::new(context, &on_device, Options::default()).await?;
        let (x_buffer, y) = (context.upload(&x)?, context.zeros::<f32>(50)?);
        // More than the plan keeps bound.
        let add =
            |encoder: &mut _, alpha: u8| plan.encode(encoder, &x_buffer, &y, alpha.into(), 1.0);
        submit(context, |encoder| (1..=40).try_for_each(|alpha| add(encoder, alpha)))?;
        let expected = (0..50).map(|row| 820.0 * a.row_times(row, |column| x[column]));
        assert_eq!(context.read::<f32>(&y, 50).await?, Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn a_matrix_in_f16_gives_the_same_products_on_a_device_with_no_features() {
    // The bits of -3 to 3.
    const HALVES: [u16; 7] = [0xc200, 0xc000, 0xbc00, 0, 0x3c00, 0x4000, 0x4200];
    let a = Matrix::scattered(41, 1501, |row| if row == 7 { 1100 } else { row % 6 });
    let bits: Vec<u16> = a.values.iter().map(|value| HALVES[(value + 3.0) as usize]).collect();
    let CsrSlices { rows, cols, row_ptr, col_idx, .. } = a.slices();
    on_a_device(Setup::Bare, async |context| {
        let halves =
            DeviceCsr::upload(context, CsrSlices { rows, cols, row_ptr, col_idx, values: &bits })?;
        let check = async |width: usize,
                           record: &dyn Fn(
            &wgpu::Buffer,
            &wgpu::Buffer,
        ) -> Result<Recording, Error>| {
            let x = numbers(cols * width, 1);
            let y = context.upload(&vec![f32::NAN; rows * width])?;
            let recording = record(&context.upload(&x)?, &y)?;
            submit(context, |encoder| {
                recording.encode(encoder);
                Ok(())
            })?;
            let element =
                |at: usize| a.row_times(at / width, |column| x[column * width + at % width]);
            assert_eq!(
                context.read::<f32>(&y, rows * width).await?,
                Vec::from_iter((0..rows * width).map(element))
            );
            Ok::<_, Error>(())
        };
        let mut refused = Vec::new();
        for &variant in SpmvVariant::ALL {
            match Spmv::of_f16(context, &halves, Options::variant(variant)).await {
                Err(Error::Limit(_)) => refused.push(variant.name()),
                plan => {
                    let plan = plan?;
                    check(1, &|x, y| plan.recording(x, y, 1.0, 0.0)).await?;
                }
            }
        }
        for &variant in SpmmVariant::ALL {
            match Spmm::of_f16(context, &halves, 4, Options::variant(variant)).await {
                Err(Error::Limit(_)) => refused.push(variant.name()),
                plan => {
                    let plan = plan?;
                    check(4, &|x, y| plan.recording(x, y, 1.0, 0.0)).await?;
                }
            }
        }
        assert_eq!(refused, ["sliced", "column_blocks", "sliced"]);
        Ok(())
    });
}
