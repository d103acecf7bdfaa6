//! The `kernels` library, called as a user's program would call it.

mod choices;
mod dense_products;
mod followers;
mod misuse;
mod model;
mod samplers;
mod sddmm;
mod sparse_results;
mod transpose;

use std::io::Write;
use std::sync::{Mutex, PoisonError};

use kernel_assay::kernels::{Context, Error, Processor, block_on, device_descriptor};
use kernel_assay::sanitizer::Sanitizer;
use kernel_assay::wgpu;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Setup {
    /// What `Default::default()` requests: no features, and WebGPU's default limits. Kernels choose
    /// as they would on a software adapter.
    Bare,
    /// All that the adapter has, with kernels choosing as they would on a GPU.
    AsOnAGpu,
    /// The same, on a GPU so small that a test's matrices fill it and outgrow its cache.
    AsOnATinyGpu,
}

/// Runs `test` on the sanitizer, which must find nothing, and then on a driver.
fn on_a_device(setup: Setup, test: impl AsyncFn(&Context) -> Result<(), Error>) {
    // Fixed subgroups, as most GPUs have, let the kernels that need them be picked.
    let sanitizer = Sanitizer::with_subgroup_sizes(32..=32);
    block_on(test(&open(sanitizer.adapter(), setup))).unwrap();
    assert_eq!(sanitizer.take_report().to_string(), "no hazards");

    // Some drivers cannot be loaded from two threads at once.
    static DRIVER: Mutex<()> = Mutex::new(());
    let turn = DRIVER.lock().unwrap_or_else(PoisonError::into_inner);
    let Ok(adapter) = block_on(wgpu::Instance::default().request_adapter(&Default::default()))
    else {
        assert!(std::env::var_os("ASSAY_TESTS_NEED_ADAPTER").is_none(), "there is no wgpu adapter");
        // Not `eprintln!`, which the test runner would hide.
        let name = std::thread::current().name().unwrap_or_default().to_owned();
        let _ = writeln!(std::io::stderr(), "SKIPPED {name}: there is no wgpu adapter");
        return;
    };
    let context = open(&adapter, setup);
    // GL keeps the lock, since its contexts share a display.
    let _turn = (adapter.get_info().backend == wgpu::Backend::Gl).then_some(turn);
    block_on(test(&context)).unwrap();
}

fn open(adapter: &wgpu::Adapter, setup: Setup) -> Context {
    let descriptor =
        if setup == Setup::Bare { Default::default() } else { device_descriptor(adapter) };
    let (device, queue) = block_on(adapter.request_device(&descriptor)).unwrap();
    let mut profile = block_on(Context::new(&device, &queue)).unwrap().profile().clone();
    profile.processor = if setup == Setup::Bare { Processor::SOFTWARE } else { Processor::GPU };
    if setup == Setup::AsOnATinyGpu {
        let processor = &mut profile.processor;
        (processor.threads_to_fill, processor.cores, processor.cache_bytes) = (128, 3, 1 << 16);
    }
    Context::with_profile(&device, &queue, profile)
}

fn submit(
    context: &Context,
    record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut encoder = context.device().create_command_encoder(&Default::default());
    record(&mut encoder)?;
    context.queue().submit([encoder.finish()]);
    Ok(())
}

/// A buffer of exactly these values, with none of the padding that `Context::upload` adds.
fn exact_buffer<V: bytemuck::Pod>(context: &Context, values: &[V]) -> wgpu::Buffer {
    use wgpu::{BufferUsages as Usages, util::DeviceExt};
    context.device().create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(values),
        usage: Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST,
    })
}

/// A choice's variant, without its sizes.
fn kernel_of(choice: &kernel_assay::kernels::Choice) -> String {
    assert!(!choice.reason.is_empty(), "{choice}");
    choice.variant.split(',').next().unwrap().into()
}

fn crossed<'a, A, B: Copy>(left: &'a [A], right: &[B]) -> Vec<(&'a A, B)> {
    left.iter().flat_map(|one| right.iter().map(move |other| (one, *other))).collect()
}
