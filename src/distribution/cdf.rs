//! Each law's distribution function, accurate in both tails.

use statrs::distribution::{Binomial, ContinuousCDF, Discrete, Gamma, Laplace, Poisson};

use super::special::incomplete_beta;
use super::{Family, Law};

/// A law's distribution function.
pub struct Cdf {
    family: Family,
    /// For a discrete law, its lowest tabulated value, and both tails at each value from there.
    table: Option<(f64, Vec<[f64; 2]>)>,
}

impl Cdf {
    /// Tabulates `law` if it is discrete.
    pub fn new(law: &Law) -> Self {
        let binomial = |trials: u32, p: f64| {
            let (law, mean) =
                (Binomial::new(p, trials.into()).expect("p is in range"), f64::from(trials) * p);
            tabulate(mean, mean * (1.0 - p), trials.into(), |count| law.ln_pmf(count))
        };
        let table = match law.family() {
            Family::Bernoulli { p } => Some(binomial(1, p)),
            Family::Binomial { trials, p } => Some(binomial(trials, p)),
            Family::Poisson { lambda } => {
                let law = Poisson::new(lambda).expect("lambda is in range");
                Some(tabulate(lambda, lambda, f64::INFINITY, |count| law.ln_pmf(count)))
            }
            _ => None,
        };
        Self { family: law.family(), table }
    }

    /// P(X ≤ x) and P(X > x).
    pub fn tails(&self, x: f64) -> [f64; 2] {
        if let Some((lowest, tails)) = &self.table {
            return if x < *lowest {
                [0.0, 1.0]
            } else {
                tails[((x - lowest) as usize).min(tails.len() - 1)]
            };
        }
        let gamma = |shape: f64, scale: f64| {
            let law = Gamma::new(shape, 1.0).expect("the shape is in range");
            [law.cdf(x / scale), law.sf(x / scale)]
        };
        let beta_of_odds = |a: f64, b: f64, odds: f64| {
            incomplete_beta(a, b, 1.0 / (1.0 + 1.0 / odds), 1.0 / (1.0 + odds))
        };
        match self.family {
            Family::Laplace { loc, scale } => {
                let law = Laplace::new(0.0, scale).expect("the scale is in range");
                [law.cdf(x - loc), law.cdf(loc - x)]
            }
            Family::StudentT { df } => {
                let beyond = beta_of_odds(0.5, df / 2.0, x * x / df)[1] / 2.0;
                if x < 0.0 { [beyond, 1.0 - beyond] } else { [1.0 - beyond, beyond] }
            }
            _ if x <= 0.0 => [0.0, 1.0],
            Family::Beta { alpha, beta } => incomplete_beta(alpha, beta, x, 1.0 - x),
            Family::Gamma { shape, scale } => gamma(shape, scale),
            Family::ChiSquared { df } => gamma(df / 2.0, 2.0),
            Family::Exponential { rate } => [-(-rate * x).exp_m1(), (-rate * x).exp()],
            Family::F { df1, df2 } => beta_of_odds(df1 / 2.0, df2 / 2.0, df1 * x / df2),
            Family::Bernoulli { .. } | Family::Binomial { .. } | Family::Poisson { .. } => {
                unreachable!("tabulated")
            }
        }
    }
}

/// Sums the pmf, since statrs's cdfs are wrong or slow for large parameters. What lies outside the
/// table is below 1e-30.
fn tabulate(
    mean: f64,
    variance: f64,
    highest: f64,
    ln_pmf: impl Fn(u64) -> f64,
) -> (f64, Vec<[f64; 2]>) {
    let reach = 13.0 * variance.sqrt() + 40.0;
    let lowest = (mean - reach).max(0.0).floor();
    let masses: Vec<f64> = (lowest as u64..=(mean + reach).min(highest) as u64)
        .map(|count| ln_pmf(count).exp())
        .collect();
    let total: f64 = masses.iter().sum();
    let (mut tails, mut below, mut above) = (vec![[0.0; 2]; masses.len()], 0.0, 0.0);
    for (from_low, from_high) in (0..masses.len()).zip((0..masses.len()).rev()) {
        below += masses[from_low];
        tails[from_low][0] = below / total;
        tails[from_high][1] = above / total;
        above += masses[from_high];
    }
    (lowest, tails)
}
