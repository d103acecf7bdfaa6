//! The tables of timings.

use super::comparison::{Outcome, Standing, Timed};
use super::console::{Section, cells, device_label, telling_settings};
use super::race::{Race, races};
use super::units::{draw_rate, duration, percent, ratio};

/// A row for each timed input and device, outside the sweeps.
pub(super) fn fastest(timed: &[Timed<'_>]) -> Section {
    let row = |race: &Race<'_>| {
        let (record, quickest, own) = (race.record, race.entrants[0], race.best_own()?);
        if record.sweep.is_some() || quickest.timing.samples_per_s.is_some() {
            return None;
        }
        let over_peer = own.versus.map(|versus| format!("{} {versus}", own.record.kernel));
        let users = (race.entrants.iter().filter(|one| one.is_users))
            .map(|one| format!("{} {}", one.record.kernel, duration(one.timing.median_s)));
        Some(cells([
            record.op.name(),
            record.dtype.name(),
            &brief(&record.input),
            &device_label(record),
            &race.verdict(),
            &duration(quickest.timing.median_s),
            &quickest.bandwidth_share.map(percent).unwrap_or_default(),
            race.auto().and_then(|auto| auto.record.variant.as_deref()).unwrap_or(""),
            &race.auto().map(|auto| duration(auto.timing.median_s)).unwrap_or_default(),
            &Vec::from_iter(users).join(", "),
            &over_peer.unwrap_or_default(),
        ]))
    };
    let heading = [
        "op",
        "dtype",
        "input",
        "device",
        "fastest",
        "time",
        "of copy rate",
        "auto ran",
        "auto's time",
        "yours",
        "over peer",
    ];
    Section::new("Fastest kernels", heading, races(timed).iter().filter_map(row))
        .with_basis("Times are medians. Kernels tie unless their intervals are more than 3% apart.")
        .without_empty_columns()
}

pub(super) fn sampler_rates(timed: &[Timed<'_>]) -> Section {
    let row = |row: &Timed<'_>| {
        let Timed { record, timing, uniform_share, .. } = row;
        let share = uniform_share.map(ratio).unwrap_or_default();
        let spec = record.input.split('@').next()?;
        Some(cells([
            spec,
            &device_label(record),
            &record.kernel,
            &draw_rate(timing.samples_per_s?),
            &share,
        ]))
    };
    let heading = ["sampler", "device", "kernel", "samples", "of cuRAND's uniform rate"];
    Section::new("Samplers", heading, timed.iter().filter_map(row))
}

/// A row for each standing, in the same order.
pub(super) fn against_peers(standings: &[Standing<'_>]) -> Section {
    let row = |standing: &Standing<'_>| {
        let (record, inputs) = (standing.record, standing.meetings.len());
        let outcomes = [Outcome::Wins, Outcome::Ties, Outcome::Loses];
        let [wins, ties, losses] = outcomes.map(|outcome| standing.count(outcome).to_string());
        cells([
            &device_label(record),
            &record.kernel_key(),
            &format!("{inputs}{}", if record.sweep.is_some() { " in a sweep" } else { "" }),
            &ratio(standing.geometric_mean()),
            &ratio(standing.worst()),
            &wins,
            &ties,
            &losses,
        ])
    };
    let heading =
        ["device", "kernel", "inputs", "geometric mean", "worst", "wins", "ties", "losses"];
    Section::new("Speed over the fastest peer", heading, standings.iter().map(row)).with_basis(
        "The peer's median time over the kernel's, so above 1 the kernel is faster. A sweep of skew is counted apart.",
    )
}

/// An input without its files' folders, or the settings that nearly all timed inputs share.
pub(super) fn brief(input: &str) -> String {
    let matrices = input.split('@').next().unwrap_or(input).split('+');
    let names = matrices.map(|matrix| match matrix.strip_prefix("file:path=") {
        Some(path) => path.rsplit(['/', '\\']).next().unwrap_or(path),
        None => matrix,
    });
    names.collect::<Vec<_>>().join("+") + &telling_settings(input)
}
