//! A group of a suite, and the inputs that it stands for.

use std::sync::Arc;

use super::pairwise;
use crate::matrix::MatrixSpec;
use crate::op::{AnyInput, Bases, Dense, Input, Partner, Setting, ValueMode};
use crate::spec::{Dtype, Irregularities, Op, named_enum};

named_enum! {
    /// Which of a group's two lists of matrices to run.
    pub(crate) enum Size as "size" {
        Small = "small",
        Large = "large",
    }
}

#[derive(Clone)]
pub(crate) struct Group {
    pub matrices: Vec<MatrixSpec>,
    /// What runs in place of `matrices` at the large size.
    pub large: Option<Vec<MatrixSpec>>,
    pub ops: Vec<Op>,
    /// The only kernels to run, if not all.
    pub kernels: Option<Arc<[String]>>,
    pub large_kernels: Option<Arc<[String]>>,
    pub dtypes: Vec<Dtype>,
    pub values: Vec<ValueMode>,
    pub alpha: Vec<f64>,
    /// `None` stands for the operation's usual beta.
    pub beta: Vec<Option<f64>>,
    pub widths: Vec<usize>,
    pub x: Option<Dense>,
    pub y: Option<Dense>,
    /// `None` stands for the operation's usual partner.
    pub partners: Vec<Option<Partner>>,
    pub large_partners: Option<Vec<Option<Partner>>>,
    pub bases: Vec<Bases>,
    /// Each of the group's inputs is taken with each of these.
    pub with: Vec<Irregularities>,
    pub timed: bool,
    pub sweep: Option<String>,
}

/// One input in one scalar type. It is a case once a kernel is chosen for it.
#[derive(Clone)]
pub(crate) struct Trial {
    pub input: AnyInput,
    pub dtype: Dtype,
    pub timed: bool,
    pub sweep: Option<String>,
    pub kernels: Option<Arc<[String]>>,
    /// The only size that it runs at, if not both.
    pub size: Option<Size>,
    /// Where an input comes in two lengths of scan, whether this is the long one. That is for the
    /// user's kernels, except on the sanitizer, and the other is for the rest.
    pub is_long_scan: Option<bool>,
}

impl Trial {
    pub fn lists(&self, kernel: &str) -> bool {
        self.kernels.as_ref().is_none_or(|names| names.iter().any(|name| name == kernel))
    }
}

impl Group {
    /// Every operation on `matrices`, with each other axis at its default.
    pub fn of(matrices: Vec<MatrixSpec>) -> Self {
        Self {
            matrices,
            large: None,
            ops: Op::SPARSE.to_vec(),
            kernels: None,
            large_kernels: None,
            dtypes: vec![Dtype::F32],
            values: vec![ValueMode::Exact],
            alpha: vec![1.0],
            beta: vec![None],
            widths: vec![8],
            x: None,
            y: None,
            partners: vec![None],
            large_partners: None,
            bases: vec![Bases::default()],
            with: vec![Irregularities::NONE],
            timed: false,
            sweep: None,
        }
    }

    /// The length of each list, at the size where it is longer.
    fn list_lens(&self) -> [usize; 8] {
        [
            self.matrices.len().max(self.large.as_ref().map_or(0, Vec::len)),
            self.partners.len().max(self.large_partners.as_ref().map_or(0, Vec::len)),
            self.widths.len(),
            self.values.len(),
            self.dtypes.len(),
            self.alpha.len(),
            self.beta.len(),
            self.bases.len(),
        ]
    }

    /// At most how many inputs one operation has, if every combination is taken.
    pub fn combinations(&self) -> usize {
        self.list_lens().into_iter().fold(1, usize::saturating_mul)
    }

