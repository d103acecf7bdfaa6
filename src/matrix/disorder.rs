//! The same matrix with its rows out of order or its entries repeated, and the way back.
//!
//! Neither takes a seed, so a shrunk case is rebuilt from its tidy matrix alone.

use std::borrow::Cow;

use super::{Csr, Pattern, check_size};
use crate::error::Result;
use crate::scalar::Scalar;
use crate::spec::Irregularities;
use crate::spec::Irregularity::{Duplicates, NonFinite, Unsorted};

/// The last, the first, the last but one and so on. No three in a row are in order either way.
pub(crate) fn zigzag(len: usize) -> impl Iterator<Item = usize> {
    (0..len).map(move |at| if at % 2 == 0 { len - 1 - at / 2 } else { at / 2 })
}

/// Two parts of one sign whose sum is exact in any type that holds `value`.
fn split<T: Scalar>(value: T) -> [T; 2] {
    /// Half of anything less is not a normal f16.
    const LEAST: f64 = 1.0 / 8192.0;
    let whole = value.widen();
    if !whole.is_finite() || whole.abs() < LEAST {
        return [T::zero(), value];
    }
    let leading_bit = libm::scalbn(whole.signum(), libm::ilogb(whole));
    let larger = if leading_bit == whole { whole / 2.0 } else { leading_bit };
    [whole - larger, larger].map(T::from_f64)
}

impl<T: Scalar> Csr<T> {
    /// Repeats split every other entry of a row. In an unsorted row, the two parts lie apart.
    pub(crate) fn disordered(self, with: Irregularities) -> Result<Self> {
        let with: Irregularities = with.iter().filter(|one| *one != NonFinite).collect();
        if with == Irregularities::NONE {
            return Ok(self);
        }
        let repeats = self.row_lens().map(|len| len.div_ceil(2)).filter(|_| with.has(Duplicates));
        check_size(self.rows(), self.cols(), self.nnz() + repeats.sum::<usize>())?;
        let (mut row_ptr, mut entries, mut later) = (vec![0], Vec::new(), Vec::new());
        for row in 0..self.rows() {
            let span = self.span(row);
            for (position, shuffled) in zigzag(span.len()).enumerate() {
                let at = span.start + if with.has(Unsorted) { shuffled } else { position };
                let (column, value) = (self.col_idx()[at], self.values()[at]);
                if with.has(Duplicates) && position % 2 == 0 {
                    let [first, second] = split(value);
                    entries.push((column, first));
                    if with.has(Unsorted) { &mut later } else { &mut entries }
                        .push((column, second));
                } else {
                    entries.push((column, value));
                }
            }
            entries.append(&mut later);
            row_ptr.push(entries.len() as u32);
        }
        let (col_idx, values) = entries.into_iter().unzip();
        Self::new(Pattern::from_disordered(self.cols(), row_ptr, col_idx, with), values)
    }

    /// With each row sorted, and repeated entries added up.
    pub(crate) fn tidied(&self) -> Cow<'_, Self> {
        if self.disorder() == Irregularities::NONE {
            return Cow::Borrowed(self);
        }
        let (mut row_ptr, mut col_idx, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..self.rows() {
            let mut entries =
                Vec::from_iter(self.row(row).iter().zip(&self.values()[self.span(row)]));
            entries.sort_by_key(|(column, _)| **column);
            for parts in entries.chunk_by(|left, right| left.0 == right.0) {
                col_idx.push(*parts[0].0);
                values.push(parts[1..].iter().fold(*parts[0].1, |sum, (_, part)| sum + **part));
            }
            row_ptr.push(col_idx.len() as u32);
        }
        let pattern = Pattern::from_sorted(self.cols(), row_ptr, col_idx);
        Cow::Owned(Self::new(pattern, values).expect("one value per entry"))
    }
}

#[test]
fn a_disordered_matrix_tidies_to_the_same_bits() {
    let pattern = Pattern::new(3, 4, vec![0, 3, 3, 7], vec![0, 1, 2, 0, 1, 2, 3]).unwrap();
    let tidy =
        Csr::new(pattern, vec![3.0_f32, 5.0, -4.0, 0.1, 1e-40, f32::INFINITY, f32::MAX]).unwrap();
    for (with, columns, values) in [
        ("non_finite", &[0, 1, 2][..], &[3.0, 5.0, -4.0][..]),
        ("unsorted", &[2, 0, 1], &[-4.0, 3.0, 5.0]),
        ("duplicates", &[0, 0, 1, 2, 2], &[1.0, 2.0, 5.0, -2.0, -2.0]),
        ("unsorted+duplicates", &[2, 0, 1, 2, 1], &[-2.0, 3.0, 1.0, -2.0, 4.0]),
    ] {
        let untidy = tidy.clone().disordered(with.parse().unwrap()).unwrap();
        assert_eq!((untidy.row(0), &untidy.values()[untidy.span(0)]), (columns, values), "{with}");
        assert_eq!(*untidy.tidied(), tidy, "{with}");
    }
}
