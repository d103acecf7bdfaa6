//! How a plan divided its work, for a study of load balance.

use super::Context;
use super::error::Result;

/// Some workers of one kind. A worker is whatever takes one job: a thread, a team or a workgroup.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Workers {
    /// What each takes, in the order that they start.
    pub jobs: Jobs,
    /// How many start together, and are held until the slowest of them ends.
    pub per_workgroup: usize,
    /// The entries or products that one takes at a time.
    pub step: usize,
}

/// What each worker takes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Jobs {
    /// One row each, of them all.
    AllRows,
    /// One of these rows each.
    Rows(Vec<u32>),
    /// A workgroup takes this many rows, and deals those that are not empty to its workers.
    FilledRows(usize),
    /// A share of the merge path each: this many steps, which start in these rows.
    Path(usize, Vec<u32>),
    /// This many entries or products each.
    Shares(Vec<u32>),
}

impl Jobs {
    /// From cuts of `cut_len` words each, whose rows and entries add up to a step of the merge path.
    pub(super) fn between_cuts(words: &[u32], cut_len: usize, shares: usize) -> Self {
        let steps: Vec<u32> =
            words.chunks(cut_len).map(|cut| cut.iter().sum()).take(shares + 1).collect();
        Self::Shares(steps.windows(2).map(|ends| ends[1] - ends[0]).collect())
    }
}

type Decode = dyn Fn(Vec<u32>) -> Jobs + Send + Sync;

/// Workers whose jobs may be known only to the device.
pub(super) struct Crew {
    source: Option<wgpu::Buffer>,
    decode: Box<Decode>,
    per_workgroup: usize,
    step: usize,
}

impl Crew {
    pub fn known(jobs: Jobs, per_workgroup: usize, step: usize) -> Self {
        Self::computed(move || jobs.clone(), per_workgroup, step)
    }

    /// For jobs that are many, and so are listed only if someone asks.
    pub fn computed(
        jobs: impl Fn() -> Jobs + Send + Sync + 'static,
        per_workgroup: usize,
        step: usize,
    ) -> Self {
        Self { source: None, decode: Box::new(move |_| jobs()), per_workgroup, step }
    }

    /// `decode` gets the words of `source`.
    pub fn on_device(
        source: &wgpu::Buffer,
        decode: impl Fn(Vec<u32>) -> Jobs + Send + Sync + 'static,
        per_workgroup: usize,
        step: usize,
    ) -> Self {
        Self { source: Some(source.clone()), decode: Box::new(decode), per_workgroup, step }
    }
}

pub(super) async fn read(context: &Context, crews: &[Crew]) -> Result<Vec<Workers>> {
    let mut workers = Vec::new();
    for Crew { source, decode, per_workgroup, step } in crews {
        let words = match source {
            Some(buffer) => context.read(buffer, buffer.size() as usize / 4).await?,
            None => Vec::new(),
        };
        workers.push(Workers { jobs: decode(words), per_workgroup: *per_workgroup, step: *step });
    }
    Ok(workers)
}
