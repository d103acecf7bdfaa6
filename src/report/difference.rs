//! Finds what differs between two runs. docs/ci.md gives the rules.

use std::collections::{BTreeSet, HashMap};

use super::changes::{Changes, Kind};
use super::drift::{self, Pair};
use crate::record::{Evidence, Record, Results, Status};
use crate::spec::Dtype;

/// An error must grow this many times over to count, since orders of summation differ by less.
const ERROR_GROWTH: f64 = 4.0;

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
        let rounding = match after.dtype {
            Dtype::F64 => f64::EPSILON,
            Dtype::F32 => f32::EPSILON.into(),
            Dtype::F16 => half::f16::EPSILON.into(),
            Dtype::U32 | Dtype::I32 => 0.0,
        };
        // Either figure alone can jump by chance: one under cancellation, the other in a short sum.
        let has_grown = new.normwise_error > ERROR_GROWTH * old.normwise_error.max(rounding)
            && new.max_error_over_bound > ERROR_GROWTH * old.max_error_over_bound;
        let [old_room, new_room] = [before, after].map(|it| it.tolerance?.caveat());
        if let Some(room) = new_room.filter(|room| Some(room) != old_room.as_ref()) {
            self.notes.insert(format!("{} now passes with {room}.", after.kernel_key()));
        }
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
