//! Rows binned by their products, and each bin given the method and table size that fits it.

use super::bitmap::{Bitmap, LongRows, adds_atomically};
use super::census::{BINS, Census, NARROW_BIN, binning};
use super::room::largest_table;
use crate::kernels::engine::{Planned, Planner, shader_constant};
use crate::kernels::error::Result;
use crate::kernels::sparse_result::{Entries, Phase, SparseResult};
use crate::kernels::thresholds::spgemm::*;
use crate::kernels::workers::{Crew, Jobs};
use crate::kernels::{Profile, Real, scan};

const SHORT_THREADS: usize = shader_constant("spgemm/short_rows.wgsl", "THREADS");
const NARROW_THREADS: usize = shader_constant("spgemm/narrow_rows.wgsl", "THREADS");
const SLOTS_PER_LANE: usize = shader_constant("spgemm/narrow_rows.wgsl", "SLOTS_PER_LANE");
const HASH_THREADS: usize = shader_constant("spgemm/hash_rows.wgsl", "THREADS");

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// For rows of A with at most this many quads of entries.
    Short(usize),
    /// For rows that fit the table of this many lanes from their first column to their last.
    Narrow(usize),
    /// For rows of at most this many columns.
    Table(usize),
}

/// A stretch of `binned_rows`.
struct Bin {
    start: usize,
    len: usize,
    method: Method,
}

/// Only a bitmap sums in no fixed order. With `is_reproducible`, it gets just the last bin.
pub(super) async fn plan<T: Real>(
    census: &Census,
    is_reproducible: bool,
    plan: &mut SparseResult<T>,
) -> Result<Entries> {
    let (mut starts, mut bins, mut start) = ([0_u32; BINS], Vec::<Bin>::new(), 0);
    for (bin, &len) in census.rows_in_bin[..BINS - 1].iter().enumerate() {
        let method = method_for::<T>(bin, census, plan.profile());
        match bins.last_mut() {
            Some(last) if last.method == method => last.len += len as usize,
            _ => bins.extend((len > 0).then_some(Bin {
                start: start as usize,
                len: len as usize,
                method,
            })),
        }
        start += len;
        starts[bin + 1] = start;
    }
    let end = (start + census.rows_in_bin[BINS - 1]) as usize;
    if !is_reproducible {
        leave_to_bitmap::<T>(&mut bins, end, plan.profile(), plan.b.cols);
    }
    let first_long = bins.iter().map(|bin| bin.len).sum();
    let long_rows = LongRows::new(census, [first_long, end - first_long], plan)?;
    // The longest rows start first, so that the short ones fill in around them.
    bins.reverse();
    plan.crews.extend(bins.iter().map(|bin| bin.crew(&census.binned_rows)));
    let followers = census.followers.as_ref().map(|found| found.passes(plan)).transpose()?;

    let (binning, planner) = (binning::<T>(plan.profile(), Phase::Fill), &mut plan.planner);
    let longest = planner.scratch::<u32>("longest", 1)?;
    planner.insert("bin_starts", planner.context.constant(bytemuck::cast_slice(&starts).into()));
    let steps =
        [planner.copy("bin_starts", "census", BINS)?, planner.threads(&binning, plan.a.rows)?];
    // Where products share columns, the fill's tables can be smaller than the count's.
    let has_tables = bins.iter().any(|bin| matches!(bin.method, Method::Table(_)));
    let fits_tables = has_tables && census.products > WORTH_FITTING_TABLES;
    plan.enqueue(fits_tables.then(|| plan.planner.clear("longest")));
    plan.enqueue_partitioning(steps);

    let passes = |planner: &mut Planner, phase, longest| -> Result<Vec<_>> {
        let mut passes = long_rows.passes::<T>(planner, phase)?;
        for bin in &bins {
            passes.push(bin.pass::<T>(planner, phase, longest)?);
        }
        passes
            .extend(followers.as_ref().map(|both| both[usize::from(phase == Phase::Fill)].clone()));
        Ok(passes)
    };
    let counting = passes(&mut plan.planner, Phase::Count, usize::MAX)?;
    plan.enqueue(counting);
    plan.start_if_long(census.products)?;
    let longest =
        if fits_tables { plan.read(&longest, 0..1).await?[0] as usize } else { usize::MAX };
    let fill = passes(&mut plan.planner, Phase::Fill, longest)?;
    plan.fill_counted_rows(census.products, fill)
}

