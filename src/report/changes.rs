//! What differs between two runs. docs/ci.md gives the rules.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::drift::{self, Pair};
use super::units::counted;
use crate::record::{Evidence, Record, Results, Status};
use crate::spec::Dtype;

const SHOWN: usize = 10;
/// An error must grow this many times over to count, since orders of summation differ by less.
const ERROR_GROWTH: f64 = 4.0;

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
    /// `threshold` is the least ratio of times that counts.
    pub fn between(old: &Results, new: &Results, threshold: f64) -> Self {
        let mut changes = Self::default();
        new.objections()
            .into_iter()
            .for_each(|objection| changes.push(Kind::Unfinished, objection));
        if !old.context.complete {
            changes
                .notes
                .insert("The old run is incomplete, so its missing cases are not compared.".into());
        }
        let successors = successors(old, new);
        let mut unmatched: HashMap<_, _> =
            new.records.iter().map(|record| ((&*record.id, &*record.adapter), record)).collect();
        let mut pairs = Vec::new();
        for before in &old.records {
            match unmatched.remove(&(&*before.id, successors[&*before.adapter])) {
                Some(after) => {
                    changes.compare(before, after);
                    pairs.push(Pair { before, after });
                }
                None if before.status == Status::Skip => {}
                None => changes.note(Kind::Vanished, before, ""),
            }
        }
        for after in new
            .records
            .iter()
            .filter(|record| unmatched.contains_key(&(&*record.id, &*record.adapter)))
        {
            match after.status {
                Status::Skip => {}
                status if status.is_failure() => {
                    changes.note(Kind::NewFailure, after, &after.message)
                }
                _ => changes.note(Kind::Added, after, ""),
            }
        }
        drift::compare(old, new, &pairs, threshold, &mut changes);
        changes
    }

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

    fn compare(&mut self, before: &Record, after: &Record) {
        use Status::{Known, Pass, Skip, UnexpectedPass};
        let kind = match (before.status, after.status) {
            (Pass, Pass) => {
                if before.timing.is_some() && after.timing.is_none() {
                    self.note(Kind::Untimed, after, "");
                }
                return self.compare_accuracy(before, after);
            }
            (Skip, Skip) | (Known, Known) | (UnexpectedPass, Pass) => return,
            (_, Skip) => Kind::Skipped,
            (Skip, Pass | Known) => Kind::Added,
            (_, Pass) => Kind::Fixed,
            (Pass, Known) if after.evidence() == Evidence::None => Kind::Skipped,
            (Pass | UnexpectedPass, Known) => Kind::NewlyKnown,
            (Pass | Skip | Known, _) => Kind::NewFailure,
            (UnexpectedPass, now) if now != UnexpectedPass => Kind::NewFailure,
            _ => Kind::StillFailing,
        };
        self.note(kind, after, &after.message);
    }

    fn compare_accuracy(&mut self, before: &Record, after: &Record) {
        let (Some(old), Some(new)) = (&before.accuracy, &after.accuracy) else { return };
        if before.input_hash != after.input_hash {
            self.notes.insert("Accuracy and speed are not compared where the inputs differ, as they do between seeds.".into());
            return;
        }
        let rounding = if after.dtype == Dtype::F64 { f64::EPSILON } else { f32::EPSILON.into() };
        // Either figure alone can jump by chance: one under cancellation, the other in a short sum.
        let has_grown = new.normwise_error > ERROR_GROWTH * old.normwise_error.max(rounding)
            && new.max_error_over_bound > ERROR_GROWTH * old.max_error_over_bound;
        if new.unchecked > old.unchecked {
            self.note(
                Kind::LessAccurate,
                after,
                &format!("unchecked elements went from {} to {}", old.unchecked, new.unchecked),
            );
        } else if has_grown {
            let detail = format!(
                "normwise error went from {:.1e} to {:.1e}, and error over bound from {:.1e} to {:.1e}",
                old.normwise_error,
                new.normwise_error,
                old.max_error_over_bound,
                new.max_error_over_bound
            );
            self.note(Kind::LessAccurate, after, &detail);
        }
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

/// Each old adapter's id in the new run: its own, or that of the only adapter to have taken its
/// place on the same backend.
fn successors<'a>(old: &'a Results, new: &'a Results) -> HashMap<&'a str, &'a str> {
    let used = |results: &'a Results| -> BTreeSet<_> {
        results.records.iter().map(|record| (record.backend, &*record.adapter)).collect()
    };
    let (before, after) = (used(old), used(new));
    let successor = |&(backend, id): &(_, &'a str)| {
        let gone = before.difference(&after).filter(|other| other.0 == backend);
        let come: Vec<_> = after.difference(&before).filter(|other| other.0 == backend).collect();
        let is_replaced = gone.map(|other| other.1).eq([id]) && come.len() == 1;
        (id, if is_replaced { come[0].1 } else { id })
    };
    before.iter().map(successor).collect()
}
