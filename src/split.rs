//! Sharing out one output among threads.

/// Splits `slice` into consecutive parts of the given lengths, one for each thread to write.
pub(crate) fn split_mut<V>(
    mut slice: &mut [V],
    lens: impl Iterator<Item = usize>,
) -> Vec<&mut [V]> {
    lens.map(|len| slice.split_off_mut(..len).expect("the lengths sum to the slice's")).collect()
}
