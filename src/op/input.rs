//! The last part of a case id, `matrix@key=value,...`: everything about a case that varies.

use std::fmt;

use super::ValueMode;
use crate::error::{Result, ensure};
use crate::matrix::MatrixSpec;
use crate::spec::{Args, Numbers, Op, Value};

/// The most columns of a dense operand, or rows for `dsmm`.
pub(crate) const MAX_WIDTH: usize = 1 << 24;

#[derive(Clone)]
pub(crate) struct Input {
    pub op: Op,
    pub a: MatrixSpec,
    pub values: ValueMode,
    pub alpha: f64,
    pub beta: f64,
    pub width: usize,
    /// Fixed contents for the dense operand and the old output, repeated to fill them.
    pub x: Option<Numbers>,
    pub y: Option<Numbers>,
}

impl Input {
    /// Exact integers, alpha = 1 and beta = 0: how every structure runs at least once.
    pub fn baseline(op: Op, a: MatrixSpec, width: usize) -> Self {
        let width = if op == Op::Spmv { 1 } else { width };
        Self { op, a, values: ValueMode::Exact, alpha: 1.0, beta: 0.0, width, x: None, y: None }
    }

    pub fn parse(op: Op, text: &str) -> Result<Self> {
        let (matrix, settings) = text.split_once('@').unwrap_or((text, ""));
        let mut keys = vec!["values", "alpha", "beta", "x", "y"];
        keys.extend((op != Op::Spmv).then_some("n"));
        let mut args = Args::parse(op.name(), settings, &keys)?;
        let width = if op == Op::Spmv { 1 } else { args.required("n")? };
        ensure!(width <= MAX_WIDTH, "n={width} is too large: the limit is {MAX_WIDTH}");
        Ok(Self {
            op,
            a: MatrixSpec::parse(matrix)?,
            values: args.or("values", ValueMode::Exact.to_string())?.parse()?,
            alpha: args.or("alpha", 1.0)?,
            beta: args.or("beta", 0.0)?,
            width,
            x: args.optional("x")?,
            y: args.optional("y")?,
        })
    }

    /// Why the host cannot hold this input, given its matrix's rows, columns and entries.
    pub fn refusal(&self, size: (usize, usize, usize), host_memory: u64) -> Option<String> {
        let [rows, cols, entries, width] = [size.0, size.1, size.2, self.width].map(|n| n as u64);
        // The operands, the reference as it is gathered, and a result with its copies.
        let needed = 32 * entries + 8 * rows + width * (24 * cols + 64 * rows);
        let [needed_gib, held_gib] =
            [needed, host_memory].map(|bytes| bytes as f64 / f64::from(1 << 30));
        let past_memory = format!(
            "checking it needs about {needed_gib:.1} GiB, and the host's memory is {held_gib:.1} GiB"
        );
        let past_limit = check_dense_size(size.0.max(size.1), self.width).err();
        past_limit.map(|error| error.to_string()).or((needed > host_memory).then_some(past_memory))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (alpha, beta) = (self.alpha.spell(), self.beta.spell());
        write!(f, "{}@values={},alpha={alpha},beta={beta}", self.a, self.values)?;
        if self.op != Op::Spmv {
            write!(f, ",n={}", self.width)?;
        }
        for (key, numbers) in [("x", &self.x), ("y", &self.y)] {
            if let Some(numbers) = numbers {
                write!(f, ",{key}={}", numbers.spell())?;
            }
        }
        Ok(())
    }
}

/// Kernels index dense operands with 32 bits.
pub(super) fn check_dense_size(rows: usize, width: usize) -> Result<()> {
    let (elements, limit) = (rows * width, i32::MAX as usize);
    ensure!(
        elements <= limit,
        "a dense operand of {elements} elements is past the limit of {limit}"
    );
    Ok(())
}
