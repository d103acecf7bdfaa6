//! The closing summary's tables of timings.

use std::collections::BTreeMap;

use super::comparison::{Timed, geometric_mean};
use super::console::{Section, cells, device_label, telling_settings};
use super::units::{draw_rate, duration};
use crate::spec::{Dtype, Op};

/// For each timed input and device, the quickest of our kernels that is not `auto`, if any other ran.
pub(super) fn fastest(timed: &[Timed<'_>]) -> Section {
    let ours: Vec<_> = timed
        .iter()
        .filter(|row| {
            !row.record.peer && row.record.sweep.is_none() && row.timing.samples_per_s.is_none()
        })
        .collect();
    let contest = |row: &Timed<'_>| {
        (row.record.op, row.record.dtype, row.record.input.clone(), row.record.adapter.clone())
    };
    let mut rows = Vec::new();
    for entrants in ours.chunk_by(|left, right| contest(left) == contest(right)) {
        let winner = entrants
            .iter()
            .filter(|row| row.record.kernel != "auto" || entrants.len() == 1)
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
    let heading =
        ["op", "dtype", "input", "device", "fastest", "time", "of copy rate", "over peer"];
    Section::new("Fastest kernels", heading, rows)
}

pub(super) fn sampler_rates(timed: &[Timed<'_>]) -> Section {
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
    let heading = ["sampler", "device", "kernel", "samples", "of cuRAND's uniform rate"];
    Section::new("Samplers", heading, timed.iter().filter_map(row))
}

pub(super) fn against_peers(timed: &[Timed<'_>]) -> Section {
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
    let heading = ["device", "kernel", "inputs", "geometric mean", "worst"];
    Section::new("Speed over the fastest peer", heading, ratios.into_iter().map(row))
}

/// An input without its files' folders, or the settings that nearly all timed inputs share.
pub(super) fn brief(input: &str) -> String {
    let matrices = input.split('@').next().unwrap_or(input).split('+');
    let names = matrices.map(|matrix| match matrix.strip_prefix("file:path=") {
        Some(path) => path.rsplit('/').next().unwrap_or(path),
        None => matrix,
    });
    names.collect::<Vec<_>>().join("+") + &telling_settings(input)
}
