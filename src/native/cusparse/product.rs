//! `cusparseSpMV` and `cusparseSpMM` on CSR, with the dense operands in either layout.
//!
//! For a product with Aᵀ it may also transpose A beforehand, as we do. That counts as preprocessing.

use cudarc::cusparse::sys::{self, cusparseSpMMAlg_t, cusparseSpMVAlg_t};

use super::transpose::Transpose;
use super::{
    AS_IS, Descriptor, DeviceCsr, TRANSPOSED, call, data_type, describe_dense, describe_vector,
    host_pointer,
};
use crate::backend::{Cublas, Cuda, CudaBuffer, Elapsed, JobError, conditions};
use crate::kernel::{Job, Prepared, product_of};
use crate::native::ranking::{Ranking, Trials};
use crate::op::{Output, Problem, Product};
use crate::scalar::Scalar;

#[derive(Clone, Copy)]
enum Algorithm {
    Vector(cusparseSpMVAlg_t),
    Matrix(cusparseSpMMAlg_t),
}

/// How the dense operands reach cuSPARSE.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// Row-major for `spmm`. A `dsmm` is an SpMM on column-major operands.
    AsGiven,
    /// For `spmm`, as from a caller who keeps them that way, so converting is not timed.
    ColumnMajor,
    /// For `dsmm`, row-major between two transpositions, which are timed as our own are.
    BetweenTranspositions,
}

/// How the sparse operand does.
#[derive(Clone, Copy, PartialEq)]
enum Sparse {
    AsGiven,
    TransposedInEachCall,
    TransposedOnce,
}

type Method = (Algorithm, Layout, Sparse);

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
    let is_empty = product.x.is_empty() || product.output_len() == 0;
    let other_layout = match product.has_x_on_the_left() {
        _ if is_empty || product.has_vectors() => None,
        true => Some(Layout::BetweenTranspositions),
        false => Some(Layout::ColumnMajor),
    };
    let transposed = other_layout.map(|_| Transposed::new(cuda, product)).transpose()?;
    if let (Some(Layout::ColumnMajor), Some(room)) = (other_layout, &transposed) {
        room.blas.transpose(&x, [product.x_len(), product.width], T::zero(), &room.x)?;
    }
    let operands = Operands { cuda, product, a, x, y, transposed };
    let as_given = (VECTOR_ALGORITHMS.iter().filter(|_| product.width == 1))
        .chain(MATRIX_ALGORITHMS.iter().filter(|_| !product.has_vectors()));
    let others = MATRIX_ALGORITHMS.iter().filter_map(|algorithm| Some((*algorithm, other_layout?)));
    let methods = as_given.map(|algorithm| (*algorithm, Layout::AsGiven)).chain(others);
    let forms: &[Sparse] = match product.is_transposed() {
        true => &[Sparse::TransposedOnce, Sparse::TransposedInEachCall],
        false => &[Sparse::AsGiven],
    };
    let methods = methods
        .flat_map(|(algorithm, layout)| forms.iter().map(move |form| (algorithm, layout, *form)));
    let mut trials = Trials::on(cuda);
    let methods = Ranking::by(methods.map(Ok), |method| {
        let plan = operands.plan(*method)?;
        let run_s = trials.time(|repeats| operands.run(&plan, repeats))?;
        let Some(calls) = conditions().calls else { return Ok(run_s) };
        // The first preprocessing also loaded its code.
        drop(plan);
        Ok(operands.plan(*method)?.preprocessing.seconds() + calls as f64 * run_s)
    })?;
    Ok(Box::new(ProductJob { plan: operands.plan(methods.best)?, methods, operands }))
}

struct Operands<'a, T> {
    cuda: &'a Cuda,
    product: &'a Product<T>,
    a: DeviceCsr<'a, T>,
    x: CudaBuffer,
    y: CudaBuffer,
    transposed: Option<Transposed>,
}

/// Room for the transposes of the dense operands.
struct Transposed {
    blas: Cublas,
    x: CudaBuffer,
    y: CudaBuffer,
}

impl Transposed {
    fn new<T: Scalar>(cuda: &Cuda, product: &Product<T>) -> Result<Self, JobError> {
        let room = |len: usize| cuda.allocate(len * size_of::<T>());
        let mut y = room(product.output_len())?;
        y.arm_guard()?;
        Ok(Self { blas: Cublas::new()?, x: room(product.x.len())?, y })
    }
}

/// One algorithm, preprocessed.
struct Plan {
    algorithm: Algorithm,
    layout: Layout,
    form: Sparse,
    a: Descriptor<sys::cusparseSpMatDescr>,
    /// What `a` describes, if that is not the operand.
    copy: Option<Transpose>,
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
        let is_added_later = $plan.layout == Layout::BetweenTranspositions;
        let beta = if is_added_later { T::zero() } else { $operands.product.beta };
        let (alpha, beta) = (host_pointer(&$operands.product.alpha), host_pointer(&beta));
        let on_a = if $plan.form == Sparse::TransposedInEachCall { TRANSPOSED } else { AS_IS };
        match $plan.algorithm {
            Algorithm::Vector(algorithm) => {
                let (x, y) = ($plan.vectors[0].raw, $plan.vectors[1].raw);
                call!($for_vector(handle, on_a, alpha, a, x, beta, y, scalar, algorithm, $last))
            }
            Algorithm::Matrix(algorithm) => {
                let (x, y) = ($plan.matrices[0].raw, $plan.matrices[1].raw);
                call!($for_matrix(
                    handle, on_a, AS_IS, alpha, a, x, beta, y, scalar, algorithm, $last
                ))
            }
        }
    }};
}

