//! A sparse result, and the rules on its structure.

use rayon::prelude::*;

use super::{Output, Reference, Verdict};
use crate::matrix::Pattern;
use crate::record::Check;
use crate::scalar::Scalar;

/// What the pointers and columns of a sparse result hold before a checked run.
pub(crate) const INDEX_POISON: u32 = 0x7fff_aaaa;

/// A CSR result just as a kernel gave it. Nothing about it is trusted until it has been judged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SparseOutput<T> {
    /// Where each row starts, and where the last one ends, in the result's index base.
    pub row_ptr: Vec<u32>,
    /// Each entry's column, in the result's index base.
    pub col_idx: Vec<u32>,
    /// Each entry's value.
    pub values: Vec<T>,
}

impl<T> SparseOutput<T> {
    fn has_pattern(&self, expected: &Pattern, base: u32) -> bool {
        const BLOCK: usize = 1 << 16;
        let agree = |given: &[u32], wanted: &[u32]| {
            let blocks = given.par_chunks(BLOCK).zip(wanted.par_chunks(BLOCK));
            given.len() == wanted.len()
                && blocks.all(|(given, wanted)| {
                    given.iter().zip(wanted).all(|(given, wanted)| *given == wanted + base)
                })
        };
        self.values.len() == expected.nnz()
            && agree(&self.row_ptr, expected.row_ptr())
            && agree(&self.col_idx, expected.col_idx())
    }

    fn pattern(&self, expected: &Pattern, base: u32) -> Result<Pattern, String> {
        for (name, indices) in [("row_ptr", &self.row_ptr), ("col_idx", &self.col_idx)] {
            if let Some(at) = indices.iter().position(|index| *index == INDEX_POISON) {
                return Err(format!("`c.{name}[{at}]` holds its poison: it was never written"));
            }
        }
        if let Some(first) = self.row_ptr.first().filter(|first| **first != base) {
            return Err(format!("row pointers start at {first}, not at the index base, {base}"));
        }
        let (columns, values) = (self.col_idx.len(), self.values.len());
        if columns != values {
            return Err(format!("there are {columns} columns but {values} values"));
        }
        let from_zero =
            |indices: &[u32]| indices.iter().map(|index| index.wrapping_sub(base)).collect();
        Pattern::new(
            expected.rows(),
            expected.cols(),
            from_zero(&self.row_ptr),
            from_zero(&self.col_idx),
        )
        .map_err(|error| error.to_string())
    }
}

/// Structure first, and then values.
pub(super) fn judge<T: Scalar>(
    reference: &Reference,
    output: &Output<T>,
    base: u32,
    drops_zeros: bool,
) -> Verdict {
    let (Output::Sparse(output), Some(expected)) = (output, &reference.pattern) else {
        return Verdict::malformed("the result should be sparse".into());
    };
    let describe =
        |entry: usize| format!("C[{}, {}]", expected.row_of(entry), expected.col_idx()[entry]);
    if output.has_pattern(expected, base) {
        return reference.judge(&output.values, describe);
    }
    let pattern = match output.pattern(expected, base) {
        Ok(pattern) => pattern,
        Err(cause) => return Verdict::malformed(format!("the result is not valid CSR: {cause}")),
    };
    // What was dropped is judged as the zero that the kernel took it for.
    let mut values = vec![T::zero(); expected.nnz()];
    for row in 0..expected.rows() {
        let mut given = pattern.span(row).peekable();
        let mut first_missing = None;
        for entry in expected.span(row) {
            match given.next_if(|at| pattern.col_idx()[*at] == expected.col_idx()[entry]) {
                Some(at) => values[entry] = output.values[at],
                None => first_missing = first_missing.or(Some(expected.col_idx()[entry])),
            }
        }
        let fault = match (given.next(), first_missing) {
            (Some(extra), _) => format!(
                "C[{row}, {}] is stored but is not in the pattern",
                pattern.col_idx()[extra]
            ),
            (None, Some(column)) if !drops_zeros => {
                format!(
                    "C[{row}, {column}] is missing from the pattern, in which zeros and cancelled entries stay"
                )
            }
            _ => continue,
        };
        let (given, wanted) = (pattern.nnz(), expected.nnz());
        let fault = format!("{fault}; the result has {given} entries, expected {wanted}");
        return Verdict { check: Check::Pattern, ..Verdict::malformed(fault) };
    }
    reference.judge(&values, describe)
}
