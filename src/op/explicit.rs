//! A sparse case with every operand spelt out, so that parts of it can be cut away.

use std::fmt::Write as _;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use super::input::Dense;
use super::{Bases, Input, Partner, Problem, Product, SparseProduct, SparseSum, ValueMode};
use crate::error::{Error, Result};
use crate::matrix::{Csr, MatrixSpec, Pattern};
use crate::scalar::Scalar;
use crate::spec::{Numbers, Op, Value};

/// Operands of up to this many cells each are printed, and written into the case id.
const TINY: usize = 100;

/// The three extents of a case: A's rows, A's columns, and B's columns or the dense width.
const ROWS: usize = 0;
const INNER: usize = 1;
const OUTER: usize = 2;

#[derive(Clone, PartialEq)]
struct Operand<T> {
    name: &'static str,
    /// The extents that its rows and its columns run over.
    axes: [usize; 2],
    is_dense: bool,
    /// In row-major order.
    entries: Vec<([u32; 2], T)>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Explicit<T> {
    op: Op,
    extents: [usize; 3],
    /// The sparse ones first.
    operands: Vec<Operand<T>>,
    scales: [T; 2],
    bases: [bool; 3],
}

/// Something that a stretch can be cut out of.
#[derive(Clone, Copy)]
pub(crate) enum Strand {
    Axis(usize),
    EntriesOf(usize),
}

impl<T: Scalar> Explicit<T> {
    pub fn of(problem: &Problem<T>) -> Option<Self> {
        let sparse = |name, axes, matrix: &Csr<T>| {
            let places = (0..matrix.rows())
                .flat_map(|row| matrix.row(row).iter().map(move |column| [row as u32, *column]));
            Operand {
                name,
                axes,
                is_dense: false,
                entries: places.zip(matrix.values().iter().copied()).collect(),
            }
        };
        let a = problem.matrix()?;
        let mut case = Self {
            op: Op::Spgemm,
            extents: [a.rows(), a.cols(), 1],
            operands: vec![sparse("a", [ROWS, INNER], a)],
            scales: [T::one(); 2],
            bases: [false; 3],
        };
        match problem {
            Problem::Product(product) => {
                (case.op, case.extents[OUTER], case.scales) =
                    (product.op, product.width, [product.alpha, product.beta]);
                for (name, along, values) in [("x", INNER, &product.x), ("y", ROWS, &product.y)] {
                    let axes = if product.op == Op::Dsmm { [OUTER, along] } else { [along, OUTER] };
                    let width = case.extents[axes[1]];
                    let entry = |(at, value): (usize, &T)| {
                        ([(at / width) as u32, (at % width) as u32], *value)
                    };
                    let entries = values.iter().enumerate().map(entry).collect();
                    case.operands.push(Operand { name, axes, is_dense: true, entries });
                }
                case.forget_unused_y();
            }
            Problem::Spgemm(product) => {
                case.extents[OUTER] = product.b().cols();
                case.operands.push(sparse("b", [INNER, OUTER], product.b()));
            }
            Problem::Spgeam(sum) => {
                (case.op, case.scales, case.bases) =
                    (Op::Spgeam, sum.scales(), sum.bases().map(|base| base == 1));
                case.operands.push(sparse("b", [ROWS, INNER], &sum.operands()[1]));
            }
            Problem::Sample(_) | Problem::Count(_) => return None,
        }
        Some(case)
    }

    /// With beta = 0, the output's poison takes the old `y`'s place.
    fn forget_unused_y(&mut self) {
        if self.scales[1].is_zero() {
            self.operands.retain(|operand| operand.name != "y");
        }
    }

    pub fn problem(&self) -> Result<Problem<T>> {
        let ([alpha, beta], a) = (self.scales, self.csr(&self.operands[0])?);
        let values = |at: usize| self.operands.get(at).map_or(Vec::new(), Operand::values);
        Ok(match self.op {
            Op::Spgemm => Problem::Spgemm(SparseProduct::new(a, self.csr(&self.operands[1])?)?),
            Op::Spgeam => Problem::Spgeam(
                SparseSum::new(alpha, a, beta, self.csr(&self.operands[1])?)?.one_based(self.bases),
            ),
            op => Problem::Product(Product {
                op,
                a,
                x: values(1),
                y: values(2),
                width: self.extents[OUTER],
                alpha,
                beta,
            }),
        })
    }

    fn shape_of(&self, operand: &Operand<T>) -> [usize; 2] {
        operand.axes.map(|axis| self.extents[axis])
    }

    fn csr(&self, operand: &Operand<T>) -> Result<Csr<T>> {
        let ([rows, cols], places) =
            (self.shape_of(operand), || operand.entries.iter().map(|(place, _)| place));
        let row_ptr = crate::matrix::offsets_by_key(rows, places().map(|place| place[0]));
        Csr::new(
            Pattern::new(rows, cols, row_ptr, places().map(|place| place[1]).collect())?,
            operand.values(),
        )
    }

