//! `spgemm`: the product of two sparse matrices.

mod descriptor;

use std::ops::Range;

pub(super) use descriptor::descriptors;
use rayon::prelude::*;

use super::bound::{Arithmetic, Magnitudes, quantum};
use super::explicit::{Explicit, INNER, OUTER, Operand, ROWS};
use super::input::{Input, describe_shapes};
use super::reference::Band;
use super::values::Filler;
use super::{Operation, Output, Problem, Reference, Verdict, csr_bytes, hash, sparse_output};
use crate::error::{Result, ensure};
use crate::matrix::{Csr, Loader, MAX_ENTRIES, MatrixSize};
use crate::memory::{shortage, usable_bytes};
use crate::scalar::Scalar;
use crate::spec::Op;

const MAX_PRODUCTS: usize = crate::kernels::Spgemm::<f32>::MAX_PRODUCTS;
/// The reference as it is gathered, and a result with its copies.
const HOST_BYTES_PER_ENTRY: u64 = 96;

/// The operands of C = A·B. C has an entry wherever any product falls, even if they sum to zero.
#[derive(Debug)]
pub struct SparseProduct<T> {
    a: Csr<T>,
    b: Csr<T>,
}

impl<T: Scalar> SparseProduct<T> {
    /// Pairs two operands.
    ///
    /// # Errors
    /// Unless B has a row for each column of A.
    pub fn new(a: Csr<T>, b: Csr<T>) -> Result<Self> {
        check_shapes(a.size(), b.size())?;
        Ok(Self { a, b })
    }

    fn build(input: &Input, loader: &mut Loader) -> Result<Self> {
        let [a, b] = input.load_pair(loader)?;
        let filler = Filler::new(input, loader.seed, a.pattern.max_row_len());
        let (a, b) = (filler.leading_matrix("a", &a), filler.other_matrix(&b));
        Self::new(a.disordered(input.with)?, b.disordered(input.with)?)
    }

    /// The left operand.
    pub fn a(&self) -> &Csr<T> {
        &self.a
    }

    /// The right operand.
    pub fn b(&self) -> &Csr<T> {
        &self.b
    }

    /// The lengths of the rows of B that one row of A meets.
    pub(crate) fn run_lens(&self, row: usize) -> impl Iterator<Item = usize> {
        self.a.row(row).iter().map(|&inner| self.b.span(inner as usize).len())
    }

    /// The number of intermediate products in each row.
    pub(crate) fn products_by_row(&self) -> Vec<usize> {
        (0..self.a.rows()).into_par_iter().map(|row| self.run_lens(row).sum()).collect()
    }

    /// The result's entries, counted until they pass `enough`.
    fn count_entries(&self, enough: usize) -> usize {
        let (mut last_row_in, mut entries) = (vec![u32::MAX; self.b.cols()], 0);
        for row in 0..self.a.rows() {
            for &column in self.a.row(row).iter().flat_map(|&inner| self.b.row(inner as usize)) {
                entries += usize::from(
                    std::mem::replace(&mut last_row_in[column as usize], row as u32) != row as u32,
                );
            }
            if entries > enough {
                break;
            }
        }
        entries
    }

    pub(super) fn refusal_within(&self, memory: u64) -> Option<String> {
        let by_row = self.products_by_row();
        let products: usize = by_row.iter().sum();
        let at_most: usize = by_row.iter().map(|products| self.b.cols().min(*products)).sum();
        let mut at_least: usize =
            (0..self.a.rows()).map(|row| self.run_lens(row).max().unwrap_or(0)).sum();
        let room = MAX_ENTRIES.min((memory / HOST_BYTES_PER_ENTRY) as usize);
        if at_least <= room && products > MAX_PRODUCTS {
            return Some(format!("it takes {products} products, and the limit is {MAX_PRODUCTS}"));
        }
        if at_least <= room && at_most > room {
            at_least = self.count_entries(room);
        }
        let cause = match at_least > MAX_ENTRIES {
            true => format!("32-bit indices allow {MAX_ENTRIES}"),
            false => shortage(at_least as u64 * HOST_BYTES_PER_ENTRY, memory)?,
        };
        let qualifier = if at_least == at_most { "" } else { "at least " };
        Some(format!("the result has {qualifier}{at_least} entries: {cause}"))
    }

