//! The page's sampler tests, with what a reader needs to make sense of them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::units::shown;
use crate::distribution::Law;
use crate::record::{Picture, Record, Results, TestResult};
use crate::spec::Op;

#[derive(Serialize)]
pub(super) struct FitData<'a> {
    /// The record's index, its picture, the values that the picture ranges over, and its tests.
    fits: Vec<(usize, Option<&'a Picture>, Value, Vec<Value>)>,
    /// By a test's name.
    meanings: BTreeMap<&'a str, String>,
}

/// `index_of` stores a text, and gives the number by which the page finds it.
pub(super) fn fit_data<'a>(
    results: &'a Results,
    index_of: &mut dyn FnMut(&str) -> usize,
) -> FitData<'a> {
    let (mut fits, mut meanings) = (Vec::new(), BTreeMap::new());
    for (index, record) in results.records.iter().enumerate() {
        let Some(fit) = &record.fit else { continue };
        let test = |test: &'a TestResult| {
            meanings.entry(&*test.name).or_insert_with(|| meaning(&test.name).unwrap_or_default());
            let figures = [test.statistic, test.p_value, test.level, test.detectable].map(shown);
            json!([
                index_of(&test.name),
                test.passed(),
                figures,
                test.draws,
                index_of(&test.detail)
            ])
        };
        fits.push((
            index,
            fit.picture.as_ref(),
            support(record),
            fit.tests.iter().map(test).collect(),
        ));
    }
    FitData { fits, meanings }
}

fn support(record: &Record) -> Value {
    let law = record.input.split('@').next().and_then(|spec| spec.parse::<Law>().ok());
    // Neither is a `Law`. A multinomial's picture is of one category's count.
    let is_count = matches!(record.op, Op::Multinomial | Op::Categorical);
    let unknown = (is_count, if is_count { 0.0 } else { f32::MIN }, f32::MAX);
    let (is_whole, lowest, highest) = (law.map(|law| law.support()))
        .map_or(unknown, |support| (support.is_whole, support.lowest, support.highest));
    json!({ "isWhole": is_whole, "lowest": lowest, "highest": highest })
}

/// What a test of docs/statistics.md looks at.
fn meaning(name: &str) -> Option<String> {
    for (prefix, subject) in [
        ("marginal_", "one category's count"),
        ("covariance_", "the sum of two categories' counts"),
    ] {
        if let Some(test) = name.strip_prefix(prefix) {
            return Some(format!("{}, for {subject}", meaning(test)?));
        }
    }
    for (prefix, side) in [("lower_", "low"), ("upper_", "high")] {
        let rarity = match name.strip_prefix(prefix) {
            Some("tail") => "at most about 1,000 are expected",
            Some("far_tail") => "at most about 32 are expected",
            Some("outliers") => "one is expected in 1,000 runs",
            Some("extremes") => "none should ever occur",
            _ => continue,
        };
        return Some(format!("The number of draws so {side} that {rarity}"));
    }
    if let Some(lag) = name.strip_prefix("lag_") {
        return Some(format!("Correlation between draws that are {lag} apart"));
    }
    let meaning = match name {
        "support" => "Draws that the law cannot give",
        "rare_event_scan" => "Draws that the law cannot give, among many further draws",
        "ks" => "Kolmogorov-Smirnov: the largest gap between the draws' cdf and the law's",
        "chi_squared" => "The counts in up to 256 bins, against the law's",
        "mean" => "The draws' mean, against the law's",
        "variance" => "The draws' spread, against the law's",
        "skewness" => "The draws' asymmetry, against the law's",
        "even_pairs" => "Dependence between each draw at an even place and the next",
        "odd_pairs" => "Dependence between each draw at an odd place and the next",
        "repeated_blocks" => "A run of draws that occurs twice",
        "shared_blocks" => "A run of draws that a neighbouring seed also gives",
        "other_seed_1" | "other_seed_2" => "Correlation with the draws of a neighbouring seed",
        "totals" => "Draws whose counts do not add up to the number of trials",
        "category_totals" => "Each category's share of all trials, against its weight",
        "worst_category" => "The count of the category that is furthest from its weight",
        "category_residues" => {
            "The counts of categories by their index's low bits, against the weights"
        }
        "category_hashes" => "The counts of categories in scattered sets, against the weights",
        _ => return None,
    };
    Some(meaning.into())
}
