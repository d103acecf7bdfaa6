//! Over how many calls a kernel is ahead of its peer, once both have paid for their analysis.

use std::fmt;

use super::units::counted;
use crate::record::Timing;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ahead {
    Always,
    /// Its calls are quicker, and make up for its analysis once there are more than this many.
    After(u64),
    /// Its analysis is quicker, and makes up for this many calls.
    UpTo(u64),
    Never,
}

impl Ahead {
    /// By the medians.
    pub fn of(own: &Timing, peer: &Timing) -> Self {
        Self::by(own.analysis_s - peer.analysis_s, peer.median_s - own.median_s)
    }

    fn by(handicap_s: f64, gain_per_call_s: f64) -> Self {
        let level_at = handicap_s / gain_per_call_s;
        match (gain_per_call_s > handicap_s, gain_per_call_s) {
            (true, 0.0..) => Self::Always,
            (true, _) => Self::UpTo((level_at.ceil() - 1.0) as u64),
            (false, ..=0.0) => Self::Never,
            (false, _) => Self::After(level_at as u64),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Always => "always",
            Self::After(_) => "after",
            Self::UpTo(_) => "up to",
            Self::Never => "never",
        }
    }

    pub fn calls(self) -> Option<u64> {
        match self {
            Self::After(calls) | Self::UpTo(calls) => Some(calls),
            Self::Always | Self::Never => None,
        }
    }

    /// What a table sorts by: the calls for which it stays behind, in the long run.
    pub fn rank(self) -> f64 {
        match self {
            Self::Always => 0.0,
            Self::After(calls) => calls as f64,
            Self::UpTo(_) => f64::MAX / 2.0,
            Self::Never => f64::MAX,
        }
    }
}

impl fmt::Display for Ahead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        self.calls().map_or(Ok(()), |calls| write!(f, " {}", counted(calls as usize, "call")))
    }
}

#[test]
fn a_kernel_is_ahead_only_where_its_total_is_less() {
    for (handicap, gain, ahead) in [
        (0.5, 1.0, Ahead::Always),
        (-1.0, 0.0, Ahead::Always),
        (1.0, 1.0, Ahead::After(1)),
        (10.5, 1.0, Ahead::After(10)),
        (-3.0, -1.0, Ahead::UpTo(2)),
        (-3.5, -1.0, Ahead::UpTo(3)),
        (-1.0, -1.0, Ahead::Never),
        (0.0, 0.0, Ahead::Never),
    ] {
        assert_eq!(Ahead::by(handicap, gain), ahead, "{handicap}, {gain}");
    }
}
