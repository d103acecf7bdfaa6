//! Merge-path against row-based schedules.

use std::collections::BTreeMap;

use super::console::{device_label, table, telling_settings};
use super::units::duration;
use crate::record::{Balance, Record, Results, RowStats, Timing};
use crate::spec::{Backend, Dtype, Op, Schedule};

/// Smaller differences than this do not repeat from one run to the next.
const MARGIN: f64 = 1.03;

/// A timed kernel that told how it divided its work.
#[derive(Clone, Copy)]
pub(super) struct Entrant<'a> {
    pub record: &'a Record,
    pub timing: &'a Timing,
    pub balance: &'a Balance,
}

/// The schedules that ran one input on one device.
pub(super) struct Contest<'a> {
    pub stats: &'a RowStats,
    pub entrants: Vec<Entrant<'a>>,
}

impl<'a> Contest<'a> {
    pub fn best(&self, schedule: Schedule) -> Option<Entrant<'a>> {
        let entrants = self.entrants.iter().filter(|entrant| entrant.balance.schedule == schedule);
        entrants
            .min_by(|left, right| left.timing.median_s.total_cmp(&right.timing.median_s))
            .copied()
    }
}

/// In the order that they ran.
pub(super) fn contests(results: &Results) -> Vec<Contest<'_>> {
    let (mut contests, mut places) = (Vec::new(), BTreeMap::new());
    for record in &results.records {
        let matrix = record.matrix.as_ref().and_then(|key| results.matrices.get(key));
        let (Some(timing), Some(balance), Some(matrix)) = (&record.timing, &record.balance, matrix)
        else {
            continue;
        };
        let place = *places
            .entry((&record.adapter, record.op, record.dtype, &record.input))
            .or_insert_with(|| {
                contests.push(Contest { stats: &matrix.stats, entrants: Vec::new() });
                contests.len() - 1
            });
        contests[place].entrants.push(Entrant { record, timing, balance });
    }
    contests
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Wins,
    /// The two intervals overlap, or come within `MARGIN` of it.
    Ties,
    Loses,
}

/// Merge-path and the best row-based kernel at one skew.
pub(super) struct Point<'a> {
    pub stats: &'a RowStats,
    rows: Entrant<'a>,
    merge: Entrant<'a>,
    pub entrants: Vec<Entrant<'a>>,
}

impl Point<'_> {
    fn outcome(&self) -> Outcome {
        match (self.merge.timing, self.rows.timing) {
            (merge, rows) if merge.high_s * MARGIN < rows.low_s => Outcome::Wins,
            (merge, rows) if merge.low_s > rows.high_s * MARGIN => Outcome::Loses,
            _ => Outcome::Ties,
        }
    }

    fn speedup(&self) -> f64 {
        self.rows.timing.median_s / self.merge.timing.median_s
    }

    fn cells(&self) -> Vec<String> {
        let spread = |entrant: Entrant<'_>| {
            format!(
                "{:.1}, {:.0}% idle",
                entrant.balance.work_max_over_mean,
                100.0 * entrant.balance.idle_lane_share
            )
        };
        vec![
            format!("{:.2}", self.stats.row_len_cv),
            self.stats.max_row_len.to_string(),
            self.rows.record.kernel.clone(),
            duration(self.rows.timing.median_s),
            spread(self.rows),
            duration(self.merge.timing.median_s),
            spread(self.merge),
            format!(
                "{:.2}x{}",
                self.speedup(),
                if self.outcome() == Outcome::Ties { " (tie)" } else { "" }
            ),
        ]
    }
}

/// One series of inputs on one device, by rising skew. It has at least one point.
pub(super) struct Sweep<'a> {
    name: &'a str,
    pub points: Vec<Point<'a>>,
}

pub(super) fn sweeps(results: &Results) -> Vec<Sweep<'_>> {
    let mut sweeps: BTreeMap<(&str, Op, Dtype, &str, &str), Vec<Point<'_>>> = BTreeMap::new();
    for contest in contests(results) {
        let (Some(rows), Some(merge)) =
            (contest.best(Schedule::RowBased), contest.best(Schedule::MergePath))
        else {
            continue;
        };
        let Record { adapter, op, dtype, sweep: Some(sweep), input, .. } = merge.record else {
            continue;
        };
        let settings = input.split_once('@').map_or("", |(_, settings)| settings);
        let point = Point { stats: contest.stats, rows, merge, entrants: contest.entrants };
        sweeps.entry((adapter, *op, *dtype, sweep, settings)).or_default().push(point);
    }
    let mut sweeps: Vec<_> =
        sweeps.into_iter().map(|(key, points)| Sweep { name: key.3, points }).collect();
    for sweep in &mut sweeps {
        sweep
            .points
            .sort_by(|left, right| left.stats.row_len_cv.total_cmp(&right.stats.row_len_cv));
    }
    sweeps
}

