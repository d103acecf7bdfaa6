//! A sparse case with every operand spelt out, so that parts of it can be cut away.

use std::fmt::Write as _;
use std::io::BufWriter;
use std::ops::Range;
use std::path::Path;

use super::input::{Bases, Dense, Input, Partner, Setting};
use super::{Half, Problem, ValueMode};
use crate::error::{Error, Result};
use crate::matrix::{Csr, MatrixSpec, Pattern, write_matrix_market};
use crate::scalar::Scalar;
use crate::spec::{Irregularities, Numbers, Op, Value};

/// Operands of up to this many cells each are printed, and written into the case id.
const TINY: usize = 100;

/// The extents of a case: A's rows, A's columns, and perhaps B's columns or the dense width.
pub(super) const ROWS: usize = 0;
pub(super) const INNER: usize = 1;
pub(super) const OUTER: usize = 2;

#[derive(Clone)]
pub(super) struct Operand<T> {
    /// Its file's name. A dense operand has that of the setting that fixes it.
    name: &'static str,
    /// What a listing calls it.
    label: &'static str,
    /// The extents that its rows and its columns run over.
    axes: [usize; 2],
    is_dense: bool,
    /// In row-major order.
    entries: Vec<([u32; 2], T)>,
    /// What is done to the entries before a kernel gets them.
    disorder: Irregularities,
}

/// A NaN is the same as another.
fn is_same<T: Scalar>(left: T, right: T) -> bool {
    left == right || (left.is_nan() && right.is_nan())
}

impl<T: Scalar> PartialEq for Operand<T> {
    fn eq(&self, other: &Self) -> bool {
        let mut pairs = self.entries.iter().zip(&other.entries);
        (self.name, self.entries.len()) == (other.name, other.entries.len())
            && pairs.all(|(own, other)| own.0 == other.0 && is_same(own.1, other.1))
    }
}

#[derive(Clone)]
pub(crate) struct Explicit<T> {
    pub(super) op: Op,
    /// An operation with no use for `OUTER` leaves it out. It is then 1, and cannot be cut.
    extents: Vec<usize>,
    /// A first, and the sparse ones before the dense.
    operands: Vec<Operand<T>>,
    pub(super) scales: [T; 2],
    pub(super) bases: [bool; 3],
    pub(super) half: Option<Half>,
    rebuild: Rebuild<T>,
}

type Rebuild<T> = fn(&Explicit<T>) -> Result<Problem<T>>;

impl<T: Scalar> PartialEq for Explicit<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.op, &self.extents, &self.operands, &self.scales, self.bases)
            == (other.op, &other.extents, &other.operands, &other.scales, other.bases)
    }
}

/// Something that a stretch can be cut out of.
#[derive(Clone, Copy)]
pub(crate) enum Strand {
    Axis(usize),
    EntriesOf(usize),
}

impl<T: Scalar> Explicit<T> {
    /// With plain scales and bases.
    pub(super) fn new(
        op: Op,
        extents: Vec<usize>,
        operands: Vec<Operand<T>>,
        rebuild: Rebuild<T>,
    ) -> Self {
        let scales = [T::one(), T::from_f64(op.settings().usual_beta)];
        Self { op, extents, operands, scales, bases: [false; 3], half: None, rebuild }
    }

    pub(super) fn scaled(mut self, scales: [T; 2]) -> Self {
        self.scales = scales;
        // With beta = 0, the output's poison takes the old `y`'s place.
        if scales[1].is_zero() {
            self.operands.retain(|operand| operand.name != "y");
        }
        self
    }

    pub fn problem(&self) -> Result<Problem<T>> {
        (self.rebuild)(self)
    }

    pub(super) fn extent(&self, axis: usize) -> usize {
        self.extents.get(axis).copied().unwrap_or(1)
    }

    fn shape_of(&self, operand: &Operand<T>) -> [usize; 2] {
        operand.axes.map(|axis| self.extent(axis))
    }

    /// The sparse operand at a position in the list.
    pub(super) fn csr(&self, at: usize) -> Result<Csr<T>> {
        let operand = &self.operands[at];
        let ([rows, cols], places) =
            (self.shape_of(operand), || operand.entries.iter().map(|(place, _)| place));
        let row_ptr = crate::matrix::offsets_by_key(rows, places().map(|place| place[0]));
        Csr::new(
            Pattern::new(rows, cols, row_ptr, places().map(|place| place[1]).collect())?,
            operand.values(),
        )?
        .disordered(operand.disorder)
    }

