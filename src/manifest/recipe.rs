//! A kernel as its manifest describes it, checked against its shaders.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::reflect::Elements;
use super::storage::Storage;
use crate::formula::Formula;
use crate::shader_module::Program;
use crate::spec::{Dtype, Irregularity, Op};

#[derive(Clone)]
pub(super) struct Recipe {
    pub name: String,
    /// The name in the manifest, if that stands for a list of kernels.
    pub family: Option<String>,
    pub op: Op,
    pub dtype: Dtype,
    pub drops_zeros: bool,
    pub bound_factor: f64,
    pub accepts: Vec<Irregularity>,
    pub storage: Storage,
    pub domain: Vec<Formula>,
    pub serial_loop_len: Option<Formula>,
    /// Room for a sparse result's entries, where that is not their count.
    pub capacity: Option<Formula>,
    pub scratch: BTreeMap<String, Scratch>,
    /// Buffers that are zeroed before their first use in each run.
    pub cleared: BTreeSet<String>,
    /// Runs once per input.
    pub analysis: Vec<Step>,
    pub steps: Vec<Step>,
    /// The operation's buffers and numbers that some pass receives.
    pub bound: BTreeSet<String>,
    /// Whether `out` holds integers.
    pub has_integer_output: bool,
}

#[derive(Clone)]
pub(super) struct Scratch {
    pub len: Formula,
    /// The bytes of the largest element that any pass takes it to have.
    pub stride: usize,
}

#[derive(Clone)]
pub(super) struct Step {
    pub action: Action,
    /// The loops that it is in, from the outermost: each one's counter, and how often it goes round.
    pub repeats: Vec<(&'static str, Formula)>,
    pub when: Option<Formula>,
}

#[derive(Clone)]
pub(super) enum Action {
    Pass(Pass),
    /// Gives a buffer an input's contents, for a kernel that works in place.
    Copy {
        input: String,
        into: String,
    },
    /// An exclusive prefix sum of `length` counts, with their total after them.
    PrefixSum {
        counts: String,
        into: String,
        length: Option<Formula>,
    },
}

#[derive(Clone)]
pub(super) struct Pass {
    pub program: Arc<Program>,
    pub entry: String,
    pub constants: Vec<(String, Formula)>,
    pub grid: Grid,
    /// An immediate has no place.
    pub variables: Vec<(Option<naga::ResourceBinding>, Argument)>,
}

#[derive(Clone)]
pub(super) struct Grid {
    /// One to three dimensions.
    pub extents: Vec<Formula>,
    pub counts_threads: bool,
    /// The width at which one dimension that is too long wraps into a second.
    pub fold: Option<usize>,
}

#[derive(Clone)]
pub(super) enum Argument {
    Buffer { name: String, elements: Elements, is_writable: bool, is_length_read: bool },
    Numbers { bytes: usize, fields: Vec<Field> },
}

/// One scalar in a uniform.
#[derive(Clone)]
pub(super) struct Field {
    /// Such as `params.rows`.
    pub path: String,
    pub offset: usize,
    pub scalar: naga::Scalar,
    pub formula: Formula,
}
