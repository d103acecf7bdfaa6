//! Cuts a failing case down to a small one that fails in the same way.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::op::Explicit;
use crate::record::Counterexample;
use crate::scalar::Scalar;

/// `fails` gives the message of a failure with the cause that is wanted, and otherwise `None`.
pub(super) fn shrink<T: Scalar>(
    case: Explicit<T>,
    budget: Duration,
    folder: Option<&Path>,
    fails: &mut dyn FnMut(&Explicit<T>) -> Option<String>,
) -> Option<Counterexample> {
    let (message, original_entries) = (fails(&case)?, case.entries());
    let mut search = Search { case, message, start: Instant::now(), budget, fails };
    let is_minimal = search.run().is_some();
    let Search { case, message, .. } = search;
    let folder = folder.filter(|folder| case.save(folder).is_ok());
    let [rows, cols] = case.shape();
    Some(Counterexample {
        input: case.input(folder).map(|input| input.to_string()),
        message,
        rows,
        cols,
        entries: case.entries(),
        original_entries,
        is_minimal,
        folder: folder.map(|folder| folder.display().to_string()),
        listing: case.listing(),
        law: None,
        sizes: None,
        found_in: None,
    })
}

struct Search<'a, T> {
    case: Explicit<T>,
    message: String,
    start: Instant,
    budget: Duration,
    fails: &'a mut dyn FnMut(&Explicit<T>) -> Option<String>,
}

/// Each of these returns `None` once the time is spent.
impl<T: Scalar> Search<'_, T> {
    /// Cuts out ever shorter stretches, and goes back to long ones whenever something has gone.
    fn run(&mut self) -> Option<()> {
        let mut parts = 1;
        loop {
            let longest =
                self.case.strands().into_iter().map(|strand| self.case.len_of(strand)).max();
            let is_finest = parts >= longest.unwrap_or(0);
            // Plain numbers come early, in case the time runs out before the finest cuts.
            let has_changed =
                self.cut(parts)? || ((is_finest || parts == 8) && self.make_plain()?);
            match (has_changed, is_finest) {
                (true, _) => parts = 1,
                (false, true) => return Some(()),
                (false, false) => parts *= 2,
            }
        }
    }

    fn adopt(&mut self, candidate: Explicit<T>) -> Option<bool> {
        (self.start.elapsed() < self.budget).then_some(())?;
        let message = (self.fails)(&candidate);
        Some(message.map(|message| (self.case, self.message) = (candidate, message)).is_some())
    }

    /// Tries each strand without each of its `parts`, from the last to the first.
    fn cut(&mut self, parts: usize) -> Option<bool> {
        let mut has_changed = false;
        for strand in self.case.strands() {
            let len = self.case.len_of(strand);
            // A coarser round has already tried each single item.
            if parts > 1 && parts / 2 >= len {
                continue;
            }
            let step = len.div_ceil(parts).max(1);
            for start in (0..len).step_by(step).rev() {
                let end = (start + step).min(self.case.len_of(strand));
                has_changed |= self.adopt(self.case.without(strand, start..end))?;
            }
        }
        Some(has_changed)
    }

    fn make_plain(&mut self) -> Option<bool> {
        let (mut way, mut has_changed) = (0, false);
        while let Some(plain) = self.case.plainer(way) {
            has_changed |= plain != self.case && self.adopt(plain)?;
            way += 1;
        }
        Some(has_changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::op::Problem;
    use crate::spec::Op;

    fn shrunk(budget: Duration) -> Counterexample {
        let input = "uniform:rows=300,cols=5000,per_row=9@values=uniform,alpha=2,beta=3";
        let case = Problem::<f32>::generate(Op::Spmv, input, 0).unwrap().explicit().unwrap();
        let mut has_far_column = |case: &Explicit<f32>| {
            let problem = case.problem().unwrap();
            problem.matrix()?.col_idx().iter().any(|column| *column >= 256).then(String::new)
        };
        shrink(case, budget, None, &mut has_far_column).unwrap()
    }

    #[test]
    fn only_what_the_fault_needs_is_left() {
        let found = shrunk(Duration::MAX);
        assert!(found.is_minimal);
        assert_eq!(
            found.listing.unwrap(),
            "A (1 x 257)\n  [0, 256] = 1\nx (257 x 1) is all 1\nalpha = 1, beta = 0"
        );
    }

    #[test]
    fn with_no_time_the_case_stays_whole() {
        let found = shrunk(Duration::ZERO);
        assert_eq!((found.is_minimal, found.entries, found.input), (false, 2700, None));
    }
}
