//! Which changes in time between two runs are more than noise.

use super::changes::Changes;
use crate::record::{Record, Results};

/// One case on one adapter, in both runs.
pub(super) struct Pair<'a> {
    pub before: &'a Record,
    pub after: &'a Record,
}

pub(super) fn compare(
    _old: &Results,
    _new: &Results,
    _pairs: &[Pair<'_>],
    _threshold: f64,
    _changes: &mut Changes,
) {
}
