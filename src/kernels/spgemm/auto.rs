//! Choosing among the kernels by the census.

use super::{Census, bitmap, cost, hash_row, merge_path, merge_rows};
use crate::kernels::error::Result;
use crate::kernels::sparse_result::{Entries, SparseResult};
use crate::kernels::{Choice, Real};

pub(super) async fn plan<T: Real>(
    census: &Census,
    is_reproducible: bool,
    plan: &mut SparseResult<T>,
) -> Result<Entries> {
    let (profile, a, b) = (plan.profile(), plan.a, plan.b);
    let are_in_step =
        census.followers.as_ref().is_some_and(|found| found.products > census.products / 2)
            || census.products_in_step >= (census.products - census.products_in_last_bin) / 2;
    if is_reproducible && !(are_in_step && census.products_in_last_bin == 0) {
        plan.choice = Choice::new("merge_path", "its sums are reproducible");
        return merge_path::plan(census, plan).await;
    }
    let share = (!are_in_step && !profile.processor.has_slow_barriers)
        .then(|| cost::best_share(census, plan));
    let by_rows = share.as_ref().map_or_else(|| cost::in_step(census, plan), |share| share.cost);
    // The census does not say how many entries a long row has, and the others have too few to matter.
    let most_entries = if census.products_in_last_bin == 0 { 0 } else { a.cols.min(a.nnz) };
    let can_loop = profile.can_loop(bitmap::loop_len(census.most_in_a_row, most_entries, b.cols));
    let can_sort = merge_path::batch_capacity::<T>(census, profile).is_ok();

    if can_sort && (by_rows > cost::sorted(census) || !can_loop) {
        let why = if can_loop {
            "would take longer than sorting"
        } else {
            "would meet the driver's loop cap"
        };
        plan.choice = Choice::new(
            "merge_path",
            format!("rows of up to {} products {why}", census.most_in_a_row),
        );
        merge_path::plan(census, plan).await
    } else if let Some(share) = share {
        plan.choice = Choice::new("merge_rows", "neighbouring rows meet unrelated rows of B");
        merge_rows::plan(census, share.capacity, plan)
    } else {
        let reason = match are_in_step {
            true => "most rows are narrow, or meet the same rows of B as their neighbours",
            false => "it has few barriers, which are slow on this device",
        };
        plan.choice = Choice::new("hash_row", reason);
        hash_row::plan(census, is_reproducible, plan).await
    }
}
