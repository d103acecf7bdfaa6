//! Shards, and runs from different machines, as one set of results.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::error::{Result, ensure};
use crate::record::{Context, DeviceInfo, Record, Results};

/// One run as it was made.
struct Part {
    context: Context,
    records: Vec<Record>,
}

/// The shards of one plan, or a run that was not sharded. Their adapters are the same columns of
/// a report, whichever machines ran them.
type Team = Vec<Part>;

pub(crate) fn merge(mut runs: Vec<Results>) -> Result<Results> {
    if runs.len() == 1 && runs[0].context.shard.is_none_or(|shard| shard.count == 1) {
        return Ok(runs.remove(0));
    }
    let (mut matrices, mut teams) = (BTreeMap::new(), Vec::new());
    for mut run in runs {
        matrices.append(&mut run.matrices);
        parts_of(run).into_iter().try_for_each(|part| enlist(&mut teams, part))?;
    }
    let mut merged = Results::new(Context {
        adapters: Vec::new(),
        planned: 0,
        left_to_drivers: 0,
        plan: String::new(),
        inputs: None,
        shard: None,
        demands: Vec::new(),
        own_kernels: Vec::new(),
        families: Default::default(),
        notices: Vec::new(),
        ..teams[0][0].context.clone()
    });
    merged.matrices = matrices;
    let (mut own_kernels, mut notices, mut columns) =
        (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for mut team in teams {
        team.sort_by_key(|part| part.context.shard.map(|shard| shard.index));
        merged.context.gaps.extend(gaps(&team));
        let names = place_adapters(&team, &mut columns);
        for Part { context, records } in team {
            let part = Some(merged.context.parts.len());
            let place =
                |record: Record| Record { adapter: names[&record.adapter].clone(), part, ..record };
            merged.records.extend(records.into_iter().map(place));
            own_kernels.extend(context.own_kernels.iter().cloned());
            notices.extend(context.notices.iter().cloned());
            merged.context.planned += context.planned;
            merged.context.left_to_drivers += context.left_to_drivers;
            merged.context.parts.push(context);
        }
    }
    let context = &mut merged.context;
    context.adapters = columns.into_iter().map(|column| column.device).collect();
    (context.own_kernels, context.notices) =
        (own_kernels.into_iter().collect(), notices.into_iter().collect());
    context.complete = context.gaps.is_empty();
    Ok(merged)
}

/// Undoes any earlier merge.
fn parts_of(Results { context, records, .. }: Results) -> Vec<Part> {
    let contexts = if context.parts.is_empty() { vec![context] } else { context.parts };
    let mut parts: Vec<Part> =
        contexts.into_iter().map(|context| Part { context, records: Vec::new() }).collect();
    for record in records {
        let adapter = record.own_adapter().to_owned();
        parts[record.part.unwrap_or(0)].records.push(Record { adapter, ..record });
    }
    parts
}

fn name(context: &Context) -> String {
    format!("`{}`, started {}", context.command.join(" "), context.started)
}

fn enlist(teams: &mut Vec<Team>, part: Part) -> Result<()> {
    let new = &part.context;
    for Part { context: old, .. } in teams.iter().flatten() {
        ensure!(
            old.seed == new.seed,
            "runs of seeds {} and {} have different inputs, so they cannot be merged",
            old.seed,
            new.seed
        );
        ensure!(
            old.conditions == new.conditions,
            "{} and {} differ in --cold or --calls, so their times cannot share a report",
            name(old),
            name(new)
        );
        ensure!(
            (&old.started, &old.host, &old.plan, old.shard)
                != (&new.started, &new.host, &new.plan, new.shard),
            "one run is given twice: {}",
            name(new)
        );
    }
    let has_room = |team: &&mut Team| {
        team.iter()
            .all(|Part { context: old, .. }| old.shares_plan_with(new) && old.shard != new.shard)
    };
    match teams.iter_mut().find(has_room) {
        Some(team) => team.push(part),
        None => teams.push(vec![part]),
    }
    Ok(())
}

fn gaps(team: &Team) -> Vec<String> {
    const MOST_NAMED: usize = 20;
    let unfinished =
        team.iter().filter(|part| !part.context.complete).map(|Part { context, records }| {
            format!(
                "The run {} is incomplete: {} of {} cases have finished.",
                name(context),
                records.len(),
                context.planned
            )
        });
    let count = team[0].context.shard.map_or(0, |shard| shard.count);
    let present: HashSet<u32> =
        team.iter().filter_map(|part| Some(part.context.shard?.index)).collect();
    let missing: Vec<String> = (1..=count)
        .filter(|index| !present.contains(index))
        .map(|index| format!("{index}/{count}"))
        .collect();
    let shards = match &missing[..] {
        [] => None,
        [only] => Some(format!("Shard {only} is missing")),
        _ if missing.len() <= MOST_NAMED => {
            Some(format!("Shards {} are missing", missing.join(", ")))
        }
        [first, ..] => Some(format!("{} shards, from {first} on, are missing", missing.len())),
    };
    let explain = |shards| {
        format!(
            "{shards} beside {}. Shards go together only if their cases, adapters and files are the same.",
            name(&team[0].context)
        )
    };
    shards.map(explain).into_iter().chain(unfinished).collect()
}

struct Column {
    /// With its id in the merged results.
    device: DeviceInfo,
    own_id: String,
    host: String,
    cases: HashSet<String>,
}

/// Gives each of a team's adapters its id in the merged results. It shares a column with an
/// earlier one only if it is the same device and has none of the same cases.
fn place_adapters(team: &Team, columns: &mut Vec<Column>) -> HashMap<String, String> {
    let mut names = HashMap::new();
    for Part { context, .. } in team {
        for device in &context.adapters {
            if names.contains_key(&device.id) {
                continue;
            }
            let records = team
                .iter()
                .flat_map(|part| &part.records)
                .filter(|record| record.adapter == device.id);
            let cases: HashSet<String> = records.map(|record| record.id.clone()).collect();
            let is_same = |column: &Column| {
                (&column.own_id, &column.host, &column.device.driver, column.device.limits_setting)
                    == (&device.id, &context.host.id, &device.driver, device.limits_setting)
                    && column.cases.is_disjoint(&cases)
            };
            let at = columns.iter().position(is_same).unwrap_or_else(|| {
                let id = match columns.iter().filter(|column| column.own_id == device.id).count() {
                    0 => device.id.clone(),
                    twins => format!("{}#{}", device.id, twins + 1),
                };
                let (own_id, host) = (device.id.clone(), context.host.id.clone());
                columns.push(Column {
                    device: DeviceInfo { id, ..device.clone() },
                    own_id,
                    host,
                    cases: HashSet::new(),
                });
                columns.len() - 1
            });
            columns[at].cases.extend(cases);
            names.insert(device.id.clone(), columns[at].device.id.clone());
        }
    }
    names
}
