//! Random patterns, even and skewed.

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::weighted::WeightedAliasIndex;
use rand_distr::{Distribution, Uniform};
use rayon::prelude::*;

use super::{Recipe, build_rows, shape};
use crate::error::{Result, ensure};
use crate::matrix::Pattern;
use crate::matrix::csr::offsets_by_key;
use crate::spec::Args;
use crate::stream::{Rng, Stream};

/// Appends `count` distinct numbers below `range`, in order, at a cost that follows `count`.
fn push_distinct(rng: &mut Rng, count: usize, range: usize, out: &mut Vec<u32>) {
    if count * 4 >= range {
        let mut needed = count as u32;
        for (candidate, left) in (0..range as u32).zip((1..=range as u32).rev()) {
            if rng.random_range(0..left) < needed {
                out.push(candidate);
                needed -= 1;
            }
        }
        return;
    }
    let anywhere = Uniform::new(0, range as u32).expect("the range exceeds the count");
    let mut chosen = Vec::with_capacity(count);
    while chosen.len() < count {
        chosen.extend((chosen.len()..count).map(|_| anywhere.sample(rng)));
        chosen.sort_unstable();
        chosen.dedup();
    }
    out.extend(chosen);
}

/// Rows of the given lengths, each with uniformly random columns.
fn scattered(
    shape: (usize, usize),
    entries: usize,
    row_lens: impl Fn(&mut Rng) -> Vec<u32> + Send + Sync + 'static,
) -> Result<Recipe> {
    Ok(Recipe::new(shape, entries, move |stream| {
        let lens = row_lens(&mut stream.fork("lengths").block(0));
        let push_row = |row: usize, rng: &mut Rng, columns: &mut Vec<u32>| {
            push_distinct(rng, lens[row] as usize, shape.1, columns);
        };
        build_rows(shape, stream, &push_row).into()
    }))
}

pub(super) fn uniform(args: &mut Args<'_>) -> Result<Recipe> {
    let ((rows, cols), per_row): (_, usize) = (shape(args)?, args.required("per_row")?);
    ensure!(per_row <= cols, "uniform: per_row={per_row} exceeds the {cols} columns");
    scattered((rows, cols), rows.saturating_mul(per_row), move |_| vec![per_row as u32; rows])
}

/// `count` random rows of `len` entries among rows of `per_row`.
fn two_lengths(args: &mut Args<'_>, name: &str, has_per_row: bool) -> Result<Recipe> {
    let (rows, cols) = shape(args)?;
    let (count, len): (usize, usize) = (args.required("count")?, args.required("len")?);
    let per_row = if has_per_row { args.or("per_row", 2)? } else { 0 };
    ensure!(count <= rows, "{name}: count={count} exceeds the {rows} rows");
    ensure!(len.max(per_row) <= cols, "{name}: a row cannot exceed the {cols} columns");
    let entries = count.saturating_mul(len).saturating_add((rows - count).saturating_mul(per_row));
    scattered((rows, cols), entries, move |rng| {
        let (mut lens, mut chosen) = (vec![per_row as u32; rows], Vec::new());
        push_distinct(rng, count, rows, &mut chosen);
        chosen.into_iter().for_each(|row| lens[row as usize] = len as u32);
        lens
    })
}

pub(super) fn huge_rows(args: &mut Args<'_>) -> Result<Recipe> {
    two_lengths(args, "huge_rows", true)
}

pub(super) fn mostly_empty(args: &mut Args<'_>) -> Result<Recipe> {
    two_lengths(args, "mostly_empty", false)
}

pub(super) fn powerlaw(args: &mut Args<'_>) -> Result<Recipe> {
    let (rows, cols) = shape(args)?;
    let (nnz, exponent): (usize, f64) = (args.required("nnz")?, args.required("exponent")?);
    ensure!((0.0..=8.0).contains(&exponent), "powerlaw: exponent is from 0 to 8, not {exponent}");
    ensure!(nnz <= rows.saturating_mul(cols), "powerlaw: nnz={nnz} exceeds {rows} x {cols} cells");
    let stride: Option<usize> = args.optional("stride")?;
    let longest = cols / stride.unwrap_or(1).max(1);
    ensure!(
        stride != Some(0) && nnz <= rows.saturating_mul(longest),
        "powerlaw: stride is from 1 to rows x cols / nnz"
    );
    let row_lens = move |rng: &mut Rng| {
        let mut lens = zipf_lengths(rows, longest, nnz, exponent);
        lens.shuffle(rng);
        lens
    };
    let Some(stride) = stride else { return scattered((rows, cols), nnz, row_lens) };
    Ok(Recipe::new((rows, cols), nnz, move |stream| {
        cut_from_one_sequence(cols, stride, &row_lens(&mut stream.fork("lengths").block(0)), stream)
            .into()
    }))
}

