//! The scalar types that kernels compute in.

/// `f32`, or `f64` on a device with [`wgpu::Features::SHADER_F64`].
pub trait Real: sealed::Sealed + bytemuck::Pod + Into<f64> {
    /// The type's name in WGSL.
    const WGSL: &'static str;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

impl Real for f32 {
    const WGSL: &'static str = "f32";
}

impl Real for f64 {
    const WGSL: &'static str = "f64";
}
