//! The scalar laws: each one's parameters, support, cdf, moments and peer.

use std::f64::consts::FRAC_1_SQRT_2;

use rand::RngExt;
use rand_distr::{self as peers, Distribution as _};
use statrs::distribution::{self as exact, ContinuousCDF, Discrete};

use super::Family;
use super::definition::{Definition, Form, Parameter, Values, fill_with};
use super::special::incomplete_beta;
use super::table::Table;
use crate::spec::Op;

const P: Parameter = Parameter::real("p").called("p prob probability");
const SCALE: Parameter = Parameter::real("scale").usually(1.0);
const POSITIVE: [f32; 2] = [0.0, f32::MAX];
const ANY: [f32; 2] = [f32::MIN, f32::MAX];

pub(crate) const LAWS: &[Definition] = &[
    Definition {
        op: Op::Bernoulli,
        parameters: &[P],
        family: |[p, ..]| Family::Bernoulli { p },
        form: Form::Discrete {
            range: |[p, ..]| binomial_range([1.0, p]),
            table: |[p, ..]| binomial_table([1.0, p]),
        },
        peer: |[p, ..]| fill_with(peers::Bernoulli::new(p).map(|law| law.map(f64::from))),
    },
    Definition {
        op: Op::Beta,
        parameters: &[Parameter::real("alpha"), Parameter::real("beta")],
        family: |[alpha, beta]| Family::Beta { alpha, beta },
        form: Form::Continuous {
            range: [0.0, 1.0],
            tails: |[alpha, beta], x| incomplete_beta(alpha, beta, x, 1.0 - x),
            tail_index: light_tails,
        },
        peer: |[alpha, beta]| fill_with(peers::Beta::new(alpha, beta)),
    },
    Definition {
        op: Op::Gamma,
        parameters: &[Parameter::real("shape").called("shape alpha k"), SCALE],
        family: |[shape, scale]| Family::Gamma { shape, scale },
        form: Form::Continuous { range: POSITIVE, tails: gamma_tails, tail_index: light_tails },
        peer: |[shape, scale]| fill_with(peers::Gamma::new(shape, scale)),
    },
    Definition {
        op: Op::Exponential,
        parameters: &[Parameter {
            assumed: Some(1.0),
            ..Parameter::real("rate").called("rate lambda")
        }],
        family: |[rate, ..]| Family::Exponential { rate },
        form: Form::Continuous {
            range: POSITIVE,
            tails: |[rate, ..], x| [-(-rate * x).exp_m1(), (-rate * x).exp()],
            tail_index: light_tails,
        },
        peer: |[rate, ..]| fill_with(peers::Exp::new(rate)),
    },
    Definition {
        op: Op::Poisson,
        parameters: &[Parameter::real("lambda").called("lambda lam mean rate")],
        family: |[lambda, ..]| Family::Poisson { lambda },
        form: Form::Discrete {
            range: |_| POSITIVE,
            table: |[lambda, ..]| {
                let law = exact::Poisson::new(lambda).expect("lambda is in range");
                Table::new(lambda, lambda, f64::INFINITY, |count| law.ln_pmf(count))
            },
        },
        peer: |[lambda, ..]| fill_with(peers::Poisson::new(lambda)),
    },
    BINOMIAL,
    Definition {
        op: Op::Laplace,
        parameters: &[Parameter::real("loc").usually(0.0), SCALE],
        family: |[loc, scale]| Family::Laplace { loc, scale },
        form: Form::Continuous {
            range: ANY,
            tails: |[loc, scale], x| {
                let law = exact::Laplace::new(0.0, scale).expect("the scale is in range");
                [law.cdf(x - loc), law.cdf(loc - x)]
            },
            tail_index: light_tails,
        },
        // rand_distr has no Laplace, so this is its exponential with a random sign.
        peer: |[loc, scale]| {
            Ok(Box::new(move |rng, out| {
                out.fill_with(|| {
                    let signed = if rng.random() { scale } else { -scale };
                    (loc + signed * rng.sample::<f64, _>(peers::Exp1)) as f32
                });
            }))
        },
    },
    Definition {
        op: Op::ChiSquared,
        parameters: &[Parameter::real("df")],
        family: |[df, ..]| Family::ChiSquared { df },
        form: Form::Continuous {
            range: POSITIVE,
            tails: |[df, ..], x| gamma_tails([df / 2.0, 2.0], x),
            tail_index: light_tails,
        },
        peer: |[df, ..]| fill_with(peers::ChiSquared::new(df)),
    },
    Definition {
        op: Op::StudentT,
        parameters: &[Parameter::real("df")],
        family: |[df, ..]| Family::StudentT { df },
        form: Form::Continuous {
            range: ANY,
            tails: |[df, ..], x| {
                let beyond = beta_of_odds(0.5, df / 2.0, x * x / df)[1] / 2.0;
                if x < 0.0 { [beyond, 1.0 - beyond] } else { [1.0 - beyond, beyond] }
            },
            tail_index: |[df, ..]| df,
        },
        peer: |[df, ..]| fill_with(peers::StudentT::new(df)),
    },
    Definition {
        op: Op::F,
        parameters: &[Parameter::real("df1"), Parameter::real("df2")],
        family: |[df1, df2]| Family::F { df1, df2 },
        form: Form::Continuous {
            range: POSITIVE,
            tails: |[df1, df2], x| beta_of_odds(df1 / 2.0, df2 / 2.0, df1 * x / df2),
            tail_index: |[_, df2]| df2 / 2.0,
        },
        peer: |[df1, df2]| fill_with(peers::FisherF::new(df1, df2)),
    },
    Definition {
        op: Op::Normal,
        parameters: &[
            Parameter::real("mean").usually(0.0).called("mean mu loc"),
            Parameter::real("std_dev").usually(1.0).called("std stddev stdev sd sigma scale"),
        ],
        family: |[mean, std_dev]| Family::Normal { mean, std_dev },
        form: Form::Continuous {
            range: ANY,
            tails: |[mean, std_dev], x| {
                [mean - x, x - mean].map(|gap| libm::erfc(gap / std_dev * FRAC_1_SQRT_2) / 2.0)
            },
            tail_index: light_tails,
        },
        peer: |[mean, std_dev]| fill_with(peers::Normal::new(mean, std_dev)),
    },
    Definition {
        op: Op::Uniform,
        parameters: &[
            Parameter::real("low").usually(0.0).called("low lo lower min minval"),
            Parameter::real("high").usually(1.0).called("high hi upper max maxval"),
        ],
        family: |[low, high]| Family::Uniform { low, high },
        form: Form::Flat,
        peer: |[low, high]| fill_with(peers::Uniform::new(low, high)),
    },
];

