//! Sizing spgemm/workspace.wgsl, in which `hash_row` and `merge_rows` make their rows.

use crate::backend::{Gpu, Shader};
use crate::kernel::pair_job::Phase;
use crate::kernel::sparse_product_of;
use crate::op::Problem;
use crate::scalar::Scalar;
use crate::spec::Dtype;

/// Rows too large for the table of this many threads go to a bitmap.
const TABLE_THREADS: usize = 256;
const LEAST_BITMAP_THREADS: usize = 256;
/// Links between products have 12 bits.
const BITMAP_THREADS: usize = 512;
/// Adding atomically needs no links, and of a product's memory only the two table words.
const ATOMIC_BITMAP_THREADS: usize = 1024;
const TABLE_BYTES: usize = 8;
/// What WebGPU's default limits allow.
pub(super) const PORTABLE_THREADS: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Workspace {
    pub threads: usize,
}

impl Workspace {
    /// The products that it holds at once.
    pub fn capacity(self) -> usize {
        4 * self.threads
    }

    /// The columns that its bitmap spans.
    pub fn window(self) -> usize {
        64 * self.capacity()
    }

    pub fn shader<T: Scalar>(self, path: &'static str, phase: Phase) -> Shader {
        phase.shader::<T>(path).with_u32("THREADS", self.threads)
    }

    /// The largest that the device allows, of at most `threads`.
    fn within(gpu: &Gpu, mut threads: usize, bytes_per_product: usize) -> Self {
        // Each thread also has its ranks, and its part of the scan.
        let bytes = |threads: usize| threads * (4 * bytes_per_product + 14) + 64;
        let limits = gpu.limits();
        let most_threads =
            limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
        while threads > 32
            && (threads > most_threads as usize
                || bytes(threads) > limits.max_compute_workgroup_storage_size as usize)
        {
            threads /= 2;
        }
        Self { threads }
    }

    pub fn largest_table<T>(gpu: &Gpu) -> Self {
        Self::within(gpu, TABLE_THREADS, bytes_with_lists::<T>())
    }

    pub fn for_bitmap<T: Scalar>(gpu: &Gpu, cols: usize) -> Self {
        let wanted = cols
            .div_ceil(Self { threads: 1 }.window())
            .next_power_of_two()
            .max(LEAST_BITMAP_THREADS);
        match adds_atomically::<T>(gpu) && !gpu.is_software() {
            true => Self::within(gpu, wanted.min(ATOMIC_BITMAP_THREADS), TABLE_BYTES),
            false => Self::within(gpu, wanted.min(BITMAP_THREADS), bytes_with_lists::<T>()),
        }
    }
}

/// Two table words, a link, a key and a term.
fn bytes_with_lists<T>() -> usize {
    16 + size_of::<T>()
}

pub(super) fn adds_atomically<T: Scalar>(gpu: &Gpu) -> bool {
    T::DTYPE == Dtype::F32 && gpu.info.has("f32_atomics")
}

/// At most how many iterations a thread makes for one row, in the smallest workspace.
pub(super) fn row_loop_len(products: usize, entries: usize, cols: usize) -> u64 {
    let workspace = Workspace { threads: PORTABLE_THREADS };
    let (windows, chunks) =
        (cols.div_ceil(workspace.window()).min(products), products.div_ceil(workspace.capacity()));
    let (bisection, scan, finding_a_column) = (entries.max(1).ilog2() as usize + 4, 32, 20);
    let per_window = 4 * chunks * bisection + scan;
    // All of a chunk's products may be in one list.
    let per_row = (entries + products * finding_a_column) / workspace.threads + products;
    (windows * per_window + per_row) as u64
}

pub(in crate::kernel) fn loop_len<T: Scalar>(problem: &Problem<T>) -> Option<u64> {
    let product = sparse_product_of(problem).ok()?;
    let rows = product.products_by_row().into_iter().zip(product.a().row_lens());
    rows.map(|(products, entries)| row_loop_len(products, entries, product.b().cols())).max()
}