    /// About how many trials it stands for, found without making them.
    pub fn trial_count(&self) -> usize {
        let mut lens = self.list_lens();
        let baselines = lens[0] * lens[1];
        lens.sort_unstable();
        let varied = if self.timed { self.combinations() } else { lens[6] * lens[7] };
        let sizes = 1 + usize::from(self.has_two_sizes());
        varied.saturating_add(baselines).saturating_mul(sizes * self.ops.len() * self.with.len())
    }

    fn has_two_sizes(&self) -> bool {
        self.large.is_some() || self.large_partners.is_some() || self.large_kernels.is_some()
    }

    pub fn trials(&self) -> Vec<Trial> {
        let mut lists = vec![(&self.matrices, &self.partners, None)];
        if self.has_two_sizes() {
            lists[0].2 = Some(Size::Small);
            let matrices = self.large.as_ref().unwrap_or(&self.matrices);
            lists.push((
                matrices,
                self.large_partners.as_ref().unwrap_or(&self.partners),
                Some(Size::Large),
            ));
        }
        let mut trials = Vec::new();
        for (matrices, partners, size) in lists.into_iter().filter(|list| !list.0.is_empty()) {
            let for_large = self.large_kernels.as_ref().filter(|_| size == Some(Size::Large));
            let kernels = for_large.or(self.kernels.as_ref());
            let trial = |input: Input, dtype, timed: bool| {
                let sweep = self.sweep.clone().filter(|_| timed);
                let (input, kernels) = (input.into(), kernels.cloned());
                Trial { input, dtype, timed, sweep, kernels, size, is_long_scan: None }
            };
            let kinds =
                self.ops.iter().flat_map(|op| self.with.iter().map(move |with| (*op, *with)));
            for (op, with) in kinds {
                if with != Irregularities::NONE && !op.has(Setting::With) {
                    continue;
                }
                let trial = |input, dtype, timed| trial(Input { with, ..input }, dtype, timed);
                let partners =
                    if op.settings().pairing.is_some() { &partners[..] } else { &[None] };
                for (matrix, partner) in
                    matrices.iter().flat_map(|a| partners.iter().map(move |b| (a, b)))
                {
                    let baseline =
                        Input::baseline(op, matrix.clone(), partner.clone(), self.widths[0]);
                    trials.push(trial(baseline, self.dtypes[0], false));
                }
                let varied = self.variations(op, matrices, partners).into_iter();
                trials.extend(varied.map(|(input, dtype)| trial(input, dtype, self.timed)));
            }
        }
        trials
    }

    /// Timings are compared across every axis, so a timed group takes each combination. Checks
    /// take each pair of values at least once. An axis that the operation lacks is left out.
    fn variations(
        &self,
        op: Op,
        matrices: &[MatrixSpec],
        partners: &[Option<Partner>],
    ) -> Vec<(Input, Dtype)> {
        let len_of = |setting, len| if op.settings().has(setting) { len } else { 1 };
        let lens = [
            matrices.len(),
            partners.len(),
            len_of(Setting::Width, self.widths.len()),
            self.values.len(),
            self.dtypes.len(),
            len_of(Setting::Alpha, self.alpha.len()),
            len_of(Setting::Beta, self.beta.len()),
            len_of(Setting::Bases, self.bases.len()),
        ];
        let combinations = if self.timed { pairwise::every(&lens) } else { pairwise::cover(&lens) };
        let build = |chosen: Vec<usize>| {
            let [matrix, partner, width, values, dtype, alpha, beta, bases] =
                std::array::from_fn(|axis| chosen[axis]);
            let baseline = Input::baseline(
                op,
                matrices[matrix].clone(),
                partners[partner].clone(),
                self.widths[width],
            );
            let input = Input {
                values: self.values[values],
                alpha: self.alpha[alpha],
                beta: self.beta[beta].unwrap_or(baseline.beta),
                bases: self.bases[bases],
                x: self.x.clone(),
                y: self.y.clone(),
                ..baseline
            };
            (input, self.dtypes[dtype])
        };
        combinations.into_iter().map(build).collect()
    }
}