/// It has a name because a multinomial's marginals follow it.
pub(super) const BINOMIAL: Definition = Definition {
    op: Op::Binomial,
    parameters: &[Parameter { is_count: true, ..Parameter::real("trials").called("trials n") }, P],
    family: |[trials, p]| Family::Binomial { trials: trials as u32, p },
    form: Form::Discrete { range: binomial_range, table: binomial_table },
    peer: |[trials, p]| {
        fill_with(peers::Binomial::new(trials as u64, p).map(|law| law.map(|count| count as f64)))
    },
};

fn binomial_range([trials, p]: Values) -> [f32; 2] {
    [if p == 1.0 { trials as f32 } else { 0.0 }, if p == 0.0 { 0.0 } else { trials as f32 }]
}

fn binomial_table([trials, p]: Values) -> Table {
    let (law, mean) = (exact::Binomial::new(p, trials as u64).expect("p is in range"), trials * p);
    Table::new(mean, mean * (1.0 - p), trials, |count| law.ln_pmf(count))
}

/// Every moment exists.
fn light_tails(_: Values) -> f64 {
    f64::INFINITY
}

fn gamma_tails([shape, scale]: Values, x: f64) -> [f64; 2] {
    let law = exact::Gamma::new(shape, 1.0).expect("the shape is in range");
    [law.cdf(x / scale), law.sf(x / scale)]
}

fn beta_of_odds(a: f64, b: f64, odds: f64) -> [f64; 2] {
    incomplete_beta(a, b, 1.0 / (1.0 + 1.0 / odds), 1.0 / (1.0 + odds))
}
