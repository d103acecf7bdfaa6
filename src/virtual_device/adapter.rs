//! The adapter from which a virtual device is requested.

use std::future::ready;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use wgpu::custom::{
    AdapterInterface, DispatchDevice, DispatchQueue, DispatchSurface, RequestDeviceFuture,
};

use super::device::Device;
use super::queue::Queue;
use super::{Engine, Shared};

/// What an engine can do.
pub(crate) struct About {
    pub info: wgpu::AdapterInfo,
    pub features: wgpu::Features,
    pub limits: wgpu::Limits,
}

/// An adapter whose devices all run on `engine`.
pub(crate) fn adapter<E: Engine>(engine: Arc<E>, about: About) -> wgpu::Adapter {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    (descriptor.backends, descriptor.flags) = (wgpu::Backends::NOOP, wgpu::InstanceFlags::empty());
    descriptor.backend_options.noop = wgpu::NoopBackendOptions {
        limits: Some(about.limits),
        features: Some(about.features),
        ..wgpu::NoopBackendOptions::enabled()
    };
    let twin = at_once(wgpu::Instance::new(descriptor).request_adapter(&Default::default()));
    let twin = twin.expect("the noop backend always has its adapter");
    wgpu::Adapter::from_custom(Adapter { engine, info: about.info, twin })
}

/// Outside a browser, wgpu's futures are ready from the start.
pub(crate) fn at_once<F: Future>(future: F) -> F::Output {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => unreachable!("a native backend had to wait"),
    }
}

#[derive(Debug)]
struct Adapter<E> {
    engine: Arc<E>,
    info: wgpu::AdapterInfo,
    twin: wgpu::Adapter,
}

impl<E: Engine> AdapterInterface for Adapter<E> {
    fn request_device(
        &self,
        descriptor: &wgpu::DeviceDescriptor<'_>,
    ) -> Pin<Box<dyn RequestDeviceFuture>> {
        let opened = at_once(self.twin.request_device(descriptor)).map(|(twin, twin_queue)| {
            let (engine, about) = (self.engine.clone(), self.info.clone());
            let errors = Default::default();
            let shared = Arc::new(Shared { engine, about, twin, twin_queue, errors });
            (DispatchDevice::custom(Device(shared.clone())), DispatchQueue::custom(Queue(shared)))
        });
        Box::pin(ready(opened))
    }

    fn is_surface_supported(&self, _: &DispatchSurface) -> bool {
        false
    }

    fn features(&self) -> wgpu::Features {
        self.twin.features()
    }

    fn limits(&self) -> wgpu::Limits {
        self.twin.limits()
    }

    fn downlevel_capabilities(&self) -> wgpu::DownlevelCapabilities {
        self.twin.get_downlevel_capabilities()
    }

    fn get_info(&self) -> wgpu::AdapterInfo {
        self.info.clone()
    }

    fn get_texture_format_features(&self, _: wgpu::TextureFormat) -> wgpu::TextureFormatFeatures {
        let (allowed_usages, flags) =
            (wgpu::TextureUsages::empty(), wgpu::TextureFormatFeatureFlags::empty());
        wgpu::TextureFormatFeatures { allowed_usages, flags }
    }

    fn get_presentation_timestamp(&self) -> wgpu::PresentationTimestamp {
        wgpu::PresentationTimestamp::INVALID_TIMESTAMP
    }

    fn cooperative_matrix_properties(&self) -> Vec<wgpu::CooperativeMatrixProperties> {
        Vec::new()
    }

    fn ray_tracing_invocation_reorder_mode(&self) -> wgpu::wgt::RayTracingInvocationReorderMode {
        self.twin.ray_tracing_invocation_reorder_mode()
    }
}
