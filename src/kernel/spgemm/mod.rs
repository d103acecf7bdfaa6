//! Host side of shaders/spgemm/.

pub(super) mod dense_row;
pub(super) mod hash_row;
pub(super) mod merge_path;
pub(super) mod merge_rows;
pub(super) mod workspace;

use bytemuck::{Pod, Zeroable};

use self::workspace::{Workspace, adds_atomically};
use super::pair_job::{Phase, ProductRun};
use super::scan;
use crate::backend::{Dispatch, Fault, Gpu, Shader};
use crate::op::MAX_PRODUCTS;
use crate::scalar::Scalar;

/// The most scratch that a kernel uses for accumulators or sorting. Its index tables, which take a
/// word per row and per entry of A, come on top.
const SCRATCH_BUDGET: usize = 1 << 30;
/// What a software adapter aims for instead, to stay in the host's caches.
const SOFTWARE_SCRATCH: usize = 1 << 22;

/// BINS in spgemm/bin.wgsl.
const BINS: usize = 8;

/// The most entries in a row of spgemm/short_rows.wgsl, and on a software adapter.
const SHORT: usize = 32;
const SOFTWARE_SHORT: usize = 12;

/// The sizes that the host reads back before it plans. WGSL twin: `Census` in spgemm/bin.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Census {
    rows_in_bin: [u32; BINS],
    products: u32,
    most_in_a_row: u32,
    products_in_last_bin: u32,
}

/// Numbers the products, in `product_ptr`, and counts the rows by their share of them.
fn take_census<T: Scalar>(job: &mut ProductRun<'_, T>) -> Result<Census, Fault> {
    let entries = job.operands.a().nnz();
    job.bindings.scratch::<u32>("product_ptr", entries + 1)?;
    job.bindings.scratch::<u32>("binned_rows", job.rows)?;
    job.bindings.scratch::<Census>("census", 1)?;
    job.bindings.stage("census", &[Census::zeroed()])?;
    let mut passes =
        vec![job.bindings.threads(&Shader::of::<T>("spgemm/count_products.wgsl"), entries)?];
    passes.extend(scan::plan(&mut job.bindings, "product_ptr", entries, 0)?);
    passes.push(bin_rows(job, Phase::Count)?);
    job.enqueue_partitioning(&passes)?;
    let census: Census = job.bindings.read_one("census", 0)?;
    if census.products as usize > MAX_PRODUCTS {
        return Err(Fault::Unsupported(format!(
            "it takes at least {} products, and the limit is {MAX_PRODUCTS}",
            census.products
        )));
    }
    Ok(census)
}

fn bin_rows<T: Scalar>(job: &ProductRun<'_, T>, phase: Phase) -> Result<Dispatch, Fault> {
    let largest = Workspace::largest_table::<T>(job.gpu()).capacity();
    let short = if job.gpu().is_software() { SOFTWARE_SHORT } else { SHORT };
    let shader = phase.shader::<T>("spgemm/bin.wgsl").with_u32("LARGEST", largest);
    job.bindings.threads(&shader.with_u32("SHORT", short), job.rows)
}

/// How many items to put in a batch, if each takes `sizes` bytes of two buffers. A batch has to
/// hold `at_least` of them, which `what` describes.
fn batch_len(gpu: &Gpu, sizes: [usize; 2], at_least: usize, what: &str) -> Result<usize, Fault> {
    let (bytes, largest) = ((sizes[0] + sizes[1]).max(1), sizes[0].max(sizes[1]).max(1));
    let needed = at_least * bytes;
    if needed > SCRATCH_BUDGET {
        return Err(Fault::Unsupported(format!(
            "{what} needs {needed} bytes of scratch, and the budget is {SCRATCH_BUDGET}"
        )));
    }
    let preferred = if gpu.is_software() { SOFTWARE_SCRATCH } else { SCRATCH_BUDGET };
    Ok((preferred / bytes).min(gpu.largest_binding() / largest).max(at_least))
}

/// `hash_row`, unless it would take longer than sorting every product.
pub(super) fn auto<T: Scalar>(job: &mut ProductRun<'_, T>) -> Result<(), Fault> {
    // Rough times on an H100, in picoseconds per product. A bitmap row pays once per window, and
    // the longest one has a single workgroup to itself.
    let (by_bitmap, by_bitmap_alone) =
        if adds_atomically::<T>(job.gpu()) { (35.0, 4000.0) } else { (90.0, 10_000.0) };

    let census = take_census(job)?;
    let [products, most, overflowing] =
        [census.products, census.most_in_a_row, census.products_in_last_bin].map(f64::from);
    let (bitmap, cols) =
        (Workspace::for_bitmap::<T>(job.gpu(), job.operands.b().cols()), job.operands.b().cols());
    let windows = cols.div_ceil(bitmap.window()) as f64;
    let alone =
        if overflowing == 0.0 || job.gpu().is_software() { 0.0 } else { most * by_bitmap_alone };
    // Sorting takes one more round each time that the longest row doubles. Rows of one size tend to
    // be neighbours that share their rows of B, and keep their threads in step.
    let sorted = 90.0 + 17.0 * (most / 256.0).log2().max(0.0);
    let is_even = most * job.rows as f64 <= 2.0 * products;
    let hashed = if is_even || job.gpu().is_software() { 60.0 } else { 170.0 };
    let by_rows = (products - overflowing) * hashed + windows * alone.max(overflowing * by_bitmap);
    let loop_len =
        workspace::row_loop_len(census.most_in_a_row as usize, job.operands.a().cols(), cols);
    let sorts = merge_path::batch_capacity(job, &census).is_ok()
        && (by_rows > products * sorted || !job.gpu().can_loop(loop_len));
    job.variant = Some(if sorts { "merge_path" } else { "hash_row" }.into());
    if sorts { merge_path::run_after(job, &census) } else { hash_row::run_after(job, &census) }
}
