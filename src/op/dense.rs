//! Large dense arrays, made on all threads.

use rayon::prelude::*;

/// Faulting a large vector's pages in takes longer than filling it, and threads can share that.
pub(super) fn filled<V: Copy + Send>(value: V, len: usize) -> Vec<V> {
    rayon::iter::repeat_n(value, len).with_min_len(1 << 16).collect()
}

/// The transpose of a row-major matrix of `rows` rows.
pub(crate) fn transpose_dense<V: Copy + Send + Sync>(matrix: &[V], rows: usize) -> Vec<V> {
    let Some(&first) = matrix.first() else { return Vec::new() };
    let cols = matrix.len() / rows;
    // Sixteen columns at a time use each cache line of the source whole, and a tall matrix has too
    // few such bands to share out unless they are cut across too.
    const BAND: usize = 16;
    const TILE_ROWS: usize = 1 << 12;
    let mut transposed = filled(first, matrix.len());
    transposed.par_chunks_mut(BAND * rows).enumerate().for_each(|(band, lines)| {
        let mut tiles: Vec<Vec<&mut [V]>> =
            (0..rows.div_ceil(TILE_ROWS)).map(|_| Vec::new()).collect();
        for line in lines.chunks_mut(rows) {
            tiles
                .iter_mut()
                .zip(line.chunks_mut(TILE_ROWS))
                .for_each(|(tile, part)| tile.push(part));
        }
        tiles.into_par_iter().enumerate().for_each(|(tile, mut parts)| {
            for row in 0..parts[0].len() {
                let source = &matrix[(tile * TILE_ROWS + row) * cols + band * BAND..];
                parts.iter_mut().zip(source).for_each(|(part, value)| part[row] = *value);
            }
        });
    });
    transposed
}
