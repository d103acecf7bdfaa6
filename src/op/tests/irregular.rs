//! Unsorted, repeated and non-finite input, and f16.

use super::{Output, Problem, SparseOutput, evaluate, in_order, judge, nearest, spmv, verdict};
use crate::op::Half;
use crate::spec::Op;

fn row(col_idx: &[u32], values: &[f32]) -> Output<f32> {
    let row_ptr = vec![0, col_idx.len() as u32];
    Output::Sparse(SparseOutput { row_ptr, col_idx: col_idx.into(), values: values.into() })
}

#[test]
fn an_unsorted_row_added_to_itself_is_sorted() {
    let input = "literal:cols=3,cells=2_3_1+same@values=given,with=unsorted";
    let problem = Problem::<f32>::generate(Op::Spgeam, input, 0).unwrap();
    let a = problem.matrix().unwrap();
    assert_eq!((a.col_idx(), a.values()), (&[2, 0, 1][..], &[1.0, 2.0, 3.0][..]));
    assert_eq!(verdict(&problem, &row(&[0, 1, 2], &[4.0, 6.0, 2.0]), false).fault, None);
    assert!(verdict(&problem, &row(&[2, 0, 1], &[2.0, 4.0, 6.0]), false).fault.is_some());
}

#[test]
fn repeated_entries_add_up() {
    let problem = spmv("literal:cols=1,cells=3@values=given,x=5,with=duplicates");
    let a = problem.matrix().unwrap();
    assert_eq!((a.col_idx(), a.values()), (&[0, 0][..], &[1.0, 2.0][..]));
    assert_eq!(
        [15.0, 10.0, 5.0].map(|y| judge(&problem, &[y]).fault.is_none()),
        [true, false, false]
    );
    for (op, sum) in [(Op::Spgemm, 9.0), (Op::Spgeam, 6.0)] {
        let input = "literal:cols=1,cells=3+same@values=given,with=duplicates";
        let problem = Problem::<f32>::generate(op, input, 0).unwrap();
        assert_eq!(verdict(&problem, &row(&[0], &[sum]), false).fault, None);
        assert!(verdict(&problem, &row(&[0, 0], &[sum / 3.0, sum / 1.5]), false).fault.is_some());
    }
}

#[test]
fn an_element_whose_own_terms_are_finite_is_still_exact() {
    let problem = spmv("literal:cols=2,cells=._1_1_1@values=given,x=NaN_3,with=non_finite");
    for (y, passes) in [
        ([3.0, f32::NAN], true),
        ([3.0, 7.0], true),
        ([f32::NAN; 2], false),
        ([3.0_f32.next_up(), 0.0], false),
    ] {
        assert_eq!(judge(&problem, &y).fault.is_none(), passes, "{y:?}");
    }
    let problem = spmv("banded:n=500,half_width=2@beta=2,with=non_finite");
    let y = evaluate(&problem, nearest, in_order);
    let found = judge(&problem, &y).accuracy.unwrap();
    let spoilt = y.iter().filter(|value| !value.is_finite()).count() as u64;
    assert!((20..200).contains(&spoilt), "{spoilt}");
    assert_eq!((found.wrong, found.unchecked, found.exact), (0, spoilt, 500 - spoilt));
}

/// The least accurate f16 that WGSL allows: it rounds up, and flushes subnormals.
fn upward_half(value: f64) -> f32 {
    let spacing = libm::scalbn(Half::EPSILON, libm::ilogb(value).max(-100));
    let rounded = (value / spacing).ceil() * spacing;
    if rounded.abs() < Half::SMALLEST_NORMAL { 0.0 } else { rounded as f32 }
}

#[test]
fn the_worst_legal_f16_arithmetic_meets_its_own_bound_and_not_that_of_f32() {
    let in_halves = |terms: Vec<f32>| {
        terms.into_iter().fold(0.0, |sum: f32, term| upward_half(f64::from(sum) + f64::from(term)))
    };
    for values in ["exact", "uniform", "cancelling", "wide"] {
        let problem = |sums| {
            spmv(&format!(
                "uniform:rows=300,per_row=20@values={values},alpha=0.75,beta=-2,sums={sums},result=f16"
            ))
        };
        let (narrow, wide) = (problem("f16"), problem("f32"));
        let product = narrow.product().unwrap();
        assert!(
            product
                .a
                .values()
                .iter()
                .chain(&product.x)
                .all(|it| Half::round((*it).into()) == f64::from(*it))
        );
        let by_halves = evaluate(&narrow, upward_half, in_halves);
        let stored: Vec<f32> = evaluate(&wide, nearest, in_order)
            .into_iter()
            .map(|sum| upward_half(sum.into()))
            .collect();
        assert_eq!(
            (judge(&narrow, &by_halves).fault, judge(&wide, &stored).fault),
            (None, None),
            "{values}"
        );
        assert_eq!(judge(&wide, &by_halves).fault.is_none(), values == "exact", "{values}");
        assert!(judge(&narrow, &by_halves).is_telling, "{values}");
    }
}
