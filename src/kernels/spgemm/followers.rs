//! Host side of spgemm/followers/: rows of the result that repeat the pattern of the row before.

use super::likely_products;
use crate::kernels::engine::{Planned, Shader, shader_constant};
use crate::kernels::error::Result;
use crate::kernels::sparse_result::SparseResult;
use crate::kernels::thresholds::followers::*;
use crate::kernels::thresholds::spgemm::SHORTEST_SPLIT_ROW;
use crate::kernels::workers::{Crew, Jobs};
use crate::kernels::{Real, Shape};

const GROUP: usize = shader_constant("spgemm/followers/run.wgsl", "GROUP");
const COUNT: &str = "spgemm/followers/count.wgsl";
const COUNT_LANES: usize = shader_constant(COUNT, "LANES");
const FILL: &str = "spgemm/followers/fill.wgsl";
const FILL_THREADS: usize = shader_constant(FILL, "THREADS");
/// The most searches for one thread of the fill. Each is a bisection, and together they fit any loop cap.
const MOST_SEARCHES: usize = 4096;

/// The rows that will be made from their leaders. They are in none of the census's bins.
pub(super) struct Followers {
    pub runs: usize,
    pub products: usize,
}

/// Whether the product promises to be so large that a search which finds none would cost it little.
pub(super) fn are_worth_seeking<T: Real>(plan: &SparseResult<T>) -> bool {
    let processor = plan.profile().processor;
    processor.has_many_cores()
        && likely_products(plan) >= PRODUCTS_TO_PAY * processor.threads_to_fill
}

/// Enqueues the passes that find them, once the rows are binned.
pub(super) fn seek<T: Real>(plan: &mut SparseResult<T>) -> Result<()> {
    let searches =
        (likely_products(plan) / PRODUCTS_PER_SEARCH).clamp(FREE_SEARCHES, MOST_SEARCHES);
    let [(compare_b, b_threads), (find, a_threads)] =
        [("spgemm/followers/compare_b.wgsl", plan.b), ("spgemm/followers/find.wgsl", plan.a)].map(
            |(path, shape)| {
                let lanes =
                    sized(plan, mean_len(shape) / COMPARED_PER_LANE, [1, MOST_COMPARING_LANES]);
                (Shader::of::<T>(path).with_u32("LANES", lanes), lanes * shape.rows)
            },
        );
    let (a, b, lanes) = (plan.a, plan.b, fill_lanes(plan));
    let planner = &mut plan.planner;
    planner.count("b_rows", b.rows);
    // Longer rows may be split, which takes no notice of the bins.
    planner.count("most_products", SHORTEST_SPLIT_ROW);
    planner.count("most_searches", lanes * searches);
    planner.scratch::<u32>("b_breaks", b.rows.div_ceil(GROUP))?;
    // A run has a leader, and a follower or more.
    planner.scratch_for(&find, "runs", a.rows / 2)?;
    let steps = [planner.threads(&compare_b, b_threads)?, planner.threads(&find, a_threads)?];
    plan.enqueue_partitioning(steps);
    Ok(())
}

fn mean_len(shape: Shape) -> usize {
    shape.nnz / shape.rows.max(1)
}

/// A number of threads, or the least where only one size is compiled.
fn sized<T: Real>(plan: &SparseResult<T>, wanted: usize, [least, most]: [usize; 2]) -> usize {
    match plan.profile().processor.has_slow_compiler {
        true => least,
        false => wanted.next_power_of_two().clamp(least, most),
    }
}

/// The fill's threads for a run.
fn fill_lanes<T: Real>(plan: &SparseResult<T>) -> usize {
    sized(plan, LANES_PER_ENTRY * mean_len(plan.b), [LEAST_LANES, FILL_THREADS])
}

impl Followers {
    /// The passes that count and that fill. Each goes after those that do so for the leaders.
    pub fn passes<T: Real>(&self, plan: &mut SparseResult<T>) -> Result<[Planned; 2]> {
        let (runs, lanes, counting) = (self.runs, fill_lanes(plan), Shader::of::<T>(COUNT));
        let (list, run) = plan.planner.scratch_for(&counting, "runs", runs)?;
        let rows = move |words: Vec<u32>| {
            let of_run = |one: &[u32]| {
                let [leader, followers] = ["leader", "followers"].map(|it| run.member(one, it)[0]);
                leader + 1..=leader + followers
            };
            Jobs::Rows(words.chunks(run.words()).take(runs).flat_map(of_run).collect())
        };
        plan.crews.push(Crew::on_device(&list, rows, FILL_THREADS / lanes, lanes));
        plan.planner.count("run_count", runs);
        Ok([
            plan.planner.threads(&counting, runs * COUNT_LANES)?,
            plan.planner.threads(&Shader::of::<T>(FILL).with_u32("LANES", lanes), runs * lanes)?,
        ])
    }
}
