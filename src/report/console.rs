//! What a run prints.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::comparison::{Timed, geometric_mean, timed};
use super::units::{draw_rate, duration, rate};
use crate::record::{Record, Results, Status, TestResult};
use crate::spec::{Dtype, Limits, Op};

const FAILURES_SHOWN: usize = 12;
const REASONS_SHOWN: usize = 8;

/// Aligned columns with no borders.
pub(crate) fn table<R: Into<comfy_table::Row>>(rows: impl IntoIterator<Item = R>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_preset(comfy_table::presets::NOTHING).add_rows(rows);
    table.trim_fmt()
}

fn cells<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(String::from).to_vec()
}

pub(super) fn device_label(record: &Record) -> String {
    format!("{}{}", record.adapter, if record.software { " (software)" } else { "" })
}

/// What went wrong, and the command that shows it again.
fn failure_lines(record: &Record, seed: u64) -> String {
    let status = record.status.name().to_uppercase();
    let peer = if record.peer { " (a peer)" } else { "" };
    let limits = if record.limits == Limits::Native {
        String::new()
    } else {
        format!(" --limits {}", record.limits)
    };
    let Record { id, adapter, message, .. } = record;
    let quoted = id.replace('\'', r"'\''");
    format!(
        "{status} {id} on {adapter}{peer}\n    {message}\n    kernel-assay replay '{quoted}' --backend {adapter} --seed {seed}{limits}"
    )
}

/// Everything that one record holds.
pub(crate) fn case_details(record: &Record) -> String {
    let mut rows = vec![cells(["status", record.status.name()])];
    let mut row =
        |name: &str, value: Option<String>| rows.extend(value.map(|value| cells([name, &value])));
    row("message", Some(record.message.clone()).filter(|message| !message.is_empty()));
    row("variant", record.variant.clone());
    row("input hash", record.input_hash.clone());
    row("output hash", record.output_hash.clone());
    row("output nnz", record.output_nnz.map(|nnz| nnz.to_string()));
    row("reproducible", record.reproducible.map(|same| if same { "yes" } else { "no" }.into()));
    if let Some(found) = &record.accuracy {
        let counts = format!(
            "{}: {} held to equality, {} unchecked, {} wrong",
            found.elements, found.exact, found.unchecked, found.wrong
        );
        row("elements", Some(counts));
        row("error / bound", Some(format!("{:.3e}", found.max_error_over_bound)));
        row("ULPs", Some(format!("{:.3e}", found.max_ulps)));
        row("normwise error", Some(format!("{:.3e}", found.normwise_error)));
    }
    for test in record.fit.iter().flat_map(|fit| &fit.tests) {
        let (mark, TestResult { statistic, p_value, detectable, detail, .. }) =
            (if test.passed() { "" } else { "FAILED " }, test);
        row(
            &test.name,
            Some(format!(
                "{mark}{statistic:.3e}, p = {p_value:.1e}, detects {detectable:.1e}  {detail}"
            )),
        );
    }
    if let Some(timing) = &record.timing {
        row("samples", timing.samples_per_s.map(draw_rate));
        let [median, low, high] = [timing.median_s, timing.low_s, timing.high_s].map(duration);
        let method =
            format!("{} samples of {}, {} clock", timing.samples, timing.batch, timing.clock);
        row("time", Some(format!("{median} ({low} to {high}; {method})")));
        timing
            .passes
            .iter()
            .for_each(|pass| row(&format!("  {}", pass.name), Some(duration(pass.seconds))));
        row("bandwidth", Some(rate(timing.bytes as f64 / timing.median_s)));
        row("upload", Some(duration(timing.upload_s)));
        row("analysis", Some(duration(timing.analysis_s)));
        row("download", Some(duration(timing.download_s)));
    }
    if let Some(balance) = &record.balance {
        let (workers, spread, idle) =
            (balance.workers, balance.work_max_over_mean, 100.0 * balance.idle_lane_share);
        row(
            "balance",
            Some(format!("{workers} workers, max/mean work {spread:.2}, {idle:.0}% of lanes idle")),
        );
    }
    format!("{} on {}\n{}", record.id, device_label(record), table(rows))
}

