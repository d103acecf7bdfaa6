//! Host side of spmm/deal_rows.wgsl and spmm/teams.wgsl.

use super::Real;
use super::dense_product::DenseProduct;
use super::engine::{Shader, shader_constant};
use super::error::Result;
use super::merge_path::Packing;
use super::pieces::{self, Strides};
use super::survey::RowLens;
use super::thresholds::teams::*;
use super::thresholds::{LINE_BYTES, MOST_REPACKED};
use super::workers::{Crew, Jobs};

const DEAL: &str = "spmm/deal_rows.wgsl";
const TEAMS: usize = shader_constant("spmm/job.wgsl", "TEAMS");
const BINS: usize = shader_constant(DEAL, "BINS");
const JOB_BYTES: usize = 16;
/// One thread lists all the jobs of a row, and this many keep it under any loop cap.
const MOST_JOBS_OF_A_ROW: usize = 1 << 14;

/// How jobs are ordered, so that those that run together find X in cache.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// Only by length.
    Lengths,
    /// One line's worth of X's columns at a time.
    NarrowTiles,
    /// By the part of X in which each starts.
    Bands,
}

/// Whether the list of jobs is small, and will be used often enough to pay. It copies no values, so
/// the caller need not have said how often.
pub(super) fn may_pay<T: Real>(plan: &DenseProduct<T>) -> bool {
    plan.calls.is_none_or(|calls| calls >= CALLS_TO_PAY)
        && (JOB_BYTES * plan.a.rows) as f64 <= MOST_REPACKED * plan.a.bytes::<T>() as f64
        && JOB_BYTES * (plan.a.rows + plan.a.nnz / 2)
            <= plan.planner.context.profile().largest_binding()
}

/// Whether each row of X starts a cache line. If not, neighbouring tiles share lines, and each
/// fetches them again.
pub(super) fn has_whole_lines<T: Real>(plan: &DenseProduct<T>) -> bool {
    (plan.width * size_of::<T>()).is_multiple_of(LINE_BYTES)
}

/// The threads of a team: as many as span a tile of X, within the device's limits.
fn lanes<T: Real>(plan: &DenseProduct<T>, packing: Packing, order: Order) -> usize {
    if plan.processor().has_slow_compiler {
        return ONLY_LANES;
    }
    let lines = match order {
        Order::NarrowTiles => 1,
        _ if plan.outgrows_cache(plan.width) && has_whole_lines(plan) => TILE_LINES,
        _ => WIDE_TILE_LINES,
    };
    let most = (lines * LINE_BYTES / (packing.columns * size_of::<T>()))
        .min(plan.planner.context.profile().most_threads() / TEAMS);
    packing.packs.div_ceil(packing.packs.div_ceil(most))
}

/// The most entries for one team: few enough that the jobs fill the device.
fn job_len<T: Real>(
    plan: &DenseProduct<T>,
    packing: Packing,
    lens: RowLens,
    order: Order,
) -> usize {
    let most =
        if lens.are_even() && order != Order::Bands { LONGEST_JOB } else { LONGEST_UNEVEN_JOB };
    let fills = if plan.outgrows_cache(plan.width) { FILLS } else { 1 };
    let threads = (fills * plan.processor().threads_to_fill).max(1);
    let mut len = (plan.a.nnz * packing.packs / threads).clamp(SHORTEST_JOB, most);
    if lens.are_even() {
        // A row's teams are a power of two, so a length just too short would double them.
        len = lens
            .longest
            .div_ceil((3 * lens.longest).div_ceil(4 * len).next_power_of_two())
            .max(SHORTEST_JOB);
    }
    if lens.longest <= TEAMS * len * STRETCH {
        len = len.max(lens.longest.div_ceil(TEAMS));
    }
    len.max(lens.longest.div_ceil(MOST_JOBS_OF_A_ROW))
}

pub(super) async fn plan<T: Real>(
    plan: &mut DenseProduct<T>,
    packing: Packing,
    strides: Strides,
    lens: RowLens,
    order: Order,
) -> Result<()> {
    let (a, lanes, job_len) =
        (plan.a, lanes(plan, packing, order), job_len(plan, packing, lens, order));
    let bands = if order == Order::Bands { BANDS } else { 1 };
    let planner = &mut plan.planner;
    for (name, count) in [
        ("packs", packing.packs),
        ("job_len", job_len),
        ("bands", bands),
        ("band_len", a.cols.div_ceil(bands).max(1)),
    ] {
        planner.count(name, count);
    }
    let (counting, filling) = (Shader::new(DEAL).with("FILL", false), Shader::new(DEAL));
    let cursors = planner.scratch::<u32>("cursors", bands * BINS + 2)?;
    planner.scratch_for(&counting, "jobs", 0)?;
    planner.scratch_for(&counting, "split_rows", 0)?;
    let pass = planner.threads(&counting, a.rows)?;
    let mut counts = planner.read(&[pass], &cursors, 0..bands * BINS + 2).await?;
    let [split_count, carries] =
        [0, 1].map(|at| std::mem::take(&mut counts[bands * BINS + at]) as usize);
    let mut job_count = 0;
    for band in counts.chunks_exact_mut(BINS) {
        for count in band {
            job_count += std::mem::replace(count, job_count as u32) as usize;
        }
        job_count = job_count.next_multiple_of(TEAMS);
    }

    let (jobs, _) = planner.scratch_for(&counting, "jobs", job_count)?;
    planner.scratch_for(&counting, "split_rows", split_count)?;
    planner.insert("cursors", planner.context.upload(&counts)?);
    planner.submit(&[planner.threads(&filling, a.rows)?])?;
    planner.discard(&["cursors"]);

    planner.scratch::<T>("carries", carries * packing.packs * packing.columns)?;
    planner.count("workgroups", job_count / TEAMS);
    pieces::lay_out(planner, strides);
    let shader = packing.shader::<T>("spmm/teams.wgsl").with_u32("LANES", lanes);
    plan.passes
        .push(planner.workgroups(&shader, job_count / TEAMS * packing.packs.div_ceil(lanes))?);
    let sizes = move |words: Vec<u32>| {
        let size = |job: &[u32]| job[2].saturating_sub(job[1]).div_ceil(job[3]) + 1;
        Jobs::Shares(words.chunks(JOB_BYTES / 4).filter(|job| job[3] > 0).map(size).collect())
    };
    plan.crews.push(Crew::on_device(&jobs, sizes, TEAMS, 4));
    plan.choice.variant = format!("teams, {job_len} entries each");
    pieces::add(plan, packing, split_count)
}
