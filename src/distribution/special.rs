//! Tail probabilities that statrs does not give accurately enough.

use statrs::function::beta::ln_beta;

/// The regularised incomplete beta function and its complement, at `x` = 1 - `y`. Both are given,
/// so that either may be tiny.
///
/// statrs stops its continued fraction silently after 140 terms, and large shapes need thousands.
/// This gives NaN if it does not converge, and a NaN fails any test that it reaches.
pub(super) fn incomplete_beta(a: f64, b: f64, x: f64, y: f64) -> [f64; 2] {
    const MAX_TERMS: u32 = 100_000;
    if x <= 0.0 || y <= 0.0 {
        return if x <= 0.0 { [0.0, 1.0] } else { [1.0, 0.0] };
    }
    let is_upper = x * (a + b + 2.0) > a + 1.0;
    let (a, b, x, y) = if is_upper { (b, a, y, x) } else { (a, b, x, y) };
    // Lentz's method on 1 / (1 + d1 / (1 + d2 / ...)).
    let (mut numerators, mut denominators, mut fraction) = (f64::MAX.sqrt(), 1.0, 1.0);
    let converged = (1..MAX_TERMS).any(|term| {
        let (m, k) = (f64::from(term / 2), f64::from(term));
        let coefficient = if term % 2 == 0 { m * (b - m) } else { -(a + m) * (a + b + m) } * x
            / ((a + k - 1.0) * (a + k));
        let nonzero = |value: f64| if value == 0.0 { 1e-300 } else { value };
        denominators = 1.0 / nonzero(1.0 + coefficient * denominators);
        numerators = nonzero(1.0 + coefficient / numerators);
        fraction *= numerators * denominators;
        term % 2 == 1 && (numerators * denominators - 1.0).abs() < 1e-15
    });
    let (log_x, log_y) = if x < y { (x.ln(), (-x).ln_1p()) } else { ((-y).ln_1p(), y.ln()) };
    let near = if converged {
        (a * log_x + b * log_y - ln_beta(a, b)).exp() * fraction / a
    } else {
        f64::NAN
    };
    let near = near.clamp(0.0, 1.0);
    if is_upper { [1.0 - near, near] } else { [near, 1.0 - near] }
}

/// The two-sided p-value of `count` successes in `trials`, for the most favourable chance from
/// `least` to `most`.
pub(super) fn binomial_p_value(count: u64, trials: u64, [least, most]: [f64; 2]) -> f64 {
    let (k, n) = (count as f64, trials as f64);
    let at_least =
        if count == 0 { 1.0 } else { incomplete_beta(k, n - k + 1.0, most, 1.0 - most)[0] };
    let at_most =
        if count == trials { 1.0 } else { incomplete_beta(k + 1.0, n - k, least, 1.0 - least)[1] };
    if at_least.is_nan() || at_most.is_nan() {
        f64::NAN
    } else {
        (2.0 * at_least.min(at_most)).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binomial_p_value_is_twice_the_nearer_tail() {
        assert!((binomial_p_value(9, 10, [0.5; 2]) - 22.0 / 1024.0).abs() < 1e-14);
        assert!((binomial_p_value(0, 1000, [0.01, 0.5]) - 2.0 * 0.99_f64.powi(1000)).abs() < 1e-14);
        assert_eq!(
            [binomial_p_value(1, 10, [0.0; 2]), binomial_p_value(0, 10, [0.0; 2])],
            [0.0, 1.0]
        );
    }
}
