//! One case in full, as `replay` prints it.

use super::console::{cells, device_label, table};
use super::findings::{describe_counterexample, replay};
use super::units::{bytes, draw_rate, duration, percent, rate};
use crate::record::{Record, Results, TestResult};

/// Everything that one record holds.
pub(crate) fn case_details(results: &Results, record: &Record) -> String {
    let mut rows = vec![cells(["status", record.status.name()])];
    let mut row =
        |name: &str, value: Option<String>| rows.extend(value.map(|value| cells([name, &value])));
    row("message", Some(record.message.clone()).filter(|message| !message.is_empty()));
    row("check", record.check.map(|check| check.to_string()));
    row("variant", record.variant.clone());
    row("input hash", record.input_hash.clone());
    row("output hash", record.output_hash.clone());
    row("output nnz", record.output_nnz.map(|nnz| nnz.to_string()));
    let sameness = record.reproducible.map(|same| if same { "yes" } else { "no" });
    let sameness = sameness.or(record.output_hash.as_ref().map(|_| "not compared"));
    row("reproducible", sameness.map(String::from));
    if let Some(found) = &record.accuracy {
        let counts = format!(
            "{}: {} held to equality, {} unchecked, {} wrong",
            found.elements, found.exact, found.unchecked, found.wrong
        );
        row("elements", Some(counts));
        row("error / bound", Some(error(found.max_error_over_bound)));
        row("ULPs", Some(error(found.max_ulps)));
        row("normwise error", Some(error(found.normwise_error)));
    }
    if let Some(tolerance) = &record.tolerance {
        row(
            "judged by",
            Some(tolerance.caveat().unwrap_or("a bound derived from its reference".into())),
        );
        row("first doubt", record.doubt.clone());
        row("sample", tolerance.sampled.map(|count| format!("{count} elements")));
    }
    for test in record.fit.iter().flat_map(|fit| &fit.tests) {
        let (mark, TestResult { statistic, p_value, level, draws, detectable, detail, .. }) =
            (if test.passed() { "" } else { "FAILED " }, test);
        row(
            &test.name,
            Some(format!(
                "{mark}{statistic:.3e}, p = {p_value:.1e} (fails below {level:e}), {draws} draws, detects {detectable:.1e}  {detail}"
            )),
        );
    }
    if let Some(timing) = &record.timing {
        row("samples", timing.samples_per_s.map(draw_rate));
        let [median, low, high] = [timing.median_s, timing.low_s, timing.high_s].map(duration);
        let cold = if results.context_of(record).conditions.cold { ", cold" } else { "" };
        let method =
            format!("{} samples of {}, {} clock{cold}", timing.samples, timing.batch, timing.clock);
        row("time", Some(format!("{median} ({low} to {high}; {method})")));
        timing
            .passes
            .iter()
            .for_each(|pass| row(&format!("  {}", pass.name), Some(duration(pass.seconds))));
        row("bandwidth", Some(rate(timing.bytes as f64 / timing.median_s)));
        row("upload", Some(duration(timing.upload_s)));
        row("analysis", Some(duration(timing.analysis_s)));
        row("extra memory", timing.extra_bytes.map(bytes));
        row("download", Some(duration(timing.download_s)));
    }
    if let Some(balance) = &record.balance {
        let (workers, spread, idle) =
            (balance.workers, balance.work_max_over_mean, percent(balance.idle_lane_share));
        row(
            "balance",
            Some(format!("{workers} workers, max/mean work {spread:.2}, {idle} of lanes idle")),
        );
    }
    let mut text = format!("{} on {}\n{}", record.id, device_label(record), table(rows));
    text.extend(record.hazards.iter().map(|it| format!("\n\n{}", it.account())));
    if let Some(found) = &record.counterexample {
        text += &format!("\n{}", describe_counterexample(found));
        text.extend(
            found.input.iter().map(|input| format!("\n{}", replay(results, record, input))),
        );
    }
    text
}

/// Records hold an infinite error as the largest `f64`.
fn error(size: f64) -> String {
    if size == f64::MAX { "infinite".into() } else { format!("{size:.3e}") }
}
