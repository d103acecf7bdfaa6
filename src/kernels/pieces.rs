//! Host side of common/add_pieces.wgsl and common/strides.wgsl.

use super::Real;
use super::dense_product::DenseProduct;
use super::engine::{Planner, shader_constant};
use super::error::Result;
use super::merge_path::Packing;

const SHADER: &str = "common/add_pieces.wgsl";
const LANES: usize = shader_constant(SHADER, "LANES");

/// How far apart the rows and the packs of X lie, and those of Y.
pub(super) type Strides = [[usize; 2]; 2];

pub(super) fn lay_out(planner: &mut Planner, strides: Strides) {
    let names = ["x_row_stride", "x_pack_stride", "y_row_stride", "y_pack_stride"];
    for (name, stride) in names.into_iter().zip(strides.as_flattened()) {
        planner.count(name, *stride);
    }
}

/// Plans the pass that adds `carries` to the first `count` of `split_rows`.
pub(super) fn add<T: Real>(
    plan: &mut DenseProduct<T>,
    packing: Packing,
    count: usize,
) -> Result<()> {
    if count > 0 {
        plan.planner.count("split_count", count);
        let workgroups = count * packing.packs.div_ceil(LANES);
        plan.passes.push(plan.planner.workgroups(&packing.shader::<T>(SHADER), workgroups)?);
    }
    Ok(())
}
