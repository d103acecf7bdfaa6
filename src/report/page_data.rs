//! What index.html draws from. web/data.js gives the same shapes as types.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use serde_json::{Value, json};

use super::balance::{Sweep, sweeps};
use super::comparison::{Timed, geometric_mean, timed};
use super::console::device_label;
use super::findings::replay_flags;
use super::speed::brief;
use crate::record::{DeviceKind, Record, Results, Status, TestResult, Timing};
use crate::spec::{Op, Platform};

/// Each text is stored once, and named by its index.
#[derive(Default)]
struct Texts {
    all: Vec<String>,
    indices: HashMap<String, usize>,
}

impl Texts {
    fn index(&mut self, text: &str) -> usize {
        self.indices.get(text).copied().unwrap_or_else(|| {
            self.indices.insert(text.into(), self.all.len());
            self.all.push(text.into());
            self.all.len() - 1
        })
    }
}

/// Four digits are all that the page shows.
fn short(value: f64) -> f64 {
    format!("{:.3e}", value.clamp(-1e300, 1e300)).parse().unwrap_or(value)
}

fn interval(timing: &Timing) -> [f64; 3] {
    [timing.median_s, timing.low_s, timing.high_s].map(short)
}

/// One record, as an array.
#[derive(Serialize)]
struct Row([usize; 6], Option<(f64, f64, u64, u64)>, Option<u8>, Option<usize>, u8);

#[derive(Serialize)]
struct PageData<'a> {
    texts: Vec<String>,
    adapters: Vec<Value>,
    records: Vec<Row>,
    timed: Vec<Value>,
    sweeps: Vec<Value>,
    fits: Vec<(usize, &'a Option<crate::record::Picture>, Vec<Value>)>,
    matrices: BTreeMap<&'a str, &'a crate::record::MatrixInfo>,
}

pub(super) fn page_data(results: &Results) -> serde_json::Result<String> {
    let mut texts = Texts::default();
    let indices: HashMap<(&str, &str), usize> = results
        .records
        .iter()
        .enumerate()
        .map(|(index, record)| ((&*record.id, &*record.adapter), index))
        .collect();
    let index_of = |record: &Record| indices[&(&*record.id, &*record.adapter)];
    // Within a case, adapters that gave the same bits get the same number.
    let mut outputs: HashMap<(&str, Option<&String>), Vec<&String>> = HashMap::new();
    let mut records = Vec::new();
    for record in &results.records {
        let flags = replay_flags(results, record);
        let names = [
            &record.kernel_key(),
            &record.adapter,
            &record.input,
            record.status.name(),
            &record.message,
            &flags,
        ];
        let accuracy = (record.accuracy.as_ref()).map(|found| {
            (
                short(found.max_error_over_bound),
                short(found.max_ulps),
                found.unchecked,
                found.elements,
            )
        });
        let output =
            record.output_hash.as_ref().filter(|_| record.status == Status::Pass).map(|hash| {
                let seen = outputs.entry((&record.id, record.input_hash.as_ref())).or_default();
                seen.iter().position(|other| *other == hash).unwrap_or_else(|| {
                    seen.push(hash);
                    seen.len() - 1
                })
            });
        records.push(Row(
            names.map(|name| texts.index(name)),
            accuracy,
            record.reproducible.map(u8::from),
            output,
            record.peer.into(),
        ));
    }

    let timed = timed(results);
    let matrix_of = |record: &Record| results.matrices.get_key_value(record.matrix.as_ref()?);
    let matrices = timed
        .iter()
        .filter_map(|row| matrix_of(row.record))
        .map(|(key, info)| (key.as_str(), info))
        .collect();
    let mut timing =
        |Timed { record, timing, versus, bandwidth_share, uniform_share }: &Timed<'_>| {
            let passes: Vec<_> = timing
                .passes
                .iter()
                .map(|pass| (texts.index(&pass.name), short(pass.seconds)))
                .collect();
            let rates = [*bandwidth_share, timing.samples_per_s, *uniform_share]
                .map(|figure| figure.map(short));
            json!([
                index_of(record),
                texts.index(&brief(&record.input)),
                interval(timing),
                timing.bytes,
                matrix_of(record).map(|(key, _)| key),
                versus.map(|(peer, ratio)| (texts.index(peer), short(ratio))),
                rates,
                passes,
            ])
        };
    let timed = timed.iter().map(&mut timing).collect();

    let mut test = |test: &TestResult| {
        let figures = [test.statistic, test.p_value, test.detectable].map(short);
        json!([texts.index(&test.name), test.passed(), figures, texts.index(&test.detail)])
    };
    let fits = results
        .records
        .iter()
        .enumerate()
        .filter_map(|(index, record)| Some((index, record.fit.as_ref()?)));
    let fits = fits
        .map(|(index, fit)| (index, &fit.picture, fit.tests.iter().map(&mut test).collect()))
        .collect();

    let adapters = results.context.adapters.iter().map(|device| {
        let probes = &device.probes;
        json!({
            "id": device.id, "name": device.name, "driver": device.driver, "kind": device.kind,
            "limits": device.limits_setting, "unusable": device.unusable, "features": device.features,
            "loopCap": probes.loop_cap, "copyRate": probes.copy_bytes_per_s.map(short),
        })
    });
    let sweeps = sweeps(results).iter().map(sweep_data).collect();
    serde_json::to_string(&PageData {
        texts: texts.all,
        adapters: adapters.collect(),
        records,
        timed,
        sweeps,
        fits,
        matrices,
    })
}

