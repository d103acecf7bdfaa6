//! A group of a suite, and the inputs that it stands for.

use super::pairwise;
use crate::matrix::MatrixSpec;
use crate::op::{Input, ValueMode};
use crate::spec::{Dtype, Numbers, Op, named_enum};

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
    pub kernels: Option<Vec<String>>,
    pub dtypes: Vec<Dtype>,
    pub values: Vec<ValueMode>,
    pub alpha: Vec<f64>,
    pub beta: Vec<f64>,
    pub widths: Vec<usize>,
    pub x: Option<Numbers>,
    pub y: Option<Numbers>,
    pub timed: bool,
}

/// One input in one scalar type. It is a case once a kernel is chosen for it.
#[derive(Clone)]
pub(crate) struct Trial {
    pub input: Input,
    pub dtype: Dtype,
    pub timed: bool,
    pub kernels: Option<Vec<String>>,
    /// The only size that it runs at, if not both.
    pub size: Option<Size>,
}

impl Group {
    /// Every operation on `matrices`, with each other axis at its default.
    pub fn of(matrices: Vec<MatrixSpec>) -> Self {
        Self {
            matrices,
            large: None,
            ops: Op::ALL.to_vec(),
            kernels: None,
            dtypes: vec![Dtype::F32],
            values: vec![ValueMode::Exact],
            alpha: vec![1.0],
            beta: vec![0.0],
            widths: vec![8],
            x: None,
            y: None,
            timed: false,
        }
    }

    pub fn trials(&self) -> Vec<Trial> {
        let lists = match &self.large {
            None => vec![(&self.matrices, None)],
            Some(large) => vec![(&self.matrices, Some(Size::Small)), (large, Some(Size::Large))],
        };
        let mut trials = Vec::new();
        for (matrices, size) in lists {
            let trial = |input, dtype, timed| Trial {
                input,
                dtype,
                timed,
                kernels: self.kernels.clone(),
                size,
            };
            for &op in &self.ops {
                for matrix in matrices {
                    let baseline = Input::baseline(op, matrix.clone(), self.widths[0]);
                    trials.push(trial(baseline, self.dtypes[0], false));
                }
                let varied = self.variations(op, matrices).into_iter();
                trials.extend(varied.map(|(input, dtype)| trial(input, dtype, self.timed)));
            }
        }
        trials
    }

    /// Timings are compared across every axis, so a timed group takes each combination. Checks
    /// take each pair of values at least once.
    fn variations(&self, op: Op, matrices: &[MatrixSpec]) -> Vec<(Input, Dtype)> {
        let widths = if op == Op::Spmv { &[1][..] } else { &self.widths };
        let lens = [
            matrices.len(),
            widths.len(),
            self.values.len(),
            self.dtypes.len(),
            self.alpha.len(),
            self.beta.len(),
        ];
        let combinations = if self.timed { pairwise::every(lens) } else { pairwise::cover(lens) };
        let build = |[matrix, width, values, dtype, alpha, beta]: [usize; 6]| {
            let input = Input {
                values: self.values[values],
                alpha: self.alpha[alpha],
                beta: self.beta[beta],
                x: self.x.clone(),
                y: self.y.clone(),
                ..Input::baseline(op, matrices[matrix].clone(), widths[width])
            };
            (input, self.dtypes[dtype])
        };
        combinations.into_iter().map(build).collect()
    }
}
