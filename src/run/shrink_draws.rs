//! Cuts a sampler's failing case down to a plainer law and fewer draws that fail in the same way.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::op::SamplerInput;
use crate::record::Counterexample;

/// `fails` gives the message of a failure with the cause that is wanted, and otherwise `None`.
pub(super) fn shrink_draws(
    mut input: SamplerInput,
    budget: Duration,
    folder: Option<&Path>,
    fails: &mut dyn FnMut(&SamplerInput) -> Option<String>,
) -> Option<Counterexample> {
    let (mut message, original_entries) = (fails(&input)?, input.draws + input.scan);
    let (start, file) = (Instant::now(), folder.unwrap_or(Path::new("")).join("weights.txt"));
    let is_minimal = loop {
        let mut is_in_time = true;
        let found = (input.simpler(&file))
            .take_while(|_| {
                is_in_time = start.elapsed() < budget;
                is_in_time
            })
            .find_map(|simpler| fails(&simpler).map(|message| (simpler, message)));
        match found {
            Some(simpler) => (input, message) = simpler,
            None => break is_in_time,
        }
    };
    let unsaved = input.sampler.as_categorical().filter(|law| law.names(&file));
    let folder = folder.filter(|_| unsaved.is_some_and(|law| law.save(&file).is_ok()));
    Some(Counterexample {
        input: (unsaved.is_none() || folder.is_some()).then(|| input.to_string()),
        message,
        rows: input.draws,
        cols: input.sampler.width(),
        entries: input.draws + input.scan,
        original_entries,
        is_minimal,
        folder: folder.map(|folder| folder.display().to_string()),
        listing: None,
        law: Some(match unsaved {
            Some(law) => format!("a categorical of {} weights", law.categories()),
            None => input.sampler.to_string(),
        }),
        sizes: None,
        found_in: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distribution::Family;
    use crate::op::Sampler;
    use crate::spec::Op;

    fn shrunk(
        op: Op,
        input: &str,
        folder: Option<&Path>,
        is_wrong: fn(&Sampler) -> bool,
    ) -> Counterexample {
        let mut fails = |input: &SamplerInput| {
            (input.draws >= 100 && is_wrong(&input.sampler)).then(String::new)
        };
        let input = SamplerInput::parse(op, input).unwrap();
        shrink_draws(input, Duration::MAX, folder, &mut fails).unwrap()
    }

    fn weights(sampler: &Sampler) -> &[f32] {
        sampler.as_categorical().unwrap().weights()
    }

    #[test]
    fn only_the_parameters_and_the_draws_that_the_fault_needs_are_left() {
        let is_scaled = |sampler: &Sampler| {
            matches!(sampler, Sampler::Scalar(law)
                if matches!(law.family(), Family::Normal { std_dev, .. } if std_dev != 1.0))
        };
        let has_hole = |sampler: &Sampler| weights(sampler).contains(&0.0);
        for (found, expected) in [
            (
                shrunk(Op::Normal, "normal:mean=-3,std_dev=2.718@scan=2^20", None, is_scaled),
                "normal:mean=0,std_dev=3@draws=128",
            ),
            (
                shrunk(
                    Op::Categorical,
                    "categorical:categories=5000,exponent=1,zeros=2000,shuffle=1",
                    None,
                    has_hole,
                ),
                "categorical:weights=1_0@draws=128",
            ),
            (
                shrunk(Op::Multinomial, "multinomial:weights=1_2_3,trials=99", None, |law| {
                    law.width() > 1
                }),
                "multinomial:weights=1_1,trials=0@draws=128",
            ),
        ] {
            assert_eq!((found.input.as_deref(), found.is_minimal), (Some(expected), true));
        }
    }

    #[test]
    fn weights_that_are_too_many_to_list_are_saved() {
        let input = format!("categorical:weights={}0.3", "0.1_".repeat(999));
        let is_long = |sampler: &Sampler| weights(sampler).len() >= 500;
        assert_eq!(shrunk(Op::Categorical, &input, None, is_long).input, None);
        let folder = tempfile::tempdir().unwrap();
        let found = shrunk(Op::Categorical, &input, Some(&folder.path().join("a, b")), is_long);
        let saved = SamplerInput::parse(Op::Categorical, &found.input.unwrap()).unwrap();
        assert_eq!(weights(&saved.sampler), [1.0; 500]);
    }
}
