//! Host side of spgemm/merge_rows/: equal shares of the products, cut at row boundaries.

use super::Census;
use super::bitmap::Bitmap;
use crate::kernels::engine::Shader;
use crate::kernels::error::Result;
use crate::kernels::sparse_result::SparseResult;
use crate::kernels::workers::{Crew, Jobs};
use crate::kernels::{Real, Shape, scan};

/// A share has at most `capacity` products, four for each thread.
pub(super) async fn plan<T: Real>(
    census: &Census,
    capacity: usize,
    plan: &mut SparseResult<T>,
) -> Result<Shape> {
    let (rows, threads) = (plan.a.rows, capacity / 4);
    let partition =
        Shader::of::<T>("spgemm/merge_rows/partition.wgsl").with_u32("THREADS", threads);
    // A share and what follows it overflow together, unless it ends a workgroup's rows.
    let most_shares = 2 * census.products.div_ceil(capacity) + rows.div_ceil(threads);
    let (all_shares, share) = plan.planner.scratch_for(&partition, "shares", most_shares)?;
    let (tally, layout) = plan.planner.scratch_for(&partition, "tally", 1)?;
    plan.enqueue_partitioning([
        plan.planner.clear("tally"),
        plan.planner.threads(&partition, rows)?,
    ]);
    let words = plan.read(&tally, 0..layout.words()).await?;
    let [shares, long, very_long] = ["shares", "long_rows", "very_long_rows"]
        .map(|name| layout.member(&words, name)[0] as usize);
    let (start, len) = (rows - long, long + very_long);
    let bitmap = Bitmap::spanning::<T>(plan.b.cols, plan.profile());

    let sizes = move |words: Vec<u32>| {
        let ends =
            words.chunks(share.words()).take(shares).map(|one| share.member(one, "products"));
        Jobs::Shares(ends.map(|ends| ends[1] - ends[0]).collect())
    };
    let long_rows = move |listed: Vec<u32>| {
        Jobs::Rows((start..start + len).map(|at| listed[at % rows]).collect())
    };
    plan.crews.push(Crew::on_device(&all_shares, sizes, 1, capacity));
    plan.crews.push(Crew::on_device(&census.binned_rows, long_rows, 1, bitmap.capacity()));

    plan.planner.count("share_count", shares);
    // The census has counted the rows with no products already.
    plan.count_rows_then_fill(|planner, phase| {
        let rank = phase.shader::<T>("spgemm/merge_rows/rank.wgsl").with_u32("THREADS", threads);
        let mut passes =
            vec![planner.workgroups(&scan::by_subgroups(rank, planner.context.profile()), shares)?];
        if len > 0 {
            passes.push(bitmap.pass::<T>(planner, phase, [start, len])?);
        }
        Ok(passes)
    })
    .await
}
