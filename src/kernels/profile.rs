//! The description of a device, from which every kernel makes its choices.

use wgpu::Features;

use super::Context;
use super::engine::{Planner, Shader, shader_constant};
use super::error::Result;
use super::thresholds::{
    GPU_CACHE_BYTES, GPU_CORES, GPU_THREADS_TO_FILL, SOFTWARE_CORES, SOFTWARE_SCRATCH_BYTES,
};

/// The features that make some kernel faster, or let it compute in `f64`.
const USEFUL_FEATURES: Features = Features::SUBGROUP
    .union(Features::SHADER_F64)
    .union(Features::SHADER_INT64)
    .union(Features::SHADER_FLOAT32_ATOMIC);

/// Mesa 22.3's, the only cap that has been seen.
const KNOWN_LOOP_CAP: u64 = 65_535;

/// The features and limits of `adapter` that are worth requesting. Every kernel also works on a
/// device without them, but some are slower, and buffers may then hold only 128 MiB.
///
/// ```no_run
/// # async fn open(adapter: wgpu::Adapter) -> Result<(), Box<dyn std::error::Error>> {
/// let descriptor = kernel_assay::kernels::device_descriptor(&adapter);
/// let (device, queue) = adapter.request_device(&descriptor).await?;
/// # Ok(()) }
/// ```
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    wgpu::DeviceDescriptor {
        required_features: adapter.features() & USEFUL_FEATURES,
        required_limits: adapter.limits(),
        ..Default::default()
    }
}

/// All that a kernel knows of its device. [`Context::new`] fills it in; change it and give it to
/// [`Context::with_profile`] to have kernels choose as they would on another device.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// No kernel goes past these.
    pub limits: wgpu::Limits,
    /// Those that kernels may use.
    pub features: Features,
    /// The least and the most threads in a subgroup, if the device has subgroups.
    pub subgroup_sizes: Option<[u32; 2]>,
    /// The size of a subgroup, where it is fixed and each holds consecutive threads.
    pub ordered_subgroups: Option<u32>,
    /// Iterations after which the driver silently ends an invocation's loops.
    pub loop_cap: Option<u64>,
    /// What is quick on it, and what is slow.
    pub processor: Processor,
}

/// What is quick on a kind of device, and what is slow.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Processor {
    /// The threads that it takes to keep all its cores busy. 0 if there are so few cores that one
    /// long row holds up no others.
    pub threads_to_fill: usize,
    /// Its multiprocessors, or threads of the host. WebGPU does not tell, so set this if you know.
    pub cores: usize,
    /// How much of a dense operand stays in its last cache while a matrix streams through.
    pub cache_bytes: usize,
    /// The most scratch memory that stays in its cache, where that is worth more passes.
    pub cached_bytes: Option<usize>,
    /// Whether neighbouring threads' small loads are served together.
    pub coalesces_loads: bool,
    /// Whether a barrier costs as much as many loads.
    pub has_slow_barriers: bool,
    /// Whether compiling a shader takes so long that each should come in one size only.
    pub has_slow_compiler: bool,
}

impl Processor {
    /// Any real GPU is taken to be like the H100 that the kernels were tuned on.
    pub const GPU: Self = Self {
        threads_to_fill: GPU_THREADS_TO_FILL,
        cores: GPU_CORES,
        cache_bytes: GPU_CACHE_BYTES,
        cached_bytes: None,
        coalesces_loads: true,
        has_slow_barriers: false,
        has_slow_compiler: false,
    };

    /// A GPU emulated on the host, such as lavapipe or SwiftShader.
    pub const SOFTWARE: Self = Self {
        threads_to_fill: 0,
        cores: SOFTWARE_CORES,
        cache_bytes: SOFTWARE_SCRATCH_BYTES,
        cached_bytes: Some(SOFTWARE_SCRATCH_BYTES),
        coalesces_loads: false,
        has_slow_barriers: true,
        has_slow_compiler: true,
    };

    /// Whether uneven work leaves cores idle.
    pub(super) fn has_many_cores(self) -> bool {
        self.threads_to_fill > 0
    }
}

impl Profile {
    /// What can be known without running anything. It is safe, but slower than a probed one: scans
    /// use no subgroups, and any software adapter is taken to cap its loops.
    pub fn of(device: &wgpu::Device) -> Self {
        let (about, features) = (device.adapter_info(), device.features());
        let is_software = about.device_type == wgpu::DeviceType::Cpu;
        let sizes = [about.subgroup_min_size, about.subgroup_max_size];
        Self {
            limits: device.limits(),
            features,
            subgroup_sizes: features.contains(Features::SUBGROUP).then_some(sizes),
            ordered_subgroups: None,
            loop_cap: is_software.then_some(KNOWN_LOOP_CAP),
            processor: if is_software { Processor::SOFTWARE } else { Processor::GPU },
        }
    }

    /// The profile of `context`, with its loop cap and subgroups as they are measured.
    pub(super) async fn probed(context: &Context) -> Result<Self> {
        let loop_cap = loop_cap(context).await?;
        // A device whose subgroups do not work can still run every kernel without them.
        let ordered_subgroups = ordered_subgroups(context).await.unwrap_or(None);
        Ok(Self { loop_cap, ordered_subgroups, ..context.profile().clone() })
    }

    /// Whether an invocation can make this many loop iterations.
    pub(super) fn can_loop(&self, iterations: u64) -> bool {
        self.loop_cap.is_none_or(|cap| iterations <= cap)
    }

    /// The most threads in a workgroup of one dimension.
    pub(super) fn most_threads(&self) -> usize {
        let limits = &self.limits;
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x)
            as usize
    }

    /// The most bytes that one storage buffer may hold.
    pub fn largest_binding(&self) -> usize {
        let bytes = self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size);
        bytes.try_into().unwrap_or(usize::MAX)
    }
}

async fn loop_cap(context: &Context) -> Result<Option<u64>> {
    // Sixteen times the known cap.
    const ITERATIONS: u32 = 1 << 20;
    let mut planner = Planner::new(context);
    planner.number("iterations", ITERATIONS.into());
    let made = one_word(&mut planner, &Shader::new("probe/loop_cap.wgsl"), "made").await?;
    if made == 0 {
        return Err(super::Error::Device("a trivial compute shader wrote nothing".into()));
    }
    Ok((made < ITERATIONS).then_some(made.into()))
}

async fn ordered_subgroups(context: &Context) -> Result<Option<u32>> {
    const PROBE: &str = "probe/subgroups.wgsl";
    const THREADS: usize = shader_constant(PROBE, "THREADS");
    let sizes = context.profile().subgroup_sizes;
    let Some([size, _]) = sizes.filter(|[least, most]| least == most) else { return Ok(None) };
    let shader = Shader::new(PROBE).with_u32("SUBGROUP", size as usize);
    let in_order = one_word(&mut Planner::new(context), &shader, "in_order").await?;
    Ok((in_order as usize == THREADS).then_some(size))
}

/// What one workgroup leaves in the first word of a buffer.
async fn one_word(planner: &mut Planner, shader: &Shader, name: &str) -> Result<u32> {
    let buffer = planner.scratch::<u32>(name, 2)?;
    Ok(planner.read(&[planner.workgroups(shader, 1)?], &buffer, 0..1).await?[0])
}
