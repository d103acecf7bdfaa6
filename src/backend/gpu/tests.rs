use std::io::Write;

use super::*;
use crate::backend::Device;
use crate::spec::{Backend, Limits};

/// Runs `test` on one adapter at WebGPU's default limits, or says that there is none.
pub(crate) fn on_an_adapter(test: impl FnOnce(&Gpu)) {
    with_an_adapter(Limits::Default, |info| test(&Gpu::open(&info).unwrap()));
}

/// Runs `test` where kernels choose as they would on a GPU: on the sanitizer, which must find
/// nothing, and on an adapter that passes for one.
pub(crate) fn as_on_a_gpu(limits: Limits, test: impl Fn(&Device)) {
    let device = Device::open(&discover(Backend::Sanitizer, limits)[0]).unwrap();
    test(&device);
    let sanitizer = device.gpu().unwrap().sanitizer.as_ref().unwrap();
    assert_eq!(sanitizer.take_report().to_string(), "no hazards");
    with_an_adapter(limits, |info| {
        test(&Device::open(&DeviceInfo { kind: DeviceKind::Gpu, ..info }).unwrap());
    });
}

fn with_an_adapter(limits: Limits, test: impl FnOnce(DeviceInfo)) {
    // Some drivers cannot be loaded from two threads at once.
    static DRIVER: Mutex<()> = Mutex::new(());
    let _turn = DRIVER.lock().unwrap_or_else(PoisonError::into_inner);
    let drivers = Backend::ALL.iter().filter(|backend| backend.is_wgpu_driver());
    let mut adapters = drivers.flat_map(|backend| discover(*backend, limits));
    match adapters.find(|info| info.unusable.is_none()) {
        Some(info) => test(info),
        None => {
            assert!(
                std::env::var_os("ASSAY_TESTS_NEED_ADAPTER").is_none(),
                "there is no wgpu adapter"
            );
            // Not `eprintln!`, which the test runner would hide.
            let name = std::thread::current().name().unwrap_or_default().to_owned();
            writeln!(std::io::stderr(), "SKIPPED {name}: there is no wgpu adapter").unwrap();
        }
    }
}

fn stray_write_of(gpu: &Gpu, statement: &str) -> Option<String> {
    let source = format!(
        "@group(0) @binding(0) var<storage, read_write> x: array<f32>;
         @group(0) @binding(1) var<storage, read_write> y: array<f32>;
         @compute @workgroup_size(1) fn main() {{ y[2] = x[0]; {statement} }}"
    );
    let mut bindings = Bindings::new(gpu);
    bindings.input("x", &[1.0_f32, 2.0]).unwrap();
    bindings.output::<f32>("y", 3).unwrap();
    let pipeline = Arc::new(Pipeline::compile(gpu.context(), "test", source).unwrap());
    gpu.execute(&bindings.bind(&[bindings.planner.pass(pipeline, 1).unwrap()]).unwrap(), 1)
        .unwrap();
    bindings.stray_write().unwrap()
}

#[test]
fn a_write_past_the_output_or_to_an_input_is_found() {
    on_an_adapter(|gpu| {
        assert_eq!(stray_write_of(gpu, ""), None);
        assert!(
            stray_write_of(gpu, "y[3] = 0.0;").unwrap().starts_with("wrote past the end of `y`")
        );
        assert_eq!(
            stray_write_of(gpu, "x[1] = 5.0;").unwrap(),
            "changed its input `x`, first at byte 4"
        );
    });
}

#[test]
fn a_buffer_past_a_limit_is_a_skip_that_names_the_limit() {
    on_an_adapter(|gpu| {
        let fault = Bindings::new(gpu).zeros::<f32>("big", 1 << 30).unwrap_err();
        let names_it = |reason: &str| {
            reason.contains("`big`") && reason.contains("max_storage_buffer_binding_size")
        };
        assert!(matches!(&fault, JobError::Unsupported(reason) if names_it(reason)), "{fault:?}");
    });
}

#[test]
fn a_destroyed_device_is_reported_as_lost() {
    on_an_adapter(|gpu| {
        gpu.device().destroy();
        assert!(matches!(gpu.wait(), Err(JobError::DeviceLost(_))));
    });
}