/// Entry k lies at a random place in the kth run of `stride` columns, wrapping round. Rows only cut
/// that sequence, so a long row meets memory just as the short rows in its place would.
fn cut_from_one_sequence(cols: usize, stride: usize, lens: &[u32], stream: Stream) -> Pattern {
    let starts: Vec<usize> = lens
        .iter()
        .scan(0, |sum, len| Some(std::mem::replace(sum, *sum + *len as usize)))
        .collect();
    build_rows((lens.len(), cols), stream, &|row, rng, columns| {
        let (first, runs) = (columns.len(), starts[row]..starts[row] + lens[row] as usize);
        columns.extend(runs.map(|run| {
            (run % (cols / stride) * stride) as u32 + rng.random_range(0..stride as u32)
        }));
        columns[first..].sort_unstable();
    })
}

/// Lengths in proportion to rank^-exponent that sum to `nnz`. Each rank takes its share of what
/// is left, so what rounding or the `cols` cap withholds passes to the ranks below.
fn zipf_lengths(rows: usize, cols: usize, nnz: usize, exponent: f64) -> Vec<u32> {
    let weights: Vec<f64> =
        (1..rows + 1).into_par_iter().map(|rank| libm::pow(rank as f64, -exponent)).collect();
    let mut weight_from = weights.clone();
    for rank in (1..rows).rev() {
        weight_from[rank - 1] += weight_from[rank];
    }
    let mut left = nnz;
    let take_share = |rank: usize| {
        let share = (left as f64 * (weights[rank] / weight_from[rank])).round() as usize;
        let unplaceable_below = left.saturating_sub((rows - rank - 1) * cols);
        let len = share.max(unplaceable_below).min(cols).min(left);
        left -= len;
        len as u32
    };
    (0..rows).map(take_share).collect()
}

/// Dense `size` × `size` blocks: the diagonal one and `per_row - 1` others in each row of blocks.
pub(super) fn block(args: &mut Args<'_>) -> Result<Recipe> {
    let (blocks, size): (usize, usize) = (args.required("blocks")?, args.required("size")?);
    let per_row = args.or("per_row", 1)?;
    ensure!((1..=blocks).contains(&per_row), "block: per_row is from 1 to blocks={blocks}");
    ensure!(size > 0, "block: size is at least 1");
    let n = blocks.saturating_mul(size);
    Ok(Recipe::new((n, n), n.saturating_mul(size).saturating_mul(per_row), move |stream| {
        let layout = build_rows((blocks, blocks), stream, &|row, rng, columns| {
            let start = columns.len();
            push_distinct(rng, per_row - 1, blocks - 1, columns);
            columns[start..].iter_mut().for_each(|other| *other += u32::from(*other >= row as u32));
            columns.push(row as u32);
            columns[start..].sort_unstable();
        });
        let spread = |&block: &u32| block * size as u32..(block + 1) * size as u32;
        let push_row = |row: usize, _: &mut Rng, columns: &mut Vec<u32>| {
            columns.extend(layout.row(row / size).iter().flat_map(spread));
        };
        build_rows((n, n), stream, &push_row).into()
    }))
}

/// R-MAT with the Graph 500 quadrant weights by default. Repeated edges are merged.
pub(super) fn rmat(args: &mut Args<'_>) -> Result<Recipe> {
    let (scale, degree): (usize, usize) = (args.required("scale")?, args.or("degree", 16)?);
    let a = args.quietly_or("a", 0.57)?;
    let (b, c) = (args.quietly_or("b", 0.19)?, args.quietly_or("c", 0.19)?);
    let quadrants: [f64; 4] = [a, b, c, 1.0 - (a + b + c)];
    ensure!(quadrants.iter().all(|&p| p >= 0.0), "rmat: a, b and c are shares of at most 1 in all");
    ensure!(scale <= 28, "rmat: scale={scale} is too large: the limit is 28");
    let (n, edges) = (1 << scale, degree.saturating_mul(1 << scale));
    Ok(Recipe::new((n, n), edges, move |stream| rmat_edges(scale, edges, quadrants, stream).into()))
}

fn rmat_edges(scale: usize, edges: usize, quadrants: [f64; 4], stream: Stream) -> Pattern {
    // One draw descends four levels at once: its high nibble has row bits, its low one column bits.
    let weight = |cell: usize| {
        (0..4).map(|bit| quadrants[(cell >> (4 + bit) & 1) * 2 + (cell >> bit & 1)]).product()
    };
    let cells = WeightedAliasIndex::<f64>::new((0..256).map(weight).collect()).expect("sum is 1");
    let mask = (1_u64 << scale) - 1;
    let mut keys = stream.draws(edges, |rng| {
        let (row, column) = (0..scale.div_ceil(4)).fold((0, 0), |(row, column), _| {
            let cell = cells.sample(rng) as u64;
            (row << 4 | cell >> 4, column << 4 | cell & 15)
        });
        (row & mask) << 32 | column & mask
    });
    keys.par_sort_unstable();
    keys.dedup();
    let row_ptr = offsets_by_key(1 << scale, keys.iter().map(|key| (key >> 32) as u32));
    Pattern::from_sorted(1 << scale, row_ptr, keys.iter().map(|&key| key as u32).collect())
}
