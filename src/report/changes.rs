//! A list of what differs between two runs, by kind.

use std::collections::{BTreeMap, BTreeSet};

use super::units::counted;
use crate::record::{Record, Status};

const SHOWN: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Fixed,
    Added,
    Faster,
    NewlyKnown,
    StillFailing,
    InAPeer,
    Slower,
    Untimed,
    LessAccurate,
    Skipped,
    Vanished,
    NewFailure,
    Unfinished,
}

impl Kind {
    fn is_regression(self) -> bool {
        self >= Self::Slower
    }

    fn title(self) -> &'static str {
        match self {
            Self::Fixed => "Fixed",
            Self::Added => "Newly checked",
            Self::Faster => "Faster",
            Self::NewlyKnown => "Passed before, and now known to fail",
            Self::StillFailing => "Still failing",
            Self::InAPeer => "Worse in a peer",
            Self::Slower => "Slower",
            Self::Untimed => "No longer timed",
            Self::LessAccurate => "Lost accuracy",
            Self::Skipped => "Became skips",
            Self::Vanished => "Vanished",
            Self::NewFailure => "New failures",
            Self::Unfinished => "The new run cannot pass",
        }
    }
}

#[derive(Default)]
pub(crate) struct Changes {
    lines: BTreeMap<Kind, Vec<String>>,
    pub(super) notes: BTreeSet<String>,
}

impl Changes {
    pub(super) fn push(&mut self, kind: Kind, line: String) {
        self.lines.entry(kind).or_default().push(line);
    }

    pub(super) fn note(&mut self, kind: Kind, record: &Record, detail: &str) {
        let is_excused = record.peer && kind.is_regression() && record.status != Status::Error;
        let detail = if detail.is_empty() { String::new() } else { format!(": {detail}") };
        let what =
            if is_excused { format!(" ({})", kind.title().to_lowercase()) } else { String::new() };
        self.push(
            if is_excused { Kind::InAPeer } else { kind },
            format!("{} on {}{what}{detail}", record.id, record.adapter),
        );
    }

    pub fn regressions(&self) -> usize {
        self.lines
            .iter()
            .filter(|(kind, _)| kind.is_regression())
            .map(|(_, lines)| lines.len())
            .sum()
    }

    /// The worst comes last, where the eye lands.
    pub fn describe(&self, shows_all: bool) -> String {
        let mut text: String = self.notes.iter().map(|note| format!("{note}\n")).collect();
        for (kind, lines) in &self.lines {
            let shown = if shows_all { lines.len() } else { SHOWN.min(lines.len()) };
            text += &format!("\n{} ({})\n", kind.title(), lines.len());
            text.extend(lines[..shown].iter().map(|line| format!("  {line}\n")));
            text.extend(
                (shown < lines.len())
                    .then(|| format!("  and {} more, which --all lists\n", lines.len() - shown)),
            );
        }
        let verdict = match self.regressions() {
            0 => "No regression.".into(),
            count => format!("{}.", counted(count, "regression")),
        };
        format!("{text}\n{verdict}").trim_start().into()
    }
}
