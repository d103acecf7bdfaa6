//! `cusparseSpMV` and `cusparseSpMM`. A `dsmm` is an SpMM on column-major operands.

use cudarc::cusparse::sys::{self, cusparseOrder_t, cusparseSpMMAlg_t, cusparseSpMVAlg_t};

use super::{AS_IS, Descriptor, DeviceCsr, call, data_type, fastest, host_pointer};
use crate::backend::{Cuda, CudaBuffer, Elapsed, Fault};
use crate::kernel::{Job, Prepared, product_of};
use crate::op::{Output, Problem, Product};
use crate::scalar::Scalar;
use crate::spec::Op;

#[derive(Clone, Copy)]
enum Algorithm {
    Vector(cusparseSpMVAlg_t),
    Matrix(cusparseSpMMAlg_t),
}

const VECTOR_ALGORITHMS: [Algorithm; 2] = [
    Algorithm::Vector(cusparseSpMVAlg_t::CUSPARSE_SPMV_CSR_ALG1),
    Algorithm::Vector(cusparseSpMVAlg_t::CUSPARSE_SPMV_CSR_ALG2),
];
const MATRIX_ALGORITHMS: [Algorithm; 4] = [
    Algorithm::Matrix(cusparseSpMMAlg_t::CUSPARSE_SPMM_ALG_DEFAULT),
    Algorithm::Matrix(cusparseSpMMAlg_t::CUSPARSE_SPMM_CSR_ALG1),
    Algorithm::Matrix(cusparseSpMMAlg_t::CUSPARSE_SPMM_CSR_ALG2),
    Algorithm::Matrix(cusparseSpMMAlg_t::CUSPARSE_SPMM_CSR_ALG3),
];

pub(in crate::kernel) fn prepare<'a, T: Scalar>(
    cuda: &'a Cuda,
    problem: &'a Problem<T>,
) -> Prepared<'a, T> {
    let product = product_of(problem)?;
    let (a, x) = (DeviceCsr::upload(cuda, &product.a)?, cuda.upload(&product.x)?);
    let mut y = cuda.allocate(product.output_len() * size_of::<T>())?;
    y.arm_guard()?;
    let operands = Operands { cuda, product, a, x, y };
    let algorithms = (VECTOR_ALGORITHMS.iter().filter(|_| product.width == 1))
        .chain(MATRIX_ALGORITHMS.iter().filter(|_| product.op != Op::Spmv));
    let plans = algorithms.map(|algorithm| operands.plan(*algorithm));
    let plan = fastest(plans, |plan, repeats| operands.run(plan, repeats))?;
    Ok(Box::new(ProductJob { plan, operands }))
}

struct Operands<'a, T> {
    cuda: &'a Cuda,
    product: &'a Product<T>,
    a: DeviceCsr<'a, T>,
    x: CudaBuffer,
    y: CudaBuffer,
}

/// One algorithm, preprocessed.
struct Plan {
    algorithm: Algorithm,
    a: Descriptor<sys::cusparseSpMatDescr>,
    vectors: [Descriptor<sys::cusparseDnVecDescr>; 2],
    matrices: [Descriptor<sys::cusparseDnMatDescr>; 2],
    workspace: CudaBuffer,
    preprocessing: Elapsed,
}

/// Calls whichever of two functions fits the plan. They differ from the others of their family
/// only in the last argument.
macro_rules! multiply {
    ($operands:expr, $plan:expr, $for_vector:ident | $for_matrix:ident, $last:expr) => {{
        let (handle, a, scalar) = ($operands.cuda.sparse.0, $plan.a.raw, data_type::<T>());
        let (alpha, beta) =
            (host_pointer(&$operands.product.alpha), host_pointer(&$operands.product.beta));
        match $plan.algorithm {
            Algorithm::Vector(algorithm) => {
                let (x, y) = ($plan.vectors[0].raw, $plan.vectors[1].raw);
                call!($for_vector(handle, AS_IS, alpha, a, x, beta, y, scalar, algorithm, $last))
            }
            Algorithm::Matrix(algorithm) => {
                let (x, y) = ($plan.matrices[0].raw, $plan.matrices[1].raw);
                call!($for_matrix(
                    handle, AS_IS, AS_IS, alpha, a, x, beta, y, scalar, algorithm, $last
                ))
            }
        }
    }};
}

