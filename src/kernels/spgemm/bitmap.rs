//! Host side of spgemm/bitmap.wgsl, by which `hash_row` and `merge_rows` make their long rows.

use super::room::{PORTABLE_THREADS, threads_within};
use crate::kernels::engine::{Planned, Planner, shader_constant};
use crate::kernels::error::Result;
use crate::kernels::sparse_result::Phase;
use crate::kernels::thresholds::spgemm::BITMAP_THREADS;
use crate::kernels::{Profile, Real, scan};

const PRODUCTS_PER_THREAD: usize = shader_constant("spgemm/bitmap.wgsl", "PRODUCTS_PER_THREAD");
const WORDS_PER_PRODUCT: usize = shader_constant("spgemm/bitmap.wgsl", "WORDS_PER_PRODUCT");
/// A link must tell every product in hand from the end of a list.
const MOST_THREADS_WITH_LISTS: usize =
    (1 << shader_constant("spgemm/bitmap_lists.wgsl", "LINK_BITS")) / 2 / PRODUCTS_PER_THREAD;
/// A thread's part of the bitmap, of its ranks, and of the staged entries.
const BYTES_PER_THREAD: usize = 32 + 8 + 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bitmap {
    threads: usize,
}

impl Bitmap {
    /// One whose window spans `cols`, or else the widest that the device allows.
    pub fn spanning<T: Real>(cols: usize, profile: &Profile) -> Self {
        let wanted = cols.div_ceil(Self { threads: 1 }.window()).next_power_of_two();
        let (most, list_bytes) =
            match adds_atomically::<T>(profile) && profile.processor.has_many_cores() {
                true => (BITMAP_THREADS[1], 0),
                // A link, a key and a term for each product.
                false => (MOST_THREADS_WITH_LISTS, PRODUCTS_PER_THREAD * (8 + size_of::<T>())),
            };
        let wanted = wanted.clamp(BITMAP_THREADS[0], most);
        Self { threads: threads_within(profile, wanted, BYTES_PER_THREAD + list_bytes) }
    }

    /// The products that it has in hand at once.
    pub fn capacity(self) -> usize {
        PRODUCTS_PER_THREAD * self.threads
    }

    /// The columns that it spans.
    pub fn window(self) -> usize {
        32 * WORDS_PER_PRODUCT * self.capacity()
    }

    /// Makes `len` rows of `binned_rows`, from `start` on.
    pub fn pass<T: Real>(
        self,
        planner: &mut Planner,
        phase: Phase,
        [start, len]: [usize; 2],
    ) -> Result<Planned> {
        planner.count("bin_start", start);
        planner.count("bin_len", len);
        planner.alias("c_columns", "c_col_idx");
        planner.alias("c_sums", "c_values");
        let profile = planner.context.profile();
        let mut shader =
            phase.shader::<T>("spgemm/overflow_rows.wgsl").with_u32("THREADS", self.threads);
        if adds_atomically::<T>(profile) {
            shader = shader.importing("spgemm/bitmap_atomic.wgsl", "spgemm/bitmap_lists.wgsl");
        }
        planner.workgroups(&scan::by_subgroups(shader, profile), len)
    }
}

pub(super) fn adds_atomically<T: Real>(profile: &Profile) -> bool {
    T::WGSL == "f32" && profile.features.contains(wgpu::Features::SHADER_FLOAT32_ATOMIC)
}

/// At most how many iterations a thread makes for one row, in the smallest bitmap.
pub(super) fn loop_len(products: usize, entries: usize, cols: usize) -> u64 {
    let bitmap = Bitmap { threads: PORTABLE_THREADS };
    let windows = cols.div_ceil(bitmap.window()).min(products);
    let stages = entries.div_ceil(bitmap.threads / 2);
    let chunks = products.div_ceil(bitmap.capacity()) + stages;
    let (bisections, scan, finding_a_column) = (24, 32, 20);
    let per_window = 2 * chunks * bisections + scan;
    // All of a chunk's products may be in one list.
    let per_row = (entries + products * finding_a_column) / bitmap.threads + products;
    (windows * per_window + per_row) as u64
}
