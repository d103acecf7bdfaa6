//! What each method would take, roughly and in picoseconds, from the census alone.

use super::bitmap::{Bitmap, adds_atomically};
use super::census::{Census, LARGEST_TABLE};
use super::room::threads_within;
use super::split_rows::SplitRows;
use crate::kernels::Real;
use crate::kernels::sparse_result::SparseResult;
use crate::kernels::thresholds::spgemm::*;

/// By `hash_row`, where neighbouring rows share their rows of B.
pub(super) fn in_step<T: Real>(census: &Census, plan: &SparseResult<T>) -> f64 {
    match census.products_in_last_bin {
        0 => IN_STEP_PS * census.products as f64,
        _ => with_bitmap(census, plan, IN_STEP_PS, LARGEST_TABLE),
    }
}

/// A size of share for `merge_rows`.
pub(super) struct Share {
    /// The most products in one.
    pub capacity: usize,
    pub cost: f64,
}

/// Small shares are quicker, and large ones spare more rows the bitmap.
pub(super) fn best_share<T: Real>(census: &Census, plan: &SparseResult<T>) -> Share {
    let share = |(wanted, _): &(usize, f64)| {
        // A word and a term for each of four products, their ranks, and their bits among the heads.
        let threads = threads_within(plan.profile(), *wanted, 4 * (4 + size_of::<T>()) + 8 + 1);
        let (_, per_product) = SHARE_PS[SHARE_PS.partition_point(|(size, _)| *size < threads)];
        Share { capacity: 4 * threads, cost: with_bitmap(census, plan, per_product, 4 * threads) }
    };
    let sizes = if plan.profile().processor.has_slow_compiler { &SHARE_PS[..1] } else { &SHARE_PS };
    let best = sizes.iter().map(share).min_by(|left, right| left.cost.total_cmp(&right.cost));
    best.expect("there are sizes")
}

/// Rows past `capacity` products pay for each window of the bitmap, and the longest has one
/// workgroup to itself.
fn with_bitmap<T: Real>(
    census: &Census,
    plan: &SparseResult<T>,
    per_product: f64,
    capacity: usize,
) -> f64 {
    let (profile, cols, products) = (plan.profile(), plan.b.cols, census.products as f64);
    if census.most_in_a_row <= capacity {
        return products * per_product;
    }
    // The census has the products of the rows past LARGEST_TABLE. Those between that and `capacity`
    // are taken to be in the middle.
    let long_rows = census.rows_past(capacity) as f64;
    let between = long_rows - census.rows_past(LARGEST_TABLE) as f64;
    let long =
        census.products_in_last_bin as f64 + between * capacity.midpoint(LARGEST_TABLE) as f64;
    let long = long.clamp(0.0, products);

    let window = Bitmap::spanning::<T>(cols, profile).window();
    let slowness = if adds_atomically::<T>(profile) { 1.0 } else { WITHOUT_ATOMICS };
    let together = BITMAP_PS * slowness * long + WINDOW_COLUMN_PS * window as f64 * long_rows;
    let longest = SplitRows::choose(census, plan).map_or(census.most_in_a_row, |split| split.past);
    let alone = match profile.processor.has_many_cores() {
        true => LONE_BITMAP_PS * slowness * longest as f64,
        false => 0.0,
    };
    (products - long) * per_product + cols.div_ceil(window) as f64 * together.max(alone)
}

/// By `merge_path`. It takes one more round each time that the longest row doubles, and only long
/// rows move in the later ones.
pub(super) fn sorted(census: &Census) -> f64 {
    let (products, long) = (census.products as f64, census.products_in_last_bin as f64);
    let rounds = (census.most_in_a_row as f64 / ROUNDS_FROM).log2().max(0.0);
    SORT_PS * products + rounds * (ROUND_PS[0] * products + ROUND_PS[1] * long)
}
