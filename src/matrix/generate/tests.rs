use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::matrix::{Csr, generate_matrix};

// In tests, every generated pattern also passes through `Pattern::new`'s checks.
fn generate(spec: &str) -> Csr<f64> {
    generate_matrix(spec, 0).unwrap_or_else(|error| panic!("{spec}: {error}"))
}

#[test]
fn each_family_has_the_size_that_its_keys_imply() {
    for (spec, rows, cols, nnz, longest) in [
        ("identity:n=5", 5, 5, 5, 1),
        ("diagonal:n=5,offset=2", 5, 5, 3, 1),
        ("banded:n=10,half_width=2", 10, 10, 44, 5),
        ("stencil:points=5,side=4", 16, 16, 64, 5),
        ("stencil:points=9,side=4", 16, 16, 100, 9),
        ("stencil:points=7,side=4", 64, 64, 352, 7),
        ("stencil:points=27,side=4", 64, 64, 1000, 27),
        ("block:blocks=5,size=3,per_row=2", 15, 15, 90, 6),
        ("dense:rows=3,cols=4", 3, 4, 12, 4),
        ("dense:rows=3,cols=4,transpose=1", 4, 3, 12, 3),
        ("empty:rows=0,cols=7", 0, 7, 0, 0),
        ("arrow:n=6", 6, 6, 16, 6),
        ("arrow:n=0", 0, 0, 0, 0),
        ("staircase:rows=3,len=4", 3, 12, 12, 4),
        ("ramp:rows=5", 5, 5, 10, 4),
        ("literal:cols=2,cells=1_._._0", 2, 2, 2, 1),
        ("uniform:rows=9,cols=2^28,per_row=3", 9, 1 << 28, 27, 3),
        ("huge_rows:rows=10,cols=99,count=2,len=90,per_row=1", 10, 99, 188, 90),
        ("mostly_empty:rows=1000,cols=20,count=3,len=7", 1000, 20, 21, 7),
        ("powerlaw:rows=4,cols=99,nnz=25,exponent=1", 4, 99, 25, 12),
    ] {
        let matrix = generate(spec);
        let found = (matrix.rows(), matrix.cols(), matrix.nnz(), matrix.max_row_len());
        assert_eq!(found, (rows, cols, nnz, longest), "{spec}");
    }
}

/// A change here changes what every stored case id means.
#[test]
fn random_matrices_are_the_same_on_any_machine_and_thread_count() {
    for (spec, digest) in [
        ("uniform:rows=3000,per_row=5", "25b5e9531d4e7068"),
        ("powerlaw:rows=3000,nnz=20000,exponent=0.9", "f03a510e890808d4"),
        ("rmat:scale=13,degree=16", "6bf0aaf96736965d"),
        ("block:blocks=1500,size=2,per_row=3", "dd99c6665d6a7104"),
        ("huge_rows:rows=3000,count=2,len=2000", "0588296fd09b88a1"),
    ] {
        for threads in [1, 3] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let matrix = pool.install(|| generate(spec));
            let indices = [matrix.row_ptr(), matrix.col_idx()].concat();
            let bytes: Vec<u8> = indices.iter().flat_map(|index| index.to_le_bytes()).collect();
            assert_eq!(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&bytes)), digest, "{spec}");
        }
        assert_ne!(generate(spec), generate_matrix(spec, 1).unwrap(), "{spec} ignores its seed");
    }
}

#[test]
fn rmat_fills_its_quadrants_in_the_stated_shares() {
    let matrix = generate("rmat:scale=15,degree=2,a=0.4,b=0.3,c=0.2");
    let mut counts = [0.0; 4];
    for row in 0..matrix.rows() {
        matrix
            .row(row)
            .iter()
            .for_each(|&column| counts[(row >> 14) * 2 + (column as usize >> 14)] += 1.0);
    }
    for (count, share) in counts.into_iter().zip([0.4, 0.3, 0.2, 0.1]) {
        assert!((count / matrix.nnz() as f64 - share).abs() < 0.01, "{counts:?}");
    }
}

#[test]
fn with_a_stride_the_columns_are_spread_alike_at_every_exponent() {
    for exponent in [0.0, 0.7, 3.0] {
        let matrix =
            generate(&format!("powerlaw:rows=50,cols=400,nnz=800,exponent={exponent},stride=4"));
        let mut entries_in_run = [0; 100];
        matrix.col_idx().iter().for_each(|column| entries_in_run[*column as usize / 4] += 1);
        assert_eq!(entries_in_run, [8; 100], "exponent {exponent}");
    }
}

#[test]
fn an_impossible_spec_is_refused_with_its_cause() {
    for (spec, cause) in [
        ("rmatt:scale=3", "did you mean `rmat`?"),
        ("rmat", "needs `scale=...`"),
        ("rmat:scale=64", "the limit is 28"),
        ("rmat:scale=28,degree=99", "the limit is 2147483647"),
        ("rmat:scale=4,a=0.9", "at most 1"),
        ("identity:n=2^40", "the limit is 268435456"),
        ("identity:n=3,n=4", "given twice"),
        ("identity:n=-1", "whole number"),
        ("stencil:points=6,side=3", "not 6"),
        ("stencil:points=27,side=2^40", "too large"),
        ("banded:n=2^62,half_width=2^63", "too large"),
        ("uniform:rows=3,per_row=4", "exceeds the 3 columns"),
        ("powerlaw:rows=2,nnz=5,exponent=1", "exceeds 2 x 2"),
        ("literal:cols=2,cells=1_2_3", "do not fill"),
    ] {
        let error = generate_matrix(spec, 0).unwrap_err().to_string();
        assert!(error.contains(cause), "{spec}: {error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn a_power_law_keeps_its_nnz_at_any_exponent(
        rows in 0_usize..40, cols in 0_usize..40, fill in 0.0..=1.0, exponent in 0.0..8.0,
    ) {
        let nnz = (fill * (rows * cols) as f64) as usize;
        let matrix = generate(&format!("powerlaw:rows={rows},cols={cols},nnz={nnz},exponent={exponent}"));
        prop_assert_eq!(matrix.nnz(), nnz);
    }
}
