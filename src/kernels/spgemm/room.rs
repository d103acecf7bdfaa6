//! How much fits in a workgroup, and in scratch.

use crate::kernels::Profile;
use crate::kernels::engine::{Planner, Shader};
use crate::kernels::error::{Error, Result};
use crate::kernels::thresholds::spgemm::{SCRATCH_BYTES, TABLE_THREADS};

/// What WebGPU's default limits allow a bitmap.
pub(super) const PORTABLE_THREADS: usize = 128;
/// The storage buffers that they allow a shader.
const PORTABLE_BUFFERS: u32 = 8;

/// The most columns in a hash table, which takes about 20 bytes for each.
pub(super) fn largest_table<T>(profile: &Profile) -> usize {
    4 * threads_within(profile, TABLE_THREADS, 4 * (6 + 2 * (4 + size_of::<T>())))
}

/// The most threads, up to `wanted`, that the device allows a workgroup that also scans.
pub(super) fn threads_within(profile: &Profile, wanted: usize, bytes_per_thread: usize) -> usize {
    let (limits, scan_bytes) =
        (&profile.limits, if profile.ordered_subgroups.is_some() { 1 } else { 6 });
    let bytes = (limits.max_compute_workgroup_storage_size as usize).saturating_sub(128);
    1 << wanted
        .min(bytes / (bytes_per_thread + scan_bytes))
        .min(profile.most_threads())
        .max(32)
        .ilog2()
}

/// How many items to put in a batch, if each takes `sizes` bytes of two buffers. A batch has to
/// hold `at_least` of them, which `what` describes.
pub(super) fn batch_len(
    profile: &Profile,
    sizes: [usize; 2],
    at_least: usize,
    what: &str,
) -> Result<usize> {
    let (bytes, largest) = ((sizes[0] + sizes[1]).max(1), sizes[0].max(sizes[1]).max(1));
    let needed = at_least.saturating_mul(bytes);
    if needed > SCRATCH_BYTES {
        let cause =
            format!("{what} needs {needed} bytes of scratch, and the budget is {SCRATCH_BYTES}");
        return Err(Error::Limit(cause));
    }
    let preferred = profile.processor.cached_bytes.unwrap_or(SCRATCH_BYTES);
    Ok((preferred / bytes).min(profile.largest_binding() / largest).max(at_least))
}

/// Room for what a count keeps for its fill, if it has any.
#[derive(Clone, Copy)]
pub(super) struct Kept(Option<&'static str>);

impl Kept {
    pub const NOTHING: Self = Self(None);

    /// This many pairs of words, if they fit the device and the budget.
    pub fn reserve(planner: &mut Planner, name: &'static str, pairs: usize) -> Result<Self> {
        let profile = planner.context.profile();
        let fits = profile.limits.max_storage_buffers_per_shader_stage > PORTABLE_BUFFERS
            && !profile.processor.has_slow_compiler
            && pairs.saturating_mul(8) <= (SCRATCH_BYTES / 2).min(profile.largest_binding());
        if !fits {
            return Ok(Self::NOTHING);
        }
        planner.scratch::<[u32; 2]>(name, pairs).map(|_| Self(Some(name)))
    }

    /// Has the pass that is planned next use it.
    pub fn give_to(self, shader: Shader, planner: &mut Planner) -> Shader {
        let Some(name) = self.0 else { return shader };
        planner.alias("kept", name);
        shader.importing("spgemm/kept.wgsl", "spgemm/unkept.wgsl")
    }
}
