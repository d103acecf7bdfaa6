//! From trials to the list of cases: each kernel on each device, in an order that shares work.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use wildmatch::WildMatch;

use crate::error::Result;
use crate::kernel::KernelInfo;
use crate::matrix::{MatrixSize, MatrixSpec};
use crate::op::AnyInput;
use crate::record::{DeviceInfo, DeviceKind};
use crate::spec::{CaseId, Dtype, Op};
use crate::suite::{Size, Trial};

#[derive(Clone)]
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
    pub host_memory: u64,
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
        let (op, input) = (trial.input.op(), trial.input.to_string());
        if !selection.wants(op) {
            continue;
        }
        // Not found until some case needs it, so that a file that is filtered out stays unread.
        let mut refusal = None;
        let matrix_rank =
            rank(&mut matrix_order, trial.input.matrix().map(|a| a.untransposed().to_string()));
        for (kernel_rank, kernel) in kernels.iter().enumerate() {
            // Suites try f64 sparingly, since our f64 kernels share their source with the f32 ones.
            let dtype = kernel.dtype;
            let is_of_type = dtype == trial.dtype || (kernel.is_own && dtype == Dtype::F64);
            if kernel.op != op || !is_of_type || !trial.lists(kernel.name) {
                continue;
            }
            let input_rank = rank(&mut input_order, (op, dtype, input.clone()));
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
                let too_large = match (refusal.take(), &trial.input) {
                    (Some(known), _) => known,
                    (None, AnyInput::Sparse(input)) => {
                        input.refusal(&mut |spec| sizes.of(spec), selection.host_memory)?
                    }
                    (None, AnyInput::Sampler(input)) => input.refusal(selection.host_memory),
                };
                refusal = Some(too_large.clone());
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
    pub fn wants(&self, op: Op) -> bool {
        self.ops.is_empty() || self.ops.contains(&op)
    }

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