impl<T: Scalar> Operands<'_, T> {
    /// The transposes, if `plan` has this layout.
    fn transposed_for(&self, plan: &Plan, layout: Layout) -> Option<&Transposed> {
        self.transposed.as_ref().filter(|_| plan.layout == layout)
    }

    fn plan(&self, (algorithm, layout, form): Method) -> Result<Plan, JobError> {
        let (rows, cols) = (self.product.y_len(), self.product.x_len());
        let (mut copy, mut transposing) = (None, Elapsed::NONE);
        if form == Sparse::TransposedOnce {
            let copy = copy.insert(Transpose::room_for(self.cuda, &self.a)?);
            let workspace = copy.workspace(self.cuda, &self.a)?;
            transposing = self.cuda.time(1, || copy.fill(self.cuda, &self.a, &workspace))?;
        }
        let (x, y, is_column_major) = match (&self.transposed, layout) {
            (None, _) | (_, Layout::AsGiven) => {
                (&self.x, &self.y, self.product.has_x_on_the_left())
            }
            (Some(Transposed { x, y, .. }), _) => (x, y, layout == Layout::ColumnMajor),
        };
        let mut plan = Plan {
            algorithm,
            layout,
            form,
            a: copy.as_ref().map_or_else(|| self.a.describe(), |copy| copy.describe(&self.a))?,
            copy,
            vectors: [describe_vector::<T>(&self.x, cols)?, describe_vector::<T>(&self.y, rows)?],
            matrices: [
                describe_dense::<T>(x, [cols, self.product.width], is_column_major)?,
                describe_dense::<T>(y, [rows, self.product.width], is_column_major)?,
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
        plan.preprocessing.wall_s += transposing.wall_s;
        plan.preprocessing.device_s =
            plan.preprocessing.device_s.map(|own| own + transposing.seconds());
        Ok(plan)
    }

    fn run(&self, plan: &Plan, repeats: u32) -> Result<Elapsed, JobError> {
        let workspace = plan.workspace.pointer();
        let Product { a, width, beta, .. } = self.product;
        let transposed = self.transposed_for(plan, Layout::BetweenTranspositions);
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
    methods: Ranking<Method>,
    operands: Operands<'a, T>,
}

impl<T: Scalar> Job<T> for ProductJob<'_, T> {
    fn analyse(&mut self) -> Result<Elapsed, JobError> {
        self.plan = self.operands.plan(self.methods.best)?;
        Ok(self.plan.preprocessing)
    }

    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        self.operands.y.write(initial)?;
        let Operands { cuda, product, y, .. } = &self.operands;
        if let Some(room) = self.operands.transposed_for(&self.plan, Layout::ColumnMajor) {
            room.blas.transpose(y, [product.y_len(), product.width], T::zero(), &room.y)?;
        }
        cuda.wait()
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.operands.run(&self.plan, repeats)
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        let Operands { product, y, .. } = &self.operands;
        if let Some(room) = self.operands.transposed_for(&self.plan, Layout::ColumnMajor) {
            room.blas.transpose(&room.y, [product.width, product.y_len()], T::zero(), y)?;
        }
        y.read().map(Output::Dense)
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        let Operands { product, a, x, y, transposed, .. } = &self.operands;
        let past_transpose = transposed.as_ref().map_or(Ok(None), |room| room.y.overrun("y"))?;
        Ok(y.overrun("y")?.or(past_transpose).or(x.tampering("x", &product.x)?).or(a.tampering()?))
    }

    fn variant(&self) -> Option<String> {
        let around = match self.plan.layout {
            Layout::AsGiven => "",
            Layout::ColumnMajor => ", column-major",
            Layout::BetweenTranspositions => ", between transpositions",
        };
        let copy = if self.plan.copy.is_some() { ", on a transposed copy" } else { "" };
        Some(match self.plan.algorithm {
            Algorithm::Vector(algorithm) => format!("{algorithm:?}{copy}"),
            Algorithm::Matrix(algorithm) => format!("{algorithm:?}{around}{copy}"),
        })
    }

    fn extra_bytes(&self) -> Option<u64> {
        let room = self.operands.transposed_for(&self.plan, Layout::BetweenTranspositions);
        let transposes = room.map_or(0, |room| room.x.bytes() + room.y.bytes());
        let copy = self.plan.copy.as_ref().map_or(0, Transpose::bytes);
        Some((self.plan.workspace.bytes() + transposes + copy) as u64)
    }

    fn fall_back(&mut self) -> Result<bool, JobError> {
        Ok(self.methods.fall_back() && self.analyse().map(|_| true)?)
    }
}
