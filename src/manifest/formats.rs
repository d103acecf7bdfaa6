//! A matrix in another format than CSR. docs/inputs.md describes each.

use std::borrow::Cow;
use std::collections::HashMap;

use bytemuck::Pod;

use super::placement::Placement;
use super::recipe::Recipe;
use crate::backend::{Gpu, JobError};
use crate::formula::{NamedNumbers, Number};
use crate::matrix::{Csr, MAX_ENTRIES, Pattern, zigzag};
use crate::memory::past_memory;
use crate::op::{Buffers, Content, DenseNames, Offer};
use crate::record::SANITIZER_BUDGET;
use crate::scalar::Scalar;
use crate::spec::{Irregularity, Op};

pub(super) const ROW_IDX: &str = "a.row_idx";
pub(super) const ELL: [&str; 2] = ["a.ell_idx", "a.ell_values"];
pub(super) const BSR: [&str; 3] = ["a.block_ptr", "a.block_idx", "a.block_values"];
pub(super) const BSR_SIZES: [&str; 4] =
    ["a.block_rows", "a.block_cols", "a.blocks", "a.max_row_blocks"];
pub(super) const DENSE: DenseNames =
    DenseNames { name: "a.dense", extents: &["a.rows", "a.cols"], ld: "a.ld" };
pub(super) const ELL_WIDTH: &str = "a.ell_width";

/// Past its device's allowance, a format may hold this many values for each row and entry.
const MOST_FILL: usize = 16;

/// Whether the operation's first operand is A in CSR, counted from 0.
pub(super) fn are_offered(op: Op) -> bool {
    let vocabulary = op.vocabulary();
    vocabulary.buffers().any(|offer| offer.name == "a.row_ptr")
        && vocabulary.numbers().all(|name| name != "a.base")
}

pub(super) fn offers(op: Op) -> impl Iterator<Item = Offer> {
    let indices = [ROW_IDX, ELL[0], BSR[0], BSR[1]].map(|name| (name, Content::Indices));
    let values = [ELL[1], BSR[2], DENSE.name].map(|name| (name, Content::Scalars));
    let all = indices.into_iter().chain(values).filter(move |_| are_offered(op));
    all.map(|(name, content)| Offer { name, content, is_output: false })
}

pub(super) fn number_names(op: Op) -> impl Iterator<Item = &'static str> {
    [ELL_WIDTH].into_iter().chain(BSR_SIZES).filter(move |_| are_offered(op))
}

pub(super) fn numbers(recipe: &Recipe, a: &Pattern) -> Vec<(&'static str, Number)> {
    let mut numbers = vec![(ELL_WIDTH, a.max_row_len().into())];
    if let Some(size) = recipe.storage.block_size {
        let Blocks { pointers, columns } = Blocks::of(a, size);
        let longest = pointers.windows(2).map(|ends| (ends[1] - ends[0]) as usize).max();
        let sizes =
            [pointers.len() - 1, a.cols().div_ceil(size[1]), columns.len(), longest.unwrap_or(0)];
        numbers.extend(BSR_SIZES.into_iter().zip(sizes.map(Number::from)));
    }
    numbers
}

/// The buffers of each format that the kernel binds. They take the place of any of the same name.
pub(super) fn convert<T: Scalar>(
    recipe: &Recipe,
    a: &Csr<T>,
    numbers: &mut NamedNumbers,
    gpu: &Gpu,
) -> Result<Buffers<'static>, JobError> {
    let binds = |names: &[&str]| names.iter().any(|name| recipe.bound.contains(*name));
    let mut buffers = Vec::new();
    if binds(&[ROW_IDX]) {
        let rows: Vec<u32> = a.places().map(|[row, _]| row).collect();
        match mixes_rows(recipe, a) {
            true => buffers.extend([
                mixed(ROW_IDX, &rows),
                mixed("a.col_idx", a.col_idx()),
                mixed("a.values", a.values()),
            ]),
            false => buffers.push(buffer(ROW_IDX, &rows)),
        }
    }
    if binds(&ELL) {
        check_size("ELL", a.rows() * a.max_row_len(), a, gpu)?;
        buffers.extend(ell(recipe, a, numbers)?);
    }
    if let Some(size) = recipe.storage.block_size.filter(|_| binds(&BSR)) {
        let blocks = Blocks::of(a, size);
        check_size("BSR", blocks.columns.len() * size[0] * size[1], a, gpu)?;
        let values =
            blocks.values(a, Placement::tight(size, recipe.storage.is_column_major(BSR[2])));
        buffers.extend([
            buffer(BSR[0], &blocks.pointers),
            buffer(BSR[1], &blocks.columns),
            buffer(BSR[2], &values),
        ]);
    }
    if binds(&[DENSE.name]) {
        let placement = Placement::of(recipe, DENSE, numbers)?;
        check_size("a dense matrix", placement.len(), a, gpu)?;
        let mut cells = placement.blank(T::zero(), T::nan());
        for ([row, column], value) in a.places().zip(a.values()) {
            cells[placement.index(row as usize, column as usize)] += *value;
        }
        buffers.push(buffer(DENSE.name, &cells));
    }
    Ok(buffers)
}

