//! What each method would take on an H100, roughly and in picoseconds, from the census alone.

use super::bitmap::{Bitmap, adds_atomically};
use super::{BINS, Census};
use crate::builtin::pair_job::ProductRun;
use crate::scalar::Scalar;

/// By `hash_row`, where neighbouring rows share their rows of B.
pub(super) fn in_step<T: Scalar>(job: &ProductRun<'_, T>, census: &Census) -> f64 {
    with_bitmap(job, census, 20.0, 1024)
}

/// By `merge_rows`, in shares of `capacity` products.
pub(super) fn in_shares<T: Scalar>(
    job: &ProductRun<'_, T>,
    census: &Census,
    capacity: usize,
) -> f64 {
    let per_product = match capacity {
        ..=512 => 40.0,
        513..=1024 => 48.0,
        _ => 80.0,
    };
    with_bitmap(job, census, per_product, capacity)
}

/// Rows past `capacity` products pay for each window of the bitmap, and the longest has one
/// workgroup to itself.
fn with_bitmap<T: Scalar>(
    job: &ProductRun<'_, T>,
    census: &Census,
    per_product: f64,
    capacity: usize,
) -> f64 {
    let (gpu, cols) = (job.gpu(), job.operands.b().cols());
    let [products, most] = [census.products, census.most_in_a_row].map(f64::from);
    if most <= capacity as f64 {
        return products * per_product;
    }
    // The bin before the last has rows of 513 to 1,024 products.
    let middling = if capacity < 1024 { f64::from(census.rows_in_bin[BINS - 2]) } else { 0.0 };
    let long_rows = f64::from(census.rows_in_bin[BINS - 1]) + middling;
    let long = products.min(f64::from(census.products_in_last_bin) + 768.0 * middling);

    let bitmap = Bitmap::spanning::<T>(cols, gpu);
    let slowness = if adds_atomically::<T>(gpu) { 1.0 } else { 3.0 };
    let together = 16.0 * slowness * long + 0.25 * bitmap.window() as f64 * long_rows;
    let alone = if gpu.is_software() { 0.0 } else { 3500.0 * slowness * most };
    (products - long) * per_product + cols.div_ceil(bitmap.window()) as f64 * together.max(alone)
}

/// By `merge_path`. It takes one more round each time that the longest row doubles, and only long
/// rows move in the later ones.
pub(super) fn sorted(census: &Census) -> f64 {
    let [products, most, long] =
        [census.products, census.most_in_a_row, census.products_in_last_bin].map(f64::from);
    65.0 * products + (most / 256.0).log2().max(0.0) * (3.0 * products + 13.0 * long)
}
