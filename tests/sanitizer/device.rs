//! The sanitizer as a `wgpu::Device`: the rest of the compute API, mistakes, and what it refuses.

use kernel_assay::kernels::block_on;
use kernel_assay::sanitizer::Sanitizer;
use kernel_assay::wgpu;

use crate::{buffer, dispatch, in_a_pass, pipeline, read};

const FILL: &str = "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
    @compute @workgroup_size(1) fn main() { out[0] = 7; }";

fn error_of(device: &wgpu::Device, work: impl FnOnce()) -> String {
    let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
    work();
    block_on(scope.pop()).expect("an error").to_string()
}

#[test]
fn overrides_immediates_dynamic_offsets_and_indirect_dispatches_work() {
    let sanitizer = Sanitizer::new();
    let gpu @ (device, _) = (sanitizer.device(), sanitizer.queue());
    let source = "override WIDTH: u32; @id(4) override SCALE = 1u;
        var<immediate> add: vec2<u32>;
        var<workgroup> tile: array<u32, WIDTH>;
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(WIDTH) fn main(
            @builtin(local_invocation_index) i: u32, @builtin(global_invocation_id) id: vec3<u32>,
            @builtin(num_workgroups) groups: vec3<u32>,
        ) {
            tile[i] = id.y * SCALE + add.y + groups.y * arrayLength(&out);
            out[id.y * WIDTH + id.x] = tile[i];
        }";
    let ty = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Storage { read_only: false },
        has_dynamic_offset: true,
        min_binding_size: None,
    };
    let visibility = wgpu::ShaderStages::COMPUTE;
    let entries = &[wgpu::BindGroupLayoutEntry { binding: 0, visibility, ty, count: None }];
    let group =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &[Some(&group)],
        immediate_size: 8,
    });
    let constants = &[("WIDTH", 2.0), ("4", 10.0)];
    let options = wgpu::PipelineCompilationOptions { constants, ..Default::default() };
    let pipeline = pipeline(device, source, Some(&layout), options);
    let (out, counts) =
        (buffer(device, &[0_u32; 22]), buffer(device, &[9_u32, 1, 2, 1, 1, 70_000, 1]));
    let part = wgpu::BufferBinding { buffer: &out, offset: 32, size: wgpu::BufferSize::new(20) };
    let entries =
        &[wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::Buffer(part) }];
    let layout = &pipeline.get_bind_group_layout(0);
    let group =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
    in_a_pass(gpu, |pass| {
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[32]);
        pass.set_immediates(0, bytemuck::bytes_of(&[0_u32, 100]));
        pass.dispatch_workgroups_indirect(&counts, 4);
        // WebGPU drops this one, which is past the limit.
        pass.dispatch_workgroups_indirect(&counts, 16);
    });
    assert_eq!(read::<u32>(gpu, &out)[15..], [0, 110, 110, 120, 120, 0, 0]);
    assert_eq!(sanitizer.take_report().to_string(), "no hazards");
}

#[test]
fn wide_and_narrow_atomics_and_integers_work() {
    let sanitizer = Sanitizer::new();
    let gpu = (sanitizer.device(), sanitizer.queue());
    let source = "enable wgpu_int16;
        struct Totals { wide: atomic<u64>, real: atomic<f32>, narrow: vec2<i16> }
        @group(0) @binding(0) var<storage, read_write> totals: Totals;
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {
            atomicAdd(&totals.wide, 0x80000000lu);
            atomicAdd(&totals.real, 0.25);
            if i < 2 { totals.narrow[i] = i16(i) - i16(2); }
        }";
    let totals = buffer(gpu.0, &[0_u32; 4]);
    dispatch(gpu, &pipeline(gpu.0, source, None, Default::default()), &[&totals], 1);
    assert_eq!(read::<u32>(gpu, &totals), [0, 2, 1_f32.to_bits(), 0xffff_fffe]);
    assert_eq!(sanitizer.take_report().to_string(), "no hazards");
}

#[test]
fn a_mistake_gets_wgpus_error_and_its_work_is_not_done() {
    let sanitizer = Sanitizer::new();
    let gpu @ (device, queue) = (sanitizer.device(), sanitizer.queue());
    let (fill, out) = (pipeline(device, FILL, None, Default::default()), buffer(device, &[0_u32]));
    assert!(error_of(device, || dispatch(gpu, &fill, &[&out], 70_000)).contains("65535"));
    assert!(error_of(device, || queue.write_buffer(&out, 0, &[1; 4])).contains("COPY_DST"));
    assert!(
        error_of(device, || _ = pipeline(device, "fn", None, Default::default()))
            .contains("parsing")
    );
    assert_eq!(read::<u32>(gpu, &out), [0]);
    dispatch(gpu, &fill, &[&out], 1);
    assert_eq!(read::<u32>(gpu, &out), [7]);
}

#[test]
fn what_cannot_be_checked_is_refused_by_name_and_does_not_pass() {
    let sanitizer = Sanitizer::new();
    let device = sanitizer.device();
    let refusal = |work: &dyn Fn()| {
        let (error, report) = (error_of(device, work), sanitizer.take_report());
        assert!(!report.passes() && error.contains(&report.refusals[0]), "{error}");
        error
    };
    let of_shader =
        |source: &str| refusal(&|| _ = pipeline(device, source, None, Default::default()));
    assert!(refusal(&|| _ = device.create_sampler(&Default::default())).contains("samplers"));
    let texture = "@group(0) @binding(0) var picture: texture_2d<f32>;
        @compute @workgroup_size(1) fn main() { _ = textureLoad(picture, vec2(0), 0); }";
    assert!(of_shader(texture).contains("textures or samplers, such as `picture`"));
    let huge = "@compute @workgroup_size(1) fn main() { var a: array<u32, 100000>; a[5] = 1; }";
    assert!(of_shader(huge).contains("65536 scalars"));
    let calls =
        (1..40).map(|n| format!("fn f{n}() {{ f{0}(); f{0}(); }}", n - 1)).collect::<String>();
    let doubling =
        format!("fn f0() {{}} {calls} @compute @workgroup_size(1) fn main() {{ f39(); }}");
    assert!(of_shader(&doubling).contains("inlined"));
}

#[test]
fn work_past_the_budget_stops_and_does_not_pass() {
    let sanitizer = Sanitizer::new();
    let gpu = (sanitizer.device(), sanitizer.queue());
    let counting = FILL.replace("out[0] = 7;", "for (var n = 1u; n != 0; n++) { out[0] = n; }");
    let (counting, out) =
        (pipeline(gpu.0, &counting, None, Default::default()), buffer(gpu.0, &[0_u32]));
    sanitizer.set_budget(Some(10_000));
    assert!(error_of(gpu.0, || dispatch(gpu, &counting, &[&out], 1)).contains("budget"));
    let report = sanitizer.take_report();
    assert!(report.is_over_budget && !report.passes() && (10_000..10_200).contains(&report.steps));
}
