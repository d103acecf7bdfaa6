//! The optional features that a shader may use.

use naga::valid::Capabilities;
use wgpu::Features;

/// Each one's name in records and messages, what wgpu calls it, and what it lets a shader do.
pub(crate) const SHADER_FEATURES: [(&str, Features, Capabilities); 7] = [
    ("f16", Features::SHADER_F16, Capabilities::SHADER_FLOAT16),
    ("f64", Features::SHADER_F64, Capabilities::FLOAT64),
    ("int64", Features::SHADER_INT64, Capabilities::SHADER_INT64),
    ("subgroups", Features::SUBGROUP, Capabilities::SUBGROUP),
    ("subgroup_barrier", Features::SUBGROUP_BARRIER, Capabilities::SUBGROUP_BARRIER),
    ("f32_atomics", Features::SHADER_FLOAT32_ATOMIC, Capabilities::SHADER_FLOAT32_ATOMIC),
    ("immediates", Features::IMMEDIATES, Capabilities::IMMEDIATES),
];