    /// The values of a dense operand, or none if it has been dropped.
    pub(super) fn dense(&self, name: &str) -> Vec<T> {
        self.operands
            .iter()
            .find(|operand| operand.name == name)
            .map_or(Vec::new(), Operand::values)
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
        (0..self.extents.len())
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
            1 => plain = plain.scaled([self.scales[0], T::from_f64(self.op.settings().usual_beta)]),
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
        for (at, operand) in self.operands.iter().enumerate() {
            let [rows, cols] = self.shape_of(operand);
            _ = write!(text, "{} ({rows} x {cols})", operand.label);
            let entry = |([row, column], value): &([u32; 2], T)| {
                format!("[{row}, {column}] = {}", value.as_typed().spell())
            };
            match &operand.entries[..] {
                [] => text += " has no entries",
                _ if self.is_tiny(operand) => {
                    let cells = self.cells(operand);
                    let width = cells.iter().map(String::len).max().unwrap_or(0) + 2;
                    let is_vector = operand.axes[1] >= self.extents.len();
                    for line in cells.chunks(if is_vector { rows } else { cols }) {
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
            if operand.disorder != Irregularities::NONE && (1..=12).contains(&operand.entries.len())
            {
                let given = self.csr(at).ok()?;
                let values = given.values().iter().map(|value| value.as_typed().spell());
                let values = Vec::from_iter(values).join(", ");
                _ = write!(
                    text,
                    "\n  in CSR, stored as indices {:?} with values [{values}]",
                    given.col_idx()
                );
            }
            text += "\n";
        }
        let [alpha, beta] = self.scales.map(|scale| scale.as_typed().spell());
        if self.op.settings().has(Setting::Alpha) {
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
            let path = folder.join(operand.file_name());
            let mut out = BufWriter::new(std::fs::File::create(&path).map_err(Error::io(&path))?);
            let entries = operand.entries.iter().map(|(place, value)| (*place, value.as_typed()));
            write_matrix_market(&mut out, self.shape_of(operand), entries.len(), entries)
                .map_err(Error::io(&path))?;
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
        let mut input = Input::baseline(self.op, matrix(&self.operands[0])?, b, self.extent(OUTER));
        (input.values, input.bases) = (ValueMode::Given, Bases(self.bases));
        (input.with, input.half) = (self.operands[0].disorder, self.half);
        [input.alpha, input.beta] = self.scales.map(T::as_typed);
        for operand in
            self.operands.iter().filter(|operand| operand.is_dense && !operand.entries.is_empty())
        {
            let cycle = |values: Vec<T>| {
                Dense::Cycle(Numbers(values.into_iter().map(T::as_typed).collect()))
            };
            let fixed = match operand.name {
                "x" => &mut input.x,
                "y" => &mut input.y,
                "u" => &mut input.u,
                _ => &mut input.v,
            };
            *fixed = Some(match operand.only_value() {
                Some(value) => cycle(vec![value]),
                None if self.is_tiny(operand) => cycle(operand.values()),
                None => Dense::File(path_of(operand)?),
            });
        }
        Some(input)
    }
}

impl<T: Scalar> Operand<T> {
    pub fn sparse([name, label]: [&'static str; 2], axes: [usize; 2], matrix: &Csr<T>) -> Self {
        let tidy = matrix.tidied();
        let entries = tidy.places().zip(tidy.values().iter().copied()).collect();
        Self { name, label, axes, is_dense: false, entries, disorder: matrix.disorder() }
    }

    /// `values` are row-major, with `cols` in a row.
    pub fn dense(
        [name, label]: [&'static str; 2],
        axes: [usize; 2],
        cols: usize,
        values: &[T],
    ) -> Self {
        let entry = |(at, value): (usize, &T)| ([(at / cols) as u32, (at % cols) as u32], *value);
        let entries = values.iter().enumerate().map(entry).collect();
        Self { name, label, axes, is_dense: true, entries, disorder: Irregularities::NONE }
    }

    fn values(&self) -> Vec<T> {
        self.entries.iter().map(|(_, value)| *value).collect()
    }

    fn only_value(&self) -> Option<T> {
        let first = self.entries.first()?.1;
        self.entries.iter().all(|(_, value)| is_same(*value, first)).then_some(first)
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
                (Op::Spmv, "@values=uniform,beta=2,with=unsorted+duplicates+non_finite"),
                (Op::SpmvT, "@values=wide,alpha=0.3,beta=0.7"),
                (Op::SpmmT, "@values=cancelling,beta=2,n=5"),
                (Op::Sddmm, "@values=cancelling,n=5"),
                (Op::CsrTranspose, "@values=wide"),
                (Op::Spgemm, "+transposed@values=wide"),
                (Op::Spgemm, "+transposed@with=duplicates"),
                (Op::Spgeam, "+shifted@values=cancelling,alpha=-1.5,bases=101"),
            ] {
                let input = format!("uniform:rows={rows},cols=7,per_row=3{rest}");
                let problem = Problem::<f32>::generate(op, &input, 1).unwrap();
                let case = problem.explicit().unwrap();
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
