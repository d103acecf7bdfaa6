//! The samplers as manifests, `init` and `export` know them.

use super::counting::Counting;
use super::sampler::Sampler;
use crate::distribution::{Cdf, Definition, LAWS, Law, Parameter, cumulative};
use crate::error::Result;
use crate::op::descriptor::{Descriptor, Inputs, ResultKind};
use crate::op::hints::{Hints, OUTPUT, Synonyms};
use crate::op::vocabulary::{Buffers, Content, Quantities, Vocabulary, bytes};
use crate::op::{Export, Operands};
use crate::scalar::Scalar;
use crate::spec::Op;

/// The numbers of a window, which say which draws to make.
const STREAM: [&str; 4] = ["count", "seed", "seed_high", "first"];
const CATEGORY_SYNONYMS: [Synonyms; 2] = [("categories", "categories k"), ("trials", "trials n")];

pub(in crate::op) fn descriptors() -> Vec<Descriptor> {
    LAWS.iter().map(scalar).chain([multinomial(), multinomial_count(), categorical()]).collect()
}

fn scalar(law: &Definition) -> Descriptor {
    let parameters = || law.parameters.iter();
    let names = |is_wanted: fn(&&Parameter) -> bool| -> Vec<_> {
        parameters().filter(is_wanted).map(|one| one.name).collect()
    };
    Descriptor {
        op: law.op,
        inputs: Inputs::Sampler,
        result: ResultKind::Draws,
        vocabulary: Vocabulary {
            inputs: Vec::new(),
            dense: Vec::new(),
            outputs: vec![(
                "out",
                if law.is_discrete() { Content::Counts } else { Content::Scalars },
            )],
            whole: [STREAM.into(), names(|one| one.is_count)].concat(),
            real: names(|one| !one.is_count),
            assumptions: parameters().filter_map(|one| Some((one.name, one.assumed?))).collect(),
            essentials: [names(|one| one.assumed.is_none()), vec!["seed"]].concat(),
        },
        hints: hints(parameters().map(|one| (one.name, one.synonyms))),
    }
}

fn multinomial() -> Descriptor {
    Descriptor {
        op: Op::Multinomial,
        inputs: Inputs::Sampler,
        result: ResultKind::Draws,
        vocabulary: Vocabulary {
            inputs: vec![("weights", Content::Scalars), ("cdf", Content::Scalars)],
            outputs: vec![("out", Content::Counts)],
            whole: [&STREAM[..], &["categories", "trials"]].concat(),
            essentials: vec!["seed"],
            ..Vocabulary::default()
        },
        hints: hints(CATEGORY_SYNONYMS),
    }
}

fn categorical() -> Descriptor {
    Descriptor {
        op: Op::Categorical,
        inputs: Inputs::Sampler,
        result: ResultKind::Draws,
        vocabulary: Vocabulary {
            inputs: vec![("weights", Content::Scalars), ("cdf", Content::Scalars)],
            outputs: vec![("out", Content::Counts)],
            whole: [&STREAM[..], &["categories"]].concat(),
            essentials: vec!["seed"],
            ..Vocabulary::default()
        },
        hints: hints([
            ("categories", "categories k classes vocab"),
            ("weights", "weights probs probabilities pmf"),
            ("cdf", "cdf cumulative cumsum"),
        ]),
    }
}

fn multinomial_count() -> Descriptor {
    Descriptor {
        op: Op::MultinomialCount,
        inputs: Inputs::Sampler,
        result: ResultKind::Dense,
        vocabulary: Vocabulary {
            inputs: vec![("cdf", Content::Scalars), ("uniforms", Content::Scalars)],
            outputs: vec![("out", Content::Counts)],
            whole: vec!["count", "categories", "trials"],
            ..Vocabulary::default()
        },
        hints: hints(CATEGORY_SYNONYMS),
    }
}