    /// A's rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape_of(&self.operands[0])
    }

    fn sparse(&self) -> impl Iterator<Item = &Operand<T>> {
        self.operands.iter().filter(|operand| !operand.is_dense)
    }

    pub fn entries(&self) -> usize {
        self.sparse().map(|operand| operand.entries.len()).sum()
    }

    pub fn strands(&self) -> Vec<Strand> {
        let axes = if matches!(self.op, Op::Spmv | Op::Spgeam) { OUTER } else { OUTER + 1 };
        (0..axes)
            .map(Strand::Axis)
            .chain((0..self.sparse().count()).map(Strand::EntriesOf))
            .collect()
    }

    pub fn len_of(&self, strand: Strand) -> usize {
        match strand {
            Strand::Axis(axis) => self.extents[axis],
            Strand::EntriesOf(operand) => self.operands[operand].entries.len(),
        }
    }

    /// Without a stretch of one strand. What lay beyond it on an axis moves up.
    pub fn without(&self, strand: Strand, cut: Range<usize>) -> Self {
        let mut smaller = self.clone();
        match strand {
            Strand::EntriesOf(operand) => _ = smaller.operands[operand].entries.drain(cut),
            Strand::Axis(axis) => {
                smaller.extents[axis] -= cut.len();
                for operand in &mut smaller.operands {
                    let Some(side) = operand.axes.iter().position(|own| *own == axis) else {
                        continue;
                    };
                    operand.entries.retain_mut(|(place, _)| {
                        let at = place[side] as usize;
                        place[side] -= if at >= cut.end { cut.len() as u32 } else { 0 };
                        !cut.contains(&at)
                    });
                }
            }
        }
        smaller
    }

    /// Keeps the first `len` entries of each row of the sparse operands.
    pub fn cut_rows_to(&mut self, len: usize) {
        for operand in self.operands.iter_mut().filter(|operand| !operand.is_dense) {
            let rows = operand.entries.chunk_by(|left, right| left.0[0] == right.0[0]);
            operand.entries = rows.flat_map(|row| row.iter().take(len)).copied().collect();
        }
    }

    /// One of several ways to make the numbers plainer, or `None` past the last.
    pub fn plainer(&self, way: usize) -> Option<Self> {
        let mut plain = self.clone();
        match way {
            0 => plain.scales[0] = T::one(),
            1 => {
                plain.scales[1] = if self.op.has_sparse_result() { T::one() } else { T::zero() };
                plain.forget_unused_y();
            }
            2 => plain.bases = [false; 3],
            _ => plain
                .operands
                .get_mut(way - 3)?
                .entries
                .iter_mut()
                .for_each(|entry| entry.1 = T::one()),
        }
        Some(plain)
    }

    fn is_tiny(&self, operand: &Operand<T>) -> bool {
        let [rows, cols] = self.shape_of(operand);
        rows.max(1) * cols.max(1) <= TINY
    }

    /// Row by row, with `.` where there is no entry.
    fn cells(&self, operand: &Operand<T>) -> Vec<String> {
        let [rows, cols] = self.shape_of(operand);
        let mut cells = vec![".".to_owned(); rows * cols];
        for ([row, column], value) in &operand.entries {
            cells[*row as usize * cols + *column as usize] = value.as_typed().spell();
        }
        cells
    }

    /// Every operand, if they are few enough numbers to read.
    pub fn listing(&self) -> Option<String> {
        let mut text = String::new();
        for operand in &self.operands {
            let [rows, cols] = self.shape_of(operand);
            let name = match (operand.name, self.op) {
                ("a", Op::Dsmm) => "S, transposed".into(),
                (name, Op::Spmv) if operand.is_dense => name.into(),
                (name, _) => name.to_uppercase(),
            };
            _ = write!(text, "{name} ({rows} x {cols})");
            let entry = |([row, column], value): &([u32; 2], T)| {
                format!("[{row}, {column}] = {}", value.as_typed().spell())
            };
            match &operand.entries[..] {
                [] => text += " has no entries",
                _ if self.is_tiny(operand) => {
                    let cells = self.cells(operand);
                    let width = cells.iter().map(String::len).max().unwrap_or(0) + 2;
                    for line in cells.chunks(if self.op == Op::Spmv && operand.is_dense {
                        rows
                    } else {
                        cols
                    }) {
                        text += "\n";
                        line.iter().for_each(|cell| _ = write!(text, "{cell:>width$}"));
                    }
                }
                _ if operand.is_dense => {
                    _ = write!(text, " is all {}", operand.only_value()?.as_typed().spell())
                }
                few if few.len() <= 12 => {
                    few.iter().for_each(|one| _ = write!(text, "\n  {}", entry(one)))
                }
                _ => return None,
            }
            text += "\n";
        }
        let [alpha, beta] = self.scales.map(|scale| scale.as_typed().spell());
        if self.op != Op::Spgemm {
            _ = write!(text, "alpha = {alpha}, beta = {beta}");
        }
        if self.bases != [false; 3] {
            _ = write!(text, ", bases = {}", Bases(self.bases));
        }
        Some(text.trim_end().to_owned())
    }

