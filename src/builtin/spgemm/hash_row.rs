//! Rows binned by their products, and each bin given the method and table size that fits it.

use super::bitmap::{Bitmap, adds_atomically};
use super::{BINS, Census, SOFTWARE_SHORT, bin_rows, largest_table, take_census};
use crate::backend::{Bindings, Dispatch, Gpu, JobError};
use crate::builtin::pair_job::{Phase, ProductRun};
use crate::builtin::scan;
use crate::scalar::Scalar;

/// THREADS in spgemm/short_rows.wgsl.
const SHORT_THREADS: usize = 64;
/// The least THREADS and LANES in spgemm/narrow_rows.wgsl, and a lane's part of a table.
const NARROW_THREADS: usize = 32;
const NARROW_LANES: usize = 8;
const SLOTS_PER_LANE: usize = 16;
/// THREADS in spgemm/hash_rows.wgsl.
const HASH_THREADS: usize = 32;

pub(in crate::builtin) fn run<T: Scalar>(job: &mut ProductRun<'_, T>) -> Result<(), JobError> {
    let census = take_census(job)?;
    run_after(job, &census)
}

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

struct Bin {
    start: usize,
    len: usize,
    method: Method,
}

pub(super) fn run_after<T: Scalar>(
    job: &mut ProductRun<'_, T>,
    census: &Census,
) -> Result<(), JobError> {
    let (operands, mut starts, mut bins) = (job.operands, [0_u32; BINS], Vec::<Bin>::new());
    let mut start = 0;
    for (bin, len) in census.rows_in_bin.into_iter().enumerate() {
        let method = match bin {
            // A software adapter takes seconds to compile each width, and gets one.
            0..=2 if job.gpu().is_software() => Method::Short(SOFTWARE_SHORT / 4),
            0..=2 => Method::Short(2 << bin),
            3 if job.gpu().is_software() => {
                Method::Narrow(largest_table::<T>(job.gpu()) / SLOTS_PER_LANE)
            }
            3 => {
                let lanes = (census.widest_narrow_row as usize).div_ceil(SLOTS_PER_LANE);
                Method::Narrow(lanes.next_power_of_two().max(NARROW_LANES))
            }
            last if last == BINS - 1 => {
                Method::Bitmap(Bitmap::spanning::<T>(operands.b().cols(), job.gpu()))
            }
            _ => Method::Table(8 << bin),
        };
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
    move_to_bitmap::<T>(&mut bins, job.gpu(), operands.b().cols());
    // The longest rows start first, so that the short ones fill in around them.
    bins.reverse();
    job.bindings.scratch::<u32>("longest", 1)?;
    job.bindings.clear("longest")?;
    job.bindings.stage("census", &starts)?;
    job.enqueue_partitioning(&[bin_rows(job, Phase::Fill)?])?;
    job.note_workers(|bindings, partition| {
        let (rows, products) = (bindings.read::<u32>("binned_rows")?, operands.products_by_row());
        for bin in &bins {
            let work = rows[bin.start..][..bin.len].iter().map(|&row| products[row as usize] + 1);
            let (per_workgroup, per_step) = match bin.method {
                Method::Short(_) => (SHORT_THREADS, 1),
                Method::Narrow(lanes) => (NARROW_THREADS.div_ceil(lanes), lanes),
                Method::Table(_) => (1, HASH_THREADS),
                Method::Bitmap(bitmap) => (1, bitmap.capacity() + 1),
            };
            partition.add_workers(work, per_workgroup, per_step);
        }
        Ok(())
    })?;
    job.count_rows_then_fill(|bindings, phase| {
        // Where products share columns, the fill's tables can be smaller than the count's.
        let has_tables = bins.iter().any(|bin| matches!(bin.method, Method::Table(_)));
        let longest = if phase == Phase::Fill && has_tables {
            bindings.read_one::<u32>("longest", 0)? as usize
        } else {
            usize::MAX
        };
        bins.iter().map(|bin| bin.pass::<T>(bindings, phase, longest)).collect()
    })
}

/// Large tables leave room for few rows at once. Their rows are quicker by a bitmap of one window
/// if that is short, or if they are few enough to run beside the long rows.
fn move_to_bitmap<T: Scalar>(bins: &mut Vec<Bin>, gpu: &Gpu, cols: usize) {
    const SMALL_TABLE: usize = 256;
    const SHORT_WINDOW: usize = 1 << 16;
    const FEW_ROWS: usize = 1 << 16;
    let bitmap = Bitmap::spanning::<T>(cols, gpu);
    if !adds_atomically::<T>(gpu) || gpu.is_software() || cols > bitmap.window() {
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
    fn pass<T: Scalar>(
        &self,
        bindings: &mut Bindings<'_>,
        phase: Phase,
        longest: usize,
    ) -> Result<Dispatch, JobError> {
        let gpu = bindings.gpu;
        bindings.count("bin_start", self.start);
        bindings.count("bin_len", self.len);
        match self.method {
            Method::Short(quads) => {
                let shader = phase.shader::<T>("spgemm/short_rows.wgsl").with_u32("QUADS", quads);
                bindings.threads(&shader, self.len)
            }
            Method::Narrow(lanes) => {
                let shader = phase.shader::<T>("spgemm/narrow_rows.wgsl").with_u32("LANES", lanes);
                let shader = shader.with_u32("THREADS", lanes.max(NARROW_THREADS));
                bindings.threads(&scan::by_subgroups(shader, gpu), self.len * lanes)
            }
            Method::Table(columns) => {
                let slots =
                    (columns.min(longest) * 3 / 2).next_power_of_two().max(2 * HASH_THREADS);
                bindings.count("slots", slots);
                // A software adapter gains nothing from a small table, and takes long to compile each.
                let room = if gpu.is_software() { 2 * largest_table::<T>(gpu) } else { slots };
                let shader = phase.shader::<T>("spgemm/hash_rows.wgsl").with_u32("SLOTS", room);
                bindings.workgroups(&scan::by_subgroups(shader, gpu), self.len)
            }
            Method::Bitmap(bitmap) => bitmap.pass::<T>(bindings, phase, [self.start, self.len]),
        }
    }
}
