//! Timed records set beside the peer that they compete with.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use super::units::ratio;
use crate::record::{DeviceKind, Record, Results, SLICED_ELL_PEER, Timing};
use crate::spec::{Backend, Platform};

/// Smaller differences than this do not repeat from one run to the next.
const MARGIN: f64 = 1.03;

/// How one time stands to another. Every report decides a win or a tie by this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Wins,
    /// The two intervals overlap, or come within `MARGIN` of it.
    Ties,
    Loses,
}

impl Outcome {
    pub fn of(own: &Timing, other: &Timing) -> Self {
        if own.high_s * MARGIN < other.low_s {
            Self::Wins
        } else if own.low_s > other.high_s * MARGIN {
            Self::Loses
        } else {
            Self::Ties
        }
    }

    /// What follows a ratio of two times.
    pub fn remark(self) -> &'static str {
        if self == Self::Ties { " (tie)" } else { "" }
    }
}

/// A kernel against the fastest peer on the same input and the same hardware.
#[derive(Clone, Copy)]
pub(super) struct Versus<'a> {
    pub peer: &'a str,
    /// The peer's median time over the kernel's.
    pub speed: f64,
    pub outcome: Outcome,
}

impl fmt::Display for Versus<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x {}{}", ratio(self.speed), self.peer, self.outcome.remark())
    }
}

pub(super) struct Timed<'a> {
    pub record: &'a Record,
    pub timing: &'a Timing,
    /// Whether the kernel came from the user's manifest or program.
    pub is_users: bool,
    /// The peers on the same input and the same hardware, as indices into [`timed`].
    pub peers: Vec<usize>,
    pub versus: Option<Versus<'a>>,
    /// Bytes per second, as a share of the device's copy bandwidth.
    pub bandwidth_share: Option<f64>,
    /// A sampler's rate, as a share of cuRAND's uniform rate on the same hardware.
    pub uniform_share: Option<f64>,
}

pub(super) fn timed(results: &Results) -> Vec<Timed<'_>> {
    let all: Vec<(&Record, &Timing)> = results
        .records
        .iter()
        .filter_map(|record| Some((record, record.timing.as_ref()?)))
        .collect();
    let mut all_peers: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, (peer, _)) in all.iter().enumerate().filter(|(_, (record, _))| record.peer) {
        let key = (peer.part, peer.backend, peer.op, peer.dtype, peer.input.as_str());
        all_peers.entry(key).or_default().push(index);
    }
    let compare = |index: usize| {
        let (record, timing) = all[index];
        let peers = rival(results, record).and_then(|backend| {
            all_peers.get(&(record.part, backend, record.op, record.dtype, &*record.input))
        });
        let peers = peers.cloned().unwrap_or_default();
        let fastest_peer = (peers.iter().map(|peer| all[*peer]))
            .filter(|(peer, _)| peer.kernel != SLICED_ELL_PEER)
            .min_by(|left, right| left.1.median_s.total_cmp(&right.1.median_s));
        let bandwidth =
            results.own_device(record).and_then(|device| device.probes.copy_bytes_per_s);
        let cuda = results
            .context_of(record)
            .adapters
            .iter()
            .find(|device| device.backend == Backend::Cuda);
        let is_same_hardware =
            record.backend == Backend::Cuda || rival(results, record) == Some(Backend::Cuda);
        let ceiling = cuda.filter(|_| is_same_hardware).and_then(|cuda| cuda.probes.uniforms_per_s);
        Timed {
            uniform_share: timing.samples_per_s.zip(ceiling).map(|(rate, ceiling)| rate / ceiling),
            record,
            timing,
            peers,
            versus: fastest_peer.map(|(peer, theirs)| Versus {
                peer: &peer.kernel,
                speed: theirs.median_s / timing.median_s,
                outcome: Outcome::of(timing, theirs),
            }),
            is_users: results.context_of(record).own_kernels.contains(&record.kernel_key()),
            bandwidth_share: bandwidth.map(|copy| timing.bytes as f64 / timing.median_s / copy),
        }
    };
    (0..all.len()).map(compare).collect()
}

/// The backend whose peers run on the same hardware as `record` did.
fn rival(results: &Results, record: &Record) -> Option<Backend> {
    let device = results.own_device(record).filter(|_| !record.peer)?;
    let mut cuda =
        results.context_of(record).adapters.iter().filter(|other| other.backend == Backend::Cuda);
    match device.backend.platform() {
        Platform::Wgpu if device.kind == DeviceKind::Gpu => {
            cuda.any(|cuda| device.name.starts_with(&cuda.name)).then_some(Backend::Cuda)
        }
        Platform::Wgpu => None,
        _ => Some(device.backend),
    }
}

/// One kernel against the peers, in one type on one adapter. A sweep's inputs are alike by design
/// and would outweigh the others, so each sweep has a standing of its own.
pub(super) struct Standing<'a> {
    /// Any of its records, for what they have in common.
    pub record: &'a Record,
    /// One for each input.
    pub meetings: Vec<Versus<'a>>,
}

/// Those outside any sweep come first.
pub(super) fn standings<'a>(timed: &[Timed<'a>]) -> Vec<Standing<'a>> {
    let mut standings = BTreeMap::new();
    for (record, versus) in timed.iter().filter_map(|row| Some((row.record, row.versus?))) {
        let key = (&record.sweep, &record.adapter, record.op, record.dtype, &record.kernel);
        let standing = standings.entry(key).or_insert(Standing { record, meetings: Vec::new() });
        standing.meetings.push(versus);
    }
    standings.into_values().collect()
}

impl Standing<'_> {
    fn speeds(&self) -> impl Iterator<Item = f64> {
        self.meetings.iter().map(|versus| versus.speed)
    }

    pub fn geometric_mean(&self) -> f64 {
        (self.speeds().map(f64::ln).sum::<f64>() / self.meetings.len() as f64).exp()
    }

    pub fn worst(&self) -> f64 {
        self.speeds().fold(f64::INFINITY, f64::min)
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.meetings.iter().filter(|versus| versus.outcome == outcome).count()
    }

    pub fn peers(&self) -> String {
        let names: BTreeSet<&str> = self.meetings.iter().map(|versus| versus.peer).collect();
        Vec::from_iter(names).join(" or ")
    }
}
