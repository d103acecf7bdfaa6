//! The samplers: one operation for each law, and `multinomial_count`.

mod counting;
mod descriptor;
mod input;
mod sampler;

pub use counting::Counting;
pub(super) use descriptor::descriptors;
pub(crate) use input::SamplerInput;
pub use sampler::{Sampler, Window};
