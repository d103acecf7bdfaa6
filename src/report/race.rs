//! Which kernel is fastest on one input, if any is.

use std::collections::{HashMap, HashSet};

use super::comparison::{Outcome, Timed};
use crate::record::Record;

/// The kernel that picks one of the others for each input.
pub(super) const AUTO: &str = "auto";

/// All that was timed on one input and one adapter, and the peers on the same hardware.
pub(super) struct Race<'a> {
    /// By rising cost. There is at least one.
    pub entrants: Vec<&'a Timed<'a>>,
    /// The adapter's first, for what they have in common.
    pub record: &'a Record,
}

/// In the order that they ran.
pub(super) fn races<'a>(timed: &'a [Timed<'a>]) -> Vec<Race<'a>> {
    let (mut fields, mut places) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (index, Timed { record, peers, .. }) in timed.iter().enumerate() {
        let key = (&record.adapter, record.op, record.dtype, &record.input);
        let place = *places.entry(key).or_insert(fields.len());
        if place == fields.len() {
            fields.push(Vec::new());
        }
        for entrant in [&index].into_iter().chain(peers) {
            if !fields[place].contains(entrant) {
                fields[place].push(*entrant);
            }
        }
    }
    let race = |field: Vec<usize>| {
        let mut entrants: Vec<_> = field.iter().map(|index| &timed[*index]).collect();
        entrants.sort_by(|left, right| left.cost.median_s.total_cmp(&right.cost.median_s));
        Race { entrants, record: timed[field[0]].record }
    };
    fields.into_iter().map(race).collect()
}

impl<'a> Race<'a> {
    /// Those that lose to no other. More than one is a tie.
    pub fn leaders(&self) -> Vec<&'a Record> {
        let is_beaten = |own: &Timed<'_>| {
            let mut others = self.entrants.iter();
            others.any(|other| Outcome::by_cost(own.cost, other.cost) == Outcome::Loses)
        };
        self.entrants.iter().filter(|own| !is_beaten(own)).map(|own| own.record).collect()
    }

    pub fn verdict(&self) -> String {
        let names: Vec<String> = self.leaders().into_iter().map(kernel_label).collect();
        match (&names[..], self.entrants.len()) {
            ([name], 1) => format!("{name} (no other was timed)"),
            ([name], _) => name.clone(),
            _ => format!("tie: {}", names.join(", ")),
        }
    }

    /// The one with the least cost that is not a peer.
    pub fn best_own(&self) -> Option<&'a Timed<'a>> {
        self.entrants.iter().copied().find(|entrant| !entrant.record.peer)
    }

    /// The user's kernels, with only the fastest of those that were tuned together.
    pub fn users(&self) -> impl Iterator<Item = &'a Timed<'a>> {
        let mut families = HashSet::new();
        let users = self.entrants.iter().copied().filter(|entrant| entrant.is_users);
        users.filter(move |entrant| entrant.family.is_none_or(|name| families.insert(name)))
    }

    pub fn auto(&self) -> Option<&'a Timed<'a>> {
        self.entrants.iter().copied().find(|entrant| entrant.record.kernel == AUTO)
    }
}

pub(super) fn kernel_label(record: &Record) -> String {
    format!("{}{}", record.kernel, if record.peer { " (peer)" } else { "" })
}
