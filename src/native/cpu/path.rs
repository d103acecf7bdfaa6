//! Cutting a merge path of rows and items into equal shares.

/// A point on the path: the rows finished, and the items taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cut {
    pub row: usize,
    pub item: usize,
}

/// Gives the ends of some shares of some rows. The function counts the items before a row.
pub(super) type Cutter = fn(usize, usize, &dyn Fn(usize) -> usize) -> Vec<Cut>;

/// Shares with equal numbers of whole rows.
pub(super) fn even_rows(
    rows: usize,
    shares: usize,
    items_before: &dyn Fn(usize) -> usize,
) -> Vec<Cut> {
    let first_rows = (0..=shares).map(|share| rows * share / shares);
    first_rows.map(|row| Cut { row, item: items_before(row) }).collect()
}

/// The rows plus items in each share.
pub(super) fn steps_between(cuts: &[Cut]) -> impl ExactSizeIterator<Item = usize> {
    cuts.windows(2).map(|ends| (ends[1].row + ends[1].item) - (ends[0].row + ends[0].item))
}

/// Shares with equal numbers of rows plus items.
pub(super) fn cuts(rows: usize, shares: usize, items_before: &dyn Fn(usize) -> usize) -> Vec<Cut> {
    let steps = rows + items_before(rows);
    let cut = |share: usize| {
        let step = steps.div_ceil(shares).saturating_mul(share).min(steps);
        let (mut low, mut high) = (0, rows);
        while low < high {
            let middle = low.midpoint(high);
            if items_before(middle + 1) + middle < step { low = middle + 1 } else { high = middle }
        }
        Cut { row: low, item: step - low }
    };
    (0..=shares).map(cut).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_row_is_cut_inside() {
        let row_ptr = [0, 0, 8, 9];
        let expected = [(0, 0), (1, 3), (1, 7), (3, 9)].map(|(row, item)| Cut { row, item });
        assert_eq!(cuts(3, 3, &|row| row_ptr[row]), expected);
    }
}