impl Sweep<'_> {
    /// Any of its records, for what they have in common.
    pub fn record(&self) -> &Record {
        self.points[0].merge.record
    }

    pub fn title(&self) -> String {
        let record @ Record { op, dtype, input, .. } = self.record();
        format!(
            "{op} {dtype}{} on {}, {}",
            telling_settings(input),
            device_label(record),
            self.name
        )
    }

    pub fn is_split(&self) -> bool {
        self.points.iter().any(|point| point.merge.balance.workers > 1)
    }

    fn findings(&self) -> Vec<(f64, Outcome, f64)> {
        self.points
            .iter()
            .map(|point| (point.stats.row_len_cv, point.outcome(), point.speedup()))
            .collect()
    }

    /// The point from which merge-path wins at every higher skew.
    pub fn first_of_wins(&self) -> Option<usize> {
        Some(first_of_wins(&self.findings()))
            .filter(|first| *first < self.points.len() && self.is_split())
    }

    pub fn conclusion(&self) -> String {
        if !self.is_split() {
            return "too small to split among workers; try the large size.".into();
        }
        let times = || self.points.iter().map(|point| point.merge.timing.median_s);
        let spread = times().fold(0.0, f64::max) / times().fold(f64::INFINITY, f64::min);
        format!("{} Its time varies {spread:.2}x.", crossover(&self.findings()))
    }
}

/// For each sweep and device, a sentence on the crossover. On a real GPU, its table too.
pub(super) fn summary(results: &Results) -> String {
    let describe = |sweep: &Sweep<'_>| {
        let sentence = format!("{}: {}", sweep.title(), sweep.conclusion());
        if sweep.record().software || sweep.record().backend == Backend::Cpu || !sweep.is_split() {
            return sentence;
        }
        let heading = [
            "row CV",
            "longest",
            "best row-based",
            "time",
            "max/mean work",
            "merge-path",
            "max/mean work",
            "speed-up",
        ];
        let rows = [heading.map(String::from).to_vec()]
            .into_iter()
            .chain(sweep.points.iter().map(Point::cells));
        format!("{sentence}\n{}", table(rows))
    };
    let sections: Vec<String> = sweeps(results).iter().map(describe).collect();
    if sections.is_empty() {
        String::new()
    } else {
        format!("Load balance\n{}", sections.join("\n"))
    }
}

fn first_of_wins(findings: &[(f64, Outcome, f64)]) -> usize {
    findings.iter().rposition(|finding| finding.1 != Outcome::Wins).map_or(0, |last| last + 1)
}

/// `findings` are the row CV, merge-path's outcome and its speed-up, by rising skew.
fn crossover(findings: &[(f64, Outcome, f64)]) -> String {
    let first_of_wins = first_of_wins(findings);
    let verdict = match (first_of_wins.checked_sub(1), findings.get(first_of_wins)) {
        (None, _) => "merge-path wins at every skew.".to_owned(),
        (Some(before), Some(from)) => {
            format!(
                "merge-path wins from a row CV of {:.2} on, so the crossover is between {:.2} and that.",
                from.0, findings[before].0
            )
        }
        (Some(_), None) => {
            "there is no crossover: merge-path does not win at the highest skew.".to_owned()
        }
    };
    let losses: Vec<_> = findings.iter().filter(|finding| finding.1 == Outcome::Loses).collect();
    let worst = losses.iter().map(|loss| 1.0 / loss.2).fold(0.0, f64::max);
    let places = match losses.len() {
        0 => return verdict,
        all if all == findings.len() => "every skew".to_owned(),
        _ => format!(
            "CV {}",
            losses.iter().map(|loss| format!("{:.2}", loss.0)).collect::<Vec<_>>().join(", ")
        ),
    };
    format!("{verdict} It loses at {places}, by up to {worst:.2}x.")
}

#[cfg(test)]
mod tests {
    use super::Outcome::{Loses, Ties, Wins};
    use super::*;

    #[test]
    fn the_crossover_is_where_the_wins_become_unbroken_and_losses_are_stated() {
        assert_eq!(
            crossover(&[(0.0, Loses, 0.8), (1.0, Wins, 1.1), (2.0, Ties, 1.0), (9.0, Wins, 5.0)]),
            "merge-path wins from a row CV of 9.00 on, so the crossover is between 2.00 and that. It loses at CV 0.00, by up to 1.25x."
        );
        assert_eq!(
            crossover(&[(0.0, Wins, 2.0), (1.0, Wins, 3.0)]),
            "merge-path wins at every skew."
        );
        assert_eq!(
            crossover(&[(0.0, Loses, 0.5), (1.0, Loses, 0.9)]),
            "there is no crossover: merge-path does not win at the highest skew. It loses at every skew, by up to 2.00x."
        );
    }
}
