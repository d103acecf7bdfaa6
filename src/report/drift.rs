//! Which changes in time between two runs are more than noise. docs/ci.md gives the rule.

use std::collections::BTreeMap;

use super::changes::{Changes, Kind};
use super::console::device_label;
use super::units::{duration, median};
use crate::record::{DeviceKind, Record, Results, Timing};

/// Standard deviations of the noise that a change must pass. One case needs more than a kernel's
/// median does, because the noise has long tails.
const FOR_A_KERNEL: f64 = 4.0;
const FOR_A_CASE: f64 = 7.0;

/// One case on one adapter, in both runs.
pub(super) struct Pair<'a> {
    pub before: &'a Record,
    pub after: &'a Record,
}

#[derive(Clone, Copy)]
struct Timed<'a> {
    record: &'a Record,
    from: &'a Timing,
    to: &'a Timing,
}

/// All of these are logarithms of ratios.
impl Timed<'_> {
    fn machine(self) -> f64 {
        self.from.yardstick_s.zip(self.to.yardstick_s).map_or(0.0, |(from, to)| (to / from).ln())
    }

    /// The part of the change that the yardstick does not explain. It may excuse, and never accuse.
    fn change(self) -> f64 {
        let raw = (self.to.median_s / self.from.median_s).ln();
        raw - self.machine().max(raw.min(0.0)).min(raw.max(0.0))
    }

    /// As `change`, from the top of one interval to the bottom of the other.
    fn sure_slowdown(self) -> f64 {
        (self.to.low_s / self.from.high_s).ln() - self.machine().max(0.0)
    }

    fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }
}

pub(super) fn compare(
    old: &Results,
    new: &Results,
    pairs: &[Pair<'_>],
    threshold: f64,
    changes: &mut Changes,
) {
    let mut adapters: BTreeMap<&str, BTreeMap<String, Vec<Timed<'_>>>> = BTreeMap::new();
    for &Pair { before, after: record } in
        pairs.iter().filter(|pair| pair.before.input_hash == pair.after.input_hash)
    {
        let (Some(from), Some(to)) = (&before.timing, &record.timing) else { continue };
        let adapter = |results: &Results, record: &Record| {
            results
                .own_device(record)
                .map(|device| (device.name.clone(), device.driver.clone(), device.limits_setting))
        };
        let (earlier, later) = (old.context_of(before), new.context_of(record));
        let obstacles = [
            (earlier.host != later.host, "the hosts"),
            (
                adapter(old, before) != adapter(new, record),
                "the adapters, their drivers or their limits",
            ),
            (earlier.profile != later.profile, "the build profiles"),
            (earlier.conditions != later.conditions, "the flags --cold or --calls"),
            (from.clock != to.clock, "the clocks"),
        ];
        match obstacles.iter().find(|(differs, _)| *differs) {
            Some((_, what)) => {
                _ = changes.notes.insert(format!(
                    "Speed on {} is not compared where {what} differ.",
                    record.adapter
                ))
            }
            None => adapters
                .entry(&record.adapter)
                .or_default()
                .entry(record.kernel_key())
                .or_default()
                .push(Timed { record, from, to }),
        }
    }
    for kernels in adapters.into_values() {
        let mut kernels: Vec<Vec<Timed<'_>>> = kernels.into_values().collect();
        let any = kernels[0][0].record;
        // What quiet machines of each kind show, for runs with too few cases to measure their own.
        let least_noise = match new.device(any).map(|device| device.kind) {
            Some(DeviceKind::Gpu) => 0.02,
            Some(DeviceKind::Software) => 0.10,
            _ => 0.15,
        };
        for kind in [Kind::Slower, Kind::Faster] {
            let noise = noise(&kernels).max(least_noise);
            if kind == Kind::Slower {
                let (device, percent) = (device_label(any), 100.0 * noise.exp_m1());
                changes.notes.insert(format!(
                    "Times on {device} vary by about {percent:.0}% from run to run."
                ));
            }
            kernels.iter().for_each(|cases| judge(cases, noise, threshold.ln(), kind, changes));
            kernels.iter_mut().flatten().for_each(|case| *case = case.reversed());
        }
    }
}

/// The standard deviation of a case's change. Noise goes both ways, so it is measured on the cases
/// that got faster than the rest of their kernel did, and no slowdown can hide itself in it.
fn noise(kernels: &[Vec<Timed<'_>>]) -> f64 {
    let squares = kernels.iter().flat_map(|cases| {
        let centre = median(cases.iter().map(|case| case.change())).min(0.0);
        cases.iter().map(move |case| (case.change() - centre).min(0.0).powi(2))
    });
    (2.0 * squares.sum::<f64>() / kernels.iter().map(Vec::len).sum::<usize>() as f64).sqrt()
}

/// Notes one kernel's slowdowns. For `Kind::Faster`, the runs have changed places.
fn judge(cases: &[Timed<'_>], noise: f64, threshold: f64, kind: Kind, changes: &mut Changes) {
    let word = if kind == Kind::Slower { "slower" } else { "faster" };
    let typical = median(cases.iter().map(|case| case.change()));
    let is_general = typical > threshold.max(FOR_A_KERNEL * noise / (cases.len() as f64).sqrt())
        && median(cases.iter().map(|case| case.sure_slowdown())) > 0.0;
    if is_general && cases.len() > 1 {
        let whole = Record { id: cases[0].record.kernel_key(), ..cases[0].record.clone() };
        return changes.note(
            kind,
            &whole,
            &format!("{:.2}x {word}, as the median of {} cases", typical.exp(), cases.len()),
        );
    }
    for case in cases
        .iter()
        .filter(|case| is_general || case.sure_slowdown() > threshold.max(FOR_A_CASE * noise))
    {
        let Timed { from, to, .. } = if kind == Kind::Slower { *case } else { case.reversed() };
        let (from, to) = (duration(from.median_s), duration(to.median_s));
        changes.note(
            kind,
            case.record,
            &format!("{:.2}x {word}, from {from} to {to}", case.change().exp()),
        );
    }
}
