//! A `wgpu::Device` for compute work, over anything that can hold buffers and run dispatches.
//!
//! wgpu validates nothing for a custom backend. So each object here has a twin on wgpu's `noop`
//! backend, and each call goes to the twin first. An [`Engine`] is given only the work that wgpu
//! accepted, as a plain list of [`Command`]s, and a mistake gets wgpu's own message.

mod adapter;
mod buffer;
mod device;
mod encoder;
mod errors;
mod objects;
mod queue;
mod refused;

use std::fmt::Debug;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use adapter::{About, adapter, at_once};

/// What does a virtual device's work, in the order of the calls.
pub(crate) trait Engine: Debug + Send + Sync + Sized + 'static {
    /// Its clones are the same buffer.
    type Buffer: Clone + Debug + Send + Sync;
    type Pipeline: Debug + Send + Sync;

    /// Full of zeros.
    fn create_buffer(&self, about: &wgpu::BufferDescriptor<'_>) -> Result<Self::Buffer, Trouble>;
    /// A set of timestamp queries, which only [`Command::Pass`] and [`Command::Resolve`] are given.
    fn create_timestamps(&self, _count: u32) -> Result<Self::Buffer, Trouble> {
        Err(self.refuse("queries"))
    }
    fn create_pipeline(&self, source: &PipelineSource<'_>) -> Result<Self::Pipeline, Trouble>;
    fn write(&self, buffer: &Self::Buffer, offset: u64, bytes: &[u8]) -> Result<(), Trouble>;
    fn read(&self, buffer: &Self::Buffer, bytes: Range<u64>) -> Result<Vec<u8>, Trouble>;
    fn submit(&self, commands: &[Command<Self>]) -> Result<(), Trouble>;
    /// Waits for all that it was given, and reports any trouble that came of it.
    fn finish(&self) -> Result<(), Trouble> {
        Ok(())
    }
    /// The program asked for something that is not compute work on buffers, such as "textures".
    fn refuse(&self, what: &str) -> Trouble;
}

/// Why an engine did not do as it was asked. The program gets it as an error of wgpu's.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Trouble {
    #[error("{0}")]
    Refused(String),
    #[error("out of memory")]
    OutOfMemory,
    /// It can do no more.
    #[error("{0}")]
    Lost(String),
}

pub(crate) struct PipelineSource<'a> {
    /// Of the shader module.
    pub label: &'a str,
    pub wgsl: &'a Arc<str>,
    /// `None` for the only compute entry point.
    pub entry: Option<&'a str>,
    pub options: &'a wgpu::PipelineCompilationOptions<'a>,
}

/// A part of a buffer.
#[derive(Clone, Debug)]
pub(crate) struct Region<B> {
    pub buffer: B,
    pub bytes: Range<u64>,
}

#[derive(Debug)]
pub(crate) enum Command<E: Engine> {
    Clear(Region<E::Buffer>),
    Copy {
        from: Region<E::Buffer>,
        to: Region<E::Buffer>,
    },
    /// Comes before the dispatches of each compute pass.
    Pass(Option<Timestamps<E::Buffer>>),
    Dispatch(Dispatch<E>),
    Resolve {
        set: E::Buffer,
        queries: Range<u32>,
        to: Region<E::Buffer>,
    },
}

/// The queries that take the time at a pass's start and at its end.
#[derive(Debug)]
pub(crate) struct Timestamps<B> {
    pub set: B,
    pub start: Option<u32>,
    pub end: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct Dispatch<E: Engine> {
    pub pipeline: Arc<E::Pipeline>,
    /// Of every bind group that was set, with dynamic offsets applied.
    pub bindings: Vec<(naga::ResourceBinding, Region<E::Buffer>)>,
    pub immediates: Vec<u8>,
    pub workgroups: Workgroups<E::Buffer>,
}

#[derive(Debug)]
pub(crate) enum Workgroups<B> {
    Direct([u32; 3]),
    Indirect(Region<B>),
}

/// What a device's objects share.
#[derive(Debug)]
struct Shared<E> {
    engine: Arc<E>,
    about: wgpu::AdapterInfo,
    twin: wgpu::Device,
    twin_queue: wgpu::Queue,
    errors: errors::Errors,
}

pub(crate) fn locked<V>(mutex: &Mutex<V>) -> MutexGuard<'_, V> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An object that the program passed in, as the type that this device made.
fn ours<T>(object: Option<&T>) -> &T {
    object.expect("a wgpu object was used on a device other than the one that made it")
}
