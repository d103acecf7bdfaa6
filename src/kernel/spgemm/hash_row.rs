//! Rows binned by their products, and each bin given the method and table size that fits it.

use super::workspace::{Workspace, adds_atomically};
use super::{BINS, Census, SOFTWARE_SHORT, bin_rows, take_census};
use crate::backend::{Bindings, Dispatch, Fault, Gpu};
use crate::kernel::pair_job::{Phase, ProductRun};
use crate::scalar::Scalar;

/// THREADS in spgemm/short_rows.wgsl.
const SHORT_THREADS: usize = 128;
/// THREADS in spgemm/hash_rows.wgsl.
const HASH_THREADS: usize = 32;

pub(in crate::kernel) fn run<T: Scalar>(job: &mut ProductRun<'_, T>) -> Result<(), Fault> {
    let census = take_census(job)?;
    run_after(job, &census)
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// For rows of A with at most this many quads of entries.
    Short(usize),
    /// For rows of at most this many columns.
    Table(usize),
    Bitmap(Workspace),
}

struct Bin {
    start: usize,
    len: usize,
    method: Method,
}

pub(super) fn run_after<T: Scalar>(
    job: &mut ProductRun<'_, T>,
    census: &Census,
) -> Result<(), Fault> {
    let (operands, mut starts, mut bins) = (job.operands, [0_u32; BINS], Vec::<Bin>::new());
    let mut start = 0;
    for (bin, len) in census.rows_in_bin.into_iter().enumerate() {
        let method = match bin {
            // A software adapter takes seconds to compile each width, and gets one.
            0..=2 if job.gpu().is_software() => Method::Short(SOFTWARE_SHORT / 4),
            0..=2 => Method::Short(2 << bin),
            last if last == BINS - 1 => {
                Method::Bitmap(Workspace::for_bitmap::<T>(job.gpu(), operands.b().cols()))
            }
            _ => Method::Table(16 << bin),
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
    job.bindings.stage("longest", &[0_u32])?;
    job.bindings.stage("census", &starts)?;
    job.enqueue_partitioning(&[bin_rows(job, Phase::Fill)?])?;
    job.note_workers(|bindings, partition| {
        let (rows, products) = (bindings.read::<u32>("binned_rows")?, operands.products_by_row());
        for bin in &bins {
            let work = rows[bin.start..][..bin.len].iter().map(|&row| products[row as usize] + 1);
            let (per_workgroup, per_step) = match bin.method {
                Method::Short(_) => (SHORT_THREADS, 1),
                Method::Table(_) => (1, HASH_THREADS),
                Method::Bitmap(workspace) => (1, workspace.capacity() + 1),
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
    let workspace = Workspace::for_bitmap::<T>(gpu, cols);
    if !adds_atomically::<T>(gpu) || gpu.is_software() || cols > workspace.window() {
        return;
    }
    let first = bins.partition_point(|bin| {
        matches!(bin.method, Method::Short(_) | Method::Table(..=SMALL_TABLE))
    });
    let len = bins[first..].iter().map(|bin| bin.len).sum();
    if len > 0 && (cols <= SHORT_WINDOW || len <= FEW_ROWS) {
        bins[first] = Bin { start: bins[first].start, len, method: Method::Bitmap(workspace) };
        bins.truncate(first + 1);
    }
}

impl Bin {
    fn pass<T: Scalar>(
        &self,
        bindings: &mut Bindings<'_>,
        phase: Phase,
        longest: usize,
    ) -> Result<Dispatch, Fault> {
        let gpu = bindings.gpu;
        bindings.count("bin_start", self.start);
        bindings.count("bin_len", self.len);
        let shader = match self.method {
            Method::Short(quads) => {
                let shader = phase.shader::<T>("spgemm/short_rows.wgsl").with_u32("QUADS", quads);
                return bindings.threads(&shader, self.len);
            }
            Method::Table(columns) => {
                let slots =
                    (columns.min(longest) * 3 / 2).next_power_of_two().max(2 * HASH_THREADS);
                bindings.count("slots", slots);
                // A software adapter gains nothing from a small table, and takes long to compile each.
                let room = if gpu.is_software() {
                    2 * Workspace::largest_table::<T>(gpu).capacity()
                } else {
                    slots
                };
                phase.shader::<T>("spgemm/hash_rows.wgsl").with_u32("SLOTS", room)
            }
            Method::Bitmap(workspace) => {
                let shader = workspace.shader::<T>("spgemm/overflow_rows.wgsl", phase);
                bindings.alias("c_columns", "c_col_idx");
                bindings.alias("c_sums", "c_values");
                match adds_atomically::<T>(gpu) {
                    true => {
                        shader.importing("spgemm/bitmap_atomic.wgsl", "spgemm/bitmap_lists.wgsl")
                    }
                    false => shader,
                }
            }
        };
        bindings.workgroups(&shader, self.len)
    }
}