/// With no pointers to follow, entries that are unsorted are so across rows too.
fn mixes_rows(recipe: &Recipe, a: &Pattern) -> bool {
    a.disorder().has(Irregularity::Unsorted)
        && recipe.bound.contains(ROW_IDX)
        && !recipe.bound.contains("a.row_ptr")
}

/// Describes the order of the entries, where it is not that of CSR.
pub(super) fn coo_order(recipe: &Recipe, a: &Pattern) -> Option<String> {
    const MOST_LISTED: usize = 12;
    mixes_rows(recipe, a).then(|| match a.nnz() {
        ..=MOST_LISTED => {
            let places = Vec::from_iter(a.places());
            let order = Vec::from_iter(zigzag(a.nnz()).map(|at| format!("{:?}", places[at])));
            format!("as COO, the entries came in the order {}", order.join(" "))
        }
        _ => "as COO, a row's entries lay apart".into(),
    })
}

fn buffer<V: Pod>(name: &'static str, values: &[V]) -> (&'static str, Cow<'static, [u8]>) {
    (name, bytemuck::cast_slice(values).to_vec().into())
}

fn mixed<V: Pod>(name: &'static str, values: &[V]) -> (&'static str, Cow<'static, [u8]>) {
    buffer(name, &Vec::from_iter(zigzag(values.len()).map(|at| values[at])))
}

fn check_size(format: &str, values: usize, a: &Pattern, gpu: &Gpu) -> Result<(), JobError> {
    // What the device gets through in about a second, however little of it is entries.
    let allowance = match (&gpu.sanitizer, gpu.is_software()) {
        (Some(_), _) => SANITIZER_BUDGET as usize,
        (None, true) => 1 << 22,
        (None, false) => 1 << 26,
    };
    let most = allowance.max(MOST_FILL * (a.rows() + a.nnz())).min(MAX_ENTRIES);
    let too_many = (values > most).then(|| format!("the limit here is {most}"));
    // Indices and values, as they are made and as they are kept.
    match too_many.or_else(|| past_memory(24 * values as u64)) {
        Some(cause) => Err(JobError::Unsupported(format!(
            "as {format}, these {} entries take {values} values: {cause}",
            a.nnz()
        ))),
        None => Ok(()),
    }
}

fn ell<T: Scalar>(
    recipe: &Recipe,
    a: &Csr<T>,
    numbers: &mut NamedNumbers,
) -> Result<Buffers<'static>, JobError> {
    let fixed = recipe.storage.padding.as_ref().map(|index| index.evaluate(numbers)).transpose()?;
    let shape = [a.rows(), a.max_row_len()];
    let [of_indices, of_values] =
        ELL.map(|name| Placement::tight(shape, recipe.storage.is_column_major(name)));
    let (mut indices, mut values) = (vec![0; of_indices.len()], vec![T::zero(); of_values.len()]);
    for row in 0..a.rows() {
        let mut entries = a.span(row);
        for slot in 0..shape[1] {
            indices[of_indices.index(row, slot)] = match (entries.next(), fixed) {
                (Some(entry), _) => {
                    values[of_values.index(row, slot)] = a.values()[entry];
                    a.col_idx()[entry]
                }
                // -1 is all ones, whether the shader reads `i32` or `u32`.
                (None, Some(index)) => index.real() as i64 as u32,
                (None, None) => ((31 * row + 17 * slot) % a.cols()) as u32,
            };
        }
    }
    Ok(vec![buffer(ELL[0], &indices), buffer(ELL[1], &values)])
}

/// The blocks that hold an entry, in CSR.
struct Blocks {
    pointers: Vec<u32>,
    columns: Vec<u32>,
}

impl Blocks {
    fn of(a: &Pattern, [height, width]: [usize; 2]) -> Self {
        let (mut pointers, mut columns) = (vec![0], Vec::new());
        for first in (0..a.rows()).step_by(height) {
            let rows = first..a.rows().min(first + height);
            let mut met: Vec<u32> =
                rows.flat_map(|row| a.row(row)).map(|column| column / width as u32).collect();
            met.sort_unstable();
            met.dedup();
            match a.disorder().has(Irregularity::Unsorted) {
                true => columns.extend(zigzag(met.len()).map(|at| met[at])),
                false => columns.extend(met),
            }
            pointers.push(columns.len() as u32);
        }
        Self { pointers, columns }
    }

    /// Zero wherever there is no entry, past the matrix's edge too.
    fn values<T: Scalar>(&self, a: &Csr<T>, block: Placement) -> Vec<T> {
        let [height, width] = block.shape;
        let mut values = vec![T::zero(); self.columns.len() * block.len()];
        for (block_row, ends) in self.pointers.windows(2).enumerate() {
            let blocks = ends[0] as usize..ends[1] as usize;
            let at_column: HashMap<usize, usize> =
                blocks.map(|at| (self.columns[at] as usize, at)).collect();
            for row in block_row * height..a.rows().min((block_row + 1) * height) {
                for entry in a.span(row) {
                    let column = a.col_idx()[entry] as usize;
                    let start = at_column[&(column / width)] * block.len();
                    values[start + block.index(row % height, column % width)] += a.values()[entry];
                }
            }
        }
        values
    }
}
