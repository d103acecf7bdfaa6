//! The page's timings. Each figure goes as a number to draw and sort by, and as the text that the
//! terminal and summary.md print, so that the page works none out for itself.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::{Value, json};

use super::balance::{Point, Sweep, skew, sweeps};
use super::comparison::{Timed, standings, timed};
use super::console::Section;
use super::race::{AUTO, Race, kernel_label, races};
use super::speed::{against_peers, brief, in_cache, total};
use super::units::{bytes, draw_rate, duration, percent, ratio};
use crate::record::{MatrixInfo, Record, Results, Timing};
use crate::spec::Schedule;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SpeedData<'a> {
    timed: Vec<Value>,
    races: Vec<Value>,
    standings: Section,
    /// For each row of `standings`, one of its timings.
    standing_examples: Vec<usize>,
    sweeps: Vec<Value>,
    matrices: BTreeMap<&'a str, Matrix<'a>>,
}

#[derive(Serialize)]
struct Matrix<'a> {
    #[serde(flatten)]
    info: &'a MatrixInfo,
    skew: String,
}

pub(super) fn speed_data(results: &Results) -> SpeedData<'_> {
    let timed = timed(results);
    let places: HashMap<(&str, &str), usize> = (timed.iter().enumerate())
        .map(|(place, row)| ((&*row.record.id, &*row.record.adapter), place))
        .collect();
    let place_of = |record: &Record| places[&(&*record.id, &*record.adapter)];
    let race = |race: &Race<'_>| {
        let entrants: Vec<usize> = race.entrants.iter().map(|row| place_of(row.record)).collect();
        json!({ "example": place_of(race.record), "entrants": entrants, "verdict": race.verdict() })
    };
    let matrix_of = |record: &Record| results.matrices.get_key_value(record.matrix.as_ref()?);
    let matrices = (timed.iter().filter_map(|row| matrix_of(row.record)))
        .map(|(key, info)| (key.as_str(), Matrix { info, skew: skew(&info.stats) }));
    let indices =
        (0..results.records.len()).filter(|index| results.records[*index].timing.is_some());
    let standings = standings(&timed);
    SpeedData {
        timed: indices.zip(&timed).map(|(index, row)| timed_data(index, row)).collect(),
        races: races(&timed).iter().map(race).collect(),
        standings: against_peers(&standings),
        standing_examples: standings.iter().map(|standing| place_of(standing.record)).collect(),
        sweeps: sweeps(results).iter().map(sweep_data).collect(),
        matrices: matrices.collect(),
    }
}

/// The median, and the low and high ends of its interval.
fn interval(timing: &Timing) -> [(f64, String); 3] {
    [timing.median_s, timing.low_s, timing.high_s].map(|seconds| (seconds, duration(seconds)))
}

fn timed_data(index: usize, row: &Timed<'_>) -> Value {
    let Timed { record, timing, versus, bandwidth_share, uniform_share, .. } = row;
    let passes =
        timing.passes.iter().map(|pass| format!("{} {}", pass.name, duration(pass.seconds)));
    json!({
        "record": index, "label": kernel_label(record), "brief": brief(&record.input),
        "variant": record.variant, "isAuto": record.kernel == AUTO, "isInSweep": record.sweep.is_some(),
        "time": interval(timing), "bytes": timing.bytes, "matrix": record.matrix,
        "versus": versus.map(|versus| (versus.speed, versus.to_string())),
        "cost": [row.cost.median_s, row.cost.low_s, row.cost.high_s],
        "total": total(row).map(|text| (row.cost.median_s, text)),
        "analysis": (timing.analysis_s, duration(timing.analysis_s)),
        "extraMemory": timing.extra_bytes.map(|count| (count, bytes(count))),
        "ahead": versus.map(|versus| (versus.ahead.rank(), versus.when_ahead())),
        "otherFormat": row.versus_other_format.map(|versus| (versus.speed, versus.to_string())),
        "fitsInCache": in_cache(row),
        "bandwidthShare": bandwidth_share.map(|share| (share, percent(share))),
        "drawRate": timing.samples_per_s.map(|rate| (rate, draw_rate(rate))),
        "uniformShare": uniform_share.map(|share| (share, ratio(share))),
        "passes": Vec::from_iter(passes).join(", "),
    })
}

fn sweep_data(sweep: &Sweep<'_>) -> Value {
    json!({
        "adapter": sweep.record().adapter, "subject": sweep.subject(),
        "conclusion": sweep.conclusion(), "choicesOfAuto": sweep.choices_of_auto(),
        "firstOfWins": sweep.first_of_wins(),
        "table": sweep.table(), "points": Vec::from_iter(sweep.points.iter().map(point_data)),
    })
}

fn point_data(point: &Point<'_>) -> Value {
    let contest = &point.contest;
    let entrants = contest.entrants.iter().map(|entrant| {
        let kind = if entrant.schedule == Schedule::RowBased { " (row-based)" } else { "" };
        json!({
            "name": format!("{}{kind}", entrant.record.kernel), "variant": entrant.record.variant,
            "time": interval(entrant.timing),
            "spread": entrant.balance.map(|balance| (balance.work_max_over_mean, entrant.spread())),
        })
    });
    let auto = contest.auto.map(|(record, timing)| {
        json!({ "name": AUTO, "variant": record.variant, "time": interval(timing), "spread": null })
    });
    json!({
        "skew": point.skew(), "matrix": contest.entrants[0].record.matrix,
        "entrants": Vec::from_iter(entrants.chain(auto)),
    })
}
