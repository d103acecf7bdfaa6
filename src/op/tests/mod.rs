//! Each verdict rule, shown accepting a right result and rejecting a wrong one.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

mod irregular;
mod sparse;

fn spmv(input: &str) -> Problem<f32> {
    Problem::generate(Op::Spmv, input, 0).unwrap()
}

fn verdict<T: Scalar>(problem: &Problem<T>, output: &Output<T>, drops_zeros: bool) -> Verdict {
    problem.operation().unwrap().judge(
        &problem.operation().unwrap().reference().unwrap(),
        output,
        drops_zeros,
    )
}

fn judge(problem: &Problem<f32>, got: &[f32]) -> Verdict {
    verdict(problem, &Output::Dense(got.to_vec()), false)
}

fn fault(problem: &Problem<f32>, got: &[f32]) -> String {
    judge(problem, got).fault.expect("the result should be rejected")
}

/// An SpMV that sums each row's terms with `sum`, and passes every value through `round`.
fn evaluate(
    problem: &Problem<f32>,
    round: fn(f64) -> f32,
    sum: impl Fn(Vec<f32>) -> f32,
) -> Vec<f32> {
    let Product { a, x, y, alpha, beta, .. } = problem.product().unwrap();
    let times = |left: f32, right: f32| {
        round(f64::from(round(left.into())) * f64::from(round(right.into())))
    };
    let row = |row: usize| {
        let terms = a.span(row).map(|at| times(a.values()[at], x[a.col_idx()[at] as usize]));
        let old = if *beta == 0.0 { 0.0 } else { times(*beta, y[row]) };
        round(f64::from(times(*alpha, sum(terms.collect()))) + f64::from(old))
    };
    (0..a.rows()).map(row).collect()
}

fn nearest(value: f64) -> f32 {
    value as f32
}

/// Rounds up, and flushes subnormals: the least accurate arithmetic that WGSL allows.
fn upward_flushing(value: f64) -> f32 {
    let rounded =
        if f64::from(value as f32) < value { (value as f32).next_up() } else { value as f32 };
    if rounded.is_subnormal() { 0.0 } else { rounded }
}

fn in_order(terms: Vec<f32>) -> f32 {
    terms.into_iter().sum()
}

#[test]
fn published_pitfalls_have_their_right_answers() {
    let cases: [(&str, &[f32], &[f32]); 7] = [
        ("empty:rows=3,cols=0@y=7", &[0.0; 3], &[7.0; 3]),
        ("empty:rows=3,cols=10", &[0.0; 3], &[0.0, 0.0, 1e-40]),
        ("identity:n=2@values=ones,x=4_5,y=NaN", &[4.0, 5.0], &[f32::NAN, 5.0]),
        ("literal:cols=1,cells=2@values=given,beta=0.5,x=3,y=1", &[6.5], &[6.25]),
        ("dense:rows=65@values=ones", &[65.0; 65], &[64.0; 65]),
        ("dense:rows=1,cols=256@values=ones", &[256.0], &[32.0]),
        ("dense:rows=1,cols=100000@values=ones", &[100_000.0], &[65_535.0]),
    ];
    for (input, right, wrong) in cases {
        let problem = spmv(input);
        assert_eq!(judge(&problem, right).fault, None, "{input}");
        assert!(judge(&problem, wrong).fault.is_some(), "{input}");
    }
}

#[test]
fn dense_layouts_are_row_major() {
    let product = |op, expected: [f32; 4]| {
        let input = "literal:cols=2,cells=1_2_._3@values=given,n=2,x=1_10_100_1000";
        judge(&Problem::generate(op, input, 0).unwrap(), &expected).fault
    };
    assert_eq!(product(Op::Spmm, [201.0, 2010.0, 300.0, 3000.0]), None);
    assert_eq!(product(Op::Dsmm, [21.0, 30.0, 2100.0, 3000.0]), None);
    assert!(product(Op::Dsmm, [21.0, 2100.0, 30.0, 3000.0]).unwrap().starts_with("Y[0, 1]"));
}

#[test]
fn a_transposed_product_sums_down_the_columns() {
    let input = "literal:cols=3,cells=1_2_._._3_4@values=given";
    let vector = Problem::generate(Op::SpmvT, &format!("{input},x=1_10,beta=2,y=1"), 0).unwrap();
    assert_eq!(judge(&vector, &[3.0, 34.0, 42.0]).fault, None);
    assert!(fault(&vector, &[3.0, 4.0, 42.0]).starts_with("y[1], a sum of 2 products"));
    let wide = Problem::generate(Op::SpmmT, &format!("{input},n=2,x=1_10_100_1000"), 0).unwrap();
    assert_eq!(judge(&wide, &[1.0, 10.0, 302.0, 3020.0, 400.0, 4000.0]).fault, None);
}

