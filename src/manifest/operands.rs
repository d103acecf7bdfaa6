//! One case's buffers and numbers, under the names of [`super::vocabulary`].

use std::borrow::Cow;
use std::collections::HashMap;

use super::formula::Number;
use crate::distribution::Family;
use crate::matrix::{Csr, Pattern};
use crate::op::{Problem, Sampler, Window};
use crate::scalar::Scalar;
use crate::spec::Op;

pub(super) type Numbers = HashMap<&'static str, Number>;

pub(super) fn inputs<T: Scalar>(problem: &Problem<T>) -> Vec<(&'static str, Cow<'_, [u8]>)> {
    fn bytes<V: bytemuck::Pod>(values: Cow<'_, [V]>) -> Cow<'_, [u8]> {
        match values {
            Cow::Borrowed(values) => Cow::Borrowed(bytemuck::cast_slice(values)),
            Cow::Owned(values) => Cow::Owned(bytemuck::pod_collect_to_vec(&values)),
        }
    }
    fn arrays<T: Scalar>(matrix: &Csr<T>) -> [Cow<'_, [u8]>; 3] {
        [
            bytes(matrix.row_ptr().into()),
            bytes(matrix.col_idx().into()),
            bytes(matrix.values().into()),
        ]
    }
    let (a, b) = (["a.row_ptr", "a.col_idx", "a.values"], ["b.row_ptr", "b.col_idx", "b.values"]);
    match problem {
        Problem::Product(product) => {
            let names =
                if product.op == Op::Dsmm { ["s.col_ptr", "s.row_idx", "s.values"] } else { a };
            let x = ("x", bytes(product.x[..].into()));
            names.into_iter().zip(arrays(&product.a)).chain([x]).collect()
        }
        Problem::Spgemm(product) => a
            .into_iter()
            .zip(arrays(product.a()))
            .chain(b.into_iter().zip(arrays(product.b())))
            .collect(),
        Problem::Spgeam(sum) => {
            let operands = sum.indices().into_iter().zip(sum.operands());
            let arrays = operands.flat_map(|([pointers, columns], matrix)| {
                [bytes(pointers), bytes(columns), bytes(matrix.values().into())]
            });
            a.into_iter().chain(b).zip(arrays).collect()
        }
        Problem::Sample(Sampler::Multinomial(law)) => {
            vec![("weights", bytes(law.weights().into())), ("cdf", bytes(law.cdf().into()))]
        }
        Problem::Sample(Sampler::Scalar(_)) => Vec::new(),
        Problem::Count(counting) => vec![
            ("cdf", bytes(counting.cdf[..].into())),
            ("uniforms", bytes(counting.uniforms[..].into())),
        ],
    }
}

pub(super) fn numbers<T: Scalar>(problem: &Problem<T>) -> Numbers {
    let shape = |names: [&'static str; 4], matrix: &Pattern| {
        let sizes = [matrix.rows(), matrix.cols(), matrix.nnz(), matrix.max_row_len()];
        names.into_iter().zip(sizes).collect::<Vec<_>>()
    };
    let a = |matrix| shape(["a.rows", "a.cols", "a.nnz", "a.max_row_len"], matrix);
    let b = |matrix| shape(["b.rows", "b.cols", "b.nnz", "b.max_row_len"], matrix);
    let scales =
        |[alpha, beta]: [T; 2]| vec![("alpha", alpha.as_typed()), ("beta", beta.as_typed())];
    let (whole, real) = match problem {
        Problem::Product(product) => {
            let (matrix, n) = (&product.a, product.width);
            let (sparse, dense) = match product.op {
                Op::Dsmm => (
                    shape(["s.cols", "s.rows", "s.nnz", "s.max_col_len"], matrix),
                    [n, n, matrix.cols(), n, matrix.rows()],
                ),
                _ => (a(matrix), [n, matrix.cols(), n, matrix.rows(), n]),
            };
            let dense = ["n", "x.rows", "x.cols", "y.rows", "y.cols"].into_iter().zip(dense);
            (sparse.into_iter().chain(dense).collect(), scales([product.alpha, product.beta]))
        }
        Problem::Spgemm(product) => {
            let by_row = product.products_by_row();
            let most = by_row.iter().copied().max().unwrap_or(0);
            let products = vec![("products", by_row.iter().sum()), ("max_row_products", most)];
            ([a(product.a()), b(product.b()), products].concat(), Vec::new())
        }
        Problem::Spgeam(sum) => {
            let bases =
                ["a.base", "b.base", "c.base"].into_iter().zip(sum.bases().map(|at| at as usize));
            let [left, right] = sum.operands();
            ([a(left), b(right), bases.collect()].concat(), scales(sum.scales()))
        }
        Problem::Sample(Sampler::Multinomial(law)) => (
            vec![("categories", law.weights().len()), ("trials", law.trials() as usize)],
            Vec::new(),
        ),
        Problem::Sample(Sampler::Scalar(law)) => {
            let real = law.family().parameters().into_iter();
            let trials = match law.family() {
                Family::Binomial { trials, .. } => vec![("trials", trials as usize)],
                _ => Vec::new(),
            };
            (trials, real.map(|(name, value, _)| (name, (value as f32).as_typed())).collect())
        }
        Problem::Count(counting) => {
            let sizes = [counting.samples, counting.cdf.len(), counting.trials];
            (["count", "categories", "trials"].into_iter().zip(sizes).collect(), Vec::new())
        }
    };
    let whole = whole.into_iter().map(|(name, count)| (name, count.into()));
    whole.chain(real.into_iter().map(|(name, real)| (name, Number::Real(real)))).collect()
}

/// A kernel that `can_seek` is told where in its seed's stream the window begins.
pub(super) fn window_numbers(window: Window, can_seek: bool) -> [(&'static str, Number); 4] {
    let seed = if can_seek { window.seed } else { window.own_seed() };
    [
        ("count", window.count.into()),
        ("seed", Number::Whole(seed.into())),
        ("seed_high", Number::Whole((seed >> 32).into())),
        ("first", Number::Whole(window.first.into())),
    ]
}