fn method_for<T: Real>(bin: usize, census: &Census, profile: &Profile) -> Method {
    let has_one_size = profile.processor.has_slow_compiler;
    match bin {
        ..NARROW_BIN if has_one_size => Method::Short(ONLY_SHORT_ROW / 4),
        ..NARROW_BIN => Method::Short(census.longest_short_row.div_ceil(4).min(2 << bin)),
        NARROW_BIN if has_one_size => Method::Narrow(largest_table::<T>(profile) / SLOTS_PER_LANE),
        NARROW_BIN => {
            let lanes = census.widest_narrow_row.div_ceil(SLOTS_PER_LANE);
            Method::Narrow(lanes.next_power_of_two().max(LEAST_NARROW_LANES))
        }
        table => Method::Table(8 << table),
    }
}

/// Drops the bins of large tables, where a bitmap of one window is quicker. `end` is that of all bins.
fn leave_to_bitmap<T: Real>(bins: &mut Vec<Bin>, end: usize, profile: &Profile, cols: usize) {
    let first = bins.partition_point(|bin| {
        matches!(bin.method, Method::Short(_) | Method::Narrow(_) | Method::Table(..=SMALL_TABLE))
    });
    if adds_atomically::<T>(profile)
        && !profile.processor.has_slow_barriers
        && cols <= Bitmap::spanning::<T>(cols, profile).window()
        && bins.get(first).is_some_and(|bin| cols <= SHORT_WINDOW || end - bin.start <= FEW_ROWS)
    {
        bins.truncate(first);
    }
}

impl Bin {
    fn crew(&self, binned_rows: &wgpu::Buffer) -> Crew {
        let (per_workgroup, step) = match self.method {
            Method::Short(_) => (SHORT_THREADS, 1),
            Method::Narrow(lanes) => (NARROW_THREADS.div_ceil(lanes), lanes),
            Method::Table(_) => (1, HASH_THREADS),
        };
        let Self { start, len, .. } = *self;
        Crew::on_device(
            binned_rows,
            move |rows| Jobs::Rows(rows[start..][..len].into()),
            per_workgroup,
            step,
        )
    }

    fn pass<T: Real>(
        &self,
        planner: &mut Planner,
        phase: Phase,
        longest: usize,
    ) -> Result<Planned> {
        planner.count("bin_start", self.start);
        planner.count("bin_len", self.len);
        match self.method {
            Method::Short(quads) => {
                let shader = phase.shader::<T>("spgemm/short_rows.wgsl").with_u32("QUADS", quads);
                planner.threads(&shader, self.len)
            }
            Method::Narrow(lanes) => {
                let shader = phase.shader::<T>("spgemm/narrow_rows.wgsl").with_u32("LANES", lanes);
                let shader = shader.with_u32("THREADS", lanes.max(NARROW_THREADS));
                planner.threads(
                    &scan::by_subgroups(shader, planner.context.profile()),
                    self.len * lanes,
                )
            }
            Method::Table(columns) => {
                let slots =
                    (columns.min(longest) * 3 / 2).next_power_of_two().max(2 * HASH_THREADS);
                planner.count("slots", slots);
                let profile = planner.context.profile();
                let room = if profile.processor.has_slow_compiler {
                    2 * largest_table::<T>(profile)
                } else {
                    slots
                };
                let shader = phase.shader::<T>("spgemm/hash_rows.wgsl").with_u32("SLOTS", room);
                planner.workgroups(&scan::by_subgroups(shader, profile), self.len)
            }
        }
    }
}
