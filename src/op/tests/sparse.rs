//! The rules for sparse results.

use super::verdict;
use crate::matrix::generate_matrix;
use crate::op::{Output, Problem, SparseOutput, SparseProduct, SparseSum};
use crate::spec::Op;

type Arrays<'a> = (&'a [u32], &'a [u32], &'a [f32]);

fn fault(
    op: Op,
    input: &str,
    (row_ptr, col_idx, values): Arrays<'_>,
    drops_zeros: bool,
) -> Option<String> {
    let output =
        SparseOutput { row_ptr: row_ptr.into(), col_idx: col_idx.into(), values: values.into() };
    verdict(&Problem::generate(op, input, 0).unwrap(), &Output::Sparse(output), drops_zeros).fault
}

const OUT_OF_ORDER: &str =
    "literal:cols=2,cells=1_1+literal:cols=4,cells=._._._2_5_._._.@values=given";

#[test]
fn published_pitfalls_have_their_right_answers() {
    let empty = "literal:cols=2,cells=1_.+literal:cols=1,cells=._1@values=given";
    assert_eq!(fault(Op::Spgemm, empty, (&[0, 0], &[], &[]), false), None);
    assert!(fault(Op::Spgemm, empty, (&[0, 7], &[], &[]), false).is_some());
    assert_eq!(fault(Op::Spgemm, OUT_OF_ORDER, (&[0, 2], &[0, 3], &[5.0, 2.0]), false), None);
    let (spill, columns) =
        ("dense:rows=1,cols=64+staircase:rows=64,len=64@values=ones", Vec::from_iter(0..4096));
    assert_eq!(fault(Op::Spgemm, spill, (&[0, 4096], &columns, &[1.0; 4096]), false), None);
}

#[test]
fn each_fault_of_structure_is_rejected_and_named() {
    let faults: [(Arrays<'_>, &str); 9] = [
        ((&[0, 2], &[3, 0], &[2.0, 5.0]), "unsorted columns"),
        ((&[0, 3], &[0, 0, 3], &[2.5, 2.5, 2.0]), "repeated columns"),
        ((&[1, 3], &[0, 3], &[5.0, 2.0]), "start at 1"),
        ((&[0], &[0, 3], &[5.0, 2.0]), "need 2 pointers"),
        ((&[0, 2], &[0, 4], &[5.0, 2.0]), "column 4, of only 4"),
        ((&[0, 2], &[0, 3], &[5.0]), "2 columns but 1 values"),
        ((&[0, 1], &[0], &[5.0]), "C[0, 3] is missing"),
        ((&[0, 3], &[0, 1, 3], &[5.0, 0.0, 2.0]), "C[0, 1] is stored but is not in the pattern"),
        ((&[0, 2], &[0, 3], &[5.0, 3.0]), "C[0, 3]: got 3.0, expected 2.0"),
    ];
    for (arrays, cause) in faults {
        let found = fault(Op::Spgemm, OUT_OF_ORDER, arrays, false).unwrap();
        assert!(found.contains(cause), "{found}");
    }
}

#[test]
fn a_cancelled_entry_stays_unless_the_kernel_declares_that_it_drops_zeros() {
    let input = "literal:cols=2,cells=3_1+literal:cols=2,cells=3_.@values=given,beta=-1";
    let (kept, dropped): (Arrays<'_>, Arrays<'_>) =
        ((&[0, 2], &[0, 1], &[0.0, 1.0]), (&[0, 1], &[1], &[1.0]));
    assert_eq!(fault(Op::Spgeam, input, kept, false), None);
    assert_eq!(fault(Op::Spgeam, input, kept, true), None);
    assert_eq!(fault(Op::Spgeam, input, dropped, true), None);
    assert!(fault(Op::Spgeam, input, dropped, false).unwrap().contains("C[0, 0] is missing"));
    let drops_too_much = fault(Op::Spgeam, input, (&[0, 0], &[], &[]), true).unwrap();
    assert!(drops_too_much.starts_with("C[0, 1]: got 0.0, expected 1.0"), "{drops_too_much}");
}

#[test]
fn a_transpose_is_sorted_and_exact_and_may_flush_only_subnormals() {
    let input = "literal:cols=3,cells=0.1_._0_1e-40_._.@values=given";
    let fault =
        |columns, values| fault(Op::CsrTranspose, input, (&[0, 2, 2, 3], columns, values), false);
    assert_eq!(fault(&[0, 1, 0], &[0.1, 1e-40, 0.0]), None);
    assert_eq!(fault(&[0, 1, 0], &[0.1, 0.0, 0.0]), None);
    assert!(fault(&[1, 0, 0], &[1e-40, 0.1, 0.0]).unwrap().contains("unsorted"));
    assert!(fault(&[0, 1, 0], &[0.100_000_01, 0.0, 0.0]).unwrap().starts_with("C[0, 0]"));
}

#[test]
fn each_matrix_of_a_sum_has_its_own_index_base() {
    let input = "literal:cols=2,cells=._2+shifted@values=given,alpha=3,bases=011";
    let Problem::Spgeam(sum) = Problem::<f32>::generate(Op::Spgeam, input, 0).unwrap() else {
        panic!()
    };
    assert_eq!(sum.indices().map(|arrays| arrays.concat()), [[0, 1, 1], [1, 2, 1]]);
    assert_eq!(fault(Op::Spgeam, input, (&[1, 3], &[1, 2], &[2.0, 6.0]), false), None);
    assert!(
        fault(Op::Spgeam, input, (&[0, 2], &[0, 1], &[2.0, 6.0]), false)
            .unwrap()
            .contains("index base, 1")
    );
    assert!(fault(Op::Spgeam, input, (&[1, 3], &[0, 1], &[2.0, 6.0]), false).is_some());
}

#[test]
fn a_sparse_element_has_the_bound_of_its_own_terms() {
    let input = "literal:cols=2,cells=0.1_1e6+literal:cols=2,cells=0.1_._._0.1@values=given";
    let judge =
        |small: f32| fault(Op::Spgemm, input, (&[0, 2], &[0, 1], &[small, 1e6 * 0.1]), false);
    assert_eq!(judge(0.1 * 0.1), None);
    assert!(judge(0.010_001).is_some());
}

#[test]
fn mismatched_shapes_are_an_error_that_gives_both() {
    let matrix = || generate_matrix("dense:rows=2,cols=3", 0).unwrap();
    let product = SparseProduct::new(matrix(), matrix()).unwrap_err().to_string();
    assert_eq!(
        product,
        "A is 2 x 3 and B is 2 x 3, but a product needs a row of B for each column of A"
    );
    let sum = SparseSum::new(1.0, matrix(), 1.0, generate_matrix("identity:n=2", 0).unwrap());
    assert_eq!(
        sum.unwrap_err().to_string(),
        "A is 2 x 3 and B is 2 x 2, but a sum needs equal shapes"
    );
}

#[test]
fn a_result_too_large_for_the_host_is_refused_by_its_true_size_and_not_by_its_products() {
    let refusal = |input| match Problem::<f32>::generate(Op::Spgemm, input, 0).unwrap() {
        Problem::Spgemm(product) => product.refusal_within(1 << 20),
        other => panic!("{other:?}"),
    };
    assert_eq!(refusal("banded:n=100,half_width=20+same"), None);
    assert!(
        refusal("uniform:rows=400,per_row=9+same").unwrap().starts_with("the result has at least")
    );
}