pub(crate) fn closing_summary(results: &Results) -> String {
    let timed = timed(results);
    let sections = [
        fastest(&timed),
        sampler_rates(&timed),
        against_peers(&timed),
        super::balance::summary(results),
        statuses(results),
        caveats(results),
        failures(results),
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// For each timed input and device, the quickest of our kernels that is not `auto`.
fn fastest(timed: &[Timed<'_>]) -> String {
    let ours: Vec<_> = timed
        .iter()
        .filter(|row| {
            !row.record.peer
                && row.record.kernel != "auto"
                && row.record.sweep.is_none()
                && row.timing.samples_per_s.is_none()
        })
        .collect();
    let contest = |row: &Timed<'_>| {
        (row.record.op, row.record.dtype, row.record.input.clone(), row.record.adapter.clone())
    };
    let mut rows = vec![cells([
        "op",
        "dtype",
        "input",
        "device",
        "fastest",
        "time",
        "of copy rate",
        "over peer",
    ])];
    for entrants in ours.chunk_by(|left, right| contest(left) == contest(right)) {
        let winner = entrants
            .iter()
            .min_by(|left, right| left.timing.median_s.total_cmp(&right.timing.median_s));
        let Some(Timed { record, timing, versus, bandwidth_share, .. }) = winner else { continue };
        rows.push(cells([
            record.op.name(),
            record.dtype.name(),
            &brief(&record.input),
            &device_label(record),
            &record.kernel,
            &duration(timing.median_s),
            &bandwidth_share.map_or(String::new(), |share| format!("{:.0}%", 100.0 * share)),
            &versus.map_or(String::new(), |(peer, ratio)| format!("{ratio:.2}x {peer}")),
        ]));
    }
    if rows.len() == 1 { String::new() } else { format!("Fastest kernels\n{}", table(rows)) }
}

fn sampler_rates(timed: &[Timed<'_>]) -> String {
    let row = |row: &Timed<'_>| {
        let Timed { record, timing, uniform_share, .. } = row;
        let share = uniform_share.map_or(String::new(), |share| format!("{share:.2}"));
        let spec = record.input.split('@').next()?;
        Some(cells([
            spec,
            &device_label(record),
            &record.kernel,
            &draw_rate(timing.samples_per_s?),
            &share,
        ]))
    };
    let heading = cells(["sampler", "device", "kernel", "samples", "of cuRAND's uniform rate"]);
    let rows: Vec<_> = [heading].into_iter().chain(timed.iter().filter_map(row)).collect();
    if rows.len() == 1 { String::new() } else { format!("Samplers\n{}", table(rows)) }
}

/// An input without its files' folders, or the settings that nearly all timed inputs share.
fn brief(input: &str) -> String {
    let matrices = input.split('@').next().unwrap_or(input).split('+');
    let names = matrices.map(|matrix| match matrix.strip_prefix("file:path=") {
        Some(path) => path.rsplit('/').next().unwrap_or(path),
        None => matrix,
    });
    names.collect::<Vec<_>>().join("+") + &telling_settings(input)
}

pub(super) fn telling_settings(input: &str) -> String {
    let usual = ["alpha=1", "beta=0", "bases=000"];
    let settings = input.split('@').skip(1).flat_map(|settings| settings.split(','));
    let telling =
        settings.filter(|setting| !setting.starts_with("values=") && !usual.contains(setting));
    telling.map(|setting| format!(" {setting}")).collect()
}

fn against_peers(timed: &[Timed<'_>]) -> String {
    let mut ratios: BTreeMap<(&str, Op, Dtype, &str), Vec<f64>> = BTreeMap::new();
    for (record, (_, ratio)) in timed
        .iter()
        .filter(|row| row.record.sweep.is_none())
        .filter_map(|row| Some((row.record, row.versus?)))
    {
        ratios
            .entry((&record.adapter, record.op, record.dtype, &record.kernel))
            .or_default()
            .push(ratio);
    }
    let row = |((adapter, op, dtype, kernel), ratios): ((&str, Op, Dtype, &str), Vec<f64>)| {
        let [mean, worst] =
            [geometric_mean(&ratios), ratios.iter().copied().fold(f64::INFINITY, f64::min)];
        cells([
            adapter,
            &format!("{op}/{kernel}/{dtype}"),
            &ratios.len().to_string(),
            &format!("{mean:.2}"),
            &format!("{worst:.2}"),
        ])
    };
    if ratios.is_empty() {
        return String::new();
    }
    let heading = cells(["device", "kernel", "inputs", "geometric mean", "worst"]);
    format!(
        "Speed over the fastest peer\n{}",
        table([heading].into_iter().chain(ratios.into_iter().map(row)))
    )
}

fn statuses(results: &Results) -> String {
    let mut counts: HashMap<(&str, Status), usize> = HashMap::new();
    results
        .records
        .iter()
        .for_each(|record| *counts.entry((&record.adapter, record.status)).or_default() += 1);
    let is_shown = |status: &Status| {
        matches!(status, Status::Pass | Status::Fail) || counts.keys().any(|key| key.1 == *status)
    };
    let shown: Vec<Status> = Status::ALL.iter().copied().filter(is_shown).collect();
    let mut rows = vec![
        ["device"]
            .into_iter()
            .chain(shown.iter().map(|status| status.name()))
            .map(String::from)
            .collect(),
    ];
    for device in &results.context.adapters {
        let Some(any) = results.records.iter().find(|record| record.adapter == device.id) else {
            continue;
        };
        let count = |status: &Status| counts.get(&(&device.id, *status)).unwrap_or(&0).to_string();
        rows.push(
            [device_label(any)].into_iter().chain(shown.iter().map(count)).collect::<Vec<_>>(),
        );
    }
    format!("Cases\n{}", table(rows))
}

/// All that stands between a pass and full assurance.
fn caveats(results: &Results) -> String {
    let mut reasons: BTreeMap<(Status, &str, &str), usize> = BTreeMap::new();
    for record in results
        .records
        .iter()
        .filter(|record| matches!(record.status, Status::Skip | Status::Known))
    {
        let reason = if record.status == Status::Known {
            record.message.split(" ends ").next()
        } else {
            None
        };
        *reasons
            .entry((record.status, &record.adapter, reason.unwrap_or(&record.message)))
            .or_default() += 1;
    }
    let mut reasons: Vec<_> = reasons.into_iter().collect();
    reasons.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let line = |((status, adapter, reason), count): &((Status, &str, &str), usize)| {
        format!("{count} {status} on {adapter}: {reason}")
    };
    let mut lines: Vec<String> = reasons.iter().take(REASONS_SHOWN).map(line).collect();
    if reasons.len() > REASONS_SHOWN {
        lines.push(format!("{} more reasons are in accuracy.csv.", reasons.len() - REASONS_SHOWN));
    }
    let passes = || results.records.iter().filter(|record| record.status == Status::Pass);
    let unchecked: Vec<u64> = passes()
        .filter_map(|record| Some(record.accuracy.as_ref()?.unchecked))
        .filter(|count| *count > 0)
        .collect();
    if !unchecked.is_empty() {
        let (elements, cases) = (unchecked.iter().sum::<u64>(), unchecked.len());
        lines.push(format!("{elements} elements in {cases} passing cases are unchecked: their sums may overflow, or their bounds are vacuous."));
    }
    let varying = passes().filter(|record| record.reproducible == Some(false)).count();
    if varying > 0 {
        lines.push(format!("{varying} passing cases were not bit-reproducible from run to run."));
    }
    lines.join("\n")
}

/// Each kernel's first failure on each device comes before anyone's second, and peers' come last.
fn failures(results: &Results) -> String {
    let mut seen = HashSet::new();
    let mut failed: Vec<_> = (results.records.iter().filter(|record| record.status.is_failure()))
        .map(|record| {
            (
                !record.fails_the_run(),
                !seen.insert((record.op, &record.kernel, &record.adapter)),
                record,
            )
        })
        .collect();
    failed.sort_by_key(|(is_excused, is_repeat, _)| (*is_excused, *is_repeat));
    let shown = failed
        .iter()
        .take(FAILURES_SHOWN)
        .map(|(.., record)| failure_lines(record, results.context.seed));
    let more = failed
        .len()
        .checked_sub(FAILURES_SHOWN + 1)
        .map(|more| format!("{} more failures are in accuracy.csv.", more + 1));
    shown.chain(more).collect::<Vec<_>>().join("\n")
}
