//! Rows binned by their products, and each bin given the method and table size that fits it.

use super::bitmap::{Bitmap, adds_atomically};
use super::census::{BINS, Census, NARROW_BIN, binning};
use super::room::largest_table;
use crate::kernels::engine::{Planned, Planner, shader_constant};
use crate::kernels::error::Result;
use crate::kernels::sparse_result::{Phase, SparseResult};
use crate::kernels::thresholds::spgemm::*;
use crate::kernels::workers::{Crew, Jobs};
use crate::kernels::{Profile, Real, Shape, scan};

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
    Bitmap(Bitmap),
}

/// A stretch of `binned_rows`.
struct Bin {
    start: usize,
    len: usize,
    method: Method,
}

pub(super) async fn plan<T: Real>(census: &Census, plan: &mut SparseResult<T>) -> Result<Shape> {
    let (mut starts, mut bins, mut start) = ([0_u32; BINS], Vec::<Bin>::new(), 0);
    for (bin, &len) in census.rows_in_bin.iter().enumerate() {
        let method = method_for::<T>(bin, census, plan);
        match bins.last_mut() {
            Some(last) if last.method == method => last.len += len as usize,
            _ => bins.extend((len > 0).then_some(Bin {
                start: start as usize,
                len: len as usize,
                method,
            })),
        }
        starts[bin] = start;
        start += len;
    }
    move_to_bitmap::<T>(&mut bins, plan.profile(), plan.b.cols);
    // The longest rows start first, so that the short ones fill in around them.
    bins.reverse();
    plan.crews.extend(bins.iter().map(|bin| bin.crew(&census.binned_rows)));

    let (binning, planner) = (binning::<T>(plan.profile(), Phase::Fill), &mut plan.planner);
    let longest = planner.scratch::<u32>("longest", 1)?;
    planner.insert("bin_starts", planner.context.constant(bytemuck::cast_slice(&starts).into()));
    let steps = [
        planner.clear("longest"),
        planner.copy("bin_starts", "census", BINS),
        planner.threads(&binning, plan.a.rows)?,
    ];
    plan.enqueue_partitioning(steps);

    let passes = |planner: &mut Planner, phase, longest| -> Result<Vec<_>> {
        bins.iter().map(|bin| bin.pass::<T>(planner, phase, longest)).collect()
    };
    let counting = passes(&mut plan.planner, Phase::Count, usize::MAX)?;
    let nnz = plan.count_rows(counting).await?;
    // Where products share columns, the fill's tables can be smaller than the count's.
    let longest = match bins.iter().any(|bin| matches!(bin.method, Method::Table(_))) {
        true => plan.read(&longest, 0..1).await?[0] as usize,
        false => usize::MAX,
    };
    let fill = passes(&mut plan.planner, Phase::Fill, longest)?;
    plan.finish_with_pointers(nnz, fill)
}

fn method_for<T: Real>(bin: usize, census: &Census, plan: &SparseResult<T>) -> Method {
    let (profile, has_one_size) = (plan.profile(), plan.profile().processor.has_slow_compiler);
    match bin {
        ..NARROW_BIN if has_one_size => Method::Short(ONLY_SHORT_ROW / 4),
        ..NARROW_BIN => Method::Short(2 << bin),
        NARROW_BIN if has_one_size => Method::Narrow(largest_table::<T>(profile) / SLOTS_PER_LANE),
        NARROW_BIN => {
            let lanes = census.widest_narrow_row.div_ceil(SLOTS_PER_LANE);
            Method::Narrow(lanes.next_power_of_two().max(LEAST_NARROW_LANES))
        }
        last if last == BINS - 1 => Method::Bitmap(Bitmap::spanning::<T>(plan.b.cols, profile)),
        table => Method::Table(8 << table),
    }
}

/// Gives the rows of large tables to a bitmap of one window, where that is quicker.
fn move_to_bitmap<T: Real>(bins: &mut Vec<Bin>, profile: &Profile, cols: usize) {
    let bitmap = Bitmap::spanning::<T>(cols, profile);
    if !adds_atomically::<T>(profile)
        || profile.processor.has_slow_barriers
        || cols > bitmap.window()
    {
        return;
    }
    let first = bins.partition_point(|bin| {
        matches!(bin.method, Method::Short(_) | Method::Narrow(_) | Method::Table(..=SMALL_TABLE))
    });
    let len = bins[first..].iter().map(|bin| bin.len).sum();
    if len > 0 && (cols <= SHORT_WINDOW || len <= FEW_ROWS) {
        bins[first] = Bin { start: bins[first].start, len, method: Method::Bitmap(bitmap) };
        bins.truncate(first + 1);
    }
}

impl Bin {
    fn crew(&self, binned_rows: &wgpu::Buffer) -> Crew {
        let (per_workgroup, step) = match self.method {
            Method::Short(_) => (SHORT_THREADS, 1),
            Method::Narrow(lanes) => (NARROW_THREADS.div_ceil(lanes), lanes),
            Method::Table(_) => (1, HASH_THREADS),
            Method::Bitmap(bitmap) => (1, bitmap.capacity() + 1),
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
            Method::Bitmap(bitmap) => bitmap.pass::<T>(planner, phase, [self.start, self.len]),
        }
    }
}
