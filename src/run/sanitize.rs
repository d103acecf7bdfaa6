//! A case on the sanitizer: run in each legal way that could change its result, with its hazards kept.

use super::case::Ending;
use crate::backend::Device;
use crate::kernels::engine::SHADER_FOLDER;
use crate::record::{Hazard, HazardKind, Record, SANITIZER_BUDGET, Severity, Statement, Status};
use crate::sanitizer::{self, Execution, Order, Report};

/// A kernel that needs more for each unit of the budget is left to the drivers too.
const STEPS_PER_UNIT: u64 = 10_000;
/// Invocations take ten times as long one at a time, so only a case that is this short runs that way.
const STEPS_PER_UNIT_TO_REORDER: u64 = 250;

/// Calls `attempt` once on any other device. Its first argument says whether this is a repeat, and
/// it fills in the record that it is given.
pub(super) fn in_each_execution(
    device: &Device,
    bulk: u64,
    record: &mut Record,
    mut attempt: impl FnMut(bool, &mut Record) -> Result<(), Ending>,
) -> Result<(), Ending> {
    let Some((gpu, sanitizer)) =
        device.gpu().ok().and_then(|gpu| Some((gpu, gpu.sanitizer.as_ref()?)))
    else {
        return attempt(false, record);
    };
    let (blank, usual) = (record.clone(), Execution::default());
    let units = bulk.max(SANITIZER_BUDGET);
    let mut run = |execution: Execution, record: &mut Record| {
        sanitizer.set_execution(execution);
        sanitizer.set_budget(Some(units.saturating_mul(STEPS_PER_UNIT)));
        let ending = attempt(execution != usual, record);
        // A case that ends early leaves work and errors behind, which are not the next one's.
        let _ = gpu.wait();
        let report = sanitizer.take_report();
        (overrule(ending, &report, record), report)
    };
    let (mut ending, report) = run(usual, record);
    let (mut hazards, mut statements) = (Vec::new(), report.statements.clone());
    add_hazards(&mut hazards, &report, "");
    let is_short = report.steps <= units.saturating_mul(STEPS_PER_UNIT_TO_REORDER);
    let is_affordable = |execution: &Execution| is_short || execution.order == Order::InStep;
    for execution in report.other_executions().into_iter().filter(is_affordable) {
        if ending.is_err() {
            break;
        }
        let (mut repeat, condition) = (blank.clone(), format!("with {}, ", difference(execution)));
        let (outcome, report) = run(execution, &mut repeat);
        add_hazards(&mut hazards, &report, &condition);
        for (place, is_reached) in report.statements {
            *statements.entry(place).or_default() |= is_reached;
        }
        if let Err((status, message)) = outcome {
            (*record, ending) = (repeat, Err((status, condition + &message)));
        }
    }
    if ending.is_ok()
        && record.message.is_empty()
        && !report.other_executions().iter().all(is_affordable)
    {
        record.message = Record::ONE_ORDER.into();
    }
    let own = statements.into_iter().filter(|(place, _)| !place.file.starts_with(SHADER_FOLDER));
    let statement = |(place, is_reached): (sanitizer::Place, bool)| Statement {
        file: place.file.to_string(),
        line: place.line,
        column: place.column,
        unreached: (!is_reached).then_some(place.text),
    };
    (record.hazards, record.statements) = (hazards, own.map(statement).collect());
    ending
}

/// A result means nothing where the sanitizer did not do all the work.
fn overrule(
    ending: Result<(), Ending>,
    report: &Report,
    record: &mut Record,
) -> Result<(), Ending> {
    use sanitizer::HazardKind::{EndlessLoop, ForwardProgress};
    let is_stuck = report.hazards.iter().any(|it| matches!(it.kind, EndlessLoop | ForwardProgress));
    let reason = match report.refusals.first() {
        Some(refusal) => refusal.clone(),
        None if report.is_over_budget => "it takes more steps than the sanitizer allows".into(),
        // The hazard fails the case.
        None if is_stuck => "a dispatch could not finish".into(),
        None => return ending,
    };
    (record.check, record.accuracy, record.output_hash) = (None, None, None);
    Err((Status::Skip, reason))
}

/// How it differs from the usual execution.
fn difference(execution: Execution) -> String {
    let usual = Execution::default();
    match (execution.subgroup_size == usual.subgroup_size, execution.order == usual.order) {
        (true, _) => execution.order.to_string(),
        (_, true) => format!("subgroup size {}", execution.subgroup_size),
        _ => execution.to_string(),
    }
}

fn add_hazards(hazards: &mut Vec<Hazard>, report: &Report, condition: &str) {
    for found in &report.hazards {
        let (place, other) = (&found.place, found.other.as_ref());
        let hazard = Hazard {
            kind: found.kind.name().parse::<HazardKind>().expect("records name every kind"),
            severity: match found.severity {
                sanitizer::Severity::Notice => Severity::Notice,
                sanitizer::Severity::Failure => Severity::Failure,
            },
            file: place.file.to_string(),
            line: place.line,
            other_line: other.map(|other| other.line),
            other_file: other.filter(|it| it.file != place.file).map(|it| it.file.to_string()),
            message: format!("{condition}{}", found.message),
            excerpt: found.excerpt(),
            cure: found.cure.into(),
        };
        match hazards.iter_mut().find(|known| known.key() == hazard.key()) {
            Some(known) if known.severity < hazard.severity => *known = hazard,
            Some(_) => {}
            None => hazards.push(hazard),
        }
    }
}