    /// Bands of rows with about equal products. Each costs the libraries a workspace as wide as B.
    fn bands(&self) -> Vec<Range<usize>> {
        let products = self.products_by_row();
        let share =
            products.iter().sum::<usize>() / (4 * rayon::current_num_threads()) + self.b.cols();
        let (mut bands, mut start, mut held) = (Vec::new(), 0, 0);
        for (row, count) in products.iter().enumerate() {
            held += count;
            if held > share || row + 1 == products.len() {
                bands.push(start..row + 1);
                (start, held) = (row + 1, 0);
            }
        }
        bands
    }
}

fn check_shapes(a: MatrixSize, b: MatrixSize) -> Result<()> {
    let shapes = describe_shapes(a, b);
    ensure!(a.cols == b.rows, "{shapes}, but a product needs a row of B for each column of A");
    Ok(())
}

impl<T: Scalar> Operation<T> for SparseProduct<T> {
    fn matrix(&self) -> Option<&Csr<T>> {
        Some(&self.a)
    }

    fn longest_row(&self) -> usize {
        self.products_by_row().into_iter().max().unwrap_or(0)
    }

    fn output_shape(&self) -> Vec<usize> {
        vec![self.a.rows(), self.b.cols()]
    }

    fn refusal(&self) -> Option<String> {
        self.refusal_within(usable_bytes())
    }

    fn reference(&self) -> Result<Reference, String> {
        let arithmetic =
            Arithmetic::new::<T>(1.0, quantum(self.a.values()) * quantum(self.b.values()));
        let b = self.b.widen_rows(0..self.b.rows());
        let (b_in_sprs, b_in_nalgebra) = (b.as_sprs(), b.to_nalgebra()?);
        let band = |rows: Range<usize>| {
            let a = self.a.widen_rows(rows.clone());
            let (by_sprs, by_nalgebra) =
                (&a.as_sprs() * &b_in_sprs, &a.to_nalgebra()? * &b_in_nalgebra);
            let mut band = Band::new(rows.start, &arithmetic, &by_nalgebra);
            let mut sums = vec![(0, Magnitudes::default()); b.cols()];
            // The terms are those that a kernel meets, with any repeated entries.
            let Self { a, b } = self;
            for (row, values) in rows.zip(by_sprs.outer_iterator()) {
                for (&inner, left) in a.row(row).iter().zip(&a.values()[a.span(row)]) {
                    for (&column, right) in
                        b.row(inner as usize).iter().zip(&b.values()[b.span(inner as usize)])
                    {
                        let (terms, magnitudes) = &mut sums[column as usize];
                        *terms += 1;
                        arithmetic.add_term(magnitudes, left.widen(), right.widen());
                    }
                }
                let entry = |(column, value): (usize, &f64)| {
                    let (terms, magnitudes) = std::mem::take(&mut sums[column]);
                    (column, *value, terms, magnitudes)
                };
                band.push_row(values.iter().map(entry))?;
            }
            Ok(band.finish())
        };
        let bands = self
            .bands()
            .into_par_iter()
            .with_max_len(1)
            .map(band)
            .collect::<Result<_, String>>()?;
        Ok(Reference::sparse(b.cols(), bands))
    }

    fn judge(&self, reference: &Reference, output: &Output<T>, drops_zeros: bool) -> Verdict {
        sparse_output::judge(reference, output, 0, drops_zeros)
    }

    fn flops_and_bytes(&self, reference: &Reference) -> (u64, u64) {
        let Self { a, b } = self;
        let matrices = [(a.rows(), a.nnz()), (b.rows(), b.nnz()), (a.rows(), reference.len())];
        let bytes = matrices.map(|(rows, nnz)| csr_bytes::<T>(rows, nnz));
        (2 * self.products_by_row().iter().sum::<usize>() as u64, bytes.iter().sum())
    }

    fn hash(&self) -> String {
        hash(&[], &[], &[&self.a, &self.b])
    }

    fn explicit(&self) -> Option<Explicit<T>> {
        let Self { a, b } = self;
        let operands = vec![
            Operand::sparse(["a", "A"], [ROWS, INNER], a),
            Operand::sparse(["b", "B"], [INNER, OUTER], b),
        ];
        Some(Explicit::new(Op::Spgemm, vec![a.rows(), a.cols(), b.cols()], operands, |case| {
            Self::new(case.csr(0)?, case.csr(1)?).map(Problem::Spgemm)
        }))
    }
}