#[test]
fn a_sampled_product_scales_each_dot_and_may_do_so_in_any_order() {
    let sddmm = |input: &str| Problem::<f32>::generate(Op::Sddmm, input, 0).unwrap();
    let problem = sddmm("literal:cols=2,cells=2_._3_-1@values=given,n=2,u=1_2_3_4,v=1_10_100_1000");
    assert_eq!(judge(&problem, &[42.0, 129.0, -4300.0]).fault, None);
    assert!(fault(&problem, &[42.0, 43.0, -4300.0]).starts_with("C[1, 0], a sum of 2 products"));

    for (values, width) in
        ValueMode::ALL.iter().map(|mode| (mode, 9)).chain([(&ValueMode::Exact, 5000)])
    {
        let problem = sddmm(&format!("identity:n=99@values={values},n={width}"));
        let Problem::Sddmm(SampledProduct { a, u, v, .. }) = &problem else { panic!() };
        let round = |value: f32| f64::from(upward_flushing(value.into()));
        let times = |left: f32, right: f32| upward_flushing(round(left) * round(right));
        for scales_first in [false, true] {
            let of_entry = |(entry, &scale): (usize, &f32)| {
                let [first, last] = if scales_first { [scale, 1.0] } else { [1.0, scale] };
                let terms = (entry * width..(entry + 1) * width)
                    .map(|at| times(times(first, u[at]), v[at]));
                times(last, terms.fold(0.0, |sum, term| upward_flushing(round(sum) + round(term))))
            };
            let verdict =
                judge(&problem, &Vec::from_iter(a.values().iter().enumerate().map(of_entry)));
            assert_eq!(verdict.fault, None, "{values}");
            assert!(*values != ValueMode::Exact || verdict.accuracy.unwrap().exact == 99);
        }
    }
}

#[test]
fn a_failure_names_the_element_what_it_holds_what_was_expected_and_the_bound() {
    let message = fault(&spmv("literal:cols=2,cells=1_1_0.1_0.2@values=given,x=1"), &[2.0, 0.4]);
    assert_eq!(
        message,
        "y[1], a sum of 2 products: got 0.4, expected 0.30000000447034836, bound 1.431e-7; 1 of 2 elements are wrong"
    );
}

#[test]
fn the_bound_is_met_just_inside_and_broken_just_outside() {
    // Three terms of 1/3: five roundings of 2^-23 each, on a sum of about 1.
    let problem = spmv("dense:rows=1,cols=3@values=ones,x=0.3333333333");
    assert_eq!(judge(&problem, &[1.0 + 5.0 * f32::EPSILON]).fault, None);
    assert!(judge(&problem, &[1.0 + 6.0 * f32::EPSILON]).fault.is_some());
}

#[test]
fn one_lost_entry_in_a_long_row_hides_in_the_bound_but_not_from_exact_integers() {
    let loses_one = |values| {
        let problem = spmv(&format!("dense:rows=1,cols=200000@values={values}"));
        judge(&problem, &evaluate(&problem, nearest, |terms| in_order(terms[1..].to_vec()))).fault
    };
    assert_eq!(loses_one("uniform"), None);
    assert!(loses_one("exact").unwrap().contains("bound 0"));
}

#[test]
fn half_precision_is_rejected() {
    let problem = spmv("uniform:rows=50,per_row=9@values=uniform");
    let half = |value: f64| f32::from_bits((value as f32).to_bits() & !0x1fff);
    assert!(judge(&problem, &evaluate(&problem, half, in_order)).accuracy.unwrap().wrong > 40);
}

#[test]
fn single_precision_is_rejected_in_f64() {
    let problem =
        Problem::<f64>::generate(Op::Spmv, "literal:cols=1,cells=0.1@values=given,x=1", 0).unwrap();
    let judge = |got| verdict(&problem, &Output::Dense(vec![got]), false).fault;
    assert_eq!(judge(0.1), None);
    assert!(judge(0.1_f32.into()).is_some());
}

#[test]
fn dropping_small_terms_is_rejected_on_wide_values() {
    let problem = spmv("uniform:rows=200,per_row=3@values=wide");
    let drops = |terms: Vec<f32>| terms.into_iter().filter(|term| term.abs() > 1e-20).sum();
    assert!(judge(&problem, &evaluate(&problem, nearest, drops)).fault.is_some());
}

#[test]
fn both_poisons_are_rejected_and_named() {
    let problem = spmv("identity:n=2@values=uniform");
    assert!(fault(&problem, &problem.initial_output(0)).contains("got NaN"));
    assert!(fault(&problem, &problem.initial_output(1)).contains("never written"));
}

#[test]
fn a_result_of_the_wrong_length_is_rejected() {
    assert_eq!(fault(&spmv("empty:rows=3"), &[0.0; 2]), "the result has 2 elements, not 3");
}

