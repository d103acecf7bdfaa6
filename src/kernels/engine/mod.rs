//! From a shader's file to a dispatch: assembly, reflection, binding by name, and submission.

mod constants;
mod context;
mod directive;
mod pipeline;
mod planner;
mod recording;
mod shader;
mod waiting;

pub(super) use constants::shader_constant;
pub use context::Context;
pub(super) use context::{check_buffer, locked};
#[cfg(feature = "sanitizer")]
pub(crate) use directive::for_naga;
pub(crate) use pipeline::Pipeline;
pub(crate) use planner::{Call, Planned, Planner};
pub use recording::{Binding, Dispatch, NamedBuffer, Recording, Step};
#[cfg(feature = "harness")]
pub(crate) use shader::SHADER_FOLDER;
pub(crate) use shader::{Shader, embedded_shader};
pub use waiting::block_on;

#[cfg(test)]
mod variants;
#[cfg(test)]
pub(crate) use variants::every_variant;
