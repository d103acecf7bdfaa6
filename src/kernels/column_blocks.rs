//! Host side of shaders/column_blocks/.

use super::dense_product::DenseProduct;
use super::engine::{Shader, shader_constant};
use super::error::{Error, Result};
use super::merge_path::{self, Packing, WHOLE_ROWS_SHARE};
use super::thresholds::MOST_REPACKED;
use super::thresholds::column_blocks::*;
use super::workers::{Crew, Jobs};
use super::{Profile, Real, Shape, pieces, scan};

const LAYOUT: &str = "column_blocks/layout.wgsl";
const COLUMN_BITS: usize = shader_constant(LAYOUT, "COLUMN_BITS");
const CHUNK: usize = shader_constant(LAYOUT, "CHUNK");
const PORTABLE_THREADS: usize = shader_constant(LAYOUT, "THREADS");
const PORTABLE_SLOTS: usize = shader_constant("column_blocks/product.wgsl", "SLOTS");
/// Placing a value takes up to 32 iterations, so this many keep a thread under any loop cap.
const MOST_ENTRIES_PER_THREAD: usize = 1024;
/// As `spread_bits`, this gives every row one slot.
const UNSPREAD: u32 = 31;

/// A place on the merge path.
#[derive(Clone, Copy)]
struct Cut {
    row: usize,
    entry: usize,
}

/// The matrix cut into blocks. Nothing is repacked yet.
pub(super) struct Blocks {
    /// The start of each, and the end of the last.
    cuts: Vec<Cut>,
    splits_rows: bool,
    threads: usize,
    slots: usize,
    spread_bits: u32,
}

impl Blocks {
    pub async fn cut<T: Real>(plan: &mut DenseProduct<T>, longest_row: usize) -> Result<Self> {
        plan.check_repackable()?;
        if T::WGSL != "f32" {
            return Err(Error::Limit("`column_blocks` adds by 32-bit atomics, so only f32".into()));
        }
        let a = plan.a;
        let (threads, slots) = workgroup_for(plan);
        let (cores, steps) = (plan.processor().cores.max(1), a.rows + a.nnz);
        let most_steps = (2 * steps.div_ceil(cores))
            .clamp(2 * WHOLE_ROWS_SHARE, MOST_ENTRIES_PER_THREAD * threads);
        let spare_slots = slots / SLOTS_PER_SPARE;
        let spread_bits = most_steps.div_ceil(spare_slots).next_power_of_two().ilog2();
        let (spread_bits, most_rows) = match longest_row >> spread_bits {
            0 => (UNSPREAD, slots - 2),
            _ => (spread_bits, slots - 2 - (most_steps >> spread_bits)),
        };

        let splits_rows = longest_row * WHOLE_ROWS_IN_A_BLOCK > steps / cores;
        let (buffer, shares) = merge_path::cut_at_rows(plan)?;
        let words = plan.planner.read(&[], &buffer, 0..2 * (shares + 1)).await?;
        plan.planner.discard(&["cuts"]);
        let cut = |(share, pair): (usize, &[u32])| {
            let (row, step) = (pair[0] as usize, steps.min(share * WHOLE_ROWS_SHARE));
            Cut { row, entry: if splits_rows { step - row } else { pair[1] as usize } }
        };
        let fine: Vec<Cut> = words.chunks(2).enumerate().map(cut).collect();

        // Whole rounds of the device's cores, and as few as leave the blocks even.
        let fewest = (gather(&fine, most_rows, most_steps).len() - 1).div_ceil(cores);
        let mut largest = most_steps;
        for count in (fewest..fewest + MOST_ROUNDS).map(|rounds| rounds * cores) {
            let mut too_small = steps / count;
            while largest > too_small + WHOLE_ROWS_SHARE / 4 {
                let middle = too_small.midpoint(largest);
                let are_too_many = gather(&fine, most_rows, middle).len() > count + 1;
                *(if are_too_many { &mut too_small } else { &mut largest }) = middle;
            }
            if (largest * count) as f64 <= UNEVEN * steps as f64 {
                break;
            }
        }
        Ok(Self {
            cuts: gather(&fine, most_rows, largest),
            splits_rows,
            threads,
            slots,
            spread_bits,
        })
    }

    fn len(&self) -> usize {
        self.cuts.len() - 1
    }

    /// Enough for the entries, and for padding each panel of each block.
    fn chunks(&self, a: Shape) -> usize {
        a.nnz / CHUNK + (self.len() * panels(a)).min(a.nnz)
    }

    /// Whether the repacked matrix is within the budget for memory, and the device's limits.
    pub fn are_small_enough(&self, a: Shape, profile: &Profile) -> bool {
        let array_bytes = 4 * CHUNK * self.chunks(a);
        (2 * array_bytes + array_bytes / CHUNK) as f64 <= MOST_REPACKED * a.bytes::<f32>() as f64
            && array_bytes <= profile.largest_binding()
    }

