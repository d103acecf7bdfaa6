//! From trials to the list of cases: each kernel on each device, in an order that shares work.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::str::FromStr;

use wildmatch::WildMatch;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use crate::kernel::KernelInfo;
use crate::matrix::{MatrixSize, MatrixSpec};
use crate::op::AnyInput;
use crate::record::{DeviceInfo, DeviceKind};
use crate::spec::{CaseId, Dtype, Op};
use crate::suite::{Size, Trial};

pub(crate) struct Case {
    pub id: CaseId,
    /// An index into the run's devices.
    pub device: usize,
    pub is_peer: bool,
    pub timed: bool,
    pub sweep: Option<String>,
    /// Why it cannot run, where that is known beforehand.
    pub skip: Option<String>,
}

/// What the user's flags keep.
pub(crate) struct Selection {
    /// Empty for all.
    pub ops: Vec<Op>,
    pub filters: Vec<WildMatch>,
    /// By default, large on a GPU and small elsewhere.
    pub size: Option<Size>,
    pub shard: Option<Shard>,
    pub host_memory: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    index: u64,
    count: u64,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err(Error::Invalid("expected I/N, with I from 1 to N".into())),
        }
    }
}

impl Shard {
    /// By the input alone, so that shards agree across machines and never share a reference.
    fn holds(self, input: &str) -> bool {
        xxh3_64(input.as_bytes()) % self.count == self.index - 1
    }
}

/// Cases on one matrix come together, and within those, cases on one input.
pub(crate) fn plan(
    trials: &[Trial],
    kernels: &[KernelInfo<'_>],
    devices: &[DeviceInfo],
    selection: &Selection,
    seed: u64,
) -> Result<Vec<Case>> {
    let mut sizes = Sizes { seed, known: HashMap::new() };
    let (mut matrix_order, mut input_order) = (HashMap::new(), HashMap::new());
    let mut cases: HashMap<(usize, usize, usize, usize), Case> = HashMap::new();
    for trial in trials {
        let (op, dtype, input) = (trial.input.op(), trial.dtype, trial.input.to_string());
        let is_wanted = selection.ops.is_empty() || selection.ops.contains(&op);
        if !is_wanted || selection.shard.is_some_and(|shard| !shard.holds(&input)) {
            continue;
        }
        let matrix_rank =
            rank(&mut matrix_order, trial.input.matrix().map(|a| a.untransposed().to_string()));
        let input_rank = rank(&mut input_order, (op, dtype, input.clone()));
        for (kernel_rank, kernel) in kernels.iter().enumerate() {
            let is_listed = trial
                .kernels
                .as_ref()
                .is_none_or(|names| names.iter().any(|name| name == kernel.name));
            if (kernel.op, kernel.dtype) != (op, dtype) || !is_listed {
                continue;
            }
            let id = CaseId { op, kernel: kernel.name.to_owned(), dtype, input: input.clone() };
            if !selection.keeps(&id) {
                continue;
            }
            for (index, device) in devices.iter().enumerate() {
                let size = selection.size_on(device);
                if device.backend.platform() != kernel.platform
                    || trial.size.is_some_and(|only| only != size)
                {
                    continue;
                }
                let too_large = match &trial.input {
                    AnyInput::Sparse(input) => {
                        input.refusal(&mut |spec| sizes.of(spec), selection.host_memory)?
                    }
                    AnyInput::Sampler(input) => input.refusal(selection.host_memory),
                };
                let lacks_f64 = dtype == Dtype::F64 && !device.has("f64");
                let skip = too_large.or(lacks_f64.then(|| "the device has no f64".into()));
                let case = Case {
                    id: id.clone(),
                    device: index,
                    is_peer: kernel.is_peer,
                    timed: false,
                    sweep: None,
                    skip,
                };
                let case =
                    cases.entry((matrix_rank, input_rank, index, kernel_rank)).or_insert(case);
                case.timed |= trial.timed;
                case.sweep = case.sweep.take().or_else(|| trial.sweep.clone());
            }
        }
    }
    let mut cases: Vec<_> = cases.into_iter().collect();
    cases.sort_unstable_by_key(|(ranks, _)| *ranks);
    Ok(cases.into_iter().map(|(_, case)| case).collect())
}

impl Selection {
    fn keeps(&self, id: &CaseId) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| filter.matches(&id.to_string()))
    }

    fn size_on(&self, device: &DeviceInfo) -> Size {
        self.size.unwrap_or(if device.kind == DeviceKind::Gpu { Size::Large } else { Size::Small })
    }
}

/// The order in which `key` was first seen.
fn rank<K: std::hash::Hash + Eq>(order: &mut HashMap<K, usize>, key: K) -> usize {
    let next = order.len();
    *order.entry(key).or_insert(next)
}

/// By spec. Files are read here, so that a bad one stops the run at once.
struct Sizes {
    seed: u64,
    known: HashMap<String, MatrixSize>,
}

impl Sizes {
    fn of(&mut self, spec: &MatrixSpec) -> Result<MatrixSize> {
        let size = match self.known.entry(spec.untransposed().to_string()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(slot) => *slot.insert(spec.size(self.seed)?),
        };
        Ok(if spec.is_transposed() {
            MatrixSize { rows: size.cols, cols: size.rows, ..size }
        } else {
            size
        })
    }
}
