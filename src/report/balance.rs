//! Merge-path against row-based schedules.

use std::collections::BTreeMap;

use super::comparison::Outcome;
use super::console::{Section, device_label, telling_settings};
use super::race::AUTO;
use super::units::{duration, percent, ratio};
use crate::record::{Balance, Record, Results, RowStats, Timing};
use crate::spec::{Backend, Dtype, Op, Schedule};

/// A timed kernel whose schedule is known.
#[derive(Clone, Copy)]
pub(super) struct Entrant<'a> {
    pub record: &'a Record,
    pub timing: &'a Timing,
    pub schedule: Schedule,
    /// Absent only for `filled_rows`, in results from before it reported its partition.
    pub balance: Option<&'a Balance>,
}

impl<'a> Entrant<'a> {
    fn of(results: &Results, record: &'a Record) -> Option<Self> {
        let (timing, balance) = (record.timing.as_ref()?, record.balance.as_ref());
        let is_filled_rows = (record.op, &*record.kernel) == (Op::Spmv, "filled_rows")
            && !results.context_of(record).own_kernels.contains(&record.kernel_key());
        let schedule = balance.map(|balance| balance.schedule);
        let schedule = schedule.or(is_filled_rows.then_some(Schedule::RowBased))?;
        Some(Self { record, timing, schedule, balance })
    }

    pub fn with_partition_s(&self) -> f64 {
        let Timing { median_s, analysis_s, .. } = self.timing;
        self.balance.map_or(median_s + analysis_s, |balance| balance.with_partition_s)
    }

    pub fn spread(&self) -> String {
        self.balance.map_or("not recorded".into(), |balance| {
            format!("{:.1}, {} idle", balance.work_max_over_mean, percent(balance.idle_lane_share))
        })
    }
}

/// The schedules that ran one input on one device.
pub(super) struct Contest<'a> {
    pub stats: &'a RowStats,
    pub entrants: Vec<Entrant<'a>>,
    /// It runs one of the schedules, and so stands beside the contest.
    pub auto: Option<(&'a Record, &'a Timing)>,
}

impl<'a> Contest<'a> {
    pub fn best(&self, schedule: Schedule) -> Option<Entrant<'a>> {
        let entrants = self.entrants.iter().filter(|entrant| entrant.schedule == schedule);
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
        let (Some(timing), Some(matrix)) = (&record.timing, matrix) else { continue };
        let place = *places
            .entry((&record.adapter, record.op, record.dtype, &record.input))
            .or_insert_with(|| {
                contests.push(Contest { stats: &matrix.stats, entrants: Vec::new(), auto: None });
                contests.len() - 1
            });
        match Entrant::of(results, record) {
            Some(entrant) => contests[place].entrants.push(entrant),
            None if record.kernel == AUTO => contests[place].auto = Some((record, timing)),
            None => {}
        }
    }
    contests
}

/// Merge-path and the best row-based kernel at one skew.
pub(super) struct Point<'a> {
    pub contest: Contest<'a>,
    rows: Entrant<'a>,
    merge: Entrant<'a>,
}

impl Point<'_> {
    fn row_len_cv(&self) -> f64 {
        self.contest.stats.row_len_cv
    }

    pub fn skew(&self) -> String {
        skew(self.contest.stats)
    }

    fn outcome(&self) -> Outcome {
        Outcome::of(self.merge.timing, self.rows.timing)
    }

    fn speedup(&self) -> f64 {
        self.rows.timing.median_s / self.merge.timing.median_s
    }

    fn auto_variant(&self) -> Option<&str> {
        self.contest.auto?.0.variant.as_deref()
    }

    fn cells(&self) -> Vec<String> {
        vec![
            self.skew(),
            self.contest.stats.max_row_len.to_string(),
            self.rows.record.kernel.clone(),
            duration(self.rows.timing.median_s),
            self.rows.spread(),
            duration(self.merge.timing.median_s),
            self.merge.spread(),
            format!("{}x{}", ratio(self.speedup()), self.outcome().remark()),
            self.auto_variant().unwrap_or("").into(),
            self.contest.auto.map(|(_, timing)| duration(timing.median_s)).unwrap_or_default(),
        ]
    }
}

