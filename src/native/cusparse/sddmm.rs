//! `cusparseSDDMM`, with U and V in each layout.
//!
//! It uses only A's pattern. The host multiplies by A's values afterwards, and that is not timed.

use cudarc::cusparse::sys::{self, cusparseSDDMMAlg_t};

use super::{
    AS_IS, Descriptor, DeviceCsr, TRANSPOSED, call, data_type, describe_csr, describe_dense,
    host_pointer,
};
use crate::backend::{Cuda, CudaBuffer, Elapsed, JobError};
use crate::kernel::{Job, Prepared, sampled_product_of};
use crate::native::ranking::{Ranking, Trials};
use crate::op::{Output, Problem, SampledProduct, transpose_dense};
use crate::scalar::Scalar;

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// V is given as it is, to be transposed.
    RowMajor,
    /// The same memory, described as Vᵀ in column-major order.
    VTransposed,
    /// As from a caller who keeps U and V that way, so converting is not timed.
    ColumnMajor,
}

pub(in crate::native) fn prepare<'a, T: Scalar>(
    cuda: &'a Cuda,
    problem: &'a Problem<T>,
) -> Prepared<'a, T> {
    let product = sampled_product_of(problem)?;
    let SampledProduct { a, u, v, .. } = product;
    let mut c_values = cuda.allocate(size_of_val(a.values()))?;
    c_values.fill(T::zero())?;
    c_values.arm_guard()?;
    let by_columns = |dense, rows| cuda.upload::<T>(&transpose_dense(dense, rows));
    let operands = Operands {
        cuda,
        product,
        a: DeviceCsr::upload(cuda, a)?,
        row_major: [cuda.upload(u)?, cuda.upload(v)?],
        column_major: [by_columns(u, a.rows())?, by_columns(v, a.cols())?],
        c_values,
    };
    let mut trials = Trials::on(cuda);
    let layouts = [Layout::RowMajor, Layout::VTransposed, Layout::ColumnMajor];
    let layouts = Ranking::by(layouts.into_iter().map(Ok), |layout| {
        let plan = operands.plan(*layout)?;
        trials.time(|repeats| operands.run(&plan, repeats))
    })?;
    Ok(Box::new(SddmmJob { plan: operands.plan(layouts.best)?, layouts, operands }))
}

struct Operands<'a, T> {
    cuda: &'a Cuda,
    product: &'a SampledProduct<T>,
    a: DeviceCsr<'a, T>,
    /// U and V.
    row_major: [CudaBuffer; 2],
    column_major: [CudaBuffer; 2],
    c_values: CudaBuffer,
}

/// One layout, preprocessed.
struct Plan {
    dense: [Descriptor<sys::cusparseDnMatDescr>; 2],
    on_v: sys::cusparseOperation_t,
    c: Descriptor<sys::cusparseSpMatDescr>,
    workspace: CudaBuffer,
    preprocessing: Elapsed,
}

/// Calls one of three functions that differ only in their last argument.
macro_rules! multiply {
    ($operands:expr, $plan:expr, $function:ident, $last:expr) => {{
        let (alpha, beta, [u, v]) = (T::one(), T::zero(), &$plan.dense);
        call!($function(
            $operands.cuda.sparse.0,
            AS_IS,
            $plan.on_v,
            host_pointer(&alpha),
            u.raw,
            v.raw,
            host_pointer(&beta),
            $plan.c.raw,
            data_type::<T>(),
            cusparseSDDMMAlg_t::CUSPARSE_SDDMM_ALG_DEFAULT,
            $last
        ))
    }};
}

impl<T: Scalar> Operands<'_, T> {
    fn plan(&self, layout: Layout) -> Result<Plan, JobError> {
        let (a, width, is_column_major) =
            (&self.product.a, self.product.width, layout == Layout::ColumnMajor);
        let [u, v] = if is_column_major { &self.column_major } else { &self.row_major };
        let (v, on_v) = match layout {
            Layout::VTransposed => (describe_dense::<T>(v, [width, a.cols()], true)?, AS_IS),
            Layout::RowMajor | Layout::ColumnMajor => {
                (describe_dense::<T>(v, [a.cols(), width], is_column_major)?, TRANSPOSED)
            }
        };
        let arrays = [&self.a.row_ptr, &self.a.col_idx, &self.c_values].map(CudaBuffer::pointer);
        let mut plan = Plan {
            dense: [describe_dense::<T>(u, [a.rows(), width], is_column_major)?, v],
            on_v,
            c: describe_csr::<T>([a.rows(), a.cols(), a.nnz()], arrays)?,
            workspace: self.cuda.allocate(0)?,
            preprocessing: Elapsed::NONE,
        };
        let mut bytes = 0;
        multiply!(self, plan, cusparseSDDMM_bufferSize, &mut bytes)?;
        plan.workspace = self.cuda.allocate(bytes)?;
        let workspace = plan.workspace.pointer();
        plan.preprocessing =
            self.cuda.time(1, || multiply!(self, plan, cusparseSDDMM_preprocess, workspace))?;
        Ok(plan)
    }

    fn run(&self, plan: &Plan, repeats: u32) -> Result<Elapsed, JobError> {
        let workspace = plan.workspace.pointer();
        self.cuda.time(repeats, || multiply!(self, plan, cusparseSDDMM, workspace))
    }
}

struct SddmmJob<'a, T> {
    plan: Plan,
    layouts: Ranking<Layout>,
    operands: Operands<'a, T>,
}

impl<T: Scalar> Job<T> for SddmmJob<'_, T> {
    fn analyse(&mut self) -> Result<Elapsed, JobError> {
        self.plan = self.operands.plan(self.layouts.best)?;
        Ok(self.plan.preprocessing)
    }

    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        self.operands.c_values.write(initial)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.operands.run(&self.plan, repeats)
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        let mut dots: Vec<T> = self.operands.c_values.read()?;
        dots.iter_mut()
            .zip(self.operands.product.a.values())
            .for_each(|(dot, scale)| *dot *= *scale);
        Ok(Output::Dense(dots))
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        let Operands { product, a, row_major: [u, v], c_values, .. } = &self.operands;
        let dense = u.tampering("u", &product.u)?.or(v.tampering("v", &product.v)?);
        Ok(c_values.overrun("c_values")?.or(dense).or(a.tampering()?))
    }

    fn variant(&self) -> Option<String> {
        let layout = match self.layouts.best {
            Layout::RowMajor | Layout::VTransposed => "row-major",
            Layout::ColumnMajor => "column-major",
        };
        Some(format!("{layout}, without A's values"))
    }

    fn extra_bytes(&self) -> Option<u64> {
        Some(self.plan.workspace.bytes() as u64)
    }

    fn fall_back(&mut self) -> Result<bool, JobError> {
        Ok(self.layouts.fall_back() && self.analyse().map(|_| true)?)
    }
}
