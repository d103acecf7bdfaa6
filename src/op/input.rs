//! The last part of a case id, `matrix+partner@key=value,...`: everything about a case that varies.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use super::{Half, ValueMode};
use crate::error::{Error, Result, ensure};
use crate::matrix::{Loader, Matrix, MatrixSize, MatrixSpec, read_matrix_market};
use crate::scalar::Scalar;
use crate::spec::{Args, Irregularities, Numbers, Op, Value, named_enum};

/// The most columns of a dense operand, or rows for `dsmm`.
pub(crate) const MAX_WIDTH: usize = 1 << 24;

named_enum! {
    /// A key that an operation's case ids may have, besides `values`.
    pub(crate) enum Setting as "setting" {
        Alpha = "alpha",
        Beta = "beta",
        Width = "n",
        Bases = "bases",
        X = "x",
        Y = "y",
        With = "with",
        Sums = "sums",
        Result = "result",
        U = "u",
        V = "v",
    }
}

/// Finds a matrix's size without building it.
pub(crate) type SizeOf<'a> = &'a mut dyn FnMut(&MatrixSpec) -> Result<MatrixSize>;
/// It is given the sizes of A and B.
type Refusal = fn(&Input, [MatrixSize; 2], SizeOf<'_>) -> Result<Option<String>>;

/// What one operation's inputs consist of.
pub(crate) struct Settings {
    /// In the order that case ids spell them.
    pub keys: &'static [Setting],
    pub usual_beta: f64,
    /// For an operation on two matrices.
    pub pairing: Option<Pairing>,
    /// Whether the matrix in a case id is the transpose of the operand.
    pub names_transpose: bool,
    /// Why the host cannot hold the operands, the reference as it is gathered, and a result with
    /// its copies, if it cannot.
    pub refusal: Refusal,
}

pub(crate) struct Pairing {
    pub usual: Partner,
    pub check_shapes: fn(MatrixSize, MatrixSize) -> Result<()>,
}

impl Settings {
    pub fn has(&self, setting: Setting) -> bool {
        self.keys.contains(&setting)
    }
}

#[derive(Clone)]
pub(crate) struct Input {
    pub op: Op,
    pub a: MatrixSpec,
    /// Only for an operation on two matrices.
    pub b: Option<Partner>,
    pub values: ValueMode,
    pub alpha: f64,
    pub beta: f64,
    pub width: usize,
    pub bases: Bases,
    /// Fixed contents for the dense operand and the old output.
    pub x: Option<Dense>,
    pub y: Option<Dense>,
    /// What a kernel must accept to be given this input.
    pub with: Irregularities,
    /// Present if its values are f16.
    pub half: Option<Half>,
    /// The same for the dense operands of `sddmm`.
    pub u: Option<Dense>,
    pub v: Option<Dense>,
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
    pub(super) fn check_len(&self, len: usize, size_of: SizeOf<'_>) -> Result<()> {
        match self {
            Self::Cycle(_) => Ok(()),
            Self::File(path) => check_cells(path, size_of(&MatrixSpec::file(path, false)?)?, len),
        }
    }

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

impl Input {
    /// Exact integers, alpha = 1, the usual beta and index base 0: how every structure runs at
    /// least once.
    pub fn baseline(op: Op, a: MatrixSpec, b: Option<Partner>, width: usize) -> Self {
        let settings = op.settings();
        let b = settings.pairing.as_ref().map(|pairing| b.unwrap_or(pairing.usual.clone()));
        let (width, beta) =
            (if settings.has(Setting::Width) { width } else { 1 }, settings.usual_beta);
        let (values, bases) = (ValueMode::Exact, Bases::default());
        let with = Irregularities::NONE;
        Self {
            op,
            a,
            b,
            values,
            alpha: 1.0,
            beta,
            width,
            bases,
            x: None,
            y: None,
            with,
            half: None,
            u: None,
            v: None,
        }
    }

    pub fn parse(op: Op, text: &str) -> Result<Self> {
        let (matrices, settings) = text.split_once('@').unwrap_or((text, ""));
        let (a, b) = matrices.split_once('+').map_or((matrices, None), |(a, b)| (a, Some(b)));
        let partner = b.map(|b| Partner::parse(b, MatrixSpec::parse)).transpose()?;
        let own_keys = op.settings().keys.iter().map(|key| key.name());
        let keys: Vec<&str> = ["values"].into_iter().chain(own_keys).collect();
        let mut args = Args::parse(op.name(), settings, &keys)?;
        let width = if op.settings().has(Setting::Width) { args.required("n")? } else { 1 };
        ensure!(width <= MAX_WIDTH, "n={width} is too large: the limit is {MAX_WIDTH}");
        let baseline = Self::baseline(op, MatrixSpec::parse(a)?, partner, width);
        ensure!(b.is_none() || baseline.b.is_some(), "{op} takes one matrix, not two");
        let mut part =
            |key| args.optional::<String>(key)?.as_deref().map(Half::parse_part).transpose();
        let (sums, result) = (part("sums")?, part("result")?);
        let half = sums.or(result).map(|_| Half {
            sums: sums.unwrap_or(Half::THROUGHOUT.sums),
            result: result.unwrap_or(Half::THROUGHOUT.result),
        });
        Ok(Self {
            half,
            values: args.or("values", baseline.values.to_string())?.parse()?,
            alpha: args.or("alpha", baseline.alpha)?,
            beta: args.or("beta", baseline.beta)?,
            bases: args.or("bases", baseline.bases.to_string())?.parse()?,
            x: args.optional("x")?,
            y: args.optional("y")?,
            with: args.or("with", baseline.with.to_string())?.parse()?,
            u: args.optional("u")?,
            v: args.optional("v")?,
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
    pub fn refusal(&self, size_of: SizeOf<'_>) -> Result<Option<String>> {
        let a = size_of(&self.a)?;
        let b = self.partner_of(a).map_or(Ok(a), |spec| size_of(&spec))?;
        let settings = self.op.settings();
        if let Some(Pairing { check_shapes, .. }) = settings.pairing {
            check_shapes(a, b).map_err(|error| Error::Invalid(format!("{self}: {error}")))?;
        }
        (settings.refusal)(self, [a, b], size_of)
    }

    /// The rows, columns and entries of its matrices, once for each dense vector.
    pub fn bulk(&self, size_of: SizeOf<'_>) -> Result<u64> {
        let bulk = |size: MatrixSize| (size.rows + size.cols + size.entries) as u64;
        let a = size_of(&self.a)?;
        let b = self.partner_of(a).map(|spec| size_of(&spec)).transpose()?;
        let has_width = self.op.settings().keys.contains(&Setting::Width);
        Ok(bulk(a) * if has_width { self.width.max(1) as u64 } else { 1 } + b.map_or(0, bulk))
    }

    /// Its bulk, and for two matrices the most entries that their product could have.
    pub fn most_numbers(&self, size_of: SizeOf<'_>) -> Result<u64> {
        let a = size_of(&self.a)?;
        let b = self.partner_of(a).map(|spec| size_of(&spec)).transpose()?;
        let product = b.map_or(0, |b| (a.rows * b.cols).min(a.entries * b.entries));
        Ok(self.bulk(size_of)? + product as u64)
    }
}

/// How a message about shapes that do not fit begins.
pub(super) fn describe_shapes(a: MatrixSize, b: MatrixSize) -> String {
    format!("A is {} x {} and B is {} x {}", a.rows, a.cols, b.rows, b.cols)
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
        for key in self.op.settings().keys {
            let value = match key {
                Setting::Alpha => Some(self.alpha.spell()),
                Setting::Beta => Some(self.beta.spell()),
                Setting::Width => Some(self.width.spell()),
                Setting::Bases => Some(self.bases.to_string()),
                Setting::X => self.x.as_ref().map(Value::spell),
                Setting::Y => self.y.as_ref().map(Value::spell),
                Setting::Sums => self.half.map(|half| half.sums.to_string()),
                Setting::Result => self.half.map(|half| half.result.to_string()),
                Setting::With => (self.with != Irregularities::NONE).then(|| self.with.to_string()),
                Setting::U => self.u.as_ref().map(Value::spell),
                Setting::V => self.v.as_ref().map(Value::spell),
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
