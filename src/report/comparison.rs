//! Timed records set beside the peer that they compete with.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use super::break_even::Ahead;
use super::units::{median, ratio};
use crate::record::{Conditions, DeviceInfo, DeviceKind, Record, Results, SLICED_ELL_PEER, Timing};
use crate::spec::{Backend, Platform};

/// Smaller differences than this do not repeat from one run to the next.
const MARGIN: f64 = 1.03;

/// The time that kernels are ranked by, with its interval.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub low_s: f64,
    pub median_s: f64,
    pub high_s: f64,
}

impl Cost {
    /// That of one call, or with `--calls` that of the analysis and so many.
    fn of(timing: &Timing, calls: Option<u64>) -> Self {
        let total =
            |call_s| calls.map_or(call_s, |calls| timing.analysis_s + calls as f64 * call_s);
        Self {
            low_s: total(timing.low_s),
            median_s: total(timing.median_s),
            high_s: total(timing.high_s),
        }
    }
}

/// How one time stands to another. Every report decides a win or a tie by this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Wins,
    /// The two intervals overlap, or come within `MARGIN` of it.
    Ties,
    Loses,
}

impl Outcome {
    /// For one call.
    pub fn of(own: &Timing, other: &Timing) -> Self {
        Self::by_cost(Cost::of(own, None), Cost::of(other, None))
    }

    pub fn by_cost(own: Cost, other: Cost) -> Self {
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
    pub peer_timing: &'a Timing,
    /// The peer's cost over the kernel's.
    pub speed: f64,
    pub outcome: Outcome,
    pub ahead: Ahead,
    /// For one call, whatever the run ranks by.
    call_outcome: Outcome,
}

impl Versus<'_> {
    /// Where single calls tie, the number of calls is mostly noise, and is marked so.
    pub fn when_ahead(&self) -> String {
        format!("{}{}", self.ahead, self.call_outcome.remark())
    }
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
    /// Its name in its manifest, if that stands for a list of kernels.
    pub family: Option<&'a String>,
    /// The peers on the same input and the same hardware, as indices into [`timed`].
    pub peers: Vec<usize>,
    pub cost: Cost,
    pub conditions: Conditions,
    /// Against the peers that are given the same format.
    pub versus: Option<Versus<'a>>,
    pub versus_other_format: Option<Versus<'a>>,
    /// Whether the operands and the result are no larger than the device's cache, if that is known.
    pub fits_in_cache: Option<bool>,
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
        let conditions @ Conditions { calls, .. } = results.context_of(record).conditions;
        let cost = Cost::of(timing, calls);
        let versus = |is_other_format: bool| {
            let (peer, peer_timing, theirs) = (peers.iter().map(|peer| all[*peer]))
                .filter(|(peer, _)| (peer.kernel == SLICED_ELL_PEER) == is_other_format)
                .map(|(peer, timing)| (peer, timing, Cost::of(timing, calls)))
                .min_by(|left, right| left.2.median_s.total_cmp(&right.2.median_s))?;
            Some(Versus {
                peer: &peer.kernel,
                peer_timing,
                speed: theirs.median_s / cost.median_s,
                outcome: Outcome::by_cost(cost, theirs),
                ahead: Ahead::of(timing, peer_timing),
                call_outcome: Outcome::of(timing, peer_timing),
            })
        };
        let (device, cuda) = (results.own_device(record), same_gpu_in_cuda(results, record));
        let bandwidth = device.and_then(|device| device.probes.copy_bytes_per_s);
        let ceiling = cuda.and_then(|cuda| cuda.probes.uniforms_per_s);
        let cache = cuda.or(device).and_then(|device| device.probes.cache_bytes);
        Timed {
            uniform_share: timing.samples_per_s.zip(ceiling).map(|(rate, ceiling)| rate / ceiling),
            record,
            timing,
            cost,
            conditions,
            versus: versus(false),
            versus_other_format: versus(true),
            peers,
            fits_in_cache: timing.footprint_bytes.zip(cache).map(|(bytes, cache)| bytes <= cache),
            is_users: results.context_of(record).own_kernels.contains(&record.kernel_key()),
            family: results.context_of(record).families.get(&record.kernel_key()),
            bandwidth_share: bandwidth.map(|copy| timing.bytes as f64 / timing.median_s / copy),
        }
    };
    (0..all.len()).map(compare).collect()
}

/// The GPU that `record` ran on, as CUDA describes it.
fn same_gpu_in_cuda<'a>(results: &'a Results, record: &Record) -> Option<&'a DeviceInfo> {
    let device = results.own_device(record).filter(|device| device.kind == DeviceKind::Gpu)?;
    results.context_of(record).adapters.iter().find(|other| {
        other.backend == Backend::Cuda
            && other.unusable.is_none()
            && device.name.starts_with(&other.name)
    })
}

/// The backend whose peers run on the same hardware as `record` did.
fn rival(results: &Results, record: &Record) -> Option<Backend> {
    let device = results.own_device(record).filter(|_| !record.peer)?;
    match device.backend.platform() {
        Platform::Wgpu => same_gpu_in_cuda(results, record).map(|cuda| cuda.backend),
        _ => Some(device.backend),
    }
}

/// One kernel against the peers, in one type on one adapter. A sweep's inputs are alike by design
/// and would outweigh the others, so each sweep has a standing of its own. So has each class of
/// input, and so have the peers in another format.
pub(super) struct Standing<'a> {
    /// Any of its records, for what they have in common.
    pub record: &'a Record,
    pub is_other_format: bool,
    /// One for each input.
    pub meetings: Vec<Versus<'a>>,
    /// How many of the inputs fit in the cache, if that is known.
    pub cached: Option<usize>,
}

/// Those outside any sweep come first.
pub(super) fn standings<'a>(timed: &[Timed<'a>]) -> Vec<Standing<'a>> {
    let mut standings = BTreeMap::new();
    for &Timed { record, versus, versus_other_format, fits_in_cache, .. } in timed {
        for (is_other_format, versus) in [(false, versus), (true, versus_other_format)] {
            let Some(versus) = versus else { continue };
            let kernel = (&record.sweep, &record.adapter, record.op, record.dtype, &record.kernel);
            let standing =
                standings.entry((kernel, record.input_class, is_other_format)).or_insert(
                    Standing { record, is_other_format, meetings: Vec::new(), cached: None },
                );
            standing.meetings.push(versus);
            if let Some(fits) = fits_in_cache {
                *standing.cached.get_or_insert(0) += usize::from(fits);
            }
        }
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

    pub fn median(&self) -> f64 {
        median(self.speeds())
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
