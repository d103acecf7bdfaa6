//! Each law's shader, and its parameters as that shader takes them.

use super::alias_table::AliasTable;
use crate::backend::{Bindings, JobError};
use crate::distribution::Family;
use crate::op::Sampler;

/// Returns the shader, and how many draws each of its threads makes.
pub(super) fn bind(
    sampler: &Sampler,
    bindings: &mut Bindings<'_>,
) -> Result<(&'static str, usize), JobError> {
    let family = match sampler {
        Sampler::Scalar(law) => law.family(),
        Sampler::Multinomial(law) => {
            let shares: Vec<_> = law
                .conditional_shares()
                .iter()
                .map(|share| share.map(|part| part as f32))
                .collect();
            bindings.joined_input("shares", [&shares, &[]])?;
            bindings.number("trials", law.trials().into());
            bindings.count("categories", shares.len());
            return Ok(("sample/multinomial.wgsl", 1));
        }
    };
    let (path, numbers): (_, &[(&str, f64)]) = match family {
        Family::Poisson { lambda } => return bind_table(&AliasTable::poisson(lambda), bindings),
        Family::Binomial { trials, p } => {
            return bind_table(&AliasTable::binomial(trials, p), bindings);
        }
        Family::Bernoulli { p } => {
            bindings.wide_number(["threshold_low", "threshold_high"], libm::scalbn(p, 64) as u64);
            ("sample/bernoulli.wgsl", &[("is_certain", f64::from(p == 1.0))])
        }
        Family::Exponential { rate } => ("sample/exponential.wgsl", &[("scale", 1.0 / rate)]),
        Family::Laplace { loc, scale } => {
            ("sample/laplace.wgsl", &[("loc", loc), ("scale", scale)])
        }
        Family::Gamma { shape, scale } => {
            ("sample/gamma.wgsl", &[("shape", shape), ("scale", scale)])
        }
        Family::ChiSquared { df } => ("sample/gamma.wgsl", &[("shape", df / 2.0), ("scale", 2.0)]),
        Family::Beta { alpha, beta } => {
            ("sample/beta.wgsl", &[("shape", alpha), ("other_shape", beta)])
        }
        Family::StudentT { df } => ("sample/student_t.wgsl", &[("shape", df / 2.0)]),
        Family::F { df1, df2 } => (
            "sample/f.wgsl",
            &[("shape", df1 / 2.0), ("other_shape", df2 / 2.0), ("scale", df2 / df1)],
        ),
    };
    numbers.iter().for_each(|(name, value)| bindings.number(name, *value));
    Ok((path, 4))
}

fn bind_table(
    table: &AliasTable,
    bindings: &mut Bindings<'_>,
) -> Result<(&'static str, usize), JobError> {
    bindings.joined_input("table", [&table.high_words, &table.low_words])?;
    bindings.number("slot_bits", table.slot_bits.into());
    bindings.number("lowest", table.lowest.into());
    Ok(("sample/alias_table.wgsl", 4))
}
