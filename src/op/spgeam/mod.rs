//! `spgeam`: the sum of two sparse matrices.

mod descriptor;

use std::borrow::Cow;

pub(super) use descriptor::descriptors;
use rayon::prelude::*;

use super::bound::{Arithmetic, Magnitudes, quantum};
use super::explicit::{Explicit, INNER, Operand, ROWS};
use super::input::{Input, describe_shapes};
use super::reference::Band;
use super::values::Filler;
use super::{
    Operation, Output, Problem, Reference, ValueMode, Verdict, csr_bytes, hash, sparse_output,
};
use crate::error::{Result, ensure};
use crate::matrix::{Csr, Loader, MAX_ENTRIES, MatrixSize};
use crate::record::InputClass;
use crate::scalar::Scalar;
use crate::spec::Op;

const BAND_ROWS: usize = 4096;

/// The operands of C = αA + βB. C's pattern is the union of theirs, whatever α, β and the values.
#[derive(Debug)]
pub struct SparseSum<T> {
    operands: [Csr<T>; 2],
    scales: [T; 2],
    bases: [u32; 3],
}

impl<T: Scalar> SparseSum<T> {
    /// Pairs two operands, with every index counted from 0.
    ///
    /// # Errors
    /// Unless they have the same shape.
    pub fn new(alpha: T, a: Csr<T>, beta: T, b: Csr<T>) -> Result<Self> {
        check_shapes(a.size(), b.size())?;
        Ok(Self { operands: [a, b], scales: [alpha, beta], bases: [0; 3] })
    }

    /// Says of A, B and C in turn whether its pointers and columns count from 1.
    #[must_use]
    pub fn one_based(self, is_one_based: [bool; 3]) -> Self {
        Self { bases: is_one_based.map(u32::from), ..self }
    }

    fn build(input: &Input, loader: &mut Loader) -> Result<Self> {
        let [a, b] = input.load_pair(loader)?;
        let filler = Filler::new(input, loader.seed, 2);
        let (a, b) = (filler.leading_matrix("a", &a), filler.leading_matrix("b", &b));
        let mut sum = Self::new(T::from_f64(input.alpha), a, T::from_f64(input.beta), b)?;
        if input.values == ValueMode::Cancelling && input.beta != 0.0 {
            sum.cancel_shared_entries(-input.alpha / input.beta);
        }
        let [a, b] = sum.operands.map(|operand| operand.disordered(input.with));
        Ok(Self { operands: [a?, b?], ..sum }.one_based(input.bases.0))
    }

    fn cancel_shared_entries(&mut self, ratio: f64) {
        let [a, b] = &mut self.operands;
        for row in 0..a.rows() {
            for entry in b.span(row) {
                if let Some(value) = a.get(row, b.col_idx()[entry]) {
                    b.values_mut()[entry] = T::from_f64(ratio * value.widen());
                }
            }
        }
    }

    /// A and B, counted from 0 whatever their bases.
    pub fn operands(&self) -> &[Csr<T>; 2] {
        &self.operands
    }

    /// α and β.
    pub fn scales(&self) -> [T; 2] {
        self.scales
    }

    /// What the pointers and columns of A, B and C count from: 0 or 1.
    pub fn bases(&self) -> [u32; 3] {
        self.bases
    }

    /// The row pointers and columns of A and of B as a kernel is to receive them, each in its base.
    pub fn indices(&self) -> [[Cow<'_, [u32]>; 2]; 2] {
        [0, 1].map(|operand| {
            let matrix = &self.operands[operand];
            [matrix.row_ptr(), matrix.col_idx()].map(|indices| match self.bases[operand] {
                0 => Cow::Borrowed(indices),
                base => indices.iter().map(|index| index + base).collect(),
            })
        })
    }

    /// The entries of A and B together in each row.
    pub(crate) fn entries_by_row(&self) -> impl Iterator<Item = usize> {
        self.operands[0].row_lens().zip(self.operands[1].row_lens()).map(|(a, b)| a + b)
    }

    /// nalgebra-sparse's sum, which keeps the union of the patterns.
    pub(crate) fn add_in_nalgebra(
        operands: &[nalgebra_sparse::CsrMatrix<T>; 2],
        scales: [T; 2],
    ) -> Result<nalgebra_sparse::CsrMatrix<T>, String> {
        use nalgebra_sparse::ops::Op::NoOp;
        use nalgebra_sparse::ops::serial::{spadd_csr_prealloc, spadd_pattern};
        let pattern = spadd_pattern(operands[0].pattern(), operands[1].pattern());
        let zeros = vec![T::zero(); pattern.nnz()];
        let mut sum = nalgebra_sparse::CsrMatrix::try_from_pattern_and_values(pattern, zeros)
            .map_err(|e| e.to_string())?;
        for (operand, scale) in operands.iter().zip(scales) {
            spadd_csr_prealloc(T::one(), &mut sum, scale, NoOp(operand))
                .map_err(|error| error.to_string())?;
        }
        Ok(sum)
    }
}

fn check_shapes(a: MatrixSize, b: MatrixSize) -> Result<()> {
    let shapes = describe_shapes(a, b);
    ensure!((a.rows, a.cols) == (b.rows, b.cols), "{shapes}, but a sum needs equal shapes");
    Ok(())
}

impl<T: Scalar> Operation<T> for SparseSum<T> {
    fn matrix(&self) -> Option<&Csr<T>> {
        Some(&self.operands[0])
    }