fn sweep_data(sweep: &Sweep<'_>) -> Value {
    let points = sweep.points.iter().map(|point| {
        let entrants = point.entrants.iter().map(|entrant| {
            let (timing, balance) = (entrant.timing, entrant.balance);
            json!({
                "kernel": entrant.record.kernel, "schedule": balance.schedule, "workers": balance.workers,
                "time": interval(timing),
                "spread": short(balance.work_max_over_mean), "idle": short(balance.idle_lane_share),
            })
        });
        json!({ "cv": short(point.stats.row_len_cv), "matrix": point.entrants[0].record.matrix, "entrants": Vec::from_iter(entrants) })
    });
    json!({
        "adapter": sweep.record().adapter, "title": sweep.title(), "conclusion": sweep.conclusion(),
        "firstOfWins": sweep.first_of_wins(), "points": Vec::from_iter(points),
    })
}

/// The answers for the adapter that says most: a GPU if one was timed.
#[derive(Default, Serialize)]
pub(super) struct Glance {
    adapter: String,
    fastest: Vec<(Op, String)>,
    balance: Vec<(Op, String)>,
}

pub(super) fn glance(results: &Results) -> Glance {
    let timed = timed(results);
    let rank = |row: &&Timed<'_>| {
        let is_gpu =
            results.device(row.record).is_some_and(|device| device.kind == DeviceKind::Gpu);
        (row.record.backend.platform() != Platform::Wgpu, !is_gpu)
    };
    let Some(chosen) = timed.iter().min_by_key(rank).map(|row| row.record) else {
        return Glance::default();
    };
    let mut contests: BTreeMap<Op, BTreeMap<_, Vec<&Timed<'_>>>> = BTreeMap::new();
    for row in timed.iter().filter(|row| {
        row.record.adapter == chosen.adapter && row.record.op.is_sparse() && !row.record.peer
    }) {
        contests
            .entry(row.record.op)
            .or_default()
            .entry((row.record.dtype, &row.record.input))
            .or_default()
            .push(row);
    }
    let leader = |(op, inputs): (Op, BTreeMap<_, Vec<&Timed<'_>>>)| {
        let time = |row: &&Timed<'_>| row.timing.median_s;
        let best = |rows: &Vec<&Timed<'_>>| rows.iter().map(time).fold(f64::INFINITY, f64::min);
        let kernels: BTreeSet<&str> =
            inputs.values().flatten().map(|row| row.record.kernel.as_str()).collect();
        let standing = |kernel| {
            let own = inputs.values().filter_map(|rows| {
                Some((*rows.iter().find(|row| row.record.kernel == kernel)?, best(rows)))
            });
            let (lags, ratios): (Vec<f64>, Vec<_>) =
                own.map(|(row, best)| (time(&row) / best, row.versus)).unzip();
            (inputs.len() - lags.len(), geometric_mean(&lags), kernel, ratios)
        };
        let standings = kernels.into_iter().map(standing);
        let (_, lag, kernel, versus) = standings
            .min_by(|left, right| left.0.cmp(&right.0).then(left.1.total_cmp(&right.1)))?;
        let (peers, ratios): (BTreeSet<&str>, Vec<f64>) = versus.into_iter().flatten().unzip();
        let over = (!ratios.is_empty()).then(|| {
            format!(", {:.2}x {}", geometric_mean(&ratios), Vec::from_iter(peers).join(" or "))
        });
        let lag = (lag >= 1.005).then(|| format!(" (mean lag {:.0}%)", 100.0 * (lag - 1.0)));
        Some((op, format!("{kernel}{}{}", over.unwrap_or_default(), lag.unwrap_or_default())))
    };
    let own_sweeps =
        sweeps(results).into_iter().filter(|sweep| sweep.record().adapter == chosen.adapter);
    let answer = |sweep: Sweep<'_>| {
        let answer = match sweep.first_of_wins() {
            Some(0) => "yes, at every skew".into(),
            Some(first) => {
                format!("yes, from a row CV of {:.2}", sweep.points[first].stats.row_len_cv)
            }
            None if sweep.is_split() => "no".into(),
            None => "too small to tell".into(),
        };
        (sweep.record().op, answer)
    };
    Glance {
        adapter: device_label(chosen),
        fastest: contests.into_iter().filter_map(leader).collect(),
        balance: own_sweeps.map(answer).collect(),
    }
}
