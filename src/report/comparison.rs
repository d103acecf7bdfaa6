//! Timed records set beside the peer that they compete with.

use std::collections::HashMap;

use crate::record::{DeviceKind, Record, Results, Timing};
use crate::spec::{Backend, Platform};

pub(super) struct Timed<'a> {
    pub record: &'a Record,
    pub timing: &'a Timing,
    /// The fastest peer on the same input and the same hardware, and our speed over its.
    pub versus: Option<(&'a str, f64)>,
    /// Bytes per second, as a share of the device's copy bandwidth.
    pub bandwidth_share: Option<f64>,
    /// A sampler's rate, as a share of cuRAND's uniform rate on the same hardware.
    pub uniform_share: Option<f64>,
}

pub(super) fn timed(results: &Results) -> Vec<Timed<'_>> {
    let all =
        || results.records.iter().filter_map(|record| Some((record, record.timing.as_ref()?)));
    let mut best_peers: HashMap<_, (&str, f64)> = HashMap::new();
    for (peer, timing) in all().filter(|(record, _)| record.peer) {
        let key = (peer.part, peer.backend, peer.op, peer.dtype, peer.input.as_str());
        let best = best_peers.entry(key).or_insert(("", f64::INFINITY));
        if timing.median_s < best.1 {
            *best = (&peer.kernel, timing.median_s);
        }
    }
    let compare = |(record, timing)| {
        let (record, timing): (&Record, &Timing) = (record, timing);
        let peer = rival(results, record).and_then(|backend| {
            best_peers.get(&(record.part, backend, record.op, record.dtype, &*record.input))
        });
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
            versus: peer.map(|(name, seconds)| (*name, seconds / timing.median_s)),
            bandwidth_share: bandwidth.map(|copy| timing.bytes as f64 / timing.median_s / copy),
        }
    };
    all().map(compare).collect()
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

pub(super) fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
