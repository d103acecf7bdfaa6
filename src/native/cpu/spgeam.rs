//! Threaded sparse addition.

use std::borrow::Cow;
use std::rc::Rc;

use rayon::prelude::*;

use super::fragments::{self, Fragment, merge_columns};
use super::path::{Cut, Cutter, cuts, even_rows};
use super::threads_for;
use crate::kernel::{Prepared, sparse_sum_of};
use crate::op::{Problem, SparseSum};
use crate::scalar::Scalar;

/// Each thread gets the same number of rows.
pub(in crate::native) fn by_rows<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    add(sparse_sum_of(problem)?, even_rows)
}

/// Each thread gets the same number of rows plus entries of A and B.
pub(in crate::native) fn by_merge_path<T: Scalar>(problem: &Problem<T>) -> Prepared<'_, T> {
    add(sparse_sum_of(problem)?, cuts)
}

fn add<T: Scalar>(sum: &SparseSum<T>, cut: Cutter) -> Prepared<'_, T> {
    let operands = Rc::new(Operands { sum, indices: sum.indices(), bases: sum.bases() });
    let (rows, for_cutting) = (sum.operands()[0].rows(), operands.clone());
    let cuts = move || {
        let entries_before = |row| for_cutting.starts(row).iter().sum();
        (cut(rows, threads_for(rows + entries_before(rows)), &entries_before), ())
    };
    fragments::job(sum.bases()[2], cuts, move |cuts, ()| {
        let operands = &*operands;
        cuts.par_windows(2).map(|ends| operands.add_between(ends[0], ends[1])).collect()
    })
}

struct Operands<'a, T> {
    sum: &'a SparseSum<T>,
    indices: [[Cow<'a, [u32]>; 2]; 2],
    bases: [u32; 3],
}

impl<T: Scalar> Operands<'_, T> {
    /// Where a row starts in A and in B.
    fn starts(&self, row: usize) -> [usize; 2] {
        [0, 1].map(|operand| (self.indices[operand][0][row] - self.bases[operand]) as usize)
    }

    fn column(&self, operand: usize, entry: usize) -> u32 {
        self.indices[operand][1][entry] - self.bases[operand]
    }

    /// The next entries of A and B at a cut. Two entries of one column are never parted.
    fn entries_at(&self, cut: Cut) -> [usize; 2] {
        let first = self.starts(cut.row);
        let diagonal = cut.item - (first[0] + first[1]);
        if diagonal == 0 {
            return first;
        }
        let end = self.starts(cut.row + 1);
        let (mut low, mut high) =
            (diagonal.saturating_sub(end[1] - first[1]), diagonal.min(end[0] - first[0]));
        while low < high {
            let middle = low.midpoint(high);
            let takes_a = self.column(0, first[0] + middle)
                <= self.column(1, first[1] + diagonal - 1 - middle);
            (low, high) = if takes_a { (middle + 1, high) } else { (low, middle) };
        }
        let (a, b) = (first[0] + low, first[1] + diagonal - low);
        [a, b + usize::from(low > 0 && b < end[1] && self.column(0, a - 1) == self.column(1, b))]
    }

    fn add_between(&self, start: Cut, end: Cut) -> Fragment<T> {
        let (mut from, last) = (self.entries_at(start), self.entries_at(end));
        let (mut fragment, most) = (Fragment::default(), end.item - start.item + 1);
        fragment.col_idx.reserve(most);
        fragment.values.reserve(most);
        let [alpha, beta] = self.sum.scales();
        for row in start.row..=end.row {
            let to = if row < end.row { self.starts(row + 1) } else { last };
            let columns =
                [0, 1].map(|operand| &self.indices[operand][1][from[operand]..to[operand]]);
            let [a, b] =
                [0, 1].map(|operand| &self.sum.operands()[operand].values()[from[operand]..]);
            merge_columns(columns, [self.bases[0], self.bases[1]], |column, in_a, in_b| {
                let value = alpha * in_a.map_or(T::zero(), |at| a[at])
                    + beta * in_b.map_or(T::zero(), |at| b[at]);
                fragment.push(column + self.bases[2], value);
            });
            if row < end.row {
                fragment.end_row();
            }
            from = to;
        }
        fragment
    }
}