#[test]
fn a_sum_that_may_overflow_is_counted_as_unchecked_and_its_neighbour_is_still_judged() {
    let problem = spmv("literal:cols=2,cells=3e38_-3e38_0.1_.@values=given,x=1");
    let verdict = judge(&problem, &[f32::NAN, 0.1]);
    assert_eq!((verdict.fault, verdict.accuracy.unwrap().unchecked), (None, 1));
    assert!(fault(&problem, &[0.0, 0.2]).starts_with("y[1]"));
}

#[test]
fn a_factor_that_alpha_may_overflow_excuses_its_own_row_and_no_other() {
    let problem = spmv("literal:cols=2,cells=1e38_._._1@values=given,alpha=4,x=0_1");
    assert_eq!(judge(&problem, &[f32::NAN, 4.0]).fault, None);
    assert!(fault(&problem, &[0.0, 0.0]).starts_with("y[1]"));
}

#[test]
fn a_result_that_zeros_would_satisfy_is_not_telling() {
    let is_telling = |input, result: [f32; 2]| judge(&spmv(input), &result).is_telling;
    assert!(!is_telling("literal:cols=1,cells=3e38_.@values=given,x=2", [0.0; 2]));
    assert!(is_telling("literal:cols=1,cells=3e38_1@values=given,x=2", [0.0, 2.0]));
    assert!(!is_telling("empty:rows=2", [0.0; 2]));
}

#[test]
fn a_vacuous_bound_is_counted_as_unchecked_and_still_rejects_nonsense() {
    // A subnormal may be flushed, so 0 is as right as 1e-10.
    let problem = spmv("literal:cols=1,cells=1e-40@values=given,x=1e30");
    for got in [0.0, 1e-10] {
        let verdict = judge(&problem, &[got]);
        assert_eq!((verdict.fault, verdict.accuracy.unwrap().unchecked), (None, 1));
    }
    assert!(judge(&problem, &[1.0]).fault.is_some());
}

#[test]
fn the_bound_stays_finite_on_a_row_of_2_to_the_23() {
    let arithmetic = bound::Arithmetic::new::<f32>(1.0, 0.0);
    let magnitudes = bound::Magnitudes { total: 1.0, ..Default::default() };
    let expected = arithmetic.expect(0.5, arithmetic.growth(1 << 23), magnitudes);
    assert_eq!(expected.demand, bound::Demand::Vacuous);
    assert!((expected.bound - (std::f64::consts::E - 1.0)).abs() < 1e-5, "{expected:?}");
}

#[test]
fn references_that_differ_by_more_than_their_rounding_do_not_agree() {
    let arithmetic = bound::Arithmetic::new::<f32>(1.0, 0.0);
    let (growth, magnitudes) =
        (arithmetic.growth(4), bound::Magnitudes { total: 1.0, ..Default::default() });
    assert!(arithmetic.expect_of_both([1.0, 1.0 + f64::EPSILON], growth, magnitudes, 7).is_ok());
    let disagreement = arithmetic.expect_of_both([1.0, 1.0 + 1e-13], growth, magnitudes, 7);
    assert!(disagreement.unwrap_err().starts_with("the references disagree in row 7"));
}

#[test]
fn an_input_survives_being_spelt_and_read_again() {
    let text =
        "rmat:scale=4,degree=2,a=0.5,transpose=1@values=wide,alpha=-1.5,beta=1e-30,n=7,x=1_2,y=NaN";
    assert_eq!(Input::parse(Op::Spmm, text).unwrap().to_string(), text);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn no_legal_arithmetic_is_rejected(
        values in prop::sample::select(ValueMode::ALL),
        alpha in prop::sample::select(&[1.0, -1.5, 0.0, 0.3, 1e-20, 1e20][..]),
        beta in prop::sample::select(&[0.0, 1.0, 0.7, 1e-39][..]),
        seed: u64,
    ) {
        let input = format!("ramp:rows=40@values={values},alpha={alpha:e},beta={beta:e}");
        let problem = Problem::generate(Op::Spmv, &input, seed).unwrap();
        for round in [nearest, upward_flushing] {
            let add = |sum: f32, term: f32| round(f64::from(sum) + f64::from(term));
            let forwards = evaluate(&problem, round, |terms| terms.into_iter().fold(0.0, add));
            let ascending = evaluate(&problem, round, |mut terms| {
                terms.sort_by(f32::total_cmp);
                terms.into_iter().fold(0.0, add)
            });
            prop_assert_eq!(judge(&problem, &forwards).fault, None);
            prop_assert_eq!(judge(&problem, &ascending).fault, None);
        }
    }

    #[test]
    fn exact_values_hold_every_element_to_equality(len in 0_usize..5000, seed: u64) {
        let problem = Problem::generate(Op::Spmv, &format!("dense:rows=2,cols={len}@alpha=-1.5,beta=0.25"), seed).unwrap();
        let accuracy = judge(&problem, &evaluate(&problem, nearest, in_order)).accuracy.unwrap();
        prop_assert_eq!((accuracy.exact, accuracy.wrong), (2, 0));
    }
}
