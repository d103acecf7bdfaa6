//! Host side of spgemm/merge_path/: expand, sort and compress, in batches that fit the budget.
//!
//! The result's size is known only once every batch has been sorted, and scratch holds one. So all
//! but the last are sorted twice: once to count, and once to fill.

use super::{Census, batch_len, take_census};
use crate::backend::{Dispatch, JobError, Shader};
use crate::builtin::pair_job::{Phase, ProductRun};
use crate::scalar::Scalar;

/// TILE in spgemm/merge_path/batch.wgsl.
const TILE: usize = 512;

/// WGSL twin: `Batch` in spgemm/merge_path/batch.wgsl.
#[derive(Clone, Copy, Default)]
struct Batch {
    first_row: usize,
    end_row: usize,
    start: usize,
    products: usize,
    out: usize,
}

impl Batch {
    fn tiles(&self) -> usize {
        self.products.div_ceil(TILE)
    }

    fn bind<T: Scalar>(&self, job: &mut ProductRun<'_, T>) {
        for (name, count) in [
            ("first_row", self.first_row),
            ("end_row", self.end_row),
            ("batch_start", self.start),
            ("batch_products", self.products),
            ("batch_out", self.out),
            ("merge_round", 0),
        ] {
            job.bindings.count(name, count);
        }
    }
}

pub(in crate::builtin) fn run<T: Scalar>(job: &mut ProductRun<'_, T>) -> Result<(), JobError> {
    let census = take_census(job)?;
    run_after(job, &census)
}

/// The most products in a batch. Each has a key and a term on each of two sides.
pub(super) fn batch_capacity<T: Scalar>(
    job: &ProductRun<'_, T>,
    census: &Census,
) -> Result<usize, JobError> {
    let longest = census.most_in_a_row as usize;
    let capacity = batch_len(
        job.gpu(),
        [8, 2 * size_of::<T>()],
        longest,
        &format!("a row of {longest} products"),
    )?;
    Ok(capacity.min(census.products as usize))
}

pub(super) fn run_after<T: Scalar>(
    job: &mut ProductRun<'_, T>,
    census: &Census,
) -> Result<(), JobError> {
    let capacity = batch_capacity(job, census)?;
    job.bindings.scratch::<[T; 2]>("sort_terms", capacity)?;
    job.bindings.scratch::<[u32; 2]>("sort_keys", capacity)?;
    job.bindings.scratch::<[u32; 2]>("cuts", capacity.div_ceil(TILE) + 1)?;
    job.bindings.scratch::<u32>("tile_ptr", capacity.div_ceil(TILE) + 1)?;
    let most_tiles_in_a_row = (census.most_in_a_row as usize).saturating_sub(1).div_ceil(TILE) + 1;
    let rounds = most_tiles_in_a_row.next_power_of_two().ilog2() as usize;

    let (mut batches, mut entries) = (Vec::<Batch>::new(), 0);
    while batches.last().is_none_or(|last| last.end_row < job.rows) {
        let last = batches.last().copied().unwrap_or_default();
        let start = last.start + last.products;
        let rest = Batch {
            first_row: last.end_row,
            end_row: job.rows,
            start,
            products: census.products as usize - start,
            out: entries,
        };
        let batch = if rest.products <= capacity { rest } else { shorten(job, rest, capacity)? };
        entries += sort_and_count(job, &batch, rounds)?;
        job.note_workers(|_, partition| {
            partition.add_workers(
                (0..batch.tiles()).map(|tile| TILE.min(batch.products - tile * TILE)),
                1,
                TILE,
            );
            Ok(())
        })?;
        batches.push(batch);
    }
    job.fill_result(entries, |job| fill(job, &batches, rounds))
}

/// The last batch is still in scratch, so it goes first.
fn fill<T: Scalar>(
    job: &mut ProductRun<'_, T>,
    batches: &[Batch],
    rounds: usize,
) -> Result<(), JobError> {
    for (age, batch) in batches.iter().rev().enumerate() {
        if age > 0 {
            sort_and_count(job, batch, rounds)?;
        }
        let row_pointers = Shader::of::<T>("spgemm/merge_path/row_pointers.wgsl");
        let row_pointers =
            job.bindings.threads(&row_pointers, batch.end_row - batch.first_row + 1)?;
        job.gpu().enqueue(&[compress(job, batch, Phase::Fill)?, row_pointers])?;
    }
    Ok(())
}

/// The first rows of `batch` that fit in `capacity`.
fn shorten<T: Scalar>(
    job: &mut ProductRun<'_, T>,
    batch: Batch,
    capacity: usize,
) -> Result<Batch, JobError> {
    Batch { products: capacity, ..batch }.bind(job);
    job.bindings.scratch::<[u32; 2]>("batch_size", 1)?;
    job.enqueue_partitioning(&[job
        .bindings
        .workgroups(&Shader::of::<T>("spgemm/merge_path/next_batch.wgsl"), 1)?])?;
    let [rows, products] =
        job.bindings.read_one::<[u32; 2]>("batch_size", 0)?.map(|size| size as usize);
    Ok(Batch { end_row: batch.first_row + rows, products, ..batch })
}

/// Leaves the batch bound and sorted, and returns the entries that it gives.
fn sort_and_count<T: Scalar>(
    job: &mut ProductRun<'_, T>,
    batch: &Batch,
    rounds: usize,
) -> Result<usize, JobError> {
    batch.bind(job);
    let cuts = if batch.products == 0 { 0 } else { batch.tiles() + 1 };
    job.enqueue_partitioning(&[job
        .bindings
        .threads(&Shader::of::<T>("spgemm/merge_path/partition.wgsl"), cuts)?])?;
    let mut passes = vec![
        job.bindings
            .workgroups(&Shader::of::<T>("spgemm/merge_path/sort_tiles.wgsl"), batch.tiles())?,
    ];
    for round in 0..rounds {
        job.bindings.count("merge_round", round);
        passes.push(
            job.bindings
                .threads(&Shader::of::<T>("spgemm/merge_path/merge_tiles.wgsl"), batch.products)?,
        );
    }
    passes.push(compress(job, batch, Phase::Count)?);
    job.total(passes, "tile_ptr", batch.tiles())
}

fn compress<T: Scalar>(
    job: &ProductRun<'_, T>,
    batch: &Batch,
    phase: Phase,
) -> Result<Dispatch, JobError> {
    job.bindings.workgroups(&phase.shader::<T>("spgemm/merge_path/compress.wgsl"), batch.tiles())
}
