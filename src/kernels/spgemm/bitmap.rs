//! Host side of spgemm/bitmap.wgsl, by which `hash_row` and `merge_rows` make their long rows.

use super::Census;
use super::room::{Kept, PORTABLE_THREADS, threads_within};
use super::split_rows::SplitRows;
use crate::kernels::engine::{Planned, Planner, shader_constant};
use crate::kernels::error::Result;
use crate::kernels::sparse_result::{Phase, SparseResult};
use crate::kernels::thresholds::spgemm::*;
use crate::kernels::workers::{Crew, Jobs};
use crate::kernels::{Profile, Real, scan};

const PRODUCTS_PER_THREAD: usize = shader_constant("spgemm/bitmap.wgsl", "PRODUCTS_PER_THREAD");
/// A link must tell every product in hand from the end of a list.
const MOST_THREADS_WITH_LISTS: usize =
    (1 << shader_constant("spgemm/bitmap_lists.wgsl", "LINK_BITS")) / 2 / PRODUCTS_PER_THREAD;
/// The columns in four words of the bitmap, which have one rank.
const GROUP_COLUMNS: usize = 128;
const MOST_GROUPS: usize = shader_constant("spgemm/bitmap.wgsl", "GROUPS_PER_THREAD");
/// A thread's part of the bitmap, of its ranks, and of the staged entries.
const BYTES_PER_THREAD: usize = MOST_GROUPS * (16 + 4) + 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bitmap {
    threads: usize,
    groups_per_thread: usize,
}

impl Bitmap {
    /// One whose window spans `cols`, or else the widest that the device allows.
    pub fn spanning<T: Real>(cols: usize, profile: &Profile) -> Self {
        let wanted = cols.div_ceil(MOST_GROUPS * GROUP_COLUMNS).next_power_of_two();
        let (most, list_bytes) =
            match adds_atomically::<T>(profile) && profile.processor.has_many_cores() {
                true => (MOST_BITMAP_THREADS, 0),
                // A link, a key and a term for each product.
                false => (MOST_THREADS_WITH_LISTS, PRODUCTS_PER_THREAD * (8 + size_of::<T>())),
            };
        let threads = threads_within(
            profile,
            wanted.max(LEAST_BITMAP_THREADS).min(most),
            BYTES_PER_THREAD + list_bytes,
        );
        let one_will_do = cols <= GROUP_COLUMNS * threads && !profile.processor.has_slow_compiler;
        Self { threads, groups_per_thread: if one_will_do { 1 } else { MOST_GROUPS } }
    }

    /// The products that it has in hand at once.
    pub fn capacity(self) -> usize {
        PRODUCTS_PER_THREAD * self.threads
    }

    /// The columns that it spans.
    pub fn window(self) -> usize {
        GROUP_COLUMNS * self.groups_per_thread * self.threads
    }
}

/// A stretch of `binned_rows`, which may wrap round its end. Each row gets a bitmap.
pub(super) struct LongRows {
    /// `None` where they are all the rows, which need no list.
    start: Option<usize>,
    len: usize,
    bitmap: Bitmap,
    kept: Kept,
    split: Option<SplitRows>,
}

impl LongRows {
    pub fn new<T: Real>(
        census: &Census,
        [start, len]: [usize; 2],
        plan: &mut SparseResult<T>,
    ) -> Result<Self> {
        let (rows, cols) = (plan.a.rows, plan.b.cols);
        let bitmap = Bitmap::spanning::<T>(cols, plan.profile());
        let listed = move |all: Vec<u32>| (start..start + len).map(|at| all[at % rows]).collect();
        let jobs = move |all| Jobs::Rows(listed(all));
        plan.crews.push(Crew::on_device(&census.binned_rows, jobs, 1, bitmap.capacity()));

        let pairs = len * cols.div_ceil(64);
        let is_worth_keeping =
            (1..=census.products_in_last_bin / PRODUCTS_PER_KEPT_PAIR).contains(&pairs);
        let kept = match is_worth_keeping && cols <= bitmap.window() {
            true => Kept::reserve(&mut plan.planner, "kept_bitmaps", pairs)?,
            false => Kept::NOTHING,
        };
        let split = SplitRows::choose(census, plan);
        split.map(|split| split.list(plan)).transpose()?;
        Ok(Self { start: Some(start), len, bitmap, kept, split })
    }

    pub fn all<T: Real>(plan: &mut SparseResult<T>) -> Result<Self> {
        let bitmap = Bitmap::spanning::<T>(plan.b.cols, plan.profile());
        plan.planner.scratch::<u32>("binned_rows", 0)?;
        plan.crews.push(Crew::known(Jobs::AllRows, 1, bitmap.capacity()));
        Ok(Self { start: None, len: plan.a.rows, bitmap, kept: Kept::NOTHING, split: None })
    }

    pub fn passes<T: Real>(&self, planner: &mut Planner, phase: Phase) -> Result<Vec<Planned>> {
        if self.len == 0 {
            return Ok(Vec::new());
        }
        planner.count("bin_start", self.start.unwrap_or(0));
        planner.count("bin_len", self.len);
        planner.count("split_past", self.split.map_or(u32::MAX as usize, |split| split.past));
        planner.alias("c_columns", "c_col_idx");
        planner.alias("c_sums", "c_values");
        let shader = phase
            .shader::<T>("spgemm/overflow_rows.wgsl")
            .with("ARE_LISTED", self.start.is_some())
            .with_u32("GROUPS_PER_THREAD", self.bitmap.groups_per_thread);
        let mut shader =
            self.kept.give_to(shader.with_u32("THREADS", self.bitmap.threads), planner);
        let profile = planner.context.profile();
        if adds_atomically::<T>(profile) {
            shader = shader.importing("spgemm/bitmap_atomic.wgsl", "spgemm/bitmap_lists.wgsl");
        }
        let mut passes = vec![planner.workgroups(&scan::by_subgroups(shader, profile), self.len)?];
        if let Some(split) = self.split {
            passes.extend(split.passes(planner, phase)?);
        }
        Ok(passes)
    }
}

pub(super) fn adds_atomically<T: Real>(profile: &Profile) -> bool {
    T::WGSL == "f32" && profile.features.contains(wgpu::Features::SHADER_FLOAT32_ATOMIC)
}

/// At most how many iterations a thread makes for one row, in the smallest bitmap.
pub(super) fn loop_len(products: usize, entries: usize, cols: usize) -> u64 {
    let bitmap = Bitmap { threads: PORTABLE_THREADS, groups_per_thread: MOST_GROUPS };
    let windows = cols.div_ceil(bitmap.window()).min(products);
    let stages = entries.div_ceil(bitmap.threads / 2);
    let chunks = products.div_ceil(bitmap.capacity()) + stages;
    let (bisections, scan, finding_a_column) = (24, 32, 20);
    let per_window = 2 * chunks * bisections + scan;
    // All of a chunk's products may be in one list.
    let per_row = (entries + products * finding_a_column) / bitmap.threads + products;
    (windows * per_window + per_row) as u64
}
