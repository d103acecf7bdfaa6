//! Host side of common/entry_rows.wgsl.

use super::Shape;
use super::engine::{Planned, Planner, Shader, shader_constant};
use super::error::Result;

const SHADER: &str = "common/entry_rows.wgsl";
const ENTRIES_PER_THREAD: usize = shader_constant(SHADER, "ENTRIES_PER_THREAD");

/// The pass that writes the row of each entry of the planner's matrix to the scratch called `goal`.
pub(super) fn plan(planner: &mut Planner, a: Shape, goal: &str) -> Result<Planned> {
    planner.count("rows", a.rows);
    planner.count("nnz", a.nnz);
    planner.alias("entry_rows", goal);
    planner.threads(&Shader::new(SHADER), a.nnz.div_ceil(ENTRIES_PER_THREAD))
}
