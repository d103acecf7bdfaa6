//! Host side of spgemm/merge_rows/: equal shares of the products, cut at row boundaries.

use super::Census;
use super::bitmap::LongRows;
use super::census::LEAST_SIZED;
use super::room::Kept;
use crate::kernels::engine::{Planner, Shader, shader_constant};
use crate::kernels::error::Result;
use crate::kernels::sparse_result::{Entries, Phase, SparseResult};
use crate::kernels::workers::{Crew, Jobs};
use crate::kernels::{Real, scan};

const PARTITION: &str = "spgemm/merge_rows/partition.wgsl";
const VERY_LONG: usize = shader_constant(PARTITION, "VERY_LONG");

/// A share has at most `capacity` products, four for each thread.
pub(super) fn plan<T: Real>(
    census: &Census,
    capacity: usize,
    plan: &mut SparseResult<T>,
) -> Result<Entries> {
    let (rows, threads) = (plan.a.rows, capacity / 4);
    let most_shares = most_shares(census, capacity) + rows.div_ceil(threads);
    let (partition, planner) =
        (Shader::of::<T>(PARTITION).with_u32("THREADS", threads), &mut plan.planner);
    let (all_shares, share) = planner.scratch_for(&partition, "shares", most_shares)?;
    planner.scratch_for(&partition, "tally", 1)?;
    planner.count("most_shares", most_shares);
    let kept = Kept::reserve(planner, "kept_places", most_shares * threads)?;
    let steps =
        [planner.clear("tally"), planner.clear("shares"), planner.threads(&partition, rows)?];
    plan.enqueue_partitioning(steps);

    let sizes = move |words: Vec<u32>| {
        let ends = words.chunks_exact(share.words()).map(|one| share.member(one, "products"));
        Jobs::Shares(ends.map(|ends| ends[1] - ends[0]).filter(|size| *size > 0).collect())
    };
    plan.crews.push(Crew::on_device(&all_shares, sizes, 1, capacity));
    let rank = |planner: &mut Planner, phase: Phase| {
        let rank = phase.shader::<T>("spgemm/merge_rows/rank.wgsl").with_u32("THREADS", threads);
        let rank = scan::by_subgroups(kept.give_to(rank, planner), planner.context.profile());
        planner.workgroups(&rank, most_shares)
    };
    let counting = rank(&mut plan.planner, Phase::Count)?;
    plan.enqueue([counting]);
    plan.start_if_long(census.products)?;

    let len = census.rows_past(capacity);
    let long_rows = LongRows::new(census, [rows - (len - census.rows_past(VERY_LONG)), len], plan)?;
    // The census has counted the rows with no products already.
    plan.count_rows_then_fill(census.products, |planner, phase| {
        let shares = (phase == Phase::Fill).then(|| rank(planner, phase)).transpose()?;
        Ok(shares.into_iter().chain(long_rows.passes::<T>(planner, phase)?).collect())
    })
}

/// Of the shares that end because the next row would not fit, which spares reading their number back.
fn most_shares(census: &Census, capacity: usize) -> usize {
    let products = census.products - census.least_products_past(capacity);
    // Such a share is nearly full, unless that row is long. And two in a row are past one's capacity.
    let nearly_full = |longest: usize| products / (capacity - longest) + census.rows_past(longest);
    let in_pairs = 2 * products.div_ceil(capacity) + census.rows_past(capacity);
    let lengths =
        [capacity / 8, capacity / 4].into_iter().filter(|longest| *longest >= LEAST_SIZED);
    lengths.map(nearly_full).fold(in_pairs, usize::min)
}
