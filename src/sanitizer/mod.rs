//! A `wgpu::Device` that interprets WGSL, and reports what the language leaves undefined: races,
//! accesses out of bounds, and barriers that only some invocations reach. It needs no GPU or driver.
//!
//! Give a compute program this device in place of a real one, run it, and read the [`Report`].
//!
//! ```
//! use kernel_assay::sanitizer::{HazardKind, Sanitizer};
//! use kernel_assay::wgpu;
//!
//! let sanitizer = Sanitizer::new();
//! let device = sanitizer.device();
//! let source = "
//!     var<workgroup> last: u32;
//!     @compute @workgroup_size(64)
//!     fn main(@builtin(local_invocation_index) index: u32) { last = index; }";
//! let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
//!     label: Some("last.wgsl"),
//!     source: wgpu::ShaderSource::Wgsl(source.into()),
//! });
//! let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
//!     label: None,
//!     layout: None,
//!     module: &module,
//!     entry_point: None,
//!     compilation_options: Default::default(),
//!     cache: None,
//! });
//! let mut encoder = device.create_command_encoder(&Default::default());
//! let mut pass = encoder.begin_compute_pass(&Default::default());
//! pass.set_pipeline(&pipeline);
//! pass.dispatch_workgroups(1, 1, 1);
//! drop(pass);
//! sanitizer.queue().submit([encoder.finish()]);
//!
//! let report = sanitizer.take_report();
//! assert_eq!((report.hazards[0].kind, report.hazards[0].place.line), (HazardKind::Race, 4));
//! ```
//!
//! A hazard's file is the label of its shader module. In a text that was joined from several files,
//! a line `// #line 1 "common.wgsl"` says that the next line is line 1 of that file.

mod engine;
mod execution;
mod hazard;
mod machine;
mod report;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub use execution::{Execution, Order};
pub use hazard::{Hazard, HazardKind, Severity};
pub use report::Report;
use wgpu::Features;

use self::engine::Interpreter;
pub use crate::source_map::Place;
use crate::virtual_device::{self, About, at_once, locked};

const FEATURES: Features = Features::SHADER_F16
    .union(Features::SHADER_F64)
    .union(Features::SHADER_I16)
    .union(Features::SHADER_INT64)
    .union(Features::SHADER_INT64_ATOMIC_MIN_MAX)
    .union(Features::SHADER_INT64_ATOMIC_ALL_OPS)
    .union(Features::SHADER_FLOAT32_ATOMIC)
    .union(Features::SUBGROUP)
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::IMMEDIATES)
    .union(Features::MEMORY_DECORATION_COHERENT)
    .union(Features::MEMORY_DECORATION_VOLATILE)
    .union(Features::MAPPABLE_PRIMARY_BUFFERS);

/// A desktop GPU's, so that few programs are turned away.
const LIMITS: wgpu::Limits = wgpu::Limits {
    max_bind_groups: 8,
    max_storage_buffers_per_shader_stage: 64,
    max_storage_buffer_binding_size: 1 << 30,
    max_buffer_size: 1 << 30,
    max_immediate_size: 256,
    max_compute_workgroup_storage_size: 48 << 10,
    max_compute_invocations_per_workgroup: machine::MOST_INVOCATIONS,
    max_compute_workgroup_size_x: machine::MOST_INVOCATIONS,
    max_compute_workgroup_size_y: machine::MOST_INVOCATIONS,
    min_storage_buffer_offset_alignment: 32,
    min_uniform_buffer_offset_alignment: 32,
    ..wgpu::Limits::defaults()
};

/// An interpreter of WGSL, with a device and a queue that run on it.
pub struct Sanitizer {
    interpreter: Arc<Interpreter>,
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Default for Sanitizer {
    fn default() -> Self {
        Self::new()
    }
}

impl Sanitizer {
    /// One whose subgroups may have any size that WGSL allows.
    pub fn new() -> Self {
        Self::with_subgroup_sizes(4..=128)
    }

    /// For a program that asks its adapter how large a subgroup can be, and relies on the answer.
    ///
    /// # Panics
    /// Unless both ends are powers of two from 4 to 128, in order.
    pub fn with_subgroup_sizes(sizes: RangeInclusive<u32>) -> Self {
        let is_legal = |size| execution::SUBGROUP_SIZES.contains(size);
        assert!(
            is_legal(sizes.start()) && is_legal(sizes.end()) && !sizes.is_empty(),
            "a subgroup's size is a power of two from 4 to 128"
        );
        let info = wgpu::AdapterInfo {
            name: "WGSL sanitizer".into(),
            driver: "kernel-assay".into(),
            driver_info: env!("CARGO_PKG_VERSION").into(),
            subgroup_min_size: *sizes.start(),
            subgroup_max_size: *sizes.end(),
            // Not `Cpu`, so that a program takes the paths that it would take on a GPU.
            ..wgpu::AdapterInfo::new(wgpu::DeviceType::VirtualGpu, wgpu::Backend::Noop)
        };
        let interpreter = Arc::new(Interpreter::new(sizes));
        let about = About { info, features: FEATURES, limits: LIMITS };
        let adapter = virtual_device::adapter(interpreter.clone(), about);
        let everything = wgpu::DeviceDescriptor {
            required_features: FEATURES,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) =
            at_once(adapter.request_device(&everything)).expect("it asks for what the adapter has");
        Self { interpreter, adapter, device, queue }
    }

    /// A device with all of the adapter's features and limits.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The device's queue. Work is done by the time that `submit` returns.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// For a program that requests its own device. What runs there is in the same report.
    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.adapter
    }

    /// Runs later dispatches in another legal way. [`Report::other_executions`] lists those that
    /// could change a result.
    pub fn set_execution(&self, execution: Execution) {
        locked(&self.interpreter.state).execution = execution;
    }

    /// Gives up, with a wgpu error, once this many more steps are spent. A step is one operation
    /// of one invocation. `None`, which is the default, sets no limit.
    pub fn set_budget(&self, steps: Option<u64>) {
        locked(&self.interpreter.state).steps_left = steps.unwrap_or(u64::MAX);
    }

    /// What has been found since the last call.
    pub fn take_report(&self) -> Report {
        self.interpreter.take_report()
    }
}
