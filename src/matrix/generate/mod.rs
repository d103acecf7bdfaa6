//! Matrix generators. docs/matrices.md lists their keys.
//!
//! They use only integer arithmetic, exactly rounded operations and `libm`, never the platform's
//! mathematics, so that a spec and a seed give the same matrix everywhere.

mod random;
mod structured;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rayon::prelude::*;

use super::{Matrix, Pattern};
use crate::error::Result;
use crate::spec::Args;
use crate::stream::{Rng, Stream};

pub(super) struct Family {
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub recipe: fn(&mut Args<'_>) -> Result<Recipe>,
}

const fn family(
    name: &'static str,
    keys: &'static [&'static str],
    recipe: fn(&mut Args<'_>) -> Result<Recipe>,
) -> Family {
    Family { name, keys, recipe }
}

pub(super) const FAMILIES: &[Family] = &[
    family("identity", &["n"], structured::identity),
    family("diagonal", &["n", "offset"], structured::diagonal),
    family("banded", &["n", "half_width"], structured::banded),
    family("stencil", &["points", "side"], structured::stencil),
    family("dense", &["rows", "cols"], structured::dense),
    family("empty", &["rows", "cols"], structured::empty),
    family("arrow", &["n"], structured::arrow),
    family("ramp", &["rows"], structured::ramp),
    family("staircase", &["rows", "len"], structured::staircase),
    family("literal", &["cols", "cells"], structured::literal),
    family("block", &["blocks", "size", "per_row"], random::block),
    family("uniform", &["rows", "cols", "per_row"], random::uniform),
    family("powerlaw", &["rows", "cols", "nnz", "exponent", "stride"], random::powerlaw),
    family("rmat", &["scale", "degree", "a", "b", "c"], random::rmat),
    family("huge_rows", &["rows", "cols", "count", "len", "per_row"], random::huge_rows),
    family("mostly_empty", &["rows", "cols", "count", "len"], random::mostly_empty),
];

/// A matrix whose size is known before anything is allocated.
#[derive(Clone)]
pub(super) struct Recipe {
    pub rows: usize,
    pub cols: usize,
    pub max_entries: usize,
    pub build: Arc<dyn Fn(Stream) -> Matrix + Send + Sync>,
}

impl Recipe {
    fn new(
        (rows, cols): (usize, usize),
        max_entries: usize,
        build: impl Fn(Stream) -> Matrix + Send + Sync + 'static,
    ) -> Self {
        Self { rows, cols, max_entries, build: Arc::new(build) }
    }

    fn by_rows(
        shape: (usize, usize),
        max_entries: usize,
        push_row: impl Fn(usize, &mut Rng, &mut Vec<u32>) + Send + Sync + 'static,
    ) -> Self {
        Self::new(shape, max_entries, move |stream| build_rows(shape, stream, &push_row).into())
    }
}

/// Builds a pattern from a function that appends one row's columns, in order.
fn build_rows(
    (rows, cols): (usize, usize),
    stream: Stream,
    push_row: &(dyn Fn(usize, &mut Rng, &mut Vec<u32>) + Sync),
) -> Pattern {
    const ROWS_PER_BLOCK: usize = 1024;
    let mut row_ptr = vec![0; rows + 1];
    let blocks: Vec<Vec<u32>> = (row_ptr[1..].par_chunks_mut(ROWS_PER_BLOCK).enumerate())
        .map(|(block, lens)| {
            let (mut rng, mut columns) = (stream.block(block), Vec::new());
            for (offset, len) in lens.iter_mut().enumerate() {
                let before = columns.len();
                push_row(block * ROWS_PER_BLOCK + offset, &mut rng, &mut columns);
                *len = (columns.len() - before) as u32;
            }
            columns
        })
        .collect();
    for row in 0..rows {
        row_ptr[row + 1] += row_ptr[row];
    }
    Pattern::from_sorted(cols, row_ptr, blocks.concat())
}

/// `rows` and `cols`, square unless told otherwise.
fn shape(args: &mut Args<'_>) -> Result<(usize, usize)> {
    let rows = args.required("rows")?;
    Ok((rows, args.or("cols", rows)?))
}