    fn longest_row(&self) -> usize {
        self.entries_by_row().max().unwrap_or(0)
    }

    fn output_shape(&self) -> Vec<usize> {
        vec![self.operands[0].rows(), self.operands[0].cols()]
    }

    fn refusal(&self) -> Option<String> {
        let entries: usize = self.entries_by_row().sum();
        (entries > MAX_ENTRIES).then(|| {
            format!("the result may have {entries} entries: 32-bit indices allow {MAX_ENTRIES}")
        })
    }

    fn reference(&self) -> Result<Reference, String> {
        let (scales, rows) = (self.scales.map(Scalar::widen), self.operands[0].rows());
        let [left, right] =
            [0, 1].map(|at| quantum(self.operands[at].values()) * quantum(&scales[at..=at]));
        let arithmetic = Arithmetic::new::<T>(1.0, left.min(right));
        let band = |band: usize| {
            let rows = band * BAND_ROWS..rows.min((band + 1) * BAND_ROWS);
            let [a, b] = self.operands.each_ref().map(|operand| operand.widen_rows(rows.clone()));
            let by_nalgebra =
                SparseSum::add_in_nalgebra(&[a.to_nalgebra()?, b.to_nalgebra()?], scales)?;
            // sprs drops zeros, so its pattern comes from a second sum that is never zero.
            let by_sprs = sprs::binop::csmat_binop(a.as_sprs(), b.as_sprs(), |a, b| {
                scales[0] * a + scales[1] * b
            });
            let union = sprs::binop::csmat_binop(a.as_sprs(), b.as_sprs(), |_, _| 1.0);
            let mut band = Band::new(rows.start, &arithmetic, &by_nalgebra);
            let mut sums = Vec::new();
            for (row, (union, values)) in
                rows.zip(union.outer_iterator().zip(by_sprs.outer_iterator()))
            {
                let columns = union.indices();
                sums.resize(columns.len(), (0, Magnitudes::default()));
                // The terms are those that a kernel meets, with any repeated entries.
                for (operand, scale) in self.operands.iter().zip(scales) {
                    for (column, value) in
                        operand.row(row).iter().zip(&operand.values()[operand.span(row)])
                    {
                        let at = columns.binary_search(column);
                        let (terms, magnitudes) = &mut sums
                            [at.map_err(|_| format!("sprs lost an entry of row {row}"))?];
                        *terms += 1;
                        arithmetic.add_term(magnitudes, scale, value.widen());
                    }
                }
                let entry = |(&column, (terms, magnitudes)): (&u32, (usize, Magnitudes))| {
                    let value = values.get(column as usize).copied().unwrap_or(0.0);
                    (column as usize, value, terms.max(2), magnitudes)
                };
                band.push_row(columns.iter().zip(sums.drain(..)).map(entry))?;
            }
            Ok(band.finish())
        };
        let bands = (0..rows.div_ceil(BAND_ROWS))
            .into_par_iter()
            .with_max_len(1)
            .map(band)
            .collect::<Result<_, String>>()?;
        Ok(Reference::sparse(self.operands[0].cols(), bands))
    }

    fn judge(&self, reference: &Reference, output: &Output<T>, drops_zeros: bool) -> Verdict {
        sparse_output::judge(reference, output, self.bases[2], drops_zeros)
    }

    fn flops_and_bytes(&self, reference: &Reference) -> (u64, u64) {
        let [a, b] = &self.operands;
        let entries = [a.nnz(), b.nnz(), reference.len()];
        (
            entries.iter().sum::<usize>() as u64,
            entries.iter().map(|nnz| csr_bytes::<T>(a.rows(), *nnz)).sum(),
        )
    }

    fn input_class(&self) -> Option<InputClass> {
        let [a, b] = &self.operands;
        (a.row_ptr() == b.row_ptr() && a.col_idx() == b.col_idx())
            .then_some(InputClass::EqualPatterns)
    }

    fn hash(&self) -> String {
        hash(&[&self.bases], &[&self.scales], &self.operands.each_ref())
    }

    fn explicit(&self) -> Option<Explicit<T>> {
        let [a, b] = &self.operands;
        let operands = vec![
            Operand::sparse(["a", "A"], [ROWS, INNER], a),
            Operand::sparse(["b", "B"], [ROWS, INNER], b),
        ];
        let mut case = Explicit::new(Op::Spgeam, self.output_shape(), operands, |case| {
            let sum = Self::new(case.scales[0], case.csr(0)?, case.scales[1], case.csr(1)?)?;
            Ok(Problem::Spgeam(sum.one_based(case.bases)))
        });
        case.bases = self.bases.map(|base| base == 1);
        Some(case.scaled(self.scales))
    }
}
