//! `cusparseSpGEMM`.

use std::ptr::null_mut;

use cudarc::cusparse::sys::{self, cusparseSpGEMMAlg_t as Algorithm};

use super::pair::{Pair, PairJob};
use super::{AS_IS, Descriptor, DeviceCsr, call, data_type, describe_csr, host_pointer};
use crate::backend::{Cuda, JobError};
use crate::kernel::{Prepared, sparse_product_of};
use crate::native::ranking::{Ranking, Trials};
use crate::op::Problem;
use crate::scalar::Scalar;

const ALGORITHMS: [Algorithm; 3] = [
    Algorithm::CUSPARSE_SPGEMM_ALG1,
    Algorithm::CUSPARSE_SPGEMM_ALG2,
    Algorithm::CUSPARSE_SPGEMM_ALG3,
];
/// The share of the products that ALG3 takes at a time.
const CHUNK_FRACTION: f32 = 0.2;

pub(in crate::native) fn prepare<'a, T: Scalar>(
    cuda: &'a Cuda,
    problem: &'a Problem<T>,
) -> Prepared<'a, T> {
    let product = sparse_product_of(problem)?;
    let mut pair = Pair::new(
        cuda,
        DeviceCsr::upload(cuda, product.a())?,
        DeviceCsr::upload(cuda, product.b())?,
    )?;
    let mut trials = Trials::on(cuda);
    let named = ALGORITHMS.into_iter().map(|algorithm| Ok((algorithm, format!("{algorithm:?}"))));
    let algorithms = Ranking::by(named, |(algorithm, _)| {
        trials.time(|repeats| pair.time(repeats, |pair| multiply(pair, *algorithm)))
    })?;
    Ok(Box::new(PairJob { pair, algorithms, whole_job: multiply }))
}

fn multiply<T: Scalar>(pair: &mut Pair<'_, T>, algorithm: Algorithm) -> Result<(), JobError> {
    let (cuda, a, b) = (pair.cuda, pair.a.describe()?, pair.b.describe()?);
    let row_ptr = pair.c_row_ptr.pointer();
    let c = describe_csr::<T>(
        [pair.a.host.rows(), pair.b.host.cols(), 0],
        [row_ptr, null_mut(), null_mut()],
    )?;
    let state = Descriptor::new(
        |raw| call!(cusparseSpGEMM_createDescr(raw)),
        |raw| call!(cusparseSpGEMM_destroyDescr(raw)),
    )?;
    let (one, zero) = (T::one(), T::zero());
    let (handle, alpha, beta, scalar) =
        (cuda.sparse.0, host_pointer(&one), host_pointer(&zero), data_type::<T>());
    // Every step starts with the same arguments.
    macro_rules! step {
        ($function:ident($($rest:expr),*)) => {
            call!($function(handle, AS_IS, AS_IS, alpha, a.raw, b.raw, beta, c.raw, scalar, algorithm, state.raw, $($rest),*))?
        };
    }

    let (mut estimate_bytes, mut sizing_bytes, mut compute_bytes) = (0, 0, 0);
    step!(cusparseSpGEMM_workEstimation(&mut estimate_bytes, null_mut()));
    let estimate = cuda.allocate(estimate_bytes)?;
    step!(cusparseSpGEMM_workEstimation(&mut estimate_bytes, estimate.pointer()));
    if algorithm == Algorithm::CUSPARSE_SPGEMM_ALG1 {
        step!(cusparseSpGEMM_compute(&mut compute_bytes, null_mut()));
    } else {
        step!(cusparseSpGEMM_estimateMemory(
            CHUNK_FRACTION,
            &mut sizing_bytes,
            null_mut(),
            null_mut()
        ));
        let sizing = cuda.allocate(sizing_bytes)?;
        step!(cusparseSpGEMM_estimateMemory(
            CHUNK_FRACTION,
            &mut sizing_bytes,
            sizing.pointer(),
            &mut compute_bytes
        ));
    }
    let workspace = cuda.allocate(compute_bytes)?;
    pair.workspace_bytes = estimate_bytes + sizing_bytes.max(compute_bytes);
    step!(cusparseSpGEMM_compute(&mut compute_bytes, workspace.pointer()));

    let (mut rows, mut cols, mut entries) = (0, 0, 0);
    call!(cusparseSpMatGetSize(c.raw, &mut rows, &mut cols, &mut entries))?;
    let [col_idx, values] = pair.allocate_result(entries as usize)?;
    call!(cusparseCsrSetPointers(c.raw, row_ptr, col_idx, values))?;
    step!(cusparseSpGEMM_copy());
    Ok(())
}
