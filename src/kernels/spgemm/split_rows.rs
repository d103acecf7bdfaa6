//! Host side of spgemm/split_rows/.

use super::Census;
use super::bitmap::adds_atomically;
use crate::kernels::engine::{Planned, Planner, Shader, shader_constant};
use crate::kernels::error::Result;
use crate::kernels::sparse_result::{Phase, SparseResult};
use crate::kernels::thresholds::spgemm::*;
use crate::kernels::{Real, scan};

const LAYOUT: &str = "spgemm/split_rows/layout.wgsl";
const PIECE: usize = shader_constant(LAYOUT, "PIECE");
// Fewer rows than this are split, and they are counted in the bits above the pieces.
const _: () = assert!(MOST_SPLIT_ROWS <= 1 << (32 - shader_constant(LAYOUT, "PIECE_BITS")));
const RANK: &str = "spgemm/split_rows/rank.wgsl";
const RUN: usize = shader_constant(RANK, "RUN");

/// The rows that are shared among workgroups.
#[derive(Clone, Copy)]
pub(super) struct SplitRows {
    /// They are those with more products than this.
    pub past: usize,
    count: usize,
    most_pieces: usize,
    words_per_row: usize,
}

impl SplitRows {
    /// `None` if no row would hold up the rest for as long as the further passes take.
    pub fn choose<T: Real>(census: &Census, plan: &SparseResult<T>) -> Option<Self> {
        let (profile, cols) = (plan.profile(), plan.b.cols);
        let words_per_row = cols.div_ceil(32).next_multiple_of(RUN);
        let least = census.products.div_ceil(MOST_SPLIT_ROWS).max(cols / COLUMNS_PER_SPLIT_PRODUCT);
        let room = (SCRATCH_BYTES / 4).min(profile.largest_binding());
        let mut past = least.max(SHORTEST_SPLIT_ROW).next_power_of_two();
        while 8 * words_per_row * census.rows_past(past) > room {
            past *= 2;
        }
        let count = census.rows_past(past);
        let most_pieces = census.products.min(2 * census.least_products_past(past)) / PIECE + count;
        let is_possible = plan.may_split_rows
            && adds_atomically::<T>(profile)
            && profile.processor.has_many_cores();
        (is_possible && census.most_in_a_row / 2 > past).then_some(Self {
            past,
            count,
            most_pieces,
            words_per_row,
        })
    }

    /// Enqueues the pass that finds them.
    pub fn list<T: Real>(self, plan: &mut SparseResult<T>) -> Result<()> {
        let planner = &mut plan.planner;
        planner.scratch::<[u32; 2]>("split_list", 1 + self.count)?;
        planner.scratch::<[u32; 2]>("split_words", self.count * self.words_per_row)?;
        planner.count("split_past", self.past);
        planner.count("split_count", self.count);
        planner.count("words_per_row", self.words_per_row);
        let listing = planner.threads(&Shader::new("spgemm/split_rows/list.wgsl"), plan.a.rows)?;
        let steps = [planner.clear("split_list"), planner.clear("split_words"), listing];
        plan.enqueue_partitioning(steps);
        Ok(())
    }

    pub fn passes(self, planner: &Planner, phase: Phase) -> Result<[Planned; 2]> {
        let by_pieces = |path| planner.workgroups(&Shader::new(path), self.most_pieces);
        Ok(match phase {
            Phase::Count => {
                let rank = scan::by_subgroups(Shader::new(RANK), planner.context.profile());
                [by_pieces("spgemm/split_rows/mark.wgsl")?, planner.workgroups(&rank, self.count)?]
            }
            Phase::Fill => {
                let (columns, bytes) =
                    ("spgemm/split_rows/columns.wgsl", 4 * self.count * self.words_per_row);
                [
                    planner.threads(&Shader::new(columns), bytes)?,
                    by_pieces("spgemm/split_rows/add_atomic.wgsl")?,
                ]
            }
        })
    }
}
