//! The kernels that one entry of a manifest stands for, in order of speed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::comparison::{Cost, Outcome, Timed};
use super::console::{Section, cells, device_label};
use super::units::{duration, ratio};
use crate::record::{Record, Results, Status, kernel_key};

/// One kernel on one adapter.
struct Entrant<'a> {
    /// Any of its records there.
    record: &'a Record,
    /// On any adapter, since a kernel that is wrong somewhere is no choice anywhere.
    is_wrong: bool,
    /// By input.
    costs: HashMap<&'a str, Cost>,
}

pub(super) fn tuning(results: &Results, timed: &[Timed<'_>]) -> Section {
    let family_of = |record: &Record| {
        let families = &results.context_of(record).families;
        let name = if families.is_empty() { None } else { families.get(&record.kernel_key()) };
        name.map(|name| kernel_key(record.op, name, record.dtype))
    };
    let is_wrong = |record: &&Record| {
        record.status.is_failure()
            || (record.status == Status::Known && record.known_issue.is_some())
    };
    let wrong: HashSet<String> =
        results.records.iter().filter(is_wrong).map(Record::kernel_key).collect();
    let mut fields = BTreeMap::<_, BTreeMap<&str, Entrant<'_>>>::new();
    let untimed = results.records.iter().map(|record| (record, None));
    for (record, cost) in untimed.chain(timed.iter().map(|row| (row.record, Some(row.cost)))) {
        let Some(family) = family_of(record) else { continue };
        let field = fields.entry((family, &record.adapter)).or_default();
        let entrant = field.entry(&record.kernel).or_insert_with(|| Entrant {
            record,
            is_wrong: wrong.contains(&record.kernel_key()),
            costs: HashMap::new(),
        });
        entrant.costs.extend(cost.map(|cost| (record.input.as_str(), cost)));
    }
    fields.retain(|_, field| field.values().any(|entrant| !entrant.costs.is_empty()));
    let rows = fields.into_values().flat_map(|field| ranking(&Vec::from_iter(field.into_values())));
    let heading = ["device", "kernel", "rank", "time", "over the fastest", "inputs"];
    Section::new("Tuning", heading, rows).with_basis(
        "A time is the geometric mean over the inputs on which every ranked kernel was timed. A rank is 1 more than the number of kernels whose intervals are more than 3% faster.",
    )
}

fn ranking(field: &[Entrant<'_>]) -> Vec<Vec<String>> {
    let (ranked, others): (Vec<_>, Vec<_>) =
        field.iter().partition(|entrant| !entrant.is_wrong && !entrant.costs.is_empty());
    let mut inputs: BTreeSet<&str> =
        ranked.iter().flat_map(|entrant| entrant.costs.keys().copied()).collect();
    inputs.retain(|input| ranked.iter().all(|entrant| entrant.costs.contains_key(input)));
    let row = |entrant: &Entrant<'_>, rest: [&str; 4]| {
        [cells([&device_label(entrant.record), &entrant.record.kernel_key()]), cells(rest)].concat()
    };
    let unranked = |entrant: &Entrant<'_>| {
        let why = match (entrant.is_wrong, entrant.costs.is_empty()) {
            (true, _) => "failed",
            (false, true) => "not timed",
            (false, false) => "no input in common",
        };
        row(entrant, [why, "", "", ""])
    };
    if inputs.is_empty() {
        return field.iter().map(unranked).collect();
    }
    let overall = |entrant: &Entrant<'_>| {
        let mean = |part: fn(&Cost) -> f64| {
            let logs = inputs.iter().map(|input| part(&entrant.costs[input]).ln());
            (logs.sum::<f64>() / inputs.len() as f64).exp()
        };
        Cost {
            low_s: mean(|cost| cost.low_s),
            median_s: mean(|cost| cost.median_s),
            high_s: mean(|cost| cost.high_s),
        }
    };
    let costs: Vec<Cost> = ranked.iter().map(|entrant| overall(entrant)).collect();
    let rank_of = |own: &Cost| {
        1 + costs.iter().filter(|other| Outcome::by_cost(*own, **other) == Outcome::Loses).count()
    };
    let ranks: Vec<usize> = costs.iter().map(rank_of).collect();
    let fastest = costs.iter().map(|cost| cost.median_s).fold(f64::INFINITY, f64::min);
    let mut order = Vec::from_iter(0..ranked.len());
    order.sort_by(|&left, &right| {
        ranks[left].cmp(&ranks[right]).then(costs[left].median_s.total_cmp(&costs[right].median_s))
    });
    let placed = order.into_iter().map(|at| {
        let is_shared = ranks.iter().filter(|rank| **rank == ranks[at]).count() > 1;
        let rank = format!("{}{}", ranks[at], if is_shared { " (tie)" } else { "" });
        let time = costs[at].median_s;
        row(ranked[at], [&rank, &duration(time), &ratio(time / fastest), &inputs.len().to_string()])
    });
    placed.chain(others.into_iter().map(unranked)).collect()
}
