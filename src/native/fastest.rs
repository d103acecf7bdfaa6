//! Choosing among a peer's algorithms.

use crate::backend::{Elapsed, JobError};

/// The candidate with the least time per run, or the first one's fault if none can run.
pub(super) fn fastest<C>(
    candidates: impl Iterator<Item = Result<C, JobError>>,
    mut run: impl FnMut(&mut C, u32) -> Result<Elapsed, JobError>,
) -> Result<C, JobError> {
    const ROUNDS: usize = 5;
    const ROUND_S: f64 = 2e-4;
    let mut trial = |mut candidate: C| {
        // The first run loads the algorithm's code.
        run(&mut candidate, 1)?;
        let mut best = run(&mut candidate, 1)?.seconds();
        let batch = (ROUND_S / best).clamp(1.0, 8.0) as u32;
        for _ in 0..ROUNDS {
            best = best.min(run(&mut candidate, batch)?.seconds() / f64::from(batch));
        }
        Ok((best, candidate))
    };
    let trials = candidates.map(|candidate| candidate.and_then(&mut trial));
    let winner = trials.reduce(|leader, next| match (&leader, &next) {
        (Ok((leading, _)), Ok((seconds, _))) if seconds < leading => next,
        (Err(_), Ok(_)) => next,
        _ => leader,
    });
    winner.expect("every operation has an algorithm").map(|(_, candidate)| candidate)
}
