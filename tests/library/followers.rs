//! Products in which rows of the result repeat the pattern of the row before.

use kernel_assay::kernels::{
    Context, CsrPair, DeviceCsr, Error, Jobs, Options, Spgemm, SpgemmVariant,
};

use crate::model::Matrix;
use crate::{Setup, on_a_device, submit};

/// Checks both ways of making the product, and returns the rows that were made as followers.
async fn followers(
    context: &Context,
    options: Options<SpgemmVariant>,
    [a, b]: &[Matrix; 2],
) -> Result<Vec<u32>, Error> {
    let operands = CsrPair::upload(context, a.slices(), b.slices())?;
    let (mut plan, allocate) =
        (Spgemm::new(context, options), |shape| DeviceCsr::allocate(context, shape));
    let at_once = plan.compute(&operands, allocate).await?;
    let again = allocate(at_once.shape())?;
    submit(context, |encoder| plan.encode(encoder, &again))?;
    for c in [&at_once, &again] {
        assert!(Matrix::read(context, c).await? == a.times(b));
    }
    let recording = plan.recording(&again)?;
    let last = recording.steps().last().and_then(|step| step.dispatch());
    if last.is_none_or(|pass| pass.label() != "spgemm/followers/fill") {
        return Ok(Vec::new());
    }
    let Some(Jobs::Rows(mut rows)) = plan.workers().await?.pop().map(|crew| crew.jobs) else {
        panic!("the followers are not listed")
    };
    rows.sort_unstable();
    Ok(rows)
}

/// Three diagonals, of which the middle one is out of place in one row.
fn diagonals(rows: usize, odd_row: usize) -> Matrix {
    let columns = |row: usize| [row, row + 2 + usize::from(row == odd_row), row + 5].into_iter();
    Matrix::with_columns(rows, rows + 5, columns)
}

fn all_but(rows: u32, leaders: &[u32]) -> Vec<u32> {
    (0..rows).filter(|row| row % 32 != 0 && !leaders.contains(row)).collect()
}

#[test]
fn a_row_follows_only_if_its_own_row_and_all_that_it_meets_do() {
    let never = usize::MAX;
    let blocks = Matrix::with_columns(70, 75, |row| (0..4).map(move |at| row / 5 * 3 + 9 * at));
    let with_a_gap = Matrix::with_columns(75, 80, |row| (row..row + 3).filter(move |_| row != 74));
    // Six rows that stay, and then six that each move on by one.
    let halting = |row: usize| row / 12 * 6 + (row % 12).saturating_sub(5);
    let halting = Matrix::with_columns(24, 75, |row| [halting(row), halting(row) + 4].into_iter());
    let cases = [
        ([diagonals(70, never), diagonals(75, never)], all_but(70, &[])),
        ([diagonals(70, 40), diagonals(75, never)], all_but(70, &[40, 41])),
        ([diagonals(70, never), diagonals(75, 50)], all_but(70, &[45, 46, 48, 49, 50, 51])),
        ([diagonals(70, never), with_a_gap], all_but(70, &[69])),
        ([halting, diagonals(75, never)], all_but(24, &[6, 12, 18])),
        ([diagonals(70, never), Matrix::with_columns(75, 9, |_| 2..6)], Vec::new()),
        (
            [blocks, Matrix::scattered(75, 999, |row| row % 7)],
            all_but(70, &Vec::from_iter((0..70).step_by(5))),
        ),
    ];
    for setup in [Setup::Bare, Setup::AsOnAGpu] {
        on_a_device(setup, async |context| {
            for (pair, expected) in &cases {
                let options = Options::variant(SpgemmVariant::HashRow);
                assert_eq!(&followers(context, options, pair).await?, expected);
            }
            Ok(())
        });
    }
}

#[test]
fn auto_seeks_followers_only_in_a_product_that_fills_the_device() {
    let band = |rows, cols, len| Matrix::with_columns(rows, cols, move |row| row..row + len);
    // So many columns that it is not a small product.
    let pair = [band(96, 130, 26), band(130, 100_000, 27)];
    for (setup, expected) in [(Setup::AsOnATinyGpu, all_but(96, &[])), (Setup::AsOnAGpu, vec![])] {
        on_a_device(setup, async |context| {
            for options in [Options::default(), Options::default().reproducible()] {
                assert_eq!(followers(context, options, &pair).await?, expected);
            }
            Ok(())
        });
    }
}
