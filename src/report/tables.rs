//! The CSV files.

use std::io::{self, Write};

use super::balance::{Entrant, contests};
use super::comparison::{Timed, timed};
use crate::record::{Record, Results, RowStats, TestResult};
use crate::spec::Schedule;

/// A heading, and how to fill the cell under it.
type Column<R> = (&'static str, fn(&R) -> String);

const CASE_COLUMNS: [Column<Record>; 9] = [
    ("id", |record| text(&record.id)),
    ("backend", |record| record.backend.to_string()),
    ("adapter", |record| text(&record.adapter)),
    ("limits", |record| record.limits.to_string()),
    ("op", |record| record.op.to_string()),
    ("kernel", |record| text(&record.kernel)),
    ("dtype", |record| record.dtype.to_string()),
    ("input", |record| text(&record.input)),
    ("peer", |record| record.peer.to_string()),
];

/// Keeps a spreadsheet from taking text for a formula.
fn text(cell: &str) -> String {
    let is_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']);
    if is_formula { format!("'{cell}") } else { cell.to_owned() }
}

/// `Debug` gives very large and very small numbers an exponent.
fn cell(value: Option<impl std::fmt::Debug>) -> String {
    value.map_or(String::new(), |value| format!("{value:?}"))
}

fn write<'a, R: 'a>(
    out: &mut dyn Write,
    columns: &[Column<R>],
    rows: impl Iterator<Item = (&'a Record, &'a R)>,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(
        CASE_COLUMNS.iter().map(|column| column.0).chain(columns.iter().map(|column| column.0)),
    )?;
    for (record, row) in rows {
        let case = CASE_COLUMNS.iter().map(|(_, fill)| fill(record));
        csv.write_record(case.chain(columns.iter().map(|(_, fill)| fill(row))))?;
    }
    csv.flush()
}

/// A row per record.
pub(super) fn accuracy(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let columns: &[Column<Record>] = &[
        ("status", |record| record.status.to_string()),
        ("elements", |record| cell(record.accuracy.as_ref().map(|found| found.elements))),
        ("exact", |record| cell(record.accuracy.as_ref().map(|found| found.exact))),
        ("unchecked", |record| cell(record.accuracy.as_ref().map(|found| found.unchecked))),
        ("wrong", |record| cell(record.accuracy.as_ref().map(|found| found.wrong))),
        ("max_error_over_bound", |record| {
            cell(record.accuracy.as_ref().map(|found| found.max_error_over_bound))
        }),
        ("max_ulps", |record| cell(record.accuracy.as_ref().map(|found| found.max_ulps))),
        ("normwise_error", |record| {
            cell(record.accuracy.as_ref().map(|found| found.normwise_error))
        }),
        ("output_nnz", |record| cell(record.output_nnz)),
        ("reproducible", |record| cell(record.reproducible)),
        ("output_hash", |record| record.output_hash.clone().unwrap_or_default()),
        ("message", |record| text(&record.message)),
        ("bound_factor", |record| cell(record.tolerance.and_then(|it| it.factor))),
        ("given_relative", |record| cell(record.tolerance.and_then(|it| Some(it.given?.relative)))),
        ("given_absolute", |record| cell(record.tolerance.and_then(|it| Some(it.given?.absolute)))),
        ("sampled", |record| cell(record.tolerance.and_then(|it| it.sampled))),
    ];
    write(out, columns, results.records.iter().map(|record| (record, record)))
}

/// A row per timed record.
pub(super) fn throughput(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let columns: &[Column<Timed<'_>>] = &[
        ("software", |row| row.record.software.to_string()),
        ("variant", |row| text(row.record.variant.as_deref().unwrap_or(""))),
        ("median_s", |row| cell(Some(row.timing.median_s))),
        ("low_s", |row| cell(Some(row.timing.low_s))),
        ("high_s", |row| cell(Some(row.timing.high_s))),
        ("confidence", |row| cell(Some(row.timing.confidence))),
        ("samples", |row| cell(Some(row.timing.samples))),
        ("clock", |row| row.timing.clock.to_string()),
        ("upload_s", |row| cell(Some(row.timing.upload_s))),
        ("analysis_s", |row| cell(Some(row.timing.analysis_s))),
        ("download_s", |row| cell(Some(row.timing.download_s))),
        ("gflops", |row| cell(Some(row.timing.flops as f64 / row.timing.median_s / 1e9))),
        ("gbytes_per_s", |row| cell(Some(row.timing.bytes as f64 / row.timing.median_s / 1e9))),
        ("bandwidth_share", |row| cell(row.bandwidth_share)),
        ("samples_per_s", |row| cell(row.timing.samples_per_s)),
        ("uniform_rate_share", |row| cell(row.uniform_share)),
        ("fastest_peer", |row| text(row.versus.map_or("", |versus| versus.peer))),
        ("speed_over_peer", |row| cell(row.versus.map(|versus| versus.speed))),
        ("extra_bytes", |row| cell(row.timing.extra_bytes)),
        ("peer_median_s", |row| cell(row.versus.map(|versus| versus.peer_timing.median_s))),
        ("peer_analysis_s", |row| cell(row.versus.map(|versus| versus.peer_timing.analysis_s))),
        ("peer_extra_bytes", |row| {
            cell(row.versus.and_then(|versus| versus.peer_timing.extra_bytes))
        }),
        ("ahead_of_peer", |row| row.versus.map_or("", |versus| versus.ahead.name()).into()),
        ("break_even_calls", |row| cell(row.versus.and_then(|versus| versus.ahead.calls()))),
        ("other_format", |row| text(row.versus_other_format.map_or("", |versus| versus.peer))),
        ("speed_over_other_format", |row| cell(row.versus_other_format.map(|versus| versus.speed))),
        ("input_class", |row| row.record.input_class.map_or("", |class| class.name()).into()),
        ("fits_in_cache", |row| cell(row.fits_in_cache)),
        ("cold", |row| row.conditions.cold.to_string()),
        ("calls", |row| cell(row.conditions.calls)),
        ("total_s", |row| cell(row.conditions.calls.map(|_| row.cost.median_s))),
    ];
    write(out, columns, timed(results).iter().map(|row| (row.record, row)))
}

/// A row per timed record whose kernel has a schedule.
pub(super) fn balance(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    struct Row<'a> {
        own: Entrant<'a>,
        stats: &'a RowStats,
        best_by_rows: Option<Entrant<'a>>,
    }
    let columns: &[Column<Row<'_>>] = &[
        ("software", |row| row.own.record.software.to_string()),
        ("sweep", |row| text(row.own.record.sweep.as_deref().unwrap_or(""))),
        ("schedule", |row| row.own.schedule.to_string()),
        ("rows", |row| row.stats.rows.to_string()),
        ("nnz", |row| row.stats.nnz.to_string()),
        ("max_row_len", |row| row.stats.max_row_len.to_string()),
        ("row_len_cv", |row| cell(Some(row.stats.row_len_cv))),
        ("workers", |row| cell(row.own.balance.map(|own| own.workers))),
        ("work_max_over_mean", |row| cell(row.own.balance.map(|own| own.work_max_over_mean))),
        ("idle_lane_share", |row| cell(row.own.balance.map(|own| own.idle_lane_share))),
        ("without_partition_s", |row| cell(row.own.balance.map(|own| own.without_partition_s))),
        ("with_partition_s", |row| cell(Some(row.own.with_partition_s()))),
        ("best_row_based", |row| text(row.best_by_rows.map_or("", |best| &best.record.kernel))),
        ("speedup", |row| {
            cell(row.best_by_rows.map(|best| best.timing.median_s / row.own.timing.median_s))
        }),
        ("speedup_with_partition", |row| {
            cell(row.best_by_rows.map(|best| best.with_partition_s() / row.own.with_partition_s()))
        }),
    ];
    let mut rows = Vec::new();
    for contest in contests(results) {
        let (stats, best_by_rows) = (contest.stats, contest.best(Schedule::RowBased));
        rows.extend(contest.entrants.iter().map(|&own| Row { own, stats, best_by_rows }));
    }
    write(out, columns, rows.iter().map(|row| (row.own.record, row)))
}

/// A row per statistical test.
pub(super) fn distributions(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let columns: &[Column<TestResult>] = &[
        ("test", |test| text(&test.name)),
        ("passed", |test| test.passed().to_string()),
        ("statistic", |test| cell(Some(test.statistic))),
        ("p_value", |test| cell(Some(test.p_value))),
        ("level", |test| cell(Some(test.level))),
        ("draws", |test| test.draws.to_string()),
        ("detectable", |test| cell(Some(test.detectable))),
        ("detail", |test| text(&test.detail)),
    ];
    let fits = results.records.iter().filter_map(|record| Some((record, record.fit.as_ref()?)));
    write(
        out,
        columns,
        fits.flat_map(|(record, fit)| fit.tests.iter().map(move |test| (record, test))),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_a_spreadsheet_would_run_is_quoted() {
        for formula in ["=1+1", "+1", "-cmd", "@SUM(A1)", " =1", "\tx"] {
            assert_eq!(text(formula), format!("'{formula}"));
        }
        assert_eq!(text("row"), "row");
    }
}
