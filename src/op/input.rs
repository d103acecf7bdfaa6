//! The last part of a case id, `matrix+partner@key=value,...`: everything about a case that varies.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use super::ValueMode;
use crate::error::{Error, Result, ensure};
use crate::matrix::{Loader, Matrix, MatrixSize, MatrixSpec, read_matrix_market};
use crate::memory::past_memory;
use crate::scalar::Scalar;
use crate::spec::{Args, Numbers, Op, Value};

/// The most columns of a dense operand, or rows for `dsmm`.
pub(crate) const MAX_WIDTH: usize = 1 << 24;

#[derive(Clone)]
pub(crate) struct Input {
    pub op: Op,
    pub a: MatrixSpec,
    /// Only for `spgemm` and `spgeam`.
    pub b: Option<Partner>,
    pub values: ValueMode,
    pub alpha: f64,
    pub beta: f64,
    pub width: usize,
    pub bases: Bases,
    /// Fixed contents for the dense operand and the old output.
    pub x: Option<Dense>,
    pub y: Option<Dense>,
}

#[derive(Clone)]
pub(crate) enum Dense {
    /// Repeated to fill the operand.
    Cycle(Numbers),
    /// The path of a Matrix Market file with as many cells as the operand.
    File(String),
}

impl Value for Dense {
    fn parse(text: &str) -> Result<Self, String> {
        match text.strip_prefix("file:") {
            Some(path) => Value::parse(path).map(Self::File),
            None => Value::parse(text).map(Self::Cycle),
        }
    }

    fn spell(&self) -> String {
        match self {
            Self::Cycle(numbers) => numbers.spell(),
            Self::File(path) => format!("file:{}", path.spell()),
        }
    }
}

impl Dense {
    /// In row-major order.
    pub(super) fn values<T: Scalar>(&self, len: usize) -> Result<Vec<T>> {
        let path = match self {
            Self::Cycle(Numbers(cycle)) => {
                return Ok(cycle
                    .iter()
                    .map(|value| T::from_f64(*value))
                    .cycle()
                    .take(len)
                    .collect());
            }
            Self::File(path) => path,
        };
        let matrix = read_matrix_market(path)?;
        check_cells(path, matrix.size(), len)?;
        let cols = matrix.cols();
        let cell =
            |at: usize| T::from_f64(matrix.get(at / cols, (at % cols) as u32).unwrap_or(0.0));
        Ok((0..len).map(cell).collect())
    }
}

fn check_cells(path: &str, MatrixSize { rows, cols, .. }: MatrixSize, len: usize) -> Result<()> {
    ensure!(rows * cols == len, "{path} is {rows} x {cols}, and the operand has {len} elements");
    Ok(())
}

/// The settings that an operation has, besides `values`.
fn settings_of(op: Op) -> &'static [&'static str] {
    match op {
        Op::Spmv => &["alpha", "beta", "x", "y"],
        Op::Spmm | Op::Dsmm => &["alpha", "beta", "n", "x", "y"],
        Op::Spgeam => &["alpha", "beta", "bases"],
        _ => &[],
    }
}

impl Input {
    /// Exact integers, alpha = 1, beta = 0 and index base 0: how every structure runs at least
    /// once. A sum has beta = 1, or B's values would go unchecked.
    pub fn baseline(op: Op, a: MatrixSpec, b: Option<Partner>, width: usize) -> Self {
        let b = match op {
            Op::Spgemm => b.or(Some(Partner::Transposed)),
            Op::Spgeam => b.or(Some(Partner::LikeShaped)),
            _ => None,
        };
        let (width, beta) =
            (if Self::has(op, "n") { width } else { 1 }, f64::from(op == Op::Spgeam));
        let (values, bases) = (ValueMode::Exact, Bases::default());
        Self { op, a, b, values, alpha: 1.0, beta, width, bases, x: None, y: None }
    }

    pub fn has(op: Op, setting: &str) -> bool {
        settings_of(op).contains(&setting)
    }

    pub fn parse(op: Op, text: &str) -> Result<Self> {
        let (matrices, settings) = text.split_once('@').unwrap_or((text, ""));
        let (a, b) = matrices.split_once('+').map_or((matrices, None), |(a, b)| (a, Some(b)));
        let partner = b.map(|b| Partner::parse(b, MatrixSpec::parse)).transpose()?;
        let mut args = Args::parse(op.name(), settings, &[&["values"], settings_of(op)].concat())?;
        let width = if Self::has(op, "n") { args.required("n")? } else { 1 };
        ensure!(width <= MAX_WIDTH, "n={width} is too large: the limit is {MAX_WIDTH}");
        let baseline = Self::baseline(op, MatrixSpec::parse(a)?, partner, width);
        ensure!(b.is_none() || baseline.b.is_some(), "{op} takes one matrix, not two");
        Ok(Self {
            values: args.or("values", baseline.values.to_string())?.parse()?,
            alpha: args.or("alpha", baseline.alpha)?,
            beta: args.or("beta", baseline.beta)?,
            bases: args.or("bases", baseline.bases.to_string())?.parse()?,
            x: args.optional("x")?,
            y: args.optional("y")?,
            ..baseline
        })
    }

    pub(super) fn load_pair(&self, loader: &mut Loader) -> Result<[Arc<Matrix>; 2]> {
        let a = loader.load(&self.a)?;
        let b = match self.partner_of(a.pattern.size()) {
            Some(spec) => loader.load(&spec)?,
            None => Arc::new(a.shift()),
        };
        Ok([a, b])
    }

