//! The cards at the top of the page. They put in words the figures that the tables hold.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::balance::{Sweep, sweeps};
use super::comparison::{Standing, standings, timed};
use super::console::{device_label, telling_settings, which_inputs};
use super::race::{Race, kernel_label, races};
use super::units::{counted, ratio};
use crate::record::{DeviceKind, Record, Results};
use crate::spec::{Op, Platform};

/// The answers for the adapter that says most: a GPU if one was timed.
#[derive(Default, Serialize)]
pub(super) struct Glance {
    adapter: String,
    fastest: Vec<(String, String)>,
    balance: Vec<(String, String)>,
}

pub(super) fn glance(results: &Results) -> Glance {
    let timed = timed(results);
    let (standings, mut races) = (standings(&timed), races(&timed));
    races.retain(|race| race.record.op.is_sparse() && race.best_own().is_some());
    let rank = |record: &&Record| {
        let is_gpu = results.device(record).is_some_and(|device| device.kind == DeviceKind::Gpu);
        (record.backend.platform() != Platform::Wgpu, !is_gpu)
    };
    let Some(chosen) = races.iter().map(|race| race.record).min_by_key(rank) else {
        return Glance::default();
    };
    let mut groups: BTreeMap<Op, BTreeMap<_, Vec<&Race<'_>>>> = BTreeMap::new();
    for race in races.iter().filter(|race| race.record.adapter == chosen.adapter) {
        let Record { op, dtype, sweep, input_class, .. } = race.record;
        groups.entry(*op).or_default().entry((sweep, *dtype, *input_class)).or_default().push(race);
    }
    // An operation's first group is outside the sweeps, in f32 and of no special class, if it has such a one.
    let fastest = groups
        .values()
        .filter_map(|groups| groups.values().next())
        .map(|races| (label(races[0].record), winners(races) + &over_peers(races, &standings)));
    let sweeps = sweeps(results);
    let own_sweeps = sweeps.iter().filter(|sweep| sweep.record().adapter == chosen.adapter);
    Glance {
        adapter: device_label(chosen),
        fastest: fastest.collect(),
        balance: own_sweeps.map(whether_merge_path_pays).collect(),
    }
}

fn label(record: &Record) -> String {
    format!("{} {}", record.op, record.dtype)
}

fn winners(races: &[&Race<'_>]) -> String {
    let (mut wins, mut alone) =
        (BTreeMap::<String, usize>::new(), BTreeMap::<String, usize>::new());
    let (mut ties, mut tied) = (0, BTreeSet::new());
    for race in races {
        match (&race.leaders()[..], race.entrants.len()) {
            ([only], 1) => *alone.entry(kernel_label(only)).or_default() += 1,
            ([winner], _) => *wins.entry(kernel_label(winner)).or_default() += 1,
            (leaders, _) => {
                ties += 1;
                tied.extend(leaders.iter().map(|leader| kernel_label(leader)));
            }
        }
    }
    let mut parts: Vec<(usize, String)> =
        wins.iter().map(|(name, count)| (*count, format!("{name} wins {count}"))).collect();
    parts.extend(
        alone.iter().map(|(name, count)| (*count, format!("only {name} was timed on {count}"))),
    );
    if ties > 0 {
        parts.push((
            ties,
            format!("{} among {}", counted(ties, "tie"), Vec::from_iter(tied).join(", ")),
        ));
    }
    parts.sort_by_key(|(count, _)| Reverse(*count));
    let parts: Vec<String> = parts.into_iter().map(|(_, part)| part).collect();
    let place = which_inputs(races[0].record);
    format!("Of {}{place}: {}.", counted(races.len(), "input"), parts.join("; "))
}

/// The standing of the kernel that does best over the most of these inputs, and its sweeps'.
fn over_peers(races: &[&Race<'_>], standings: &[Standing<'_>]) -> String {
    let Record { adapter, op, dtype, sweep, input_class, .. } = races[0].record;
    let alike = || {
        standings.iter().filter(|Standing { record, is_other_format, .. }| {
            (&record.adapter, record.op, record.dtype) == (adapter, *op, *dtype)
                && record.input_class == *input_class
                && !is_other_format
        })
    };
    let best = alike().filter(|standing| standing.record.sweep == *sweep).max_by(|left, right| {
        let by_inputs = left.meetings.len().cmp(&right.meetings.len());
        by_inputs.then(left.geometric_mean().total_cmp(&right.geometric_mean()))
    });
    let Some(best) = best else { return String::new() };
    let spread = |standing: &Standing<'_>| {
        format!("(median {}, worst {})", ratio(standing.median()), ratio(standing.worst()))
    };
    let kernel = &best.record.kernel;
    let in_sweeps = alike()
        .filter(|other| other.record.kernel == *kernel && other.record.sweep != *sweep)
        .map(|other| {
            format!(", and at {}x in a sweep {}", ratio(other.geometric_mean()), spread(other))
        });
    let (mean, in_sweeps) = (ratio(best.geometric_mean()), String::from_iter(in_sweeps));
    format!(" {kernel} runs at {mean}x the speed of {} {}{in_sweeps}.", best.peers(), spread(best))
}

fn whether_merge_path_pays(sweep: &Sweep<'_>) -> (String, String) {
    let answer = match sweep.first_of_wins() {
        Some(0) => "Yes, at every skew.".into(),
        Some(first) => format!("Yes, from a row CV of {} on.", sweep.points[first].skew()),
        None if sweep.is_split() => "No: it does not win at the highest skew.".into(),
        None => "The matrices are too small to tell.".into(),
    };
    let loss = sweep.worst_loss().map(|loss| format!(" At worst it loses by {}x.", ratio(loss)));
    let record = sweep.record();
    (label(record) + &telling_settings(&record.input), answer + &loss.unwrap_or_default())
}
