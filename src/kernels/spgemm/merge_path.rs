//! Host side of spgemm/merge_path/: expand, sort and compress, in batches that fit the budget.
//!
//! The result's size is known only once every batch has been sorted, and scratch holds one. So all
//! but the last are sorted twice: once to count, and once to fill. For new values, all are.

use super::Census;
use super::room::batch_len;
use crate::kernels::engine::{Planned, Planner, Shader, shader_constant};
use crate::kernels::error::Result;
use crate::kernels::sparse_result::{Entries, Phase, SparseResult};
use crate::kernels::workers::{Crew, Jobs};
use crate::kernels::{Profile, Real, scan};

const TILE: usize = shader_constant("spgemm/merge_path/batch.wgsl", "TILE");
const PARTITION: &str = "spgemm/merge_path/partition.wgsl";

#[derive(Clone, Copy, Default)]
struct Batch {
    first_row: usize,
    end_row: usize,
    start: usize,
    products: usize,
    out: usize,
}

/// The most products in a batch. Each has a key and a term on each of two sides.
pub(super) fn batch_capacity<T: Real>(census: &Census, profile: &Profile) -> Result<usize> {
    let longest = census.most_in_a_row;
    let capacity = batch_len(
        profile,
        [8, 2 * size_of::<T>()],
        longest,
        &format!("a row of {longest} products"),
    )?;
    Ok(capacity.min(census.products))
}

pub(super) async fn plan<T: Real>(census: &Census, plan: &mut SparseResult<T>) -> Result<Entries> {
    let (capacity, rows) = (batch_capacity::<T>(census, plan.profile())?, plan.a.rows);
    plan.planner.scratch::<[T; 2]>("sort_terms", capacity)?;
    plan.planner.scratch::<[u32; 2]>("sort_keys", capacity)?;
    plan.planner.scratch_for(&Shader::of::<T>(PARTITION), "cuts", capacity.div_ceil(TILE) + 1)?;
    let tile_ptr = plan.planner.scratch::<u32>("tile_ptr", capacity.div_ceil(TILE) + 1)?;
    let most_tiles_in_a_row = census.most_in_a_row.saturating_sub(1).div_ceil(TILE) + 1;
    let rounds = most_tiles_in_a_row.next_power_of_two().ilog2() as usize;

    // For each batch, the steps that sort it and those that then fill its rows.
    let (mut batches, mut last, mut nnz) = (Vec::new(), Batch::default(), 0);
    while batches.is_empty() || last.end_row < rows {
        let start = last.start + last.products;
        let products = census.products - start;
        let rest = Batch { first_row: last.end_row, end_row: rows, start, products, out: nnz };
        last = if products <= capacity { rest } else { rest.shortened(plan, capacity).await? };
        let sort = last.sort::<T>(&mut plan.planner, rounds)?;
        plan.enqueue(sort.clone());
        nnz += plan.read(&tile_ptr, last.tiles()..last.tiles() + 1).await?[0] as usize;
        batches.push((sort, last.fill::<T>(&plan.planner)?));
        plan.crews.push(Crew::computed(move || last.tile_sizes(), 1, TILE));
    }
    // The last batch is still in scratch, so it goes first.
    (plan.refresh, plan.fill) = batches.pop().expect("there is a batch");
    plan.fill.extend(batches.into_iter().rev().flat_map(|(sort, fill)| [sort, fill]).flatten());
    Ok(Entries::Known(nnz))
}

impl Batch {
    fn tiles(self) -> usize {
        self.products.div_ceil(TILE)
    }

    fn tile_sizes(self) -> Jobs {
        Jobs::Shares(
            (0..self.tiles()).map(|tile| TILE.min(self.products - tile * TILE) as u32).collect(),
        )
    }

    fn bind(self, planner: &mut Planner) {
        for (name, count) in [
            ("first_row", self.first_row),
            ("end_row", self.end_row),
            ("batch_start", self.start),
            ("batch_products", self.products),
            ("batch_out", self.out),
            ("merge_round", 0),
        ] {
            planner.count(name, count);
        }
    }

    /// Its first rows that fit in `capacity`.
    async fn shortened<T: Real>(self, plan: &mut SparseResult<T>, capacity: usize) -> Result<Self> {
        Self { products: capacity, ..self }.bind(&mut plan.planner);
        let size = plan.planner.scratch::<u32>("batch_size", 2)?;
        let next_batch = Shader::of::<T>("spgemm/merge_path/next_batch.wgsl");
        plan.enqueue_partitioning([plan.planner.workgroups(&next_batch, 1)?]);
        let size = plan.read(&size, 0..2).await?;
        Ok(Self { end_row: self.first_row + size[0] as usize, products: size[1] as usize, ..self })
    }

    /// The steps that sort it, and leave in `tile_ptr` where each tile's entries start.
    fn sort<T: Real>(self, planner: &mut Planner, rounds: usize) -> Result<Vec<Planned>> {
        self.bind(planner);
        let cuts = if self.products == 0 { 0 } else { self.tiles() + 1 };
        let mut passes = vec![
            planner.threads(&Shader::of::<T>(PARTITION), cuts)?.dividing_work(),
            planner
                .workgroups(&Shader::of::<T>("spgemm/merge_path/sort_tiles.wgsl"), self.tiles())?,
        ];
        for round in 0..rounds {
            planner.count("merge_round", round);
            passes.push(
                planner.threads(
                    &Shader::of::<T>("spgemm/merge_path/merge_tiles.wgsl"),
                    self.products,
                )?,
            );
        }
        passes.push(self.compress::<T>(planner, Phase::Count)?);
        passes.extend(scan::plan(planner, "tile_ptr", self.tiles(), 0)?);
        Ok(passes)
    }

    /// Follows `sort`, whose numbers it shares.
    fn fill<T: Real>(self, planner: &Planner) -> Result<Vec<Planned>> {
        let row_pointers = Shader::of::<T>("spgemm/merge_path/row_pointers.wgsl");
        let row_pointers = planner.threads(&row_pointers, self.end_row - self.first_row + 1)?;
        Ok(vec![self.compress::<T>(planner, Phase::Fill)?, row_pointers])
    }

    fn compress<T: Real>(self, planner: &Planner, phase: Phase) -> Result<Planned> {
        planner.workgroups(&phase.shader::<T>("spgemm/merge_path/compress.wgsl"), self.tiles())
    }
}
