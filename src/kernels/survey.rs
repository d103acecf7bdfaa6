//! Host side of common/survey_rows.wgsl and common/survey_gathers.wgsl.

use super::Shape;
use super::engine::{Planner, Shader, shader_constant};
use super::error::Result;
use super::thresholds::{EVEN_SPREAD, MANY_SWEEPS, SCATTERED};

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
    /// Most end a column on, as in a stencil or a band, so neighbours gather neighbours.
    pub are_diagonal: bool,
}

impl RowLens {
    pub fn are_even(self) -> bool {
        self.longest <= EVEN_SPREAD * self.mean
    }
}

impl std::fmt::Display for RowLens {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the longest has {} entries, and the mean is {}", self.longest, self.mean)
    }
}

/// The longest row, the rows that are not empty, and the sampled rows that end 0 and 1 columns past
/// their neighbours.
async fn survey(
    planner: &mut Planner,
    shader: &Shader,
    rows: usize,
    spacing: usize,
) -> Result<[usize; 4]> {
    let (buffer, layout) = planner.scratch_for(shader, "survey", 1)?;
    planner.count("spacing", spacing);
    let pass = planner.workgroups(shader, rows.div_ceil(ROWS_PER_THREAD * THREADS))?;
    let words = planner.read(&[planner.clear("survey"), pass], &buffer, 0..layout.words()).await?;
    let members = [("longest", 0), ("filled", 0), ("in_step", 0), ("in_step", 1)];
    Ok(members.map(|(name, at)| layout.member(&words, name)[at] as usize))
}

/// The most entries that a row of A and the same row of B have together.
pub(super) async fn longest_row_of_pair(planner: &mut Planner, rows: usize) -> Result<usize> {
    Ok(survey(planner, &Shader::new(SHADER).with("IS_PAIR", true), rows, 1).await?[0])
}

pub(super) async fn row_lens(planner: &mut Planner, a: Shape) -> Result<RowLens> {
    // Odd, so that the sample does not keep to one place in a grid's lines or a matrix's blocks.
    let spacing = (a.rows / SAMPLED) | 1;
    let [longest, filled, level, diagonal] =
        survey(planner, &Shader::new(SHADER), a.rows, spacing).await?;
    let sampled = (1..a.rows).step_by(spacing).len();
    Ok(RowLens {
        longest,
        mean: a.nnz / filled.max(1),
        are_mostly_empty: 2 * filled < a.rows,
        are_in_step: 2 * (level + diagonal) > sampled,
        are_diagonal: 2 * diagonal > sampled,
    })
}

/// How a matrix's entries, taken in order, move about the dense operand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gathers {
    /// They find it in cache, because entries just before them read the same lines.
    Local,
    /// Nearly every one reads a line of its own.
    Scattered,
    /// They are local, but cross it from end to end again and again.
    Sweeping,
}

pub(super) async fn gathers(planner: &mut Planner, a: Shape) -> Result<Gathers> {
    const GATHERS: &str = "common/survey_gathers.wgsl";
    const SAMPLE: usize = shader_constant(GATHERS, "SAMPLE");
    const MOST_SAMPLES: usize = 32;
    let (shader, count) = (Shader::new(GATHERS), (a.nnz / SAMPLE).min(MOST_SAMPLES));
    let (buffer, layout) = planner.scratch_for(&shader, "samples", count)?;
    planner.count("spacing", a.nnz / count.max(1));
    let steps = [planner.clear("samples"), planner.workgroups(&shader, count)?];
    let words = planner.read(&steps, &buffer, 0..count * layout.words()).await?;
    let each = |name| {
        words
            .chunks(layout.words())
            .map(|one| f64::from(layout.member(one, name)[0]))
            .collect::<Vec<_>>()
    };
    let travelled: f64 = each("mean_column").windows(2).map(|pair| (pair[0] - pair[1]).abs()).sum();
    Ok(if each("lines").iter().sum::<f64>() > SCATTERED * (count * SAMPLE) as f64 {
        Gathers::Scattered
    } else if travelled > MANY_SWEEPS * 2.0 * a.cols as f64 {
        Gathers::Sweeping
    } else {
        Gathers::Local
    })
}
