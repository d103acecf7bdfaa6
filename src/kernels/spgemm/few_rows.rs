//! A product so small that waiting for a census would take longer than any method could save.

use super::bitmap::{Bitmap, LongRows, adds_atomically};
use super::{census, likely_products};
use crate::kernels::error::Result;
use crate::kernels::sparse_result::{Entries, SparseResult};
use crate::kernels::thresholds::spgemm::{
    FEW_ELEMENTS, FEW_ENTRIES, FEW_PRODUCTS, ROWS_IN_FEW_ROUNDS,
};
use crate::kernels::{Choice, Real};

/// From the shapes alone. No row can have more products than B has entries.
pub(super) fn suits<T: Real>(plan: &SparseResult<T>) -> bool {
    let (a, b, profile) = (plan.a, plan.b, plan.profile());
    profile.processor.has_many_cores()
        && adds_atomically::<T>(profile)
        && profile.loop_cap.is_none()
        && a.rows <= ROWS_IN_FEW_ROUNDS
        && b.nnz <= FEW_ENTRIES
        && likely_products(plan) <= FEW_PRODUCTS
        && b.cols <= Bitmap::spanning::<T>(b.cols, profile).window()
        && a.rows * b.cols <= FEW_ELEMENTS
        && plan.is_small(a.rows * b.cols)
}

pub(super) fn plan<T: Real>(plan: &mut SparseResult<T>) -> Result<Entries> {
    plan.choice = Choice::new("bitmap_rows", "the product is small");
    census::number_products(plan)?;
    let rows = LongRows::all(plan)?;
    plan.count_rows_then_fill(plan.a.rows * plan.b.cols, |planner, phase| {
        rows.passes::<T>(planner, phase)
    })
}
