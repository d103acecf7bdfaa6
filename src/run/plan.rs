//! From trials to the list of cases: each kernel on each device, in an order that shares work.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use wildmatch::WildMatch;
use xxhash_rust::xxh3::Xxh3;

use crate::error::{Result, ensure};
use crate::kernel::KernelInfo;
use crate::matrix::{MatrixSize, MatrixSpec};
use crate::op::AnyInput;
use crate::record::{DeviceInfo, DeviceKind, SANITIZER_BUDGET};
use crate::spec::{Backend, CaseId, Dtype, Op};
use crate::suite::{Size, Trial};

/// A run holds every record until it ends, and each takes a few kilobytes with its reports.
const MAX_CASES: usize = 500_000;
/// Ids spell out literal operands, and a record holds its id several times over.
const MAX_ID_BYTES: usize = 128 << 20;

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
    /// Of its input, if it runs on the sanitizer, and otherwise 0.
    pub bulk: u64,
    /// In its input and its result.
    pub most_numbers: u64,
}

/// What the user's flags keep.
pub(crate) struct Selection {
    /// Empty for all.
    pub ops: Vec<Op>,
    pub filters: Vec<WildMatch>,
    /// By default, large on a GPU and small elsewhere.
    pub size: Option<Size>,
}

pub(super) struct Plan {
    /// Cases on one matrix come together, and within those, cases on one input.
    pub cases: Vec<Case>,
    /// The kernels that the selection keeps a case of, whether or not any device can run it.
    pub asked: HashSet<String>,
    /// A hash of the matrices and weights in every file that the cases read.
    pub files: u64,
    /// The cases that are past the sanitizer's budget.
    pub left_to_drivers: Vec<Case>,
}

pub(super) fn plan(
    trials: &[Trial],
    kernels: &[KernelInfo<'_>],
    devices: &[DeviceInfo],
    selection: &Selection,
    seed: u64,
) -> Result<Plan> {
    let mut sizes = Sizes::new(seed);
    let (mut matrix_order, mut input_order) = (HashMap::new(), HashMap::new());
    let mut cases: HashMap<(usize, usize, usize, usize), Case> = HashMap::new();
    let (mut asked, mut id_bytes) = (HashSet::new(), 0);
    for trial in trials.iter().filter(|trial| selection.wants(trial.input.op())) {
        let (op, input) = (trial.input.op(), trial.input.to_string());
        // Not found until some case needs it, so that a file that is filtered out stays unread.
        let mut refusal = None;
        let matrix_rank =
            rank(&mut matrix_order, trial.input.matrix().map(|a| a.untransposed().to_string()));
        for (kernel_rank, kernel) in kernels.iter().enumerate() {
            // Suites try other types sparingly, since our kernels share their source with the f32 ones.
            let dtype = kernel.dtype;
            let is_of_type = dtype == trial.dtype || (kernel.is_own && dtype != op.usual_dtype());
            let is_accepted =
                trial.input.irregularities().iter().all(|one| kernel.accepts.contains(&one));
            if kernel.op != op || !is_of_type || !is_accepted || !trial.lists(kernel.name) {
                continue;
            }
            let input = match kernel.half == trial.input.half() && !op.is_declared() {
                true => input.clone(),
                false => trial.input.typed(dtype, kernel.half).to_string(),
            };
            let digest = xxhash_rust::xxh3::xxh3_128(input.as_bytes());
            let input_rank = rank(&mut input_order, (op, dtype, digest));
            let id = CaseId { op, kernel: kernel.name.to_owned(), dtype, input: input.clone() };
            if !selection.keeps(&id) {
                continue;
            }
            asked.insert(kernel_rank);
            for (index, device) in devices.iter().enumerate() {
                let scans_long = kernel.is_own && device.backend != Backend::Sanitizer;
                if device.backend.platform() != kernel.platform
                    || trial.is_long_scan.is_some_and(|is_long| is_long != scans_long)
                    || trial.size.is_some_and(|only| only != selection.size_on(device))
                {
                    continue;
                }
                let case = match cases.entry((matrix_rank, input_rank, index, kernel_rank)) {
                    Entry::Occupied(planned) => planned.into_mut(),
                    Entry::Vacant(slot) => {
                        if refusal.is_none() {
                            refusal = Some(trial.input.refusal(&mut |spec| sizes.of(spec))?);
                            sizes.files.update(trial.input.file_bytes());
                        }
                        let lacks_f64 = dtype == Dtype::F64 && !device.has("f64");
                        let no_f64 = lacks_f64.then(|| "the device has no f64".into());
                        let bulk = match device.backend {
                            Backend::Sanitizer => trial.input.bulk(&mut |spec| sizes.of(spec))?,
                            _ => 0,
                        };
                        id_bytes += input.len();
                        slot.insert(Case {
                            id: id.clone(),
                            device: index,
                            is_peer: kernel.is_peer,
                            timed: false,
                            sweep: None,
                            skip: refusal
                                .clone()
                                .flatten()
                                .or(no_f64)
                                .or_else(|| past_binding(trial, kernel, device)),
                            bulk,
                            most_numbers: trial.input.most_numbers(&mut |spec| sizes.of(spec))?,
                        })
                    }
                };
                case.timed |= trial.timed && device.backend != Backend::Sanitizer;
                case.sweep = case.sweep.take().or_else(|| trial.sweep.clone());
            }
        }
        ensure!(
            cases.len() <= MAX_CASES && id_bytes <= MAX_ID_BYTES,
            "a run may have at most {MAX_CASES} cases, whose ids take at most {} MiB; split the suite, or narrow it with --op, --filter or --backend",
            MAX_ID_BYTES >> 20
        );
    }
    let mut cases: Vec<_> = cases.into_iter().collect();
    cases.sort_unstable_by_key(|(ranks, _)| *ranks);
    let cases = cases.into_iter().map(|(_, case)| case);
    let (left_to_drivers, cases) = cases.partition(|case| case.bulk > SANITIZER_BUDGET);
    Ok(Plan {
        cases,
        left_to_drivers,
        asked: asked.into_iter().map(|rank| kernels[rank].key()).collect(),
        files: sizes.files.digest(),
    })
}

/// A manifest binds each array whole, and so large a one takes seconds to fill.
fn past_binding(trial: &Trial, kernel: &KernelInfo<'_>, device: &DeviceInfo) -> Option<String> {
    const LIMIT: &str = "max_storage_buffer_binding_size";
    let (AnyInput::Arrays(input), Some(_)) = (&trial.input, kernel.sizing) else { return None };
    let (bytes, most) =
        (input.typed(kernel.dtype, kernel.half).largest_array_bytes(), *device.limits.get(LIMIT)?);
    (bytes > most)
        .then(|| format!("an array of {bytes} bytes is past the device's {LIMIT} of {most}"))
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

/// Why a plan would skip every case of an input, if it would.
pub(crate) fn refusal_of(input: &AnyInput, seed: u64) -> Result<Option<String>> {
    let mut sizes = Sizes::new(seed);
    input.refusal(&mut |spec| sizes.of(spec))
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
    files: Xxh3,
}

impl Sizes {
    fn new(seed: u64) -> Self {
        Self { seed, known: HashMap::new(), files: Xxh3::new() }
    }

    fn of(&mut self, spec: &MatrixSpec) -> Result<MatrixSize> {
        let size = match self.known.entry(spec.untransposed().to_string()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(slot) => *slot.insert(spec.size(self.seed, &mut self.files)?),
        };
        Ok(if spec.is_transposed() {
            MatrixSize { rows: size.cols, cols: size.rows, ..size }
        } else {
            size
        })
    }
}
