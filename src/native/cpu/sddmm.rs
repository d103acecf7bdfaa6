//! Threaded `sddmm`.

use rayon::prelude::*;

use super::{in_place, threads_for};
use crate::kernel::{Prepared, sampled_product_of};
use crate::op::{Problem, SampledProduct};
use crate::scalar::Scalar;

/// Each thread gets the same number of entries.
pub(in crate::native) fn by_entries<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    let &SampledProduct { ref a, ref u, ref v, width } = sampled_product_of(problem)?;
    let share = a.nnz().div_ceil(threads_for(a.nnz() * width)).max(1);
    in_place(None, move |c: &mut [T]| {
        c.par_chunks_mut(share).enumerate().for_each(|(thread, c)| {
            let first = thread * share;
            for (row, entries) in a.rows_within(first..first + c.len()) {
                for entry in entries {
                    let right = &v[a.col_idx()[entry] as usize * width..][..width];
                    c[entry - first] = a.values()[entry] * dot(&u[row * width..][..width], right);
                }
            }
        });
    })
}

/// Separate sums let the compiler use vector instructions.
fn dot<T: Scalar>(left: &[T], right: &[T]) -> T {
    const SUMS: usize = 8;
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<SUMS>(), right.as_chunks::<SUMS>());
    let mut sums = [T::zero(); SUMS];
    for (left, right) in left.iter().zip(right) {
        sums = std::array::from_fn(|at| sums[at] + left[at] * right[at]);
    }
    let rest = left_rest.iter().zip(right_rest).map(|(left, right)| *left * *right);
    sums.into_iter().chain(rest).fold(T::zero(), |sum, term| sum + term)
}