    /// The second operand's spec, or `None` if it is the first one shifted.
    fn partner_of(&self, a: MatrixSize) -> Option<MatrixSpec> {
        match self.b.as_ref()? {
            Partner::Matrix(spec) => Some(spec.clone()),
            Partner::Same => Some(self.a.clone()),
            Partner::Transposed => Some(self.a.transpose()),
            Partner::LikeShaped => (a.rows == a.cols).then(|| self.a.transpose()),
            Partner::Shifted => None,
        }
    }

    /// Why the host cannot hold this input, if it cannot.
    ///
    /// # Errors
    /// If the operands' shapes do not fit.
    pub fn refusal(
        &self,
        size_of: &mut dyn FnMut(&MatrixSpec) -> Result<MatrixSize>,
    ) -> Result<Option<String>> {
        let a = size_of(&self.a)?;
        let b = self.partner_of(a).map_or(Ok(a), |spec| size_of(&spec))?;
        check_shapes(self.op, a, b).map_err(|error| Error::Invalid(format!("{self}: {error}")))?;
        if let Err(past_limit) = check_dense_size(a.rows.max(a.cols), self.width) {
            return Ok(Some(past_limit.to_string()));
        }
        for (fixed, rows) in [(&self.x, a.cols), (&self.y, a.rows)] {
            if let Some(Dense::File(path)) = fixed {
                check_cells(path, size_of(&MatrixSpec::file(path, false)?)?, rows * self.width)?;
            }
        }
        // The operands, the reference as it is gathered, and a result with its copies.
        let needed = match self.op {
            Op::Spgemm => 48 * (a.entries + b.entries + a.rows + b.rows + b.cols),
            Op::Spgeam => 112 * (a.entries + b.entries) + 48 * a.rows,
            _ => 32 * a.entries + 8 * a.rows + self.width * (24 * a.cols + 64 * a.rows),
        };
        Ok(past_memory(needed as u64))
    }
}

pub(super) fn check_shapes(op: Op, a: MatrixSize, b: MatrixSize) -> Result<()> {
    let shapes = format!("A is {} x {} and B is {} x {}", a.rows, a.cols, b.rows, b.cols);
    match op {
        Op::Spgemm => {
            ensure!(
                a.cols == b.rows,
                "{shapes}, but a product needs a row of B for each column of A"
            );
        }
        Op::Spgeam => {
            ensure!((a.rows, a.cols) == (b.rows, b.cols), "{shapes}, but a sum needs equal shapes");
        }
        _ => {}
    }
    Ok(())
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

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.a)?;
        if let Some(b) = &self.b {
            write!(f, "+{b}")?;
        }
        write!(f, "@values={}", self.values)?;
        for key in settings_of(self.op) {
            let value = match *key {
                "alpha" => Some(self.alpha.spell()),
                "beta" => Some(self.beta.spell()),
                "n" => Some(self.width.spell()),
                "bases" => Some(self.bases.to_string()),
                "x" => self.x.as_ref().map(Value::spell),
                _ => self.y.as_ref().map(Value::spell),
            };
            value.map_or(Ok(()), |value| write!(f, ",{key}={value}"))?;
        }
        Ok(())
    }
}

/// The second sparse operand.
#[derive(Clone)]
pub(crate) enum Partner {
    Same,
    Transposed,
    /// Each entry one column to the right, wrapping round.
    Shifted,
    /// Transposed where that has the same shape, and otherwise shifted.
    LikeShaped,
    Matrix(MatrixSpec),
}

impl Partner {
    const RELATIVES: [Self; 4] = [Self::Same, Self::Transposed, Self::Shifted, Self::LikeShaped];

    fn parse(text: &str, matrix: impl Fn(&str) -> Result<MatrixSpec>) -> Result<Self> {
        if let Some(relative) =
            Self::RELATIVES.into_iter().find(|relative| relative.to_string() == text.trim())
        {
            return Ok(relative);
        }
        matrix(text).map(Self::Matrix).map_err(|error| match text.contains(':') {
            true => error,
            false => {
                let names = Self::RELATIVES.map(|relative| relative.to_string());
                crate::spec::unknown("partner", text, names.iter().map(String::as_str))
            }
        })
    }

    /// Reads a name, a spec, or the path of a file from `base`.
    pub fn from_argument(text: &str, base: &Path) -> Result<Self> {
        Self::parse(text, |text| MatrixSpec::from_argument(text, base, false))
    }
}

impl fmt::Display for Partner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same => f.write_str("same"),
            Self::Transposed => f.write_str("transposed"),
            Self::Shifted => f.write_str("shifted"),
            Self::LikeShaped => f.write_str("like_shaped"),
            Self::Matrix(spec) => spec.fmt(f),
        }
    }
}

/// The index bases of A, B and C, written as three digits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bases(pub [bool; 3]);

impl FromStr for Bases {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_digits = text.len() == 3 && text.bytes().all(|digit| matches!(digit, b'0' | b'1'));
        ensure!(
            is_digits,
            "bases are a 0 or a 1 for each of A, B and C, such as 010, not `{text}`"
        );
        Ok(Self([0, 1, 2].map(|at| text.as_bytes()[at] == b'1')))
    }
}

impl fmt::Display for Bases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|is_one| write!(f, "{}", u8::from(*is_one)))
    }
}