    pub fn plan<T: Real>(self, plan: &mut DenseProduct<T>) -> Result<()> {
        self.sort(plan)?;
        let planner = &mut plan.planner;
        planner.scratch::<f32>("sorted_values", CHUNK * self.chunks(plan.a))?;
        planner.scratch::<f32>("carries", self.len())?;
        let placing =
            planner.workgroups(&self.shader("column_blocks/place_values.wgsl"), self.len())?;
        let product = self.shader("column_blocks/product.wgsl").with_u32("SLOTS", self.slots);
        plan.passes.push(planner.workgroups(&product, self.len())?);
        plan.copy_values_by(placing)?;

        let sizes = self.cuts.windows(2).map(|ends| steps_between(ends[0], ends[1]) as u32);
        plan.crews.push(Crew::known(Jobs::Shares(sizes.collect()), 1, 4 * self.threads));
        plan.choice.variant = format!("column_blocks, {} blocks", self.len());
        if self.splits_rows {
            let split_rows = self.split_rows(plan.a.rows);
            plan.planner.insert("split_rows", plan.planner.context.upload(&split_rows)?);
            pieces::lay_out(&mut plan.planner, [[1, 0]; 2]);
            pieces::add(plan, Packing::scalars(1), split_rows.len())?;
        }
        Ok(())
    }

    fn shader(&self, path: &'static str) -> Shader {
        Shader::new(path).with_u32("THREADS", self.threads)
    }

    /// Submits the making of every entry's word.
    fn sort<T: Real>(&self, plan: &mut DenseProduct<T>) -> Result<()> {
        let (a, planner, blocks) = (plan.a, &mut plan.planner, self.len());
        let most_buckets = (a.nnz / ENTRIES_PER_BUCKET / blocks).max(1);
        let bucket_bits = (a.cols.div_ceil(most_buckets).next_power_of_two().ilog2() as usize)
            .clamp(LEAST_BUCKET_BITS, COLUMN_BITS);
        let (buckets, panels) = (a.cols.max(1).div_ceil(1 << bucket_bits), panels(a));
        for (name, count) in [
            ("block_count", blocks),
            ("spread_bits", self.spread_bits as usize),
            ("bucket_bits", bucket_bits),
            ("buckets", buckets),
            ("panels", panels),
        ] {
            planner.count(name, count);
        }
        let starts = self.cuts.iter().map(|cut| [cut.row as u32, cut.entry as u32, 0, 0]);
        planner.insert("blocks", planner.context.upload(&Vec::from_iter(starts))?);
        planner.scratch::<[u32; CHUNK]>("words", self.chunks(a))?;
        planner.scratch::<u32>("chunk_columns", self.chunks(a))?;
        planner.scratch::<u32>("cursors", blocks * buckets + 1)?;
        planner.scratch::<u32>("panel_entries", blocks * panels)?;
        planner.scratch::<u32>("panel_chunks", blocks * panels + 1)?;

        let sort = self.shader("column_blocks/sort.wgsl");
        let mut steps = vec![planner.workgroups(&sort.clone().with("FILL", false), blocks)?];
        steps.extend(scan::plan(planner, "cursors", blocks * buckets, 0)?);
        steps.push(
            planner.threads(&Shader::new("column_blocks/size_panels.wgsl"), blocks * panels)?,
        );
        steps.extend(scan::plan(planner, "panel_chunks", blocks * panels, 0)?);
        steps.push(planner.workgroups(&sort, blocks)?);
        planner.discard(&["cursors", "panel_entries", "panel_chunks"]);
        planner.submit(&steps)
    }

    /// Each row in which blocks end, with the first and the end of those blocks.
    fn split_rows(&self, rows: usize) -> Vec<[u32; 4]> {
        let mut end = 0;
        let runs = self.cuts[1..].chunk_by(|left, right| left.row == right.row).map(|run| {
            end += run.len();
            [run[0].row, end - run.len(), end, 0].map(|word| word as u32)
        });
        runs.filter(|split| (split[0] as usize) < rows).collect()
    }
}

fn panels(a: Shape) -> usize {
    a.cols.max(1).div_ceil(1 << COLUMN_BITS)
}

/// Its threads and slots.
fn workgroup_for<T: Real>(plan: &DenseProduct<T>) -> (usize, usize) {
    let (most_threads, most_slots) = match plan.processor().has_slow_barriers {
        true => (PORTABLE_THREADS, PORTABLE_SLOTS),
        false => (MOST_THREADS, 1 << (32 - COLUMN_BITS)),
    };
    let slots =
        plan.planner.context.profile().limits.max_compute_workgroup_storage_size as usize / 4;
    (most_threads.min(plan.planner.context.profile().most_threads()), most_slots.min(slots))
}

fn steps_between(start: Cut, end: Cut) -> usize {
    end.row - start.row + end.entry - start.entry
}

/// Keeps as few of the cuts as leave no block past these sizes.
fn gather(fine: &[Cut], most_rows: usize, most_steps: usize) -> Vec<Cut> {
    let (mut kept, mut rest) = (vec![fine[0]], fine);
    while let [start, later @ ..] = rest
        && !later.is_empty()
    {
        let fits = |end: &Cut| {
            end.row - start.row <= most_rows && steps_between(*start, *end) <= most_steps
        };
        rest = &rest[later.partition_point(fits).max(1)..];
        kept.push(rest[0]);
    }
    kept
}
