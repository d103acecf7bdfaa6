//! A wrong argument is an error that names it. wgpu's own errors would panic here.

use kernel_assay::kernels::{
    CsrPair, CsrSlices, DeviceCsr, Distribution, Draws, Error, Options, Sampler, Sddmm, Shape,
    Spgeam, Spgemm, Spmm, Spmv, Transpose,
};
use kernel_assay::wgpu;

use crate::model::Matrix;
use crate::{Setup, exact_buffer, on_a_device};

#[track_caller]
fn refused<V>(outcome: Result<V, Error>, cause: &str) {
    let message = outcome.err().expect("it was accepted").to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_matrix_that_is_not_valid_or_does_not_fit_is_refused() {
    on_a_device(Setup::Bare, async |context| {
        let good = CsrSlices {
            rows: 2,
            cols: 2,
            row_ptr: &[0, 2, 3],
            col_idx: &[0, 1, 1],
            values: &[1_f32; 3],
        };
        for (a, cause) in [
            (CsrSlices { row_ptr: &[], ..good }, "need 3 pointers"),
            (CsrSlices { row_ptr: &[0, 4, 3], ..good }, "row 1 runs backwards"),
            (CsrSlices { col_idx: &[1, 0, 1], ..good }, "unsorted"),
            (CsrSlices { col_idx: &[0, 1, 2], ..good }, "column 2, of only 2"),
            (CsrSlices { values: &[1.0], ..good }, "as many values"),
            (CsrSlices { rows: usize::MAX, ..good }, "too large"),
        ] {
            refused(DeviceCsr::upload(context, a), cause);
            refused(CsrPair::upload(context, good, a), cause);
        }
        let words = |len| exact_buffer(context, &vec![0_u32; len]);
        let wrap =
            |len| DeviceCsr::<f32>::from_buffers(good.shape(), words(3), words(4), words(len));
        refused(wrap(3), "padded to a multiple of four");
        refused(Spmm::new(context, &wrap(4)?, usize::MAX, Options::default()).await, "limit");
        let large = Shape { nnz: 1 << 26, ..good.shape() };
        refused(DeviceCsr::<f32>::allocate(context, large), "max_storage_buffer_binding_size");
        let doubles = DeviceCsr::<f64>::allocate(context, Shape { nnz: 0, ..good.shape() })?;
        refused(Spmv::new(context, &doubles, Options::default()).await, "no f64");
        Ok(())
    });
}

#[test]
fn a_buffer_that_does_not_suit_is_refused() {
    on_a_device(Setup::Bare, async |context| {
        let a = DeviceCsr::upload(context, Matrix::banded(20, 1).slices())?;
        let plan = Spmv::new(context, &a, Options::default()).await?;
        let (fitting, short) = (context.zeros::<f32>(20)?, exact_buffer(context, &[0_f32; 19]));
        let uniform = context.device().create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 80,
            usage: wgpu::BufferUsages::UNIFORM,
            mapped_at_creation: false,
        });
        refused(plan.recording(&short, &fitting, 1.0, 0.0), "`x` holds 76 bytes, and needs 80");
        refused(plan.recording(&fitting, &uniform, 1.0, 0.0), "`y` lacks the usage STORAGE");
        refused(plan.recording(&fitting, &fitting, 1.0, 0.0), "a buffer of its own");
        refused(context.read::<f32>(&uniform, 1).await, "COPY_SRC");

        let (plan, c) =
            (Sddmm::new(context, &a, 1, Options::default())?, context.zeros::<f32>(58)?);
        refused(plan.recording(&fitting, &short, &c), "`v` holds 76 bytes");
        refused(plan.recording(&fitting, &fitting, &short), "`c_values` holds 76 bytes");
        refused(plan.recording(&fitting, &fitting, a.values()), "a buffer of its own");
        refused(Sddmm::new(context, &a, usize::MAX, Options::default()), "limit");
        let plan = Transpose::new(context, &a, Options::default())?;
        refused(plan.recording(&a), "a buffer of its own");
        refused(plan.recording(&DeviceCsr::allocate(context, Shape::default())?), "nnz: 58");

        refused(Sampler::new(context, Distribution::Exponential { rate: f64::NAN }), "rate");
        let sampler = Sampler::new(context, Distribution::Exponential { rate: 1.0 })?;
        let draws = Draws { seed: 0, offset: 0, count: 20 };
        refused(sampler.recording(&short, draws), "`out` holds 76 bytes");
        refused(sampler.recording(&fitting, Draws { offset: u64::MAX, ..draws }), "2^64");
        Ok(())
    });
}

#[test]
fn a_numeric_step_needs_an_analysis_that_succeeded_and_a_result_of_its_shape() {
    on_a_device(Setup::Bare, async |context| {
        let (a, b) = (Matrix::banded(20, 1), Matrix::banded(21, 1));
        let (fitting, unfitting) = (
            CsrPair::upload(context, a.slices(), a.slices())?,
            CsrPair::upload(context, a.slices(), b.slices())?,
        );
        let mut plan = Spgemm::new(context, Options::default());
        let c = DeviceCsr::allocate(context, plan.analyse(&fitting).await?)?;
        refused(plan.recording(&DeviceCsr::upload(context, a.slices())?), "nnz: 94");
        refused(plan.analyse(&unfitting).await, "A is 20 x 20 and B is 21 x 21");
        refused(plan.recording(&c), "no operands have been analysed");
        refused(Spgeam::new(context, Options::default()).analyse(&unfitting).await, "21 x 21");
        Ok(())
    });
}
