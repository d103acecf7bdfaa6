//! The parts of a sparse result that threads make on their own, and joining them.

use std::time::Instant;

use rayon::prelude::*;

use super::path::{Cut, steps_between};
use super::{WORK_PER_THREAD, afresh, partition_of};
use crate::backend::JobError;
use crate::kernel::{Partition, Prepared, check_result_size};
use crate::op::SparseOutput;
use crate::scalar::Scalar;

/// Consecutive entries of the result. Any after the last row's end belong to the next fragment's
/// first row.
#[derive(Default)]
pub(super) struct Fragment<T> {
    pub row_ends: Vec<usize>,
    pub col_idx: Vec<u32>,
    pub values: Vec<T>,
}

impl<T> Fragment<T> {
    pub fn with_capacity(entries: usize) -> Self {
        let (col_idx, values) = (Vec::with_capacity(entries), Vec::with_capacity(entries));
        Self { row_ends: Vec::new(), col_idx, values }
    }

    #[inline]
    pub fn push(&mut self, column: u32, value: T) {
        self.col_idx.push(column);
        self.values.push(value);
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.row_ends.push(self.col_idx.len());
    }
}

/// A job that cuts the work, makes fragments from the cuts, and joins them, all in every run.
pub(super) fn job<'a, T: Scalar, P>(
    base: u32,
    cut: impl Fn() -> (Vec<Cut>, P) + 'a,
    make: impl Fn(&[Cut], P) -> Vec<Fragment<T>> + 'a,
) -> Prepared<'a, T> {
    let compute = move || -> Result<(SparseOutput<T>, Partition), JobError> {
        let start = Instant::now();
        let (cuts, plan) = cut();
        let partition =
            partition_of(steps_between(&cuts)).made_in_each_run(start.elapsed().as_secs_f64());
        Ok((join(make(&cuts, plan), base)?, partition))
    };
    afresh(compute, |(output, _)| output, |(_, partition)| Some(partition.clone()))
}

/// Columns are in `base` already.
fn join<T: Scalar>(fragments: Vec<Fragment<T>>, base: u32) -> Result<SparseOutput<T>, JobError> {
    check_result_size(fragments.iter().map(|fragment| fragment.col_idx.len()).sum())?;
    let (mut row_ptr, mut entries) = (vec![base], 0);
    for fragment in &fragments {
        row_ptr.extend(fragment.row_ends.iter().map(|end| base + (entries + end) as u32));
        entries += fragment.col_idx.len();
    }
    let mut fragments = fragments.into_iter();
    let Fragment { mut col_idx, mut values, .. } = fragments.next().unwrap_or_default();
    col_idx.reserve_exact(entries - col_idx.len());
    values.reserve_exact(entries - values.len());
    for fragment in fragments {
        col_idx.par_extend(fragment.col_idx.par_iter().with_min_len(WORK_PER_THREAD));
        values.par_extend(fragment.values.par_iter().with_min_len(WORK_PER_THREAD));
    }
    Ok(SparseOutput { row_ptr, col_idx, values })
}

/// Calls `emit` with each column of two sorted lists in turn, and its place in each that has it.
#[inline]
pub(super) fn merge_columns(
    [left, right]: [&[u32]; 2],
    [left_base, right_base]: [u32; 2],
    mut emit: impl FnMut(u32, Option<usize>, Option<usize>),
) {
    let (mut at_left, mut at_right) = (0, 0);
    while at_left < left.len() || at_right < right.len() {
        let next_left = left.get(at_left).map_or(u32::MAX, |column| column - left_base);
        let next_right = right.get(at_right).map_or(u32::MAX, |column| column - right_base);
        let column = next_left.min(next_right);
        let (in_left, in_right) = (next_left == column, next_right == column);
        emit(column, in_left.then_some(at_left), in_right.then_some(at_right));
        at_left += usize::from(in_left);
        at_right += usize::from(in_right);
    }
}
