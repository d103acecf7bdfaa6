//! Measures what an adapter really does. Its name says too little: drivers change.

use super::{Bindings, Dispatch, Gpu, Shader};
use crate::backend::{JobError, copy_bandwidth};
use crate::record::Probes;

/// Sixteen times the one cap that has been seen, which is Mesa's 65,535.
const LOOP_ITERATIONS: u32 = 1 << 20;

pub(super) fn run(gpu: &Gpu) -> Result<Probes, JobError> {
    let mut bindings = Bindings::new(gpu);
    // (1 + 2^-12)² - (1 + 2^-11) is 2^-24, which only a fused multiply-add keeps.
    let nearly_one = 1.0 + 1.0 / 4096.0;
    let operands = [f32::MIN_POSITIVE / 4.0, 1.0, nearly_one, -(1.0 + 1.0 / 2048.0)];
    bindings.input("operands", &operands)?;
    bindings.output::<u32>("findings", 4)?;
    bindings.number("iterations", LOOP_ITERATIONS.into());
    gpu.execute(&[bindings.workgroups(&Shader::new("probe/arithmetic.wgsl"), 1)?], 1)?;
    let findings: Vec<u32> = bindings.read("findings")?;
    let (subnormal, fused, iterations) = (findings[0], findings[1], findings[2]);
    if iterations == 0 {
        return Err(JobError::Failed("a trivial compute shader wrote nothing".into()));
    }
    let (timestamps, bandwidth) = time_copies(gpu)?;
    Ok(Probes {
        loop_cap: (iterations < LOOP_ITERATIONS).then_some(iterations.into()),
        keeps_subnormals: Some(subnormal != 0),
        fused_fma: Some(fused != 0),
        // An adapter whose subgroups do not work can still run every kernel without them.
        ordered_subgroups: ordered_subgroups(gpu).unwrap_or(None),
        timestamps,
        copy_bytes_per_s: Some(bandwidth),
        uniforms_per_s: None,
    })
}

fn ordered_subgroups(gpu: &Gpu) -> Result<Option<u32>, JobError> {
    let [least, most] =
        ["subgroup_min_size", "subgroup_max_size"].map(|name| gpu.info.limits.get(name));
    let Some(&size) = least.filter(|_| least == most) else { return Ok(None) };
    let mut bindings = Bindings::new(gpu);
    bindings.scratch::<u32>("in_order", 1)?;
    let shader = Shader::new("probe/subgroups.wgsl").with_u32("SUBGROUP", size as usize);
    let pass = bindings.workgroups(&shader, 1)?;
    let threads = pass.workgroup_size();
    gpu.execute(&[pass], 1)?;
    Ok((bindings.read_one::<u32>("in_order", 0)? as usize == threads).then_some(size as u32))
}

impl Gpu {
    /// A copy of at most `wanted` bytes, and how many it does copy.
    pub(crate) fn plain_copy(&self, wanted: usize) -> Result<([Dispatch; 1], usize), JobError> {
        let bytes = self.largest_binding().min(wanted) / 32 * 32;
        let mut bindings = Bindings::new(self);
        bindings.scratch::<u8>("source", bytes)?;
        bindings.scratch::<u8>("copy", bytes)?;
        Ok(([bindings.threads(&Shader::new("probe/copy.wgsl"), bytes / 16)?], bytes))
    }

    /// The size of the copy that measures a GPU's bandwidth, which is well past any cache.
    pub(crate) const LARGE_COPY: usize = 512 << 20;
}

/// Whether timestamps account for the time that a long pass takes, and the copy bandwidth.
fn time_copies(gpu: &Gpu) -> Result<(bool, f64), JobError> {
    let (wanted, copies) = if gpu.is_software() { (8 << 20, 1) } else { (Gpu::LARGE_COPY, 20) };
    let (copy, bytes) = gpu.plain_copy(wanted)?;
    let mut timestamps_work = false;
    let bandwidth = copy_bandwidth(bytes, || {
        let elapsed = gpu.execute(&copy, copies)?;
        let believable = elapsed.device_s.filter(|seconds| *seconds >= 0.5 * elapsed.wall_s);
        timestamps_work |= believable.is_some();
        Ok(believable.unwrap_or(elapsed.wall_s) / f64::from(copies))
    })?;
    Ok((timestamps_work, bandwidth))
}