fn hints(own: impl IntoIterator<Item = Synonyms>) -> Hints {
    let shared = [("out", OUTPUT), ("count", "count numel n len length size total samples")];
    Hints {
        synonyms: shared.into_iter().chain(own).collect(),
        threads: "count",
        ..Hints::default()
    }
}

impl Operands for Sampler {
    fn buffers(&self) -> Buffers<'_> {
        let weights = match self {
            Self::Scalar(_) => return Vec::new(),
            Self::Multinomial(law) => law.weights(),
            Self::Categorical(law) => law.weights(),
        };
        vec![("weights", bytes(weights)), ("cdf", bytes(cumulative(weights)))]
    }

    fn numbers(&self) -> Quantities {
        let mut numbers = Quantities::default();
        match self {
            Self::Scalar(law) => {
                for (Parameter { name, is_count, .. }, value) in law.parameters() {
                    match is_count {
                        true => numbers.whole.push((name, value as usize)),
                        false => numbers.real.push((name, (value as f32).as_typed())),
                    }
                }
            }
            Self::Multinomial(law) => {
                numbers.whole =
                    vec![("categories", self.width()), ("trials", law.trials() as usize)];
            }
            Self::Categorical(law) => numbers.whole = vec![("categories", law.categories())],
        }
        numbers
    }

    fn export(&self, export: &mut Export) -> Result<()> {
        let description = "No draws are the right ones: they are judged by their fit to the law";
        export.note("description", description);
        match self {
            Self::Scalar(law) => export_table(law, export),
            Self::Multinomial(law) => export_weights(law.weights(), export),
            Self::Categorical(law) => export_weights(law.weights(), export),
        }
    }
}

const CUMULATIVE: &str = "Cumulative weights, as a kernel gets them";

fn export_weights(weights: &[f32], export: &mut Export) -> Result<()> {
    let (shape, wide) = ([weights.len()], || weights.iter().copied().map(f64::from));
    export.operand("weights", "Each category's weight", &shape, weights)?;
    export.operand("cdf", CUMULATIVE, &shape, &cumulative(weights))?;
    let total: f64 = wide().sum();
    let chances = wide().map(|weight| weight / total);
    export.array("pmf", "The chance that a trial picks each category", &shape, chances)
}

fn export_table(law: &Law, export: &mut Export) -> Result<()> {
    let cdf = Cdf::new(law);
    let (values, is_discrete) = (cdf.landmarks(), law.support().is_whole);
    let (shape, tails) = ([values.len()], || values.iter().map(|value| cdf.tails(*value)));
    let about = match is_discrete {
        true => "Every value that has more than a negligible chance",
        false => "The law's quantiles, a thousandth apart, as far as f32 tells them apart",
    };
    export.array("values", about, &shape, values.iter().copied())?;
    export.array("cdf", "P(X <= value)", &shape, tails().map(|[below, _]| below))?;
    export.array("sf", "P(X > value)", &shape, tails().map(|[_, above]| above))?;
    if is_discrete {
        export.array("pmf", "P(X = value)", &shape, values.iter().map(|at| cdf.mass(*at)))?;
    }
    Ok(())
}

impl Operands for Counting {
    fn buffers(&self) -> Buffers<'_> {
        vec![("cdf", bytes(&self.cdf)), ("uniforms", bytes(&self.uniforms))]
    }

    fn numbers(&self) -> Quantities {
        let whole =
            vec![("count", self.samples), ("categories", self.cdf.len()), ("trials", self.trials)];
        Quantities { whole, real: Vec::new() }
    }

    fn export(&self, export: &mut Export) -> Result<()> {
        export.note(
            "description",
            "expected counts each row of uniforms by category. A uniform goes to the first category whose cdf exceeds it, or else to the last with any weight",
        );
        export.operand("cdf", CUMULATIVE, &[self.cdf.len()], &self.cdf)?;
        let shape = [self.samples, self.trials];
        export.operand("uniforms", "One row for each sample", &shape, &self.uniforms)
    }
}
