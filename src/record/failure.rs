//! What is kept of a failure, and how failures with one cause become one finding.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::hazard::HazardKey;
use super::{Hazard, Record, Results, Status};
use crate::spec::named_enum;

named_enum! {
    /// The rule that a result broke.
    pub(crate) enum Check as "check" {
        /// An element whose partial sums are all exact differs from the reference.
        Exact = "exact",
        Bound = "bound",
        /// What the output held before the run is in the result.
        Poison = "poison",
        /// The kernel computed a NaN where a number is due.
        Nan = "nan",
        /// The result has the wrong size, or is not valid CSR.
        Structure = "structure",
        Pattern = "pattern",
        /// A write past an output or to an input.
        StrayWrite = "stray_write",
        /// The first run was right and a later one was not.
        Rerun = "rerun",
        /// The kernel, or wgpu on its behalf, reported an error.
        KernelError = "kernel_error",
        /// The result was right, and the sanitizer found a hazard.
        Hazard = "hazard",
        Support = "support",
        Fit = "fit",
        Independence = "independence",
    }
}

impl Check {
    /// Checks that one fault tends to trip, depending on the input, share a cause.
    pub fn cause(self) -> &'static str {
        match self {
            Self::Exact | Self::Bound => "wrong values",
            Self::Poison => "unwritten or stale output",
            Self::Nan => "a computed NaN",
            Self::Structure | Self::Pattern => "wrong structure",
            Self::StrayWrite => "a stray write",
            Self::Rerun => "wrong on a later run",
            Self::KernelError => "an error from the kernel",
            Self::Hazard => "a hazard",
            Self::Support => "draws outside the support",
            Self::Fit => "draws that do not fit the law",
            Self::Independence => "draws that are not independent",
        }
    }
}

/// A smaller input on which a kernel fails in the same way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Counterexample {
    /// The last part of its case id. Absent if it needs files, and there was no folder for them.
    pub input: Option<String>,
    pub message: String,
    /// Of the first sparse operand. For a sampler, its draws and the values in each.
    pub rows: usize,
    pub cols: usize,
    /// Of the sparse operands together, after shrinking and before. For a sampler, its draws and
    /// its scan.
    pub entries: usize,
    pub original_entries: usize,
    /// Whether shrinking ended because nothing more could go, and not for want of time.
    pub is_minimal: bool,
    /// Where its files are.
    pub folder: Option<String>,
    /// Every operand written out, if they are tiny.
    pub listing: Option<String>,
    /// What a sampler draws from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub law: Option<String>,
    /// Of an operation that is data, after shrinking and before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sizes: Option<[String; 2]>,
    /// Where its files were found when the results were read, if they were.
    #[serde(skip)]
    pub found_in: Option<std::path::PathBuf>,
}

/// The failures of one kernel that have one cause, on any adapter and in any scalar type. Or the
/// cases, of any kernel, that met one kind of hazard on the same lines.
pub(crate) struct Finding<'a> {
    pub cause: &'static str,
    /// Indices into the records, with the best example first.
    pub indices: Vec<usize>,
    pub example: &'a Record,
    hazard: Option<HazardKey<'a>>,
}

impl Finding<'_> {
    /// How one of its records met the hazard, if it is about one.
    pub fn hazard_in<'r>(&self, record: &'r Record) -> Option<&'r Hazard> {
        record.hazards.iter().find(|hazard| Some(hazard.key()) == self.hazard)
    }

    /// Whether it fails the run through this record of its own.
    pub fn fails_through(&self, record: &Record) -> bool {
        record.fails_the_run()
            && self.hazard_in(record).is_none_or(|hazard| record.fails_by(hazard))
    }
}

impl Record {
    /// `None` unless it failed.
    pub fn cause(&self) -> Option<&'static str> {
        match self.status {
            Status::Fail if self.stray_write.is_some() => Some("a wrong result and a stray write"),
            Status::Fail => Some(self.check.map_or("a failure", Check::cause)),
            Status::Crash => Some("a crash"),
            Status::Timeout => Some("a time-out"),
            Status::UnexpectedPass => Some("a pass where a failure is listed"),
            Status::Error if self.op.is_declared() => {
                Some("an error in the reference or the harness")
            }
            Status::Error => Some("an error in the harness"),
            Status::Pass | Status::Skip | Status::Known => None,
        }
    }
}

impl Results {
    /// Those that fail the run come first.
    pub fn findings(&self) -> Vec<Finding<'_>> {
        let (mut findings, mut places) = (Vec::<Finding<'_>>::new(), HashMap::new());
        for (index, example) in self.records.iter().enumerate() {
            let own = example
                .cause()
                .filter(|_| example.check != Some(Check::Hazard) || example.status != Status::Fail);
            let own =
                own.map(|cause| (cause, Some((example.op, &example.kernel, example.peer)), None));
            let hazards = example.hazards.iter().filter(|_| example.status != Status::Known);
            let hazards = hazards.map(|hazard| (hazard.kind.cause(), None, Some(hazard.key())));
            for key @ (cause, _, hazard) in hazards.chain(own) {
                let place = *places.entry(key).or_insert(findings.len());
                if place == findings.len() {
                    findings.push(Finding { cause, indices: Vec::new(), example, hazard });
                }
                findings[place].indices.push(index);
            }
        }
        for finding in &mut findings {
            let mut indices = std::mem::take(&mut finding.indices);
            indices.sort_by_cached_key(|index| {
                let record = &self.records[*index];
                let is_telling = match finding.hazard_in(record) {
                    Some(hazard) => hazard.is_failure(),
                    None => record.counterexample.is_some(),
                };
                (!is_telling, self.size_of(record))
            });
            (finding.example, finding.indices) = (&self.records[indices[0]], indices);
        }
        // A hazard names a line, so it comes before the wrong result that it may explain.
        findings.sort_by_key(|it| (!it.fails_through(it.example), it.hazard.is_none()));
        findings
    }

    /// Roughly how much there is to read in a case's input.
    fn size_of(&self, record: &Record) -> u64 {
        let matrix = record.matrix.as_ref().and_then(|key| self.matrices.get(key));
        let elements = record.accuracy.as_ref().map_or(0, |found| found.elements);
        matrix.map_or(u64::MAX, |matrix| {
            elements + (matrix.stats.nnz + matrix.stats.rows + matrix.stats.cols) as u64
        })
    }
}
