//! The tables of timings.

use super::comparison::{Outcome, Standing, Timed};
use super::console::{Section, cells, device_label, telling_settings, which_inputs};
use super::race::{Race, races};
use super::units::{bytes, draw_rate, duration, percent, ratio};
use crate::record::Timing;

/// A row for each timed input and device, outside the sweeps.
pub(super) fn fastest(timed: &[Timed<'_>]) -> Section {
    let row = |race: &Race<'_>| {
        let (record, quickest, own) = (race.record, race.entrants[0], race.best_own()?);
        if record.sweep.is_some() || quickest.timing.samples_per_s.is_some() {
            return None;
        }
        let over_peer = own.versus.map(|versus| format!("{} {versus}", own.record.kernel));
        let users = race
            .users()
            .map(|one| format!("{} {}", one.record.kernel, duration(one.timing.median_s)));
        Some(cells([
            record.op.name(),
            record.dtype.name(),
            &brief(&record.input),
            &device_label(record),
            &race.verdict(),
            &duration(quickest.timing.median_s),
            &flop_rate(quickest).unwrap_or_default(),
            &total(quickest).unwrap_or_default(),
            &quickest.bandwidth_share.map(percent).unwrap_or_default(),
            race.auto().and_then(|auto| auto.record.variant.as_deref()).unwrap_or(""),
            &race.auto().map(|auto| duration(auto.timing.median_s)).unwrap_or_default(),
            &Vec::from_iter(users).join(", "),
            &over_peer.unwrap_or_default(),
            in_cache(own).unwrap_or_default(),
        ]))
    };
    let heading = [
        "op",
        "dtype",
        "input",
        "device",
        "fastest",
        "time",
        "GFLOP/s",
        "total",
        "of copy rate",
        "auto ran",
        "auto's time",
        "yours",
        "over peer",
        "fits in cache",
    ];
    Section::new("Fastest kernels", heading, races(timed).iter().filter_map(row))
        .with_basis("Times are medians. Kernels tie unless their intervals are more than 3% apart.")
        .without_empty_columns()
}

/// Only where the operation declares its flops. Memory, and not arithmetic, limits a sparse one.
fn flop_rate(Timed { record, timing, .. }: &Timed<'_>) -> Option<String> {
    let rate = timing.flops as f64 / timing.median_s / 1e9;
    (record.op.is_declared() && timing.flops > 0).then(|| ratio(rate))
}

/// That of the analysis and all the calls, where the run ranks by it.
pub(super) fn total(row: &Timed<'_>) -> Option<String> {
    row.conditions.calls.map(|_| duration(row.cost.median_s))
}

pub(super) fn in_cache(row: &Timed<'_>) -> Option<&'static str> {
    row.fits_in_cache.map(|fits| if fits { "yes" } else { "no" })
}

/// The time of a call, that of the analysis, and the extra memory.
fn price(timing: &Timing) -> [String; 3] {
    let memory = timing.extra_bytes.map(bytes).unwrap_or_default();
    [duration(timing.median_s), duration(timing.analysis_s), memory]
}

/// For each input of `fastest`, a row for each kernel of the user's and for the built-in one that a
/// caller would get.
pub(super) fn costs(timed: &[Timed<'_>]) -> Section {
    let row = |own: &Timed<'_>| {
        let Timed { record, versus, versus_other_format, .. } = own;
        let (op, dtype) = (record.op.name(), record.dtype.name());
        let mut row =
            cells([op, dtype, &brief(&record.input), &device_label(record), &record.kernel]);
        row.extend(price(own.timing));
        row.push(versus.map_or("", |versus| versus.peer).into());
        row.extend(versus.map(|versus| price(versus.peer_timing)).unwrap_or_default());
        row.push(versus.map(|versus| versus.when_ahead()).unwrap_or_default());
        row.push(versus_other_format.map(|versus| versus.to_string()).unwrap_or_default());
        row
    };
    let mut rows = Vec::new();
    for race in races(timed) {
        let built_in = race.auto().or(race.best_own()).filter(|one| !one.is_users);
        let is_listed = |one: &&Timed<'_>| {
            // An operation that is data has no peer, so without an analysis there is nothing to weigh.
            let has_cost = !one.record.op.is_declared() || one.timing.analysis_s > 0.0;
            has_cost && one.record.sweep.is_none() && one.timing.samples_per_s.is_none()
        };
        rows.extend(built_in.into_iter().chain(race.users()).filter(is_listed).map(row));
    }
    let heading = [
        "op",
        "dtype",
        "input",
        "device",
        "kernel",
        "time",
        "analysis",
        "extra memory",
        "peer",
        "its time",
        "its analysis",
        "its extra memory",
        "ahead of it",
        "over other formats",
    ];
    Section::new("Analysis and memory", heading, rows)
        .with_basis("Analysis is paid once. A kernel is ahead when its analysis and its calls together take less time than the peer's.")
        .without_empty_columns()
}

pub(super) fn sampler_rates(timed: &[Timed<'_>]) -> Section {
    let row = |row: &Timed<'_>| {
        let Timed { record, timing, uniform_share, .. } = row;
        let share = uniform_share.map(ratio).unwrap_or_default();
        let [_, analysis, memory] = price(timing);
        let spec = record.input.split('@').next()?;
        Some(cells([
            spec,
            &device_label(record),
            &record.kernel,
            &draw_rate(timing.samples_per_s?),
            &share,
            &analysis,
            &memory,
            &row.versus.map(|it| format!("{}: {}", it.peer, it.when_ahead())).unwrap_or_default(),
        ]))
    };
    let heading = [
        "sampler",
        "device",
        "kernel",
        "samples",
        "of cuRAND's uniform rate",
        "analysis",
        "extra memory",
        "ahead of peer",
    ];
    Section::new("Samplers", heading, timed.iter().filter_map(row)).without_empty_columns()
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
            &standing.peers(),
            &format!("{inputs}{}", which_inputs(record)),
            &standing.cached.map(|count| count.to_string()).unwrap_or_default(),
            &ratio(standing.geometric_mean()),
            &ratio(standing.median()),
            &ratio(standing.worst()),
            &wins,
            &ties,
            &losses,
        ])
    };
    let heading = [
        "device",
        "kernel",
        "peer",
        "inputs",
        "fit in cache",
        "geometric mean",
        "median",
        "worst",
        "wins",
        "ties",
        "losses",
    ];
    Section::new("Speed over the fastest peer", heading, standings.iter().map(row)).with_basis(
        "The peer's median time over the kernel's, so above 1 the kernel is faster. A sweep of skew is counted apart. So are a beta that is not 0, sums of equal patterns, and a peer in another format than CSR.",
    ).without_empty_columns()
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
