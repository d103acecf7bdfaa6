//! Host side of spgemm/bin.wgsl: the sizes that are read back before a method is planned.

use super::Spgemm;
use super::room::largest_table;
use crate::kernels::engine::{Shader, shader_constant};
use crate::kernels::error::{Error, Result};
use crate::kernels::sparse_result::{Phase, SparseResult};
use crate::kernels::thresholds::spgemm::{ONLY_SHORT_ROW, SHORT_ROW};
use crate::kernels::{Profile, Real, scan};

const SHADER: &str = "spgemm/bin.wgsl";
pub(super) const BINS: usize = shader_constant(SHADER, "BINS");
/// The bins before this one hold short rows.
pub(super) const NARROW_BIN: usize = shader_constant(SHADER, "NARROW");
/// The most products in a row of the bin before the last.
pub(super) const LARGEST_TABLE: usize = shader_constant(SHADER, "LARGEST");

pub(super) struct Census {
    pub rows_in_bin: Vec<u32>,
    pub products: usize,
    pub most_in_a_row: usize,
    pub widest_narrow_row: usize,
    pub products_in_last_bin: usize,
    /// Those of narrow rows, and of short rows that follow their neighbours.
    pub products_in_step: usize,
    /// A word for each row, for a method to list rows in.
    pub binned_rows: wgpu::Buffer,
}

impl Census {
    /// Numbers the products, in `product_ptr`, and counts the rows by their share of them.
    pub async fn take<T: Real>(plan: &mut SparseResult<T>) -> Result<Self> {
        let (binning, a) = (binning::<T>(plan.profile(), Phase::Count), plan.a);
        let planner = &mut plan.planner;
        planner.scratch::<u32>("product_ptr", a.nnz + 1)?;
        let binned_rows = planner.scratch::<u32>("binned_rows", a.rows)?;
        let (buffer, layout) = planner.scratch_for(&binning, "census", 1)?;
        let counting = planner.threads(&Shader::of::<T>("spgemm/count_products.wgsl"), a.nnz)?;
        let mut steps = vec![planner.clear("census"), counting];
        steps.extend(scan::plan(planner, "product_ptr", a.nnz, 0)?);
        steps.push(planner.threads(&binning, a.rows)?);
        plan.enqueue_partitioning(steps);

        let words = plan.read(&buffer, 0..layout.words()).await?;
        let count = |name| layout.member(&words, name)[0] as usize;
        let (products, most) = (count("products"), Spgemm::<T>::MAX_PRODUCTS);
        if products > most {
            let cause = format!("it takes at least {products} products, and the limit is {most}");
            return Err(Error::Limit(cause));
        }
        Ok(Self {
            rows_in_bin: layout.member(&words, "rows_in_bin").into(),
            products,
            most_in_a_row: count("most_in_a_row"),
            widest_narrow_row: count("widest_narrow_row"),
            products_in_last_bin: count("products_in_last_bin"),
            products_in_step: count("products_in_step"),
            binned_rows,
        })
    }
}

/// The shader that counts each bin's rows, or that fills `binned_rows` with them.
pub(super) fn binning<T: Real>(profile: &Profile, phase: Phase) -> Shader {
    let short = if profile.processor.has_slow_compiler { ONLY_SHORT_ROW } else { SHORT_ROW };
    phase
        .shader::<T>(SHADER)
        .with_u32("LARGEST", largest_table::<T>(profile))
        .with_u32("SHORT", short)
}
