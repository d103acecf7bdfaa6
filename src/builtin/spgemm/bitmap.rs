//! Host side of spgemm/bitmap.wgsl, by which `hash_row` and `merge_rows` make their long rows.

use super::{PORTABLE_THREADS, threads_within};
use crate::backend::{Bindings, Dispatch, Gpu, JobError};
use crate::builtin::pair_job::Phase;
use crate::builtin::{scan, sparse_product_of};
use crate::op::Problem;
use crate::scalar::Scalar;
use crate::spec::Dtype;

const LEAST_THREADS: usize = 256;
/// Links between products have 12 bits.
const MOST_THREADS_WITH_LISTS: usize = 512;
const MOST_THREADS: usize = 1024;
/// A thread's part of the bitmap, of its ranks, and of the staged entries.
const BYTES_PER_THREAD: usize = 32 + 8 + 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bitmap {
    threads: usize,
}

impl Bitmap {
    /// One whose window spans `cols`, or else the widest that the device allows.
    pub fn spanning<T: Scalar>(cols: usize, gpu: &Gpu) -> Self {
        let wanted = cols.div_ceil(Self { threads: 1 }.window()).next_power_of_two();
        let (most, list_bytes) = match adds_atomically::<T>(gpu) && !gpu.is_software() {
            true => (MOST_THREADS, 0),
            // A link, a key and a term for each of four products.
            false => (MOST_THREADS_WITH_LISTS, 4 * (8 + size_of::<T>())),
        };
        let wanted = wanted.clamp(LEAST_THREADS, most);
        Self { threads: threads_within(gpu, wanted, BYTES_PER_THREAD + list_bytes) }
    }

    /// The products that it has in hand at once.
    pub fn capacity(self) -> usize {
        4 * self.threads
    }

    /// The columns that it spans.
    pub fn window(self) -> usize {
        64 * self.capacity()
    }

    /// Makes `len` rows of `binned_rows`, from `start` on.
    pub fn pass<T: Scalar>(
        self,
        bindings: &mut Bindings<'_>,
        phase: Phase,
        [start, len]: [usize; 2],
    ) -> Result<Dispatch, JobError> {
        bindings.count("bin_start", start);
        bindings.count("bin_len", len);
        bindings.alias("c_columns", "c_col_idx");
        bindings.alias("c_sums", "c_values");
        let mut shader =
            phase.shader::<T>("spgemm/overflow_rows.wgsl").with_u32("THREADS", self.threads);
        if adds_atomically::<T>(bindings.gpu) {
            shader = shader.importing("spgemm/bitmap_atomic.wgsl", "spgemm/bitmap_lists.wgsl");
        }
        bindings.workgroups(&scan::by_subgroups(shader, bindings.gpu), len)
    }
}

pub(super) fn adds_atomically<T: Scalar>(gpu: &Gpu) -> bool {
    T::DTYPE == Dtype::F32 && gpu.info.has("f32_atomics")
}

/// At most how many iterations a thread makes for one row, in the smallest bitmap.
pub(super) fn row_loop_len(products: usize, entries: usize, cols: usize) -> u64 {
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

pub(in crate::builtin) fn loop_len<T: Scalar>(problem: &Problem<T>) -> Option<u64> {
    let product = sparse_product_of(problem).ok()?;
    let rows = product.products_by_row().into_iter().zip(product.a().row_lens());
    rows.map(|(products, entries)| row_loop_len(products, entries, product.b().cols())).max()
}
