//! The buffers and numbers that each operation offers a manifest.

use super::formula::Kind;
use crate::distribution::parameters_of;
use crate::spec::Op;

/// What a buffer's elements are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Content {
    Indices,
    Scalars,
    /// A discrete law's draws, which a shader may write as floats or as integers.
    Counts,
}

#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub name: &'static str,
    pub content: Content,
    pub is_output: bool,
}

/// In the order that shaders tend to declare them.
pub(super) fn buffers(op: Op) -> Vec<Offer> {
    use Content::{Counts, Indices, Scalars};
    let sparse = |[pointers, indices, values]: [&'static str; 3]| {
        vec![(pointers, Indices), (indices, Indices), (values, Scalars)]
    };
    let a = sparse(["a.row_ptr", "a.col_idx", "a.values"]);
    let (x, y) = (vec![("x", Scalars)], vec![("y", Scalars)]);
    let (inputs, outputs) = match op {
        Op::Spmv | Op::Spmm => ([a, x].concat(), y),
        Op::Dsmm => ([x, sparse(["s.col_ptr", "s.row_idx", "s.values"])].concat(), y),
        Op::Spgemm | Op::Spgeam => (
            [a, sparse(["b.row_ptr", "b.col_idx", "b.values"])].concat(),
            sparse(["c.row_ptr", "c.col_idx", "c.values"]),
        ),
        Op::Multinomial => (vec![("weights", Scalars), ("cdf", Scalars)], vec![("out", Counts)]),
        Op::MultinomialCount => {
            (vec![("cdf", Scalars), ("uniforms", Scalars)], vec![("out", Counts)])
        }
        Op::Bernoulli | Op::Poisson | Op::Binomial => (vec![], vec![("out", Counts)]),
        _ => (vec![], vec![("out", Scalars)]),
    };
    let offer = |is_output| move |(name, content)| Offer { name, content, is_output };
    inputs.into_iter().map(offer(false)).chain(outputs.into_iter().map(offer(true))).collect()
}

pub(super) fn numbers(op: Op) -> Vec<(&'static str, Kind)> {
    let a = "a.rows a.cols a.nnz a.max_row_len";
    let (b, dense) = ("b.rows b.cols b.nnz b.max_row_len c.nnz", "n x.rows x.cols y.rows y.cols");
    let stream = "count seed seed_high first";
    let (whole, real): (&[&'static str], &[&str]) = match op {
        Op::Spmv => (&[a], &["alpha", "beta"]),
        Op::Spmm => (&[a, dense], &["alpha", "beta"]),
        Op::Dsmm => (&["s.rows s.cols s.nnz s.max_col_len", dense], &["alpha", "beta"]),
        Op::Spgemm => (&[a, b, "products max_row_products"], &[]),
        Op::Spgeam => (&[a, b, "a.base b.base c.base"], &["alpha", "beta"]),
        Op::Multinomial => (&[stream, "categories trials"], &[]),
        Op::MultinomialCount => (&["count categories trials"], &[]),
        Op::Binomial => (&[stream, "trials"], &["p"]),
        _ => (&[stream], parameters_of(op)),
    };
    let whole = whole.iter().flat_map(|names| names.split(' ')).map(|name| (name, Kind::Whole));
    whole.chain(real.iter().map(|name| (*name, Kind::Real))).collect()
}

/// Numbers that a kernel need not bind, each with the only value that it is then given.
pub(super) fn assumptions(op: Op) -> &'static [(&'static str, f64)] {
    match op {
        Op::Spmv | Op::Spmm | Op::Dsmm => &[("alpha", 1.0), ("beta", 0.0)],
        Op::Spgeam => {
            &[("alpha", 1.0), ("beta", 1.0), ("a.base", 0.0), ("b.base", 0.0), ("c.base", 0.0)]
        }
        Op::Gamma => &[("scale", 1.0)],
        Op::Exponential => &[("rate", 1.0)],
        Op::Laplace => &[("loc", 0.0), ("scale", 1.0)],
        _ => &[],
    }
}

/// Numbers that no kernel can be right without.
pub(super) fn essentials(op: Op) -> Vec<&'static str> {
    let is_assumed = |name: &&str| assumptions(op).iter().any(|(assumed, _)| assumed == name);
    let parameters = parameters_of(op).iter().copied().filter(|name| !is_assumed(name));
    parameters.chain(op.draws().then_some("seed")).collect()
}
