//! Host side of common/survey_rows.wgsl.

use super::Shape;
use super::engine::{Call, Planner, Shader, shader_constant};
use super::error::Result;

const SHADER: &str = "common/survey_rows.wgsl";
const ROWS_PER_THREAD: usize = shader_constant(SHADER, "ROWS_PER_THREAD");
const THREADS: usize = shader_constant(SHADER, "THREADS");
/// About how many rows are compared with their neighbours.
const SAMPLED: usize = 1000;

/// What a product with a dense operand chooses its kernel by.
#[derive(Clone, Copy)]
pub(super) struct RowLens {
    pub longest: usize,
    /// Of the rows that are not empty.
    pub mean: usize,
    pub are_mostly_empty: bool,
    /// Most rows end where the one before does, or a column on, so neighbours gather alike.
    pub are_in_step: bool,
}

impl std::fmt::Display for RowLens {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the longest has {} entries, and the mean is {}", self.longest, self.mean)
    }
}

/// The longest row, the rows that are not empty, and the sampled rows that follow their neighbours.
async fn survey(
    planner: &mut Planner,
    shader: &Shader,
    rows: usize,
    spacing: usize,
) -> Result<[usize; 3]> {
    let (buffer, layout) = planner.scratch_for(shader, "survey", 1)?;
    planner.count("spacing", spacing);
    let pass = planner.workgroups(shader, rows.div_ceil(ROWS_PER_THREAD * THREADS))?;
    let recording = planner.bind(&[planner.clear("survey"), pass], &Call::NONE)?;
    let words = planner.context.read_after(&recording, &buffer, 0..layout.words()).await?;
    Ok(["longest", "filled", "in_step"].map(|name| layout.member(&words, name)[0] as usize))
}

/// The most entries that a row of A and the same row of B have together.
pub(super) async fn longest_row_of_pair(planner: &mut Planner, rows: usize) -> Result<usize> {
    Ok(survey(planner, &Shader::new(SHADER).with("IS_PAIR", true), rows, 1).await?[0])
}

pub(super) async fn row_lens(planner: &mut Planner, a: Shape) -> Result<RowLens> {
    // Odd, so that the sample does not keep to one place in a grid's lines or a matrix's blocks.
    let spacing = (a.rows / SAMPLED) | 1;
    let [longest, filled, in_step] = survey(planner, &Shader::new(SHADER), a.rows, spacing).await?;
    Ok(RowLens {
        longest,
        mean: a.nnz / filled.max(1),
        are_mostly_empty: 2 * filled < a.rows,
        are_in_step: 2 * in_step > (1..a.rows).step_by(spacing).len(),
    })
}
