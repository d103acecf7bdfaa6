//! Host side of shaders/dsmm/.
//!
//! The tuned kernels transpose X, run an SpMM, and transpose the result back, in every call.

use super::dense_product::{DenseProduct, dense_product_methods};
use super::engine::{Shader, shader_constant};
use super::error::Result;
use super::merge_path::Packing;
use super::spmm::Method;
use super::{Context, DeviceCsr, Options, Real, SpmmVariant, spmv};

const BAND: usize = shader_constant("dsmm/layout.wgsl", "BAND");

/// A plan for Y = αXS + βY, where S is in CSC. X and Y are row-major, with `height` rows.
///
/// The arrays of S in CSC are those of its transpose in CSR, which is what the plan takes.
pub struct Dsmm<T>(DenseProduct<T>);

impl<T: Real> Dsmm<T> {
    /// Analyses the matrix on the device, and compiles the kernel that suits it and `height`. All but
    /// [`SpmmVariant::Element`] keep scratch as large as X and Y.
    ///
    /// # Errors
    /// If the operands or their scalar type are past what the device allows.
    pub async fn new(
        context: &Context,
        s_transposed: &DeviceCsr<T>,
        height: usize,
        options: Options<SpmmVariant>,
    ) -> Result<Self> {
        let mut plan = DenseProduct::new(context, s_transposed, height, options.variant.name())?;
        match options.variant {
            _ if !plan.has_output() => {}
            SpmmVariant::Element => {
                let threads = plan.a.rows * height;
                plan.push_row_pass(&Shader::of::<T>("dsmm/element.wgsl"), threads, 1, 1)?;
            }
            SpmmVariant::RowSplit => through_spmm(&mut plan, Method::Rows)?,
            SpmmVariant::MergePath => through_spmm(&mut plan, Method::MergePath)?,
            SpmmVariant::Auto if height == 1 => spmv::auto(&mut plan).await?,
            SpmmVariant::Auto => {
                let lens = plan.row_lens().await?;
                let method = Method::choose(&mut plan, lens);
                through_spmm(&mut plan, method)?;
            }
        }
        Ok(Self(plan))
    }

    dense_product_methods!();
}

fn through_spmm<T: Real>(plan: &mut DenseProduct<T>, method: Method) -> Result<()> {
    let (a, packs) = (plan.a, plan.width.div_ceil(4));
    plan.planner.count("packs", packs);
    plan.planner.scratch::<[T; 4]>("packed_x", a.cols * packs)?;
    plan.planner.scratch::<[T; 4]>("packed_y", a.rows * packs)?;
    let transpose = |plan: &mut DenseProduct<T>, path, lines, packed, length: usize| {
        plan.planner.alias("lines", lines);
        plan.planner.alias("packed", packed);
        plan.planner.count("length", length);
        let pass =
            plan.planner.threads(&Shader::of::<T>(path), length.next_multiple_of(BAND) * packs);
        pass.map(|pass| plan.passes.push(pass))
    };

    transpose(plan, "dsmm/pack.wgsl", "x", "packed_x", a.cols)?;
    plan.planner.alias("x", "packed_x");
    plan.planner.alias("y", "packed_y");
    plan.planner.number("beta", 0.0);
    method.plan(plan, Packing { columns: 4, packs })?;
    plan.planner.forget_number("beta");
    transpose(plan, "dsmm/unpack.wgsl", "y", "packed_y", a.rows)
}
