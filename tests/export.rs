//! What `export` writes, read back and used to work out the expected result afresh.

mod common;

use common::Sandbox;
use serde_json::Value;

/// One exported case.
struct Case(Sandbox, Value);

/// In row-major order.
#[derive(Debug, PartialEq)]
struct Array {
    shape: Vec<usize>,
    values: Vec<f64>,
}

impl Case {
    fn of(id: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("export {id} --out out")).exits(0);
        let index = serde_json::from_str(&sandbox.read("out/case.json")).unwrap();
        Self(sandbox, index)
    }

    fn number(&self, name: &str) -> f64 {
        self.1["numbers"][name].as_f64().unwrap()
    }

    fn array(&self, name: &str) -> Array {
        let bytes = std::fs::read(self.0.path(&format!("out/{name}.npy"))).unwrap();
        let (header, data) = bytes[10..].split_at(u16::from_le_bytes([bytes[8], bytes[9]]).into());
        let header = std::str::from_utf8(header).unwrap();
        let extents = header.split(['(', ')']).nth(1).unwrap().split(',');
        let values = match header.contains("'<f4'") {
            true => data.as_chunks().0.iter().map(|one| f32::from_le_bytes(*one).into()).collect(),
            false => data.as_chunks().0.iter().map(|one| f64::from_le_bytes(*one)).collect(),
        };
        Array { shape: extents.filter_map(|extent| extent.trim().parse().ok()).collect(), values }
    }

    fn matrix(&self, name: &str) -> Array {
        let matrix = kernel_assay::read_matrix_market(self.0.path(&format!("out/{name}.mtx")));
        let matrix = matrix.unwrap();
        let mut values = vec![0.0; matrix.rows() * matrix.cols()];
        for row in 0..matrix.rows() {
            for at in matrix.span(row) {
                values[row * matrix.cols() + matrix.col_idx()[at] as usize] = matrix.values()[at];
            }
        }
        Array { shape: vec![matrix.rows(), matrix.cols()], values }
    }

    /// alpha * `left` + beta * `right`
    fn scaled_sum(&self, left: &Array, right: &Array) -> Array {
        let (alpha, beta) = (self.number("alpha"), self.number("beta"));
        let values = left.values.iter().zip(&right.values).map(|(a, b)| alpha * a + beta * b);
        Array { shape: right.shape.clone(), values: values.collect() }
    }
}

fn product(left: &Array, right: &Array) -> Array {
    let (rows, inner, cols) = (left.shape[0], left.shape[1], *right.shape.get(1).unwrap_or(&1));
    assert_eq!(inner, right.shape[0]);
    let element = |at: usize| {
        (0..inner)
            .map(|k| left.values[at / cols * inner + k] * right.values[k * cols + at % cols])
            .sum()
    };
    Array { shape: vec![rows, cols], values: (0..rows * cols).map(element).collect() }
}

fn transposed(matrix: &Array) -> Array {
    let (rows, cols) = (matrix.shape[0], matrix.shape[1]);
    let values = (0..rows * cols).map(|at| matrix.values[at % rows * cols + at / rows]);
    Array { shape: vec![cols, rows], values: values.collect() }
}

/// So close that a value rounded on its way through a file would show.
#[track_caller]
fn assert_close(found: &Array, expected: &Array) {
    assert_eq!((&found.shape, found.values.len()), (&expected.shape, expected.values.len()));
    for (found, expected) in found.values.iter().zip(&expected.values) {
        assert!((found - expected).abs() < 1e-13, "{found} is not {expected}");
    }
}

const MATRIX: &str = "uniform:rows=5,cols=7,per_row=3";

#[test]
fn the_operands_of_each_product_give_its_expected_result() {
    for dtype in ["f32", "f64"] {
        for matrix in [MATRIX, "empty:rows=0,cols=4"] {
            for (op, width) in
                [("spmv", ""), ("spmm", ",n=3"), ("dsmm", ",n=3"), ("spmm_t", ",n=3")]
            {
                let settings = format!("values=uniform,alpha=0.3,beta=-0.7{width}");
                let case = Case::of(&format!("{op}/from_a_manifest/{dtype}/{matrix}@{settings}"));
                let unscaled = match op {
                    "dsmm" => product(&case.array("x"), &case.matrix("s")),
                    "spmm_t" => product(&transposed(&case.matrix("a")), &case.array("x")),
                    _ => product(&case.matrix("a"), &case.array("x")),
                };
                let (expected, bound) = (case.array("expected"), case.array("bound"));
                assert_close(&case.scaled_sum(&unscaled, &case.array("y")), &expected);
                assert_eq!(bound.shape, expected.shape);
                assert!(bound.values.iter().all(|bound| (0.0..1e-5).contains(bound)));
            }
        }
    }
}

#[test]
fn a_sampled_product_and_a_transpose_follow_from_their_operands() {
    let case = Case::of(&format!("sddmm/k/f32/{MATRIX}@values=uniform,n=3"));
    let (a, dots) = (case.matrix("a"), product(&case.array("u"), &transposed(&case.array("v"))));
    let entries = a.values.iter().zip(dots.values).filter(|(value, _)| **value != 0.0);
    let values = entries.map(|(value, dot)| value * dot).collect();
    assert_close(&Array { shape: vec![15], values }, &case.array("expected"));

    let case = Case::of(&format!("csr_transpose/k/f32/{MATRIX}@values=uniform"));
    assert_eq!(transposed(&case.matrix("a")), case.matrix("expected"));
}