    /// Writes each operand as Matrix Market.
    pub fn save(&self, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        for operand in &self.operands {
            let (path, [rows, cols]) = (folder.join(operand.file_name()), self.shape_of(operand));
            let write = || {
                let mut out = BufWriter::new(std::fs::File::create(&path)?);
                writeln!(out, "%%MatrixMarket matrix coordinate real general")?;
                writeln!(out, "{rows} {cols} {}", operand.entries.len())?;
                for ([row, column], value) in &operand.entries {
                    writeln!(out, "{} {} {}", row + 1, column + 1, value.as_typed().spell())?;
                }
                out.flush()
            };
            write().map_err(Error::io(&path))?;
        }
        Ok(())
    }

    /// The input that rebuilds this case. Tiny operands are spelt out in it, so that it runs on any
    /// machine, and the others are read from where they were saved.
    pub fn input(&self, folder: Option<&Path>) -> Option<Input> {
        let path_of = |operand: &Operand<T>| {
            Some(folder?.join(operand.file_name()).to_string_lossy().into_owned())
        };
        let matrix = |operand: &Operand<T>| {
            let [rows, cols] = self.shape_of(operand);
            let spec = match operand.entries.len() {
                0 => format!("empty:rows={rows},cols={cols}"),
                _ if self.is_tiny(operand) => {
                    format!("literal:cols={cols},cells={}", self.cells(operand).join("_"))
                }
                _ => format!("file:path={}", path_of(operand)?.spell()),
            };
            MatrixSpec::parse(&spec).ok()
        };
        let b = self
            .sparse()
            .nth(1)
            .map(|b| matrix(b).map(Partner::Matrix).ok_or(()))
            .transpose()
            .ok()?;
        let mut input =
            Input::baseline(self.op, matrix(&self.operands[0])?, b, self.extents[OUTER]);
        (input.values, input.bases) = (ValueMode::Given, Bases(self.bases));
        [input.alpha, input.beta] = self.scales.map(T::as_typed);
        for operand in
            self.operands.iter().filter(|operand| operand.is_dense && !operand.entries.is_empty())
        {
            let cycle = |values: Vec<T>| {
                Dense::Cycle(Numbers(values.into_iter().map(T::as_typed).collect()))
            };
            *(if operand.name == "x" { &mut input.x } else { &mut input.y }) =
                Some(match operand.only_value() {
                    Some(value) => cycle(vec![value]),
                    None if self.is_tiny(operand) => cycle(operand.values()),
                    None => Dense::File(path_of(operand)?),
                });
        }
        Some(input)
    }
}

impl<T: Scalar> Operand<T> {
    fn values(&self) -> Vec<T> {
        self.entries.iter().map(|(_, value)| *value).collect()
    }

    fn only_value(&self) -> Option<T> {
        let first = self.entries.first()?.1;
        self.entries.iter().all(|(_, value)| *value == first).then_some(first)
    }

    fn file_name(&self) -> String {
        format!("{}.mtx", self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_case_is_rebuilt_bit_for_bit_from_its_input() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path().join("a, b+c@d");
        for rows in [3, 40] {
            for (op, rest) in [
                (Op::Spmv, "@values=wide,alpha=0.3,beta=0.7"),
                (Op::Spmm, "@values=uniform,beta=2,n=5"),
                (Op::Dsmm, "@values=zeros,beta=2,n=5"),
                (Op::Spgemm, "+transposed@values=wide"),
                (Op::Spgeam, "+shifted@values=cancelling,alpha=-1.5,bases=101"),
            ] {
                let input = format!("uniform:rows={rows},cols=7,per_row=3{rest}");
                let problem = Problem::<f32>::generate(op, &input, 1).unwrap();
                let case = Explicit::of(&problem).unwrap();
                case.save(&folder).unwrap();
                let saved = case.input(Some(&folder)).unwrap().to_string();
                assert_eq!(saved.contains("file:"), rows == 40, "{saved}");
                let hash = |problem: Problem<f32>| problem.operation().unwrap().hash();
                let rebuilt = Problem::generate(op, &saved, 2).unwrap();
                assert_eq!(
                    [hash(rebuilt), hash(case.problem().unwrap())],
                    [(); 2].map(|()| problem.operation().unwrap().hash())
                );
            }
        }
    }
}
