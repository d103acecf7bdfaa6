//! Each rule of `auto` for the products with a dense operand, on a matrix that meets it.

use kernel_assay::kernels::{
    CsrPair, DeviceCsr, Error, Options, Spgemm, SpgemmVariant, Spmv, SpmvVariant,
};

use crate::dense_products::{checked_dsmm, checked_spmm, checked_spmv};
use crate::model::Matrix;
use crate::{Setup, kernel_of, on_a_device};

fn for_many_calls<V: Default>() -> Options<V> {
    Options::default().calls(1000)
}

fn scattered() -> Matrix {
    Matrix::scattered(901, 60_001, |_| 12)
}

/// Its entries cross the columns from end to end, eight times.
fn sweeping() -> Matrix {
    Matrix::with_columns(2048, 20_480, |row| (0..20).map(move |at| (80 * row + 4 * at) % 20_480))
}

fn with_a_row_of(len: usize) -> Matrix {
    Matrix::scattered(301, 3 * len, |row| if row == 7 { len } else { row % 3 })
}

#[test]
fn spmv_takes_the_kernel_that_suits_each_matrix() {
    on_a_device(Setup::AsOnATinyGpu, async |context| {
        let (unsaid, many) = (Options::default(), for_many_calls());
        for (a, options, expected) in [
            (Matrix::banded(301, 1), unsaid, "row"),
            (Matrix::banded(203, 14), unsaid, "vector"),
            (Matrix::banded(203, 14), unsaid.calls(2), "vector"),
            (Matrix::banded(203, 14), many, "sliced"),
            (
                Matrix::scattered(2001, 1503, |row| if row % 40 == 0 { 60 } else { 0 }),
                unsaid,
                "filled_rows",
            ),
            (with_a_row_of(3000), unsaid, "whole_rows"),
            (with_a_row_of(12_000), unsaid, "merge_path"),
            (scattered(), unsaid, "vector"),
            (scattered(), many, "column_blocks"),
            (scattered(), many.reproducible(), "vector"),
            (Matrix::scattered(150, 60_001, |_| 12), many, "column_blocks"),
            (
                Matrix::scattered(150, 60_001, |row| 11 + 90 * usize::from(row == 7)),
                many,
                "whole_rows",
            ),
        ] {
            assert_eq!(kernel_of(&checked_spmv(context, &a, options).await?), expected);
        }
        let choice = checked_spmv(context, &sweeping(), many).await?;
        assert_eq!(choice.variant, "merge_path, in order of columns");
        Ok(())
    });
}

#[test]
fn spmm_takes_the_kernel_that_suits_each_matrix() {
    on_a_device(Setup::AsOnATinyGpu, async |context| {
        let (unsaid, many) = (Options::default(), for_many_calls());
        for (a, width, options, expected) in [
            (Matrix::banded(203, 4), 8, many, "sliced, because rows are in step"),
            (Matrix::banded(203, 4), 64, many, "row_split, because no row holds up"),
            (with_a_row_of(3000), 8, unsaid, "each, because a row would hold up"),
            (with_a_row_of(3000), 8, unsaid.calls(1), "merge_path, because a row would hold up"),
            (Matrix::scattered(9, 500, |_| 40), 8, unsaid, "each, because rows are too few"),
            (Matrix::scattered(70, 2000, |_| 120), 8, unsaid, "each, because rows are long"),
            (Matrix::scattered(300, 4001, |_| 9), 64, unsaid, "row_split, because no row holds up"),
            (Matrix::scattered(200, 30_001, |_| 9), 64, unsaid, "each, because X is wide"),
            (Matrix::scattered(200, 30_001, |_| 9), 72, unsaid, "row_split, because no row holds"),
            (Matrix::scattered(600, 30_001, |_| 3), 64, unsaid, "row_split, because no row holds"),
            (Matrix::scattered(70, 2000, |_| 120), 100, unsaid, "each, because rows are long"),
            (sweeping(), 4, unsaid, "each, because X is read several times"),
        ] {
            let choice = checked_spmm(context, &a, width, options).await?.to_string();
            assert!(choice.contains(expected), "{choice}");
        }
        Ok(())
    });
}

#[test]
fn dsmm_transposes_only_where_that_pays() {
    on_a_device(Setup::AsOnATinyGpu, async |context| {
        for (a, height, expected) in [
            (Matrix::banded(203, 4), 10, "sliced"),
            (Matrix::scattered(99, 99, |_| 9), 10, "element"),
            (with_a_row_of(3000), 10, "teams, without transposing"),
            (Matrix::scattered(2001, 1001, |_| 70), 8, "teams, without transposing"),
            (Matrix::scattered(2001, 1001, |_| 70), 9, "row_split"),
            (Matrix::scattered(2001, 301, |_| 9), 55, "row_split"),
        ] {
            assert_eq!(
                checked_dsmm(context, &a, height, for_many_calls()).await?.variant,
                expected
            );
        }
        Ok(())
    });
}

#[test]
fn a_repacked_matrix_keeps_within_its_budget() {
    on_a_device(Setup::AsOnATinyGpu, async |context| {
        for a in [Matrix::banded(203, 14), scattered()] {
            let on_device = DeviceCsr::upload(context, a.slices())?;
            let extra = Spmv::new(context, &on_device, for_many_calls()).await?.extra_bytes();
            let (values, whole) = (4 * a.values.len(), 8 * a.values.len() + 4 * a.row_ptr.len());
            assert!((values..=whole * 5 / 4).contains(&(extra as usize)), "{extra} of {whole}");
        }
        Ok(())
    });
}

#[test]
fn kernels_whose_sums_vary_are_refused_where_sums_must_be_reproducible() {
    on_a_device(Setup::AsOnAGpu, async |context| {
        let a = DeviceCsr::upload(context, Matrix::banded(9, 1).slices())?;
        let options = Options::variant(SpmvVariant::ColumnBlocks).reproducible();
        assert!(matches!(Spmv::new(context, &a, options).await, Err(Error::Invalid(_))));

        let operands = CsrPair::join(context, &a, &a)?;
        let (uneven, b) = (with_a_row_of(3000), Matrix::banded(9000, 1));
        let with_a_long_row = CsrPair::upload(context, uneven.slices(), b.slices())?;
        let mut plan =
            Spgemm::new(context, Options::variant(SpgemmVariant::HashRow).reproducible());
        assert!(matches!(plan.analyse(&operands).await, Err(Error::Invalid(_))));
        let mut plan = Spgemm::new(context, Options::default().reproducible());
        for (operands, expected) in [(operands, "hash_row"), (with_a_long_row, "merge_path")] {
            plan.analyse(&operands).await?;
            assert_eq!(plan.choice().variant, expected);
        }
        Ok(())
    });
}
