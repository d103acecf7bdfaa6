//! The paths that kernels take only on a GPU, which the suites cannot reach on a software adapter.

use crate::backend::{Device, as_on_a_gpu};
use crate::kernel::{Lookup, Registry};
use crate::op::Problem;
use crate::spec::{CaseId, Limits, Platform};

/// Checks two runs of a case, and that its variant or one of its passes is `expected`.
fn check(device: &Device, case: &str, expected: &str) {
    let (id, registry): (CaseId, _) = (case.parse().unwrap(), Registry::builtin());
    let problem = Problem::<f32>::generate(id.op, &id.input, 0).unwrap();
    let operation = problem.operation().unwrap();
    let reference = operation.reference().unwrap();
    let kernel = registry.f32_kernels().named(id.op, &id.kernel, Platform::Wgpu).unwrap();
    let mut job = kernel.prepare(device, &problem).unwrap();
    job.analyse().unwrap();
    for run in 0..2 {
        job.reset(&problem.initial_output(run)).unwrap();
        job.run(1).unwrap();
        let fault = operation.judge(&reference, &job.read_back().unwrap(), false).fault;
        assert_eq!((fault, job.stray_write().unwrap()), (None, None), "{case}");
    }
    let passes = device.profile(&mut || job.run(1)).unwrap();
    let taken: Vec<_> = passes.into_iter().map(|pass| pass.name).chain(job.variant()).collect();
    assert!(taken.iter().any(|name| name == expected), "{case} took {taken:?}");
}

#[test]
fn products_with_dense_operands_are_right_in_each_shape_of_team() {
    as_on_a_gpu(Limits::Default, |device| {
        for (case, expected) in [
            ("spmv/auto/f32/banded:n=500,half_width=16", "vector, 6 lanes"),
            ("spmv/auto/f32/banded:n=500,half_width=30", "vector, 10 lanes"),
            ("spmv/auto/f32/uniform:rows=500,per_row=33", "vector, 8 lanes"),
            ("spmv/auto/f32/mostly_empty:rows=3000,count=90,len=96", "filled_rows, 8 lanes"),
            ("spmm/auto/f32/banded:n=500,half_width=6@n=8", "row_split"),
            ("spmm/auto/f32/uniform:rows=500,per_row=9@n=12", "row_split"),
            ("spmm/teams/f32/arrow:n=900@n=16", "common/add_pieces"),
            ("spmm/teams/f32/powerlaw:rows=300,nnz=6000,exponent=0.7@n=70", "spmm/teams"),
            ("dsmm/row_split/f32/uniform:rows=99,per_row=9@n=70,beta=2", "dsmm/rows"),
            ("dsmm/sliced/f32/stencil:points=5,side=9@n=21,beta=2", "sliced/lines"),
        ] {
            check(device, case, expected);
        }
    });
}

#[test]
fn a_guess_that_patterns_are_the_same_gives_way_to_any_one_difference() {
    as_on_a_gpu(Limits::Default, |device| {
        for (input, expected) in [
            ("banded:n=900,half_width=6+transposed", "same_pattern"),
            ("arrow:n=3000+same@alpha=2,beta=-0.5,bases=101", "same_pattern"),
            ("mostly_empty:rows=9000,count=3,len=2+same@bases=010", "same_pattern"),
            ("uniform:rows=900,per_row=9+transposed@bases=011", "merge_path"),
            // The most shares that need no partitioning, and one more.
            ("identity:n=163754+shifted", "spgeam/gather"),
            ("identity:n=163756+shifted", "spgeam/partition"),
            // Only the device sees these differences: the last column, and then one row pointer.
            (
                "literal:cols=3,cells=1_._._._2_.+literal:cols=3,cells=3_._._._._4",
                "spgeam/same_pattern (fill)",
            ),
            (
                "literal:cols=2,cells=1_2_._.+literal:cols=2,cells=3_._._4",
                "spgeam/same_pattern (fill)",
            ),
        ] {
            check(device, &format!("spgeam/auto/f32/{input}"), expected);
        }
    });
}

#[test]
fn sparse_products_are_right_in_each_size_of_row_table_and_share() {
    as_on_a_gpu(Limits::Native, |device| {
        let times_scattered = |left: &str, per_row: usize| {
            format!("{left}+uniform:rows=100,cols=2^22,per_row={per_row}")
        };
        for (kernel, input, expected) in [
            ("auto", "stencil:points=5,side=54+same".into(), "hash_row"),
            ("hash_row", "banded:n=200,half_width=20+same".into(), "spgemm/narrow_rows (fill)"),
            ("hash_row", "banded:n=400,half_width=50+same".into(), "spgemm/narrow_rows (fill)"),
            ("auto", "uniform:rows=2900,per_row=4+same".into(), "merge_rows"),
            (
                "auto",
                "uniform:rows=9,cols=11000,per_row=900+uniform:rows=11000,cols=30000,per_row=24"
                    .into(),
                "spgemm/split_rows/mark",
            ),
            (
                "hash_row",
                times_scattered("uniform:rows=70,cols=100,per_row=16", 5),
                "spgemm/short_rows (fill)",
            ),
            (
                "hash_row",
                times_scattered("uniform:rows=70,cols=100,per_row=32", 4),
                "spgemm/short_rows (fill)",
            ),
            ("hash_row", "rmat:scale=10,degree=8+same".into(), "spgemm/overflow_rows (fill)"),
            (
                "merge_rows",
                times_scattered("uniform:rows=9,cols=100,per_row=32", 32),
                "spgemm/merge_rows/rank (fill)",
            ),
        ] {
            check(device, &format!("spgemm/{kernel}/f32/{input}"), expected);
        }
    });
}
