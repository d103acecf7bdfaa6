//! `cusparse<t>csrgeam2`, which is cuSPARSE's only sparse addition.

use std::ptr::null_mut;

use cudarc::cusparse::sys::{self, cusparseIndexBase_t};

use super::pair::{Pair, PairJob};
use super::{Descriptor, DeviceCsr, call, host_pointer};
use crate::backend::{Cuda, CudaBuffer, JobError};
use crate::kernel::{Prepared, sparse_sum_of};
use crate::native::ranking::Ranking;
use crate::op::Problem;
use crate::scalar::Scalar;
use crate::spec::Dtype;

type Layout = Descriptor<sys::cusparseMatDescr>;

pub(in crate::native) fn prepare<'a, T: Scalar>(
    cuda: &'a Cuda,
    problem: &'a Problem<T>,
) -> Prepared<'a, T> {
    let sum = sparse_sum_of(problem)?;
    let ([a, b], [a_indices, b_indices]) = (sum.operands(), sum.indices());
    let (a, b) =
        (DeviceCsr::upload_with(cuda, a, a_indices)?, DeviceCsr::upload_with(cuda, b, b_indices)?);
    let [a_layout, b_layout, c_layout] = sum.bases().map(layout);
    let layouts = [a_layout?, b_layout?, c_layout?];
    let whole_job = move |pair: &mut Pair<'a, T>, ()| add(pair, sum.scales(), &layouts);
    let algorithms = Ranking::of_one(((), "csrgeam2".into()));
    Ok(Box::new(PairJob { pair: Pair::new(cuda, a, b)?, algorithms, whole_job }))
}

fn layout(base: u32) -> Result<Layout, JobError> {
    let layout = Descriptor::new(
        |raw| call!(cusparseCreateMatDescr(raw)),
        |raw| call!(cusparseDestroyMatDescr(raw)),
    )?;
    if base == 1 {
        call!(cusparseSetMatIndexBase(layout.raw, cusparseIndexBase_t::CUSPARSE_INDEX_BASE_ONE))?;
    }
    Ok(layout)
}

fn add<T: Scalar>(
    pair: &mut Pair<'_, T>,
    scales: [T; 2],
    layouts: &[Layout; 3],
) -> Result<(), JobError> {
    let (handle, [alpha, beta]) = (pair.cuda.sparse.0, scales.each_ref().map(host_pointer));
    let [rows, cols, a_nnz, b_nnz] =
        [pair.a.host.rows(), pair.a.host.cols(), pair.a.host.nnz(), pair.b.host.nnz()]
            .map(|n| n as i32);
    let [a, b, c] = layouts.each_ref().map(|layout| layout.raw);
    let [a_values, b_values] = [&pair.a.values, &pair.b.values].map(CudaBuffer::pointer);
    let [a_ptr, a_cols, b_ptr, b_cols, c_ptr] =
        [&pair.a.row_ptr, &pair.a.col_idx, &pair.b.row_ptr, &pair.b.col_idx, &pair.c_row_ptr]
            .map(|buffer| buffer.pointer().cast::<i32>());
    // Sizing and adding take the same arguments but for the last, in either precision.
    macro_rules! geam {
        ($single:ident | $double:ident, $($rest:expr),*) => {
            match T::DTYPE {
                Dtype::F32 => geam!($single, $($rest),*),
                Dtype::F64 => geam!($double, $($rest),*),
                _ => unreachable!("a `Scalar` is f32 or f64"),
            }
        };
        ($function:ident, $c_values:expr, $c_cols:expr, $last:expr) => {
            call!($function(
                handle, rows, cols,
                alpha.cast(), a, a_nnz, a_values.cast(), a_ptr, a_cols,
                beta.cast(), b, b_nnz, b_values.cast(), b_ptr, b_cols,
                c, $c_values, c_ptr, $c_cols, $last,
            ))?
        };
    }

    let (mut bytes, mut entries) = (0, 0);
    geam!(
        cusparseScsrgeam2_bufferSizeExt | cusparseDcsrgeam2_bufferSizeExt,
        null_mut(),
        null_mut(),
        &mut bytes
    );
    let workspace = pair.cuda.allocate(bytes)?;
    pair.workspace_bytes = bytes;
    let scratch = workspace.pointer();
    call!(cusparseXcsrgeam2Nnz(
        handle,
        rows,
        cols,
        a,
        a_nnz,
        a_ptr,
        a_cols,
        b,
        b_nnz,
        b_ptr,
        b_cols,
        c,
        c_ptr,
        &mut entries,
        scratch
    ))?;
    let [c_cols, c_values] = pair.allocate_result(entries.max(0) as usize)?;
    geam!(cusparseScsrgeam2 | cusparseDcsrgeam2, c_values.cast(), c_cols.cast(), scratch);
    Ok(())
}