impl<T: Scalar> Operands<'_, T> {
    fn plan(&self, algorithm: Algorithm) -> Result<Plan, Fault> {
        let (rows, cols) = (self.product.a.rows() as i64, self.product.a.cols() as i64);
        let mut plan = Plan {
            algorithm,
            a: self.a.describe()?,
            vectors: [self.vector(&self.x, cols)?, self.vector(&self.y, rows)?],
            matrices: [self.matrix(&self.x, cols)?, self.matrix(&self.y, rows)?],
            workspace: self.cuda.allocate(0)?,
            preprocessing: Elapsed::NONE,
        };
        let mut bytes = 0;
        multiply!(self, plan, cusparseSpMV_bufferSize | cusparseSpMM_bufferSize, &mut bytes)?;
        plan.workspace = self.cuda.allocate(bytes)?;
        let workspace = plan.workspace.pointer();
        plan.preprocessing = self.cuda.time(1, || {
            multiply!(self, plan, cusparseSpMV_preprocess | cusparseSpMM_preprocess, workspace)
        })?;
        Ok(plan)
    }

    fn vector(
        &self,
        buffer: &CudaBuffer,
        len: i64,
    ) -> Result<Descriptor<sys::cusparseDnVecDescr>, Fault> {
        Descriptor::new(
            |raw| call!(cusparseCreateDnVec(raw, len, buffer.pointer(), data_type::<T>())),
            |raw| call!(cusparseDestroyDnVec(raw)),
        )
    }

    fn matrix(
        &self,
        buffer: &CudaBuffer,
        rows: i64,
    ) -> Result<Descriptor<sys::cusparseDnMatDescr>, Fault> {
        let (width, values) = (self.product.width as i64, buffer.pointer());
        let (order, stride) = match self.product.op {
            Op::Dsmm => (cusparseOrder_t::CUSPARSE_ORDER_COL, rows.max(1)),
            _ => (cusparseOrder_t::CUSPARSE_ORDER_ROW, width.max(1)),
        };
        Descriptor::new(
            |raw| {
                call!(cusparseCreateDnMat(
                    raw,
                    rows,
                    width,
                    stride,
                    values,
                    data_type::<T>(),
                    order
                ))
            },
            |raw| call!(cusparseDestroyDnMat(raw)),
        )
    }

    fn run(&self, plan: &Plan, repeats: u32) -> Result<Elapsed, Fault> {
        let workspace = plan.workspace.pointer();
        self.cuda.time(repeats, || multiply!(self, plan, cusparseSpMV | cusparseSpMM, workspace))
    }
}

struct ProductJob<'a, T> {
    plan: Plan,
    operands: Operands<'a, T>,
}

impl<T: Scalar> Job<T> for ProductJob<'_, T> {
    fn analyse(&mut self) -> Result<Elapsed, Fault> {
        self.plan = self.operands.plan(self.plan.algorithm)?;
        Ok(self.plan.preprocessing)
    }

    fn reset(&mut self, initial: &[T]) -> Result<(), Fault> {
        self.operands.y.write(initial)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, Fault> {
        self.operands.run(&self.plan, repeats)
    }

    fn read_back(&mut self) -> Result<Output<T>, Fault> {
        self.operands.y.read().map(Output::Dense)
    }

    fn stray_write(&mut self) -> Result<Option<String>, Fault> {
        let Operands { product, a, x, y, .. } = &self.operands;
        Ok(y.overrun("y")?.or(x.tampering("x", &product.x)?).or(a.tampering()?))
    }

    fn variant(&self) -> Option<String> {
        Some(match self.plan.algorithm {
            Algorithm::Vector(algorithm) => format!("{algorithm:?}"),
            Algorithm::Matrix(algorithm) => format!("{algorithm:?}"),
        })
    }
}
