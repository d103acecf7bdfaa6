//! The categorical law, and how its draws are judged.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use super::battery::categories;
use super::table::Table;
use super::weights::{self, PowerLaw, read_file, rounded};
use super::{Battery, Cdf, Findings, Support};
use crate::error::{Error, Result, ensure};
use crate::kernels::Sampler;
use crate::spec::{Args, Numbers, Op, Value, split_spec};

/// A spec that the harness writes lists up to this many weights, and names a file of more.
const MOST_LISTED: usize = 100;

/// One choice among weighted categories. A draw is the category's index, from 0.
///
/// Parse one from a spec such as `categorical:weights=1_0_2.5`, `categorical:file=weights.txt` or
/// `categorical:categories=2^20,exponent=1`.
#[derive(Clone)]
pub struct Categorical {
    source: Source,
    /// A generator runs only when its weights are wanted, since a suite is read whole for any run.
    weights: Arc<OnceLock<Vec<f32>>>,
    arguments: String,
}

#[derive(Clone, Copy)]
enum Source {
    List,
    File,
    Generator(PowerLaw),
}

impl Categorical {
    /// Each category's weight. They need not sum to 1.
    pub fn weights(&self) -> &[f32] {
        self.weights.get_or_init(|| match self.source {
            Source::Generator(law) => law.weights(),
            Source::List | Source::File => unreachable!("given weights are read with their spec"),
        })
    }

    pub(crate) fn categories(&self) -> usize {
        match self.source {
            Source::Generator(law) => law.categories,
            Source::List | Source::File => self.weights().len(),
        }
    }

    /// The weights that its spec does not tell.
    pub(crate) fn weights_from_file(&self) -> &[f32] {
        if matches!(self.source, Source::File) { self.weights() } else { &[] }
    }

    /// From the first category that has weight to the last.
    pub(crate) fn support(&self) -> Support {
        let (weights, has_weight) = (self.weights(), |weight: &f32| *weight > 0.0);
        let ends = [weights.iter().position(has_weight), weights.iter().rposition(has_weight)];
        let [lowest, highest] = ends.map(|end| end.expect("one weight is positive") as f32);
        Support { lowest, highest, is_whole: true }
    }

    /// Judges draws as [`Battery::judge`] does, and then category by category.
    pub fn judge(&self, draws: &[f32], other_seeds: &[&[f32]]) -> Findings {
        let (weights, support) = (self.weights(), self.support());
        let live = &weights[support.lowest as usize..=support.highest as usize];
        let table = Table::of_masses(support.lowest.into(), live);
        let battery = Battery::of(&Cdf::tabulated(support, table), 3, 0.0);
        let is_possible = |draw: f32| support.contains(draw) && weights[draw as usize] > 0.0;
        let mut findings = battery.judge_within(is_possible, draws, other_seeds);
        if findings.tests[0].passed() && !draws.is_empty() {
            findings.tests.extend(categories::tests(weights, draws));
        }
        findings
    }

    /// The laws with fewer or plainer weights. One that has too many to list names `file`, which
    /// only [`save`](Self::save) writes.
    pub(crate) fn plainer<'a>(&'a self, file: &'a Path) -> Box<dyn Iterator<Item = Self> + 'a> {
        if let Source::Generator(law) = self.source
            && law.categories > MOST_LISTED
        {
            let parse = |settings| format!("{}:{settings}", Op::Categorical).parse().ok();
            return Box::new(law.plainer().filter_map(parse));
        }
        Box::new(weights::plainer(self.weights()).map(|weights| {
            let (source, arguments) = match weights.len() {
                ..=MOST_LISTED => (Source::List, format!("weights={}", weights::spell(&weights))),
                _ => (Source::File, naming(file)),
            };
            Self { source, weights: Arc::new(weights.into()), arguments }
        }))
    }

    pub(crate) fn names(&self, file: &Path) -> bool {
        self.arguments == naming(file)
    }

    pub(crate) fn save(&self, file: &Path) -> Result<()> {
        weights::write_file(file, self.weights())
    }

    /// A file's path is taken from `base`.
    pub(crate) fn from_spec(spec: &str, base: &Path) -> Result<Self> {
        let ((name, text), op) = (split_spec(spec), Op::Categorical);
        ensure!(name.parse::<Op>()? == op, "`{name}` is not a categorical");
        let mut args =
            Args::parse(name, text, &[&["weights", "file"][..], &PowerLaw::KEYS].concat())?;
        let (list, file) = (args.optional("weights")?, args.optional::<String>("file")?);
        let (source, weights, arguments) = match (list, file, args.len()) {
            (Some(Numbers(list)), None, 1) => {
                let weights = list.iter().map(|weight| rounded(*weight)).collect::<Result<_, _>>();
                let weights = weights.map_err(|cause| Error::Invalid(format!("{op}: {cause}")))?;
                (Source::List, weights, args.spelling())
            }
            (None, Some(file), 1) => {
                let path = base.join(file);
                (Source::File, read_file(&path)?, naming(&path))
            }
            (None, None, 1..) => {
                let source = Source::Generator(PowerLaw::read(&mut args)?);
                return Ok(Self { source, weights: Arc::default(), arguments: args.spelling() });
            }
            _ => {
                return Err(Error::Invalid(format!(
                    "{op} takes `weights=...` alone, `file=...` alone, or `categories=...` with its settings"
                )));
            }
        };
        let (count, most) = (weights.len(), Sampler::MAX_WEIGHTS);
        ensure!(count <= most, "{op}: weights may number at most {most}, not {count}");
        ensure!(
            weights.iter().any(|weight| *weight > 0.0),
            "{op}: one weight must be positive as an f32, and none of the {count} in `{arguments}` is"
        );
        Ok(Self { source, weights: Arc::new(weights.into()), arguments })
    }
}

fn naming(file: &Path) -> String {
    format!("file={}", file.to_string_lossy().into_owned().spell())
}

impl FromStr for Categorical {
    type Err = Error;

    fn from_str(spec: &str) -> Result<Self> {
        Self::from_spec(spec, Path::new(""))
    }
}

impl PartialEq for Categorical {
    fn eq(&self, other: &Self) -> bool {
        (&self.arguments, self.weights_from_file()) == (&other.arguments, other.weights_from_file())
    }
}

impl fmt::Debug for Categorical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Categorical").field(&self.arguments).finish()
    }
}

impl fmt::Display for Categorical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Op::Categorical, self.arguments)
    }
}
