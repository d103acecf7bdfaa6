//! `cusparseSpMV` and `cusparseSpMM`. A `dsmm` is an SpMM on column-major operands, or on
//! row-major ones between two transpositions by cuBLAS, which are timed with it.

use cudarc::cusparse::sys::{self, cusparseOrder_t, cusparseSpMMAlg_t, cusparseSpMVAlg_t};

use super::{AS_IS, Descriptor, DeviceCsr, call, data_type, fastest, host_pointer};
use crate::backend::{Cublas, Cuda, CudaBuffer, Elapsed, JobError};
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

pub(in crate::native) fn prepare<'a, T: Scalar>(
    cuda: &'a Cuda,
    problem: &'a Problem<T>,
) -> Prepared<'a, T> {
    let product = product_of(problem)?;
    let (a, x) = (DeviceCsr::upload(cuda, &product.a)?, cuda.upload(&product.x)?);
    let mut y = cuda.allocate(product.output_len() * size_of::<T>())?;
    y.arm_guard()?;
    let can_transpose = product.op == Op::Dsmm && !product.x.is_empty() && product.output_len() > 0;
    let transposed = can_transpose.then(|| Transposed::new(cuda, product)).transpose()?;
    let operands = Operands { cuda, product, a, x, y, transposed };
    let as_given = (VECTOR_ALGORITHMS.iter().filter(|_| product.width == 1))
        .chain(MATRIX_ALGORITHMS.iter().filter(|_| product.op != Op::Spmv));
    let transposing = MATRIX_ALGORITHMS.iter().filter(|_| can_transpose);
    let plans = (as_given.map(|algorithm| operands.plan(*algorithm, false)))
        .chain(transposing.map(|algorithm| operands.plan(*algorithm, true)));
    let plan = fastest(plans, |plan, repeats| operands.run(plan, repeats))?;
    Ok(Box::new(ProductJob { plan, operands }))
}

struct Operands<'a, T> {
    cuda: &'a Cuda,
    product: &'a Product<T>,
    a: DeviceCsr<'a, T>,
    x: CudaBuffer,
    y: CudaBuffer,
    transposed: Option<Transposed>,
}

/// Room for the transposes of a `dsmm`'s dense operands.
struct Transposed {
    blas: Cublas,
    x: CudaBuffer,
    y: CudaBuffer,
}

impl Transposed {
    fn new<T: Scalar>(cuda: &Cuda, product: &Product<T>) -> Result<Self, JobError> {
        let room = |len: usize| cuda.allocate(len * size_of::<T>());
        Ok(Self { blas: Cublas::new()?, x: room(product.x.len())?, y: room(product.output_len())? })
    }
}

/// One algorithm, preprocessed.
struct Plan {
    algorithm: Algorithm,
    transposes: bool,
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
        // The second transposition adds the old output.
        let beta = if $plan.transposes { T::zero() } else { $operands.product.beta };
        let (alpha, beta) = (host_pointer(&$operands.product.alpha), host_pointer(&beta));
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
    fn plan(&self, algorithm: Algorithm, transposes: bool) -> Result<Plan, JobError> {
        let (rows, cols) = (self.product.a.rows() as i64, self.product.a.cols() as i64);
        let (x, y, is_column_major) = match self.transposed.as_ref().filter(|_| transposes) {
            Some(Transposed { x, y, .. }) => (x, y, false),
            None => (&self.x, &self.y, self.product.op == Op::Dsmm),
        };
        let mut plan = Plan {
            algorithm,
            transposes,
            a: self.a.describe()?,
            vectors: [self.vector(&self.x, cols)?, self.vector(&self.y, rows)?],
            matrices: [
                self.matrix(x, cols, is_column_major)?,
                self.matrix(y, rows, is_column_major)?,
            ],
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
    ) -> Result<Descriptor<sys::cusparseDnVecDescr>, JobError> {
        Descriptor::new(
            |raw| call!(cusparseCreateDnVec(raw, len, buffer.pointer(), data_type::<T>())),
            |raw| call!(cusparseDestroyDnVec(raw)),
        )
    }

    fn matrix(
        &self,
        buffer: &CudaBuffer,
        rows: i64,
        is_column_major: bool,
    ) -> Result<Descriptor<sys::cusparseDnMatDescr>, JobError> {
        let (width, values) = (self.product.width as i64, buffer.pointer());
        let (order, stride) = match is_column_major {
            true => (cusparseOrder_t::CUSPARSE_ORDER_COL, rows.max(1)),
            false => (cusparseOrder_t::CUSPARSE_ORDER_ROW, width.max(1)),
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

    fn run(&self, plan: &Plan, repeats: u32) -> Result<Elapsed, JobError> {
        let workspace = plan.workspace.pointer();
        let Product { a, width, beta, .. } = self.product;
        let transposed = self.transposed.as_ref().filter(|_| plan.transposes);
        self.cuda.time(repeats, || {
            if let Some(Transposed { blas, x, .. }) = transposed {
                blas.transpose(&self.x, [*width, a.cols()], T::zero(), x)?;
            }
            multiply!(self, plan, cusparseSpMV | cusparseSpMM, workspace)?;
            transposed.map_or(Ok(()), |Transposed { blas, y, .. }| {
                blas.transpose(y, [a.rows(), *width], *beta, &self.y)
            })
        })
    }
}

struct ProductJob<'a, T> {
    plan: Plan,
    operands: Operands<'a, T>,
}

impl<T: Scalar> Job<T> for ProductJob<'_, T> {
    fn analyse(&mut self) -> Result<Elapsed, JobError> {
        self.plan = self.operands.plan(self.plan.algorithm, self.plan.transposes)?;
        Ok(self.plan.preprocessing)
    }

    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        self.operands.y.write(initial)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.operands.run(&self.plan, repeats)
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        self.operands.y.read().map(Output::Dense)
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        let Operands { product, a, x, y, .. } = &self.operands;
        Ok(y.overrun("y")?.or(x.tampering("x", &product.x)?).or(a.tampering()?))
    }

    fn variant(&self) -> Option<String> {
        let around = if self.plan.transposes { ", between transpositions" } else { "" };
        Some(match self.plan.algorithm {
            Algorithm::Vector(algorithm) => format!("{algorithm:?}"),
            Algorithm::Matrix(algorithm) => format!("{algorithm:?}{around}"),
        })
    }
}