#[test]
fn a_sparse_result_keeps_its_pattern_and_names_its_bases() {
    let case = Case::of(&format!("spgemm/k/f32/{MATRIX}@values=uniform"));
    assert_close(&product(&case.matrix("a"), &case.matrix("b")), &case.matrix("expected"));

    let case = Case::of(&format!("spgeam/k/f32/{MATRIX}@values=uniform,beta=0.1,bases=101"));
    assert_close(&case.scaled_sum(&case.matrix("a"), &case.matrix("b")), &case.matrix("expected"));
    assert_eq!(["a.base", "b.base", "c.base"].map(|base| case.number(base)), [1.0, 0.0, 1.0]);

    let case = Case::of("spgeam/k/f32/identity:n=2+same@values=ones,beta=-1");
    assert!(case.0.read("out/expected.mtx").ends_with("2 2 2\n1 1 0\n2 2 0\n"));
    assert_eq!(case.array("bound"), Array { shape: vec![2], values: vec![0.0; 2] });
}

#[test]
fn the_inputs_are_those_of_the_run_with_that_seed() {
    let (sandbox, id) = (Sandbox::new(), format!("spmv/row/f32/{MATRIX}@values=uniform"));
    sandbox.run(&format!("replay {id} --backend cpu --seed 7 --out run")).exits(0);
    sandbox.run(&format!("export {id} --seed 7 --out out")).exits(0);
    let index: Value = serde_json::from_str(&sandbox.read("out/case.json")).unwrap();
    assert_eq!(index["input_hash"], sandbox.records("run")[0]["input_hash"]);
    assert_ne!(index["input_hash"], Case::of(&id).1["input_hash"]);
}

#[test]
fn counts_follow_from_the_uniforms() {
    let case = Case::of("multinomial_count/k/f32/multinomial_count:weights=1_0_3,trials=6@draws=9");
    let mut values = vec![0.0; 27];
    assert_eq!(case.array("cdf").values, [0.25, 0.25, 1.0]);
    for (at, uniform) in case.array("uniforms").values.iter().enumerate() {
        values[at / 6 * 3 + if *uniform < 0.25 { 0 } else { 2 }] += 1.0;
    }
    assert_eq!(case.array("expected"), Array { shape: vec![9, 3], values });
}

#[test]
fn a_sampler_gives_its_law_as_a_table() {
    let case = Case::of("binomial/k/f32/binomial:trials=2,p=0.25@draws=100");
    assert_eq!(
        [&case.1["law"], &case.1["draws"]],
        [&Value::from("binomial:trials=2,p=0.25"), &100.into()]
    );
    assert_eq!(case.array("values").values, [0.0, 1.0, 2.0]);
    assert_close(
        &case.array("pmf"),
        &Array { shape: vec![3], values: vec![0.5625, 0.375, 0.0625] },
    );

    let case = Case::of("exponential/k/f32/exponential:rate=2");
    let values = case.array("values").values.iter().map(|x| 1.0 - (-2.0 * x).exp()).collect();
    assert_close(&case.array("cdf"), &Array { shape: vec![999], values });
    assert!((case.array("cdf").values[499] - 0.5).abs() < 1e-6);

    let case = Case::of("multinomial/k/f32/multinomial:weights=1_0_3,trials=6");
    assert_eq!(case.array("pmf").values, [0.25, 0.0, 0.75]);
}

#[test]
fn nothing_is_overwritten_unasked_and_no_earlier_operand_stays() {
    let Case(sandbox, _) = Case::of("spgemm/k/f32/identity:n=2");
    sandbox.write("out/notes.txt", "mine");
    let (before, again) = (sandbox.read("out/a.mtx"), "export spmv/k/f32/identity:n=3 --out out");
    sandbox.run(again).exits(2).says("--overwrite");
    assert_eq!(sandbox.read("out/a.mtx"), before);
    sandbox.run(&format!("{again} --overwrite")).exits(0).says("x.npy");
    assert_ne!(sandbox.read("out/a.mtx"), before);
    assert!(!sandbox.path("out/b.mtx").exists());
    assert_eq!(sandbox.read("out/notes.txt"), "mine");

    sandbox.write("beside.txt", "mine");
    sandbox.write("out/case.json", r#"{"files": {"case.json": "", "../beside.txt": ""}}"#);
    sandbox.run(&format!("{again} --overwrite")).exits(0);
    assert_eq!(sandbox.read("beside.txt"), "mine");
}

#[test]
fn a_bad_or_huge_case_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    for (id, message) in [
        ("spmv", "is not a case id"),
        ("spmv/k/f32/file:path=missing.mtx", "missing.mtx"),
        ("poisson/k/f64/poisson:lambda=3", "samplers are f32"),
        ("spgemm/k/f32/identity:n=2+identity:n=3", "a row of B for each column of A"),
        ("spmm/k/f32/identity:n=2^27@n=2^20", "too large"),
        ("spgemm/k/f32/dense:rows=100000,cols=1", "too large"),
    ] {
        sandbox.run(&format!("export {id} --out out")).exits(2).says(message);
        assert!(!sandbox.path("out").exists(), "{id}");
    }
}