pub(super) fn skew(stats: &RowStats) -> String {
    format!("{:.2}", stats.row_len_cv)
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
        let point = Point { contest, rows, merge };
        sweeps.entry((adapter, *op, *dtype, sweep, settings)).or_default().push(point);
    }
    let mut sweeps: Vec<_> =
        sweeps.into_iter().map(|(key, points)| Sweep { name: key.3, points }).collect();
    for sweep in &mut sweeps {
        sweep.points.sort_by(|left, right| left.row_len_cv().total_cmp(&right.row_len_cv()));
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

    /// As `title`, but the same on every device.
    pub fn subject(&self) -> String {
        let Record { op, dtype, input, .. } = self.record();
        format!("{op} {dtype}{}, {}", telling_settings(input), self.name)
    }

    pub fn is_split(&self) -> bool {
        self.points
            .iter()
            .any(|point| point.merge.balance.is_some_and(|balance| balance.workers > 1))
    }

    fn findings(&self) -> Vec<(f64, Outcome, f64)> {
        self.points
            .iter()
            .map(|point| (point.row_len_cv(), point.outcome(), point.speedup()))
            .collect()
    }

    /// The point from which merge-path wins at every higher skew.
    pub fn first_of_wins(&self) -> Option<usize> {
        Some(first_of_wins(&self.findings()))
            .filter(|first| *first < self.points.len() && self.is_split())
    }

    pub fn worst_loss(&self) -> Option<f64> {
        worst_loss(&self.findings()).filter(|_| self.is_split())
    }

    pub fn conclusion(&self) -> String {
        if !self.is_split() {
            return "too small to split among workers; try the large size.".into();
        }
        let times = || self.points.iter().map(|point| point.merge.timing.median_s);
        let spread = times().fold(0.0, f64::max) / times().fold(f64::INFINITY, f64::min);
        format!("{} Its time varies {}x.", crossover(&self.findings()), ratio(spread))
    }

    /// Which variant `auto` ran along the sweep, if it ran.
    pub fn choices_of_auto(&self) -> Option<String> {
        let stretch = |points: &[Point<'_>]| {
            let place = match points {
                [first, .., last] => format!("from CV {} to {}", first.skew(), last.skew()),
                _ => format!("at CV {}", points[0].skew()),
            };
            Some(format!("{} {place}", points[0].auto_variant()?))
        };
        let alike = self.points.chunk_by(|left, right| left.auto_variant() == right.auto_variant());
        let stretches: Vec<String> = alike.filter_map(stretch).collect();
        (!stretches.is_empty()).then(|| stretches.join("; "))
    }

    pub fn table(&self) -> Section {
        let heading = [
            "row CV",
            "longest",
            "best row-based",
            "its time",
            "its max/mean work",
            "merge-path's time",
            "its max/mean work",
            "speed-up",
            "auto ran",
            "auto's time",
        ];
        Section::new("", heading, self.points.iter().map(Point::cells)).without_empty_columns()
    }
}

/// For each sweep and device, a sentence on the crossover. On a real GPU, its table too.
pub(super) fn summary(results: &Results) -> String {
    let describe = |sweep: &Sweep<'_>| {
        let sentence = format!("{}: {}", sweep.title(), sweep.conclusion());
        if sweep.record().software || sweep.record().backend == Backend::Cpu || !sweep.is_split() {
            let choices = sweep.choices_of_auto().map(|choices| format!(" auto ran {choices}."));
            return sentence + &choices.unwrap_or_default();
        }
        format!("{sentence}\n{}", sweep.table().for_console())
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

/// Merge-path's time over the best row-based kernel's, where that is highest and is no tie.
fn worst_loss(findings: &[(f64, Outcome, f64)]) -> Option<f64> {
    let losses = findings.iter().filter(|finding| finding.1 == Outcome::Loses);
    losses.map(|loss| 1.0 / loss.2).reduce(f64::max)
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
    let Some(worst) = worst_loss(findings) else { return verdict };
    let places = match losses.len() {
        all if all == findings.len() => "every skew".to_owned(),
        _ => format!(
            "CV {}",
            losses.iter().map(|loss| format!("{:.2}", loss.0)).collect::<Vec<_>>().join(", ")
        ),
    };
    format!("{verdict} It loses at {places}, by up to {}x.", ratio(worst))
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
