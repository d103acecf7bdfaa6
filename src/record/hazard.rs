//! A case's hazards, and the statements that it reached on the sanitizer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Check, Record, Results, Status};
use crate::spec::named_enum;

/// The largest input that the sanitizer is given, as `AnyInput::bulk` counts it.
pub(crate) const SANITIZER_BUDGET: u64 = 20_000;

named_enum! {
    pub(crate) enum HazardKind as "hazard" {
        Race = "race",
        OutOfBounds = "out_of_bounds",
        Uninitialized = "uninitialized",
        DivergentBarrier = "divergent_barrier",
        ForwardProgress = "forward_progress",
        EndlessLoop = "endless_loop",
        Portability = "portability",
    }
}

named_enum! {
    pub(crate) enum Severity as "severity" {
        /// It changes no status without `--strict`.
        Notice = "notice",
        Failure = "failure",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hazard {
    pub kind: HazardKind,
    pub severity: Severity,
    pub file: String,
    pub line: u32,
    /// Of a race's other access.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_line: Option<u32>,
    /// Present where that is in another file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_file: Option<String>,
    pub message: String,
    /// Its source lines, with carets.
    pub excerpt: String,
    pub cure: String,
}

impl HazardKind {
    /// As a finding's cause.
    pub fn cause(self) -> &'static str {
        match self {
            Self::Race => "a race",
            Self::OutOfBounds => "an access out of bounds",
            Self::Uninitialized => "a read of unwritten workgroup memory",
            Self::DivergentBarrier => "a barrier that some invocations miss",
            Self::ForwardProgress => "a wait for another workgroup or invocation",
            Self::EndlessLoop => "a loop that never ends",
            Self::Portability => "a shader that will not compile everywhere",
        }
    }
}

/// What the hazards of one finding share: their kind and their lines.
pub(crate) type HazardKey<'a> = (HazardKind, &'a str, u32, Option<&'a str>, Option<u32>);

impl Hazard {
    pub fn key(&self) -> HazardKey<'_> {
        (self.kind, &self.file, self.line, self.other_file.as_deref(), self.other_line)
    }

    pub fn is_failure(&self) -> bool {
        self.severity == Severity::Failure
    }

    /// All of it, over several lines.
    pub fn account(&self) -> String {
        let Self { kind, severity, message, excerpt, cure, .. } = self;
        format!("{kind} ({severity}): {message}\n{excerpt}\n{cure}")
    }
}

/// One of a user's shader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Statement {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The text of its line, if no invocation reached it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreached: Option<String>,
}

impl Record {
    /// Fails the case if a hazard calls for it. A result that is wrong as well stays the cause.
    pub fn weigh_hazards(&mut self, is_strict: bool) {
        let mut hazards = self.hazards.iter();
        let failure = hazards.clone().find(|hazard| hazard.is_failure());
        let Some(Hazard { kind, file, line, message, .. }) =
            failure.or(hazards.next().filter(|_| is_strict))
        else {
            return;
        };
        let hazard = format!("{kind} at {file}:{line}: {message}");
        if matches!(self.status, Status::Pass | Status::Skip) {
            (self.check, self.weak_evidence) = (Some(Check::Hazard), None);
            self.conclude(Status::Fail, hazard);
        }
        self.is_strict = is_strict;
    }

    /// Whether this hazard of its own is enough to fail it.
    pub fn fails_by(&self, hazard: &Hazard) -> bool {
        hazard.is_failure() || self.is_strict
    }
}

impl Results {
    /// By file and line, the text of each line with a statement that no case reached.
    pub fn unreached_lines(&self) -> BTreeMap<(&str, u32), &str> {
        let mut statements = BTreeMap::new();
        for Statement { file, line, column, unreached } in
            self.records.iter().flat_map(|record| &record.statements)
        {
            let known = statements.entry((&**file, *line, *column)).or_insert(unreached.as_deref());
            *known = known.and(unreached.as_deref());
        }
        let lines = statements.into_iter();
        lines.filter_map(|((file, line, _), text)| Some(((file, line), text?))).collect()
    }
}
