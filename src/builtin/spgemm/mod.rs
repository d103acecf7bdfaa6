//! Host side of shaders/spgemm/.

pub(super) mod auto;
pub(super) mod bitmap;
mod cost;
pub(super) mod dense_row;
pub(super) mod hash_row;
pub(super) mod merge_path;
pub(super) mod merge_rows;

use bytemuck::{Pod, Zeroable};

use super::pair_job::{Phase, ProductRun};
use super::scan;
use crate::backend::{Dispatch, Gpu, JobError, Shader};
use crate::op::MAX_PRODUCTS;
use crate::scalar::Scalar;

/// The most scratch that a kernel uses for accumulators or sorting. Its index tables, which take a
/// word per row and per entry of A, come on top.
const SCRATCH_BUDGET: usize = 1 << 30;
/// What a software adapter aims for instead, to stay in the host's caches.
const SOFTWARE_SCRATCH: usize = 1 << 22;

/// BINS in spgemm/bin.wgsl.
const BINS: usize = 9;

/// The most entries in a row of spgemm/short_rows.wgsl, and on a software adapter.
const SHORT: usize = 32;
const SOFTWARE_SHORT: usize = 12;

/// What WebGPU's default limits allow a bitmap or a share.
const PORTABLE_THREADS: usize = 128;

/// The sizes that the host reads back before it plans. WGSL twin: `Census` in spgemm/bin.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Census {
    rows_in_bin: [u32; BINS],
    products: u32,
    most_in_a_row: u32,
    widest_narrow_row: u32,
    products_in_last_bin: u32,
    /// Those of narrow rows, and of short rows that follow their neighbours.
    products_in_step: u32,
}

/// Numbers the products, in `product_ptr`, and counts the rows by their share of them.
fn take_census<T: Scalar>(job: &mut ProductRun<'_, T>) -> Result<Census, JobError> {
    let entries = job.operands.a().nnz();
    job.bindings.scratch::<u32>("product_ptr", entries + 1)?;
    job.bindings.scratch::<u32>("binned_rows", job.rows)?;
    job.bindings.scratch::<Census>("census", 1)?;
    job.bindings.clear("census")?;
    let mut passes =
        vec![job.bindings.threads(&Shader::of::<T>("spgemm/count_products.wgsl"), entries)?];
    passes.extend(scan::plan(&mut job.bindings, "product_ptr", entries, 0)?);
    passes.push(bin_rows(job, Phase::Count)?);
    job.enqueue_partitioning(&passes)?;
    let census: Census = job.bindings.read_one("census", 0)?;
    if census.products as usize > MAX_PRODUCTS {
        return Err(JobError::Unsupported(format!(
            "it takes at least {} products, and the limit is {MAX_PRODUCTS}",
            census.products
        )));
    }
    Ok(census)
}

fn bin_rows<T: Scalar>(job: &ProductRun<'_, T>, phase: Phase) -> Result<Dispatch, JobError> {
    let largest = largest_table::<T>(job.gpu());
    let short = if job.gpu().is_software() { SOFTWARE_SHORT } else { SHORT };
    let shader = phase.shader::<T>("spgemm/bin.wgsl").with_u32("LARGEST", largest);
    job.bindings.threads(&shader.with_u32("SHORT", short), job.rows)
}

/// The most columns in a hash table, which takes about 20 bytes for each.
fn largest_table<T>(gpu: &Gpu) -> usize {
    4 * threads_within(gpu, 256, 4 * (6 + 2 * (4 + size_of::<T>())))
}

/// The most threads, up to `wanted`, that the device allows a workgroup that also scans.
fn threads_within(gpu: &Gpu, wanted: usize, bytes_per_thread: usize) -> usize {
    let has_subgroups = gpu.info.probes.ordered_subgroups.is_some();
    let scan_bytes = if has_subgroups { 1 } else { 6 };
    let limits = gpu.limits();
    let by_memory = (limits.max_compute_workgroup_storage_size as usize - 128)
        / (bytes_per_thread + scan_bytes);
    let by_count =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    1 << wanted.min(by_memory).min(by_count as usize).max(32).ilog2()
}

/// How many items to put in a batch, if each takes `sizes` bytes of two buffers. A batch has to
/// hold `at_least` of them, which `what` describes.
fn batch_len(gpu: &Gpu, sizes: [usize; 2], at_least: usize, what: &str) -> Result<usize, JobError> {
    let (bytes, largest) = ((sizes[0] + sizes[1]).max(1), sizes[0].max(sizes[1]).max(1));
    let needed = at_least * bytes;
    if needed > SCRATCH_BUDGET {
        return Err(JobError::Unsupported(format!(
            "{what} needs {needed} bytes of scratch, and the budget is {SCRATCH_BUDGET}"
        )));
    }
    let preferred = if gpu.is_software() { SOFTWARE_SCRATCH } else { SCRATCH_BUDGET };
    Ok((preferred / bytes).min(gpu.largest_binding() / largest).max(at_least))
}
