//! The battery itself: its laws, its calibration and its power. The long forms are ignored by
//! default; docs/statistics.md has their command and figures.

mod common;

use std::collections::BTreeMap;

use kernel_assay::{
    Battery, Cdf, Device, Findings, Law, Output, Platform, Problem, Registry, Sampler, Window,
};
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use statrs::distribution::{Binomial, DiscreteCDF};

/// The fixture holds `cdf` and `sf` of scipy.stats 1.17, at parameters rounded to `f32`. One row
/// differs: SciPy's far upper tail of Poisson(1e7) is 1.7% low, so that is mpmath's sum of the pmf.
#[test]
fn both_tails_agree_with_scipy_at_extreme_parameters() {
    let mut table = csv::Reader::from_path(common::fixture("scipy_tails.csv")).unwrap();
    let mut disagreements = Vec::new();
    for row in table.deserialize() {
        let (law, x, cdf, sf): (String, f64, f64, f64) = row.unwrap();
        let found = Cdf::new(&law.parse().unwrap()).tails(x);
        if !found
            .iter()
            .zip([cdf, sf])
            .all(|(found, expected)| (found - expected).abs() <= 1e-7 * expected)
        {
            disagreements.push(format!("{law} at {x:e}: {found:?}, not {:?}", [cdf, sf]));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn published_pitfalls_have_their_right_answers() {
    let below = |law: &str, x| Cdf::new(&law.parse().unwrap()).tails(x)[0];
    assert!((below("binomial:trials=2e6,p=0.5", 1e6) - 0.500_282_1).abs() < 5e-8);
    let beta = "beta:alpha=0.001,beta=0.001";
    assert!((below(beta, 0.6) - below(beta, 0.4) - 4.05e-4).abs() < 5e-7);
}

#[test]
fn a_parameter_out_of_range_is_named() {
    for (spec, cause) in [
        ("bernoulli:p=1.00000001", "p is from 0.0 to 1.0"),
        ("beta:alpha=1,beta=0", "beta is from 0.001"),
        ("gamma:shape=2e5", "shape is from"),
        ("gamma:shape=1,scale=-1", "scale is from"),
        ("exponential:rate=nan", "rate=nan"),
        ("poisson:lambda=2e7", "lambda is from"),
        ("poisson:lamda=3", "did you mean `lambda`?"),
        ("binomial:trials=16777217,p=0.5", "trials is from 0 to 16777216"),
        ("f:df1=3", "needs `df2=...`"),
        ("multinomial:weights=0_0,trials=1", "weights"),
        ("multinomial:weights=2_-1,trials=1", "weights"),
        ("normal:std_dev=0", "std_dev is from"),
        ("uniform:low=1,high=1.00000001", "high must be at least"),
        ("categorical:weights=1_-1", "a weight is from 0"),
        ("categorical:weights=0_1e-60", "one weight must be positive"),
        ("categorical:categories=16777217", "categories is from 1 to 16777216"),
        ("categorical:categories=3,zeros=3", "zeros is from 0 to 2"),
        ("categorical:weights=1,categories=1", "`weights=...` alone"),
        ("poison:lambda=3", "did you mean `poisson`?"),
    ] {
        let error = spec.parse::<Sampler>().unwrap_err().to_string();
        assert!(error.contains(cause), "{spec}: {error}");
    }
}

/// rand_distr's draws, in `f64` and then rounded.
fn control(sampler: &Sampler, seed: u64, count: usize) -> Vec<f32> {
    let (registry, problem) = (Registry::builtin(), Problem::Sample(sampler.clone()));
    let mut kernels = registry.f32_kernels().iter();
    let kernel = kernels
        .find(|kernel| (kernel.op(), kernel.platform()) == (sampler.op(), Platform::Cpu))
        .unwrap();
    let mut job = kernel.prepare(&Device::Cpu, &problem).unwrap();
    job.as_sampler().unwrap().seek(Window::new(seed, count)).unwrap();
    job.run(1).unwrap();
    let Ok(Output::Dense(draws)) = job.read_back() else { panic!("no draws") };
    draws
}

fn failed(findings: &Findings) -> Vec<&str> {
    findings.failures().map(|test| test.name.as_str()).collect()
}

/// Continuous, discrete, very skewed, and with point masses at 0, 1 and the largest `f32`.
const CALIBRATED: [&str; 14] = [
    "exponential:rate=1",
    "student_t:df=7",
    "laplace:loc=1e6,scale=2",
    "gamma:shape=0.01",
    "beta:alpha=0.01,beta=0.01",
    "student_t:df=0.001",
    "bernoulli:p=0.3",
    "poisson:lambda=1e-6",
    "poisson:lambda=30",
    "binomial:trials=65,p=0.01",
    "multinomial:weights=1_0_2_3,trials=10",
    "normal",
    "uniform:low=-3,high=5",
    "categorical:categories=3000,exponent=1,zeros=1000,shuffle=1",
];

/// No test's p-values may fall below any threshold more often than uniform ones could.
fn calibrate(runs: u64, draws: usize) {
    for spec in CALIBRATED {
        let sampler: Sampler = spec.parse().unwrap();
        let battery = spec.parse().ok().map(|law| Battery::new(&law));
        let run = |seed: u64| {
            let (own, other) =
                (control(&sampler, 2 * seed, draws), control(&sampler, 2 * seed + 1, draws / 8));
            match &sampler {
                Sampler::Multinomial(law) => law.judge(&own, &[&other]),
                Sampler::Categorical(law) => law.judge(&own, &[&other]),
                _ => battery.as_ref().unwrap().judge(&own, &[&other]),
            }
        };
        let mut p_values: BTreeMap<String, Vec<f64>> = BTreeMap::new();
        for test in
            (0..runs).into_par_iter().flat_map_iter(|seed| run(seed).tests).collect::<Vec<_>>()
        {
            assert!(test.passed(), "{spec}: {test:?}");
            p_values.entry(test.name).or_default().push(test.p_value);
        }
        let mut most_below = BTreeMap::new();
        for (name, p_values) in &p_values {
            for threshold in [0.001, 0.01, 0.05, 0.25, 0.5] {
                let below = p_values.iter().filter(|p_value| **p_value <= threshold).count() as u64;
                let surprise = below
                    .checked_sub(1)
                    .map_or(1.0, |fewer| Binomial::new(threshold, runs).unwrap().sf(fewer));
                assert!(
                    surprise > 1e-5,
                    "{spec}, {name}: {below} of {runs} p-values are at most {threshold}"
                );
                let most = most_below.entry(threshold.to_string()).or_insert(0);
                *most = below.max(*most);
            }
        }
        println!(
            "{spec}: {} tests; most p-values of {runs} at or below each threshold: {most_below:?}",
            p_values.len()
        );
    }
}

#[test]
fn p_values_are_uniform_or_conservative() {
    calibrate(100, 1 << 12);
}

#[test]
#[ignore = "the long form takes minutes"]
fn p_values_are_uniform_or_conservative_over_a_thousand_runs() {
    calibrate(1000, 1 << 16);
}

const DRAWS: usize = 1 << 20;

/// The first draws of a seed.
type Faulty = fn(u64, usize) -> Vec<f32>;

fn draws_of(seed: u64, count: usize, mut draw: impl FnMut(&mut Pcg64Mcg) -> f64) -> Vec<f32> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    (0..count).map(|_| draw(&mut rng) as f32).collect()
}

fn exponentials(seed: u64, count: usize) -> Vec<f32> {
    draws_of(seed, count, |rng| rng.sample(Exp1))
}

/// Exponentials in which one bit of each random word is another bit of the word before.
fn sharing_a_bit(seed: u64, count: usize, bit: u32, from: u32) -> Vec<f32> {
    let mut previous = 0_u32;
    draws_of(seed, count, |rng| {
        previous = rng.random::<u32>() & !(1 << bit) | (previous >> from & 1) << bit;
        -((f64::from(previous) + 0.5) / 4_294_967_296.0).ln()
    })
}

/// A law, a fault, and a test that has to see it.
const FAULTS: [(&str, &str, &str, Faulty); 7] = [
    ("poisson:lambda=1000", "a rounded normal", "skewness", |seed, count| {
        draws_of(seed, count, |rng| {
            (1000.0 + 1000_f64.sqrt() * rng.sample::<f64, _>(StandardNormal)).round()
        })
    }),
    ("exponential:rate=1", "a 1% error in scale", "mean", |seed, count| {
        draws_of(seed, count, |rng| 1.01 * rng.sample::<f64, _>(Exp1))
    }),
    ("exponential:rate=1", "a tail cut at 9", "upper_far_tail", |seed, count| {
        draws_of(seed, count, |rng| rng.sample::<f64, _>(Exp1) % 9.0)
    }),
    ("exponential:rate=1", "a period of 2^19", "repeated_blocks", |seed, count| {
        exponentials(seed, 1 << 19).into_iter().cycle().take(count).collect()
    }),
    ("exponential:rate=1", "neighbours that share a bit", "even_pairs", |seed, count| {
        sharing_a_bit(seed, count, 28, 29)
    }),
    ("exponential:rate=1", "a correlation of 0.01", "lag_1", |seed, count| {
        let mut previous = 0.0;
        draws_of(seed, count, |rng| {
            let fresh: f64 = rng.sample(Exp1);
            previous = if previous > 0.0 && rng.random_bool(0.01) {
                previous * (1.0 + 1e-3 * fresh)
            } else {
                fresh
            };
            previous
        })
    }),
    (
        "exponential:rate=1",
        "seeds 500,001 draws apart in one stream",
        "shared_blocks",
        |seed, count| {
            let mut rng = Pcg64Mcg::seed_from_u64(0);
            rng.advance(u128::from(seed) * 500_001);
            (0..count).map(|_| -(1.0 - rng.random::<f64>()).ln() as f32).collect()
        },
    ),
];

fn show_power(seeds: u64, allowed_misses: usize) {
    for (law, fault, test, draw) in FAULTS {
        let battery = Battery::new(&law.parse::<Law>().unwrap());
        let judge = |seed| {
            battery.judge(
                &draw(seed, DRAWS),
                &[&draw(seed - 1, DRAWS / 8), &draw(seed + 1, DRAWS / 8)],
            )
        };
        let findings: Vec<Findings> = (1..=seeds).into_par_iter().map(judge).collect();
        let misses = findings.iter().filter(|found| failed(found).is_empty()).count();
        let by_test = findings.iter().filter(|found| failed(found).contains(&test)).count();
        println!(
            "{law} with {fault}: missed on {misses} of {seeds} seeds; {test} saw it on {by_test}"
        );
        assert!(misses <= allowed_misses && by_test + allowed_misses >= seeds as usize, "{fault}");
    }
}

#[test]
fn subtle_faults_are_rejected() {
    show_power(2, 0);
}

#[test]
#[ignore = "the long form takes a minute"]
fn subtle_faults_are_rejected_on_99_seeds_in_100() {
    show_power(100, 1);
}

#[test]
fn one_draw_outside_the_support_fails() {
    let judge = |spec: &str, stray: f32| {
        let mut draws = control(&spec.parse().unwrap(), 0, 1000);
        draws[500] = stray;
        failed(&Battery::new(&spec.parse().unwrap()).judge(&draws, &[])).join(" ")
    };
    for (spec, stray) in [
        ("exponential:rate=1", f32::INFINITY),
        ("exponential:rate=1", -1e-30),
        ("beta:alpha=1,beta=1", f32::NAN),
        ("poisson:lambda=3", 2.5),
        ("bernoulli:p=0", 1.0),
    ] {
        assert_eq!(judge(spec, stray), "support", "{spec}: {stray}");
    }
    assert_eq!(judge("student_t:df=0.001", f32::INFINITY), "", "this law itself overflows");
    assert_eq!(judge("exponential:rate=1", 60.0), "upper_extremes");
}

#[test]
fn a_multinomial_is_held_to_its_totals_its_zero_weights_and_its_covariance() {
    let spec = "multinomial:weights=1_0_1_1_1,trials=1";
    let Ok(Sampler::Multinomial(law)) = spec.parse() else { panic!() };
    assert_eq!(failed(&law.judge(&[1.0, 0.0, 1.0, 0.0, 0.0], &[])), ["totals"]);
    assert_eq!(failed(&law.judge(&[0.0, 1.0, 0.0, 0.0, 0.0], &[])), ["support"]);

    // Two trials whose marginals are exactly right, but with the wrong pairs sharing them.
    let Ok(Sampler::Multinomial(law)) = "multinomial:weights=1_1_1_1,trials=2".parse() else {
        panic!()
    };
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    let sample = |_| {
        let (mut counts, first) = ([0.0; 4], rng.random_range(0..4));
        counts[first] += 1.0;
        counts[if rng.random_ratio(1, 4) { first } else { first ^ 1 }] += 1.0;
        counts
    };
    let findings = law.judge(&(0..10_000).flat_map(sample).collect::<Vec<f32>>(), &[]);
    assert!(failed(&findings).contains(&"covariance_variance"));
    assert!(
        failed(&findings).iter().all(|name| name.starts_with("covariance")),
        "{:?}",
        failed(&findings)
    );
}

#[test]
fn a_categorical_is_held_to_each_weight_however_many_there_are() {
    let sampler: Sampler = "categorical:categories=2^18".parse().unwrap();
    let Sampler::Categorical(law) = &sampler else { panic!() };
    let right = control(&sampler, 0, 1 << 17);
    let judge = |change: fn(usize, f32) -> f32| {
        let draws = Vec::from_iter(right.iter().enumerate().map(|(at, draw)| change(at, *draw)));
        failed(&law.judge(&draws, &[])).join(" ")
    };
    assert_eq!(judge(|_, draw| draw), "");
    // Neither moves the cdf by enough for the other tests to see.
    assert!(judge(|_, draw| draw - draw % 2.0).starts_with("category_residues"));
    assert_eq!(judge(|at, draw| if at % 5001 == 0 { 77_777.0 } else { draw }), "worst_category");
}

#[test]
fn a_handful_of_draws_is_judged_without_a_false_alarm() {
    for spec in [
        "exponential:rate=1",
        "bernoulli:p=0.5",
        "poisson:lambda=1e-6",
        "multinomial:weights=1_2_3,trials=4",
        "categorical:weights=1_0_3",
    ] {
        let sampler: Sampler = spec.parse().unwrap();
        for count in [0, 1, 2, 3, 9] {
            let (own, other) = (control(&sampler, 0, count), control(&sampler, 1, count / 8));
            let findings = match &sampler {
                Sampler::Multinomial(law) => law.judge(&own, &[&other]),
                Sampler::Categorical(law) => law.judge(&own, &[&other]),
                _ => Battery::new(&spec.parse().unwrap()).judge(&own, &[&other]),
            };
            assert_eq!(failed(&findings), [""; 0], "{spec}, {count} draws");
        }
    }
}
