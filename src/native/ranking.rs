//! Choosing among a peer's algorithms.

use crate::backend::{Cuda, Elapsed, JobError, conditions};

/// The candidates that can run, the cheapest first.
pub(super) struct Ranking<C> {
    pub best: C,
    rest: std::vec::IntoIter<C>,
}

impl<C> Ranking<C> {
    pub fn of_one(only: C) -> Self {
        Self { best: only, rest: Vec::new().into_iter() }
    }

    /// # Errors
    /// The first candidate's fault, if none can run.
    pub fn by(
        candidates: impl Iterator<Item = Result<C, JobError>>,
        mut cost: impl FnMut(&C) -> Result<f64, JobError>,
    ) -> Result<Self, JobError> {
        let (mut costed, mut first_fault) = (Vec::new(), None);
        for candidate in candidates {
            match candidate.and_then(|candidate| Ok((cost(&candidate)?, candidate))) {
                Ok(entry) => costed.push(entry),
                Err(fault) => _ = first_fault.get_or_insert(fault),
            }
        }
        costed.sort_by(|left, right| left.0.total_cmp(&right.0));
        let mut rest = Vec::from_iter(costed.into_iter().map(|(_, it)| it)).into_iter();
        let best = rest.next().ok_or_else(|| first_fault.expect("there is always a candidate"))?;
        Ok(Self { best, rest })
    }

    /// Gives up the best for the next, if there is one.
    pub fn fall_back(&mut self) -> bool {
        self.rest.next().map(|next| self.best = next).is_some()
    }
}

/// Brief timings of one case's candidates, hot or cold as the chosen one will be timed.
pub(super) struct Trials<'a> {
    cuda: &'a Cuda,
    least_s: f64,
}

impl<'a> Trials<'a> {
    pub fn on(cuda: &'a Cuda) -> Self {
        Self { cuda, least_s: f64::INFINITY }
    }

    /// Seconds per run.
    pub fn time(
        &mut self,
        mut run: impl FnMut(u32) -> Result<Elapsed, JobError>,
    ) -> Result<f64, JobError> {
        const ROUNDS: usize = 5;
        const ROUND_S: f64 = 2e-4;
        let is_cold = conditions().cold;
        let mut round = |batch: u32| {
            if is_cold {
                self.cuda.flush_cache()?;
            }
            run(batch).map(|elapsed| elapsed.seconds() / f64::from(batch))
        };
        // The first run loads the algorithm's code.
        round(1)?;
        let mut best = round(1)?;
        let batch = if is_cold { 1 } else { (ROUND_S / best).clamp(1.0, 8.0) as u32 };
        for _ in 0..ROUNDS {
            best = best.min(round(batch)?);
            // More rounds would not close such a gap, and the slowest take the most time.
            if best > ROUND_S.max(3.0 * self.least_s) {
                break;
            }
        }
        self.least_s = self.least_s.min(best);
        Ok(best)
    }
}

#[test]
fn those_that_run_are_tried_from_the_cheapest_on() {
    let refusal = |cost: &f64| JobError::Unsupported(cost.to_string());
    let cost = |cost: &f64| if *cost < 0.0 { Err(refusal(cost)) } else { Ok(*cost) };
    let mut ranking = Ranking::by([-1.0, 3.0, 2.0].into_iter().map(Ok), cost).unwrap();
    assert_eq!(ranking.best, 2.0);
    assert_eq!((ranking.fall_back(), ranking.best), (true, 3.0));
    assert_eq!((ranking.fall_back(), ranking.best), (false, 3.0));
    assert_eq!(Ranking::by([-1.0, -2.0].into_iter().map(Ok), cost).err(), Some(refusal(&-1.0)));
}
