//! WebGPU in a real browser, as a `wgpu::Adapter` and as a compiler. docs/browser.md describes it.
//!
//! ```text
//! run or worker  <-- link -->  keeper  <-- WebSocket -->  page (web/webgpu/)
//! ```
//!
//! The keeper is a process of its own. It holds the server and the browser, outlasts the workers
//! that hang, and clears up however the run ends. The page only does as a link tells it.

mod compiler;
mod engine;
mod headless;
mod keeper;
mod link;
mod server;

use std::path::PathBuf;

pub(crate) use compiler::{Compiler, Remark, Tone};
pub(crate) use engine::adapter;
pub(crate) use keeper::{environment, serve_if_keeper, start, stop};

/// Which browser to use.
#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct Choice {
    /// The Chrome, Chromium or Edge to start, or `manual` for an address to open in any browser [default: one that is installed]
    #[arg(long, value_name = "PATH|manual")]
    pub browser: Option<PathBuf>,
}
