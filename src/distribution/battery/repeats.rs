//! Blocks of draws that occur twice: a short period, or another seed's stream at any shift.
//!
//! A block is made long enough that chance would not repeat one. Only the blocks whose rolling hash
//! marks them are kept, and that depends on their contents alone, so both copies of one are.

use std::collections::HashSet;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::cells::Cells;
use super::{LEVEL, Sample, result};
use crate::record::TestResult;

/// About the most blocks to keep of one sample.
const KEPT: usize = 1 << 15;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The detectable deviation is the length of a repeat that is found with a chance of 99%.
pub(super) fn tests(cells: &Cells, own: &Sample<'_>, others: &[Sample<'_>]) -> Vec<TestResult> {
    let likeliest = (0..cells.len())
        .map(|cell| cells.chance_between(cell, cell + 1).range[1])
        .fold(0.0, f64::max);
    let all_draws = (own.len() + others.iter().map(Sample::len).sum::<usize>()) as f64;
    // Two blocks, even overlapping ones, are equal with a chance of at most likeliest^len.
    let by_chance = LEVEL / 100.0;
    let len = ((by_chance / (all_draws * all_draws)).ln() / likeliest.ln()).ceil();
    if !(1.0..own.len() as f64 / 8.0).contains(&len) {
        return Vec::new();
    }
    let (len, mut seen) = (len as usize, HashSet::new());
    let spacing = (own.len() / KEPT).max(len).next_power_of_two();
    let test = |name: &str, repeats: usize, draws| {
        result(
            name,
            draws,
            repeats as f64,
            if repeats > 0 { by_chance } else { 1.0 },
            len as f64 + 100_f64.ln() * spacing as f64,
        )
    };
    let repeats = marked_blocks(own.draws, len, spacing)
        .into_iter()
        .filter(|block| !seen.insert(*block))
        .count();
    let mut tests = vec![test("repeated_blocks", repeats, own.len())];
    if !others.is_empty() {
        let blocks = others.iter().flat_map(|other| marked_blocks(other.draws, len, spacing));
        tests.push(test(
            "shared_blocks",
            blocks.filter(|block| seen.contains(block)).count(),
            all_draws as usize,
        ));
    }
    tests
}

/// Fingerprints of about one in `spacing` of the blocks of `len` draws.
fn marked_blocks(draws: &[f32], len: usize, spacing: usize) -> Vec<u128> {
    let part_len = (8 * len).max(1 << 17);
    let leaving_weight = MULTIPLIER.wrapping_pow(len as u32);
    let word = |draw: f32| u64::from(draw.to_bits()) + 1;
    let scan = |part: usize| {
        let part = &draws[part * part_len..draws.len().min((part + 1) * part_len + len - 1)];
        let mut hash = 0_u64;
        let marked_ends = (0..part.len()).filter(move |&end| {
            let leaving = end
                .checked_sub(len)
                .map_or(0, |start| word(part[start]).wrapping_mul(leaving_weight));
            hash =
                hash.wrapping_add(word(part[end])).wrapping_sub(leaving).wrapping_mul(MULTIPLIER);
            end + 1 >= len && hash <= u64::MAX / spacing as u64
        });
        // Constant draws may mark every block, and a few of those prove the point.
        marked_ends
            .take(4 * part_len / spacing + 8)
            .map(|end| xxh3_128(bytemuck::cast_slice(&part[end + 1 - len..=end])))
    };
    (0..draws.len().div_ceil(part_len)).into_par_iter().flat_map_iter(scan).collect()
}
