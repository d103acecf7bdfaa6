//! What the sanitizer finds.

use std::fmt;

use super::Place;

/// Something that a shader did, whose outcome WGSL does not fix.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hazard {
    /// Which rule it concerns.
    pub kind: HazardKind,
    /// Whether it can change a result.
    pub severity: Severity,
    /// Names the variable, the index and the invocations.
    pub message: String,
    /// A sentence on what usually cures it.
    pub cure: &'static str,
    /// Of a race, the access that stands first in the shader.
    pub place: Place,
    /// Of a race, the other access.
    pub other: Option<Place>,
}

/// The kinds of [`Hazard`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum HazardKind {
    /// Two invocations touch one location, one of them writes, and no barrier orders them.
    Race,
    /// An index is past the end of an array, a vector or a matrix.
    OutOfBounds,
    /// Workgroup memory is read before the shader has written it.
    Uninitialized,
    /// Some invocations of a workgroup reach a barrier that others do not.
    DivergentBarrier,
    /// A loop waits for another workgroup or invocation, which need not be running.
    ForwardProgress,
    /// A loop can never end.
    EndlessLoop,
}

/// How much a [`Hazard`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// It changed nothing here, such as a read out of bounds whose value goes nowhere.
    Notice,
    /// The result depends on the GPU, or on luck.
    Failure,
}

impl HazardKind {
    /// As reports and known issues spell it, such as `out_of_bounds`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Race => "race",
            Self::OutOfBounds => "out_of_bounds",
            Self::Uninitialized => "uninitialized",
            Self::DivergentBarrier => "divergent_barrier",
            Self::ForwardProgress => "forward_progress",
            Self::EndlessLoop => "endless_loop",
        }
    }
}

impl Hazard {
    /// Each of its source lines, with carets.
    pub fn excerpt(&self) -> String {
        let other = self.other.iter().filter(|other| **other != self.place);
        [&self.place].into_iter().chain(other).map(Place::excerpt).collect::<Vec<_>>().join("\n")
    }

    /// Whether both are of one kind and on the same lines.
    pub(super) fn repeats(&self, earlier: &Self) -> bool {
        let line = |place: &Place| (place.file.clone(), place.line);
        let key = |one: &Self| (one.kind, line(&one.place), one.other.as_ref().map(line));
        key(self) == key(earlier)
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let notice = if self.severity == Severity::Notice { " (notice)" } else { "" };
        let Self { kind, message, cure, .. } = self;
        write!(f, "{}{notice}: {message}\n{}\n{cure}", kind.name(), self.excerpt())
    }
}
