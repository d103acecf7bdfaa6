//! One suite file. Every fault in it is reported with its line.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::list::Items;
use super::{Group, Location, Size, Trial, arrays};
use crate::error::{Error, Result, ensure};
use crate::kernel::KernelInfo;
use crate::matrix::MatrixSpec;
use crate::op::{AnyInput, Dense, MAX_WIDTH, Partner, Sampler, SamplerInput};
use crate::spec::{Dtype, Numbers, Op, expand_braces, unknown};
use crate::text_file::TextFile;

const SUITE_KEYS: [&str; 4] = ["description", "include", "small_without", "group"];
const GROUP_KEYS: [&str; 19] = [
    "why",
    "matrices",
    "large",
    "ops",
    "kernels",
    "large_kernels",
    "dtypes",
    "values",
    "alpha",
    "beta",
    "widths",
    "x",
    "y",
    "partners",
    "large_partners",
    "bases",
    "with",
    "timed",
    "sweep",
];
const SAMPLER_KEYS: [&str; 9] = [
    "why",
    "samplers",
    "kernels",
    "draws",
    "large_draws",
    "scan",
    "large_scan",
    "long_scan",
    "timed",
];
const ARRAY_KEYS: [&str; 4] = ["why", "arrays", "kernels", "timed"];
/// Draws for the battery and for the scan, at the small and the large size.
const USUAL_DRAWS: [[usize; 2]; 2] = [[SamplerInput::USUAL_DRAWS, 1 << 16], [1 << 26, 1 << 32]];
/// The least scan of a user's kernel at each size, where a group has `long_scan`.
const LONG_SCANS: [usize; 2] = [SamplerInput::LONG_SCAN, USUAL_DRAWS[1][1]];
const MAX_SPECS: usize = 5000;
/// A timed group takes every combination of its lists.
const MAX_TIMED: usize = 100_000;
/// The most values on any other axis.
const MAX_AXIS_LEN: usize = 64;
/// The most values in `x` or `y`, which every case id spells out.
const MAX_CYCLE_LEN: usize = 4096;

type Keys = BTreeMap<Spanned<String>, IgnoredAny>;
type List<V> = Option<Spanned<Items<V>>>;

#[derive(Deserialize)]
struct GroupKeys {
    #[serde(default)]
    group: Vec<Keys>,
}

#[derive(Deserialize)]
struct RawSuite {
    include: List<String>,
    small_without: List<String>,
    #[serde(default)]
    group: Vec<Spanned<RawGroup>>,
}

#[derive(Deserialize)]
struct RawGroup {
    matrices: List<String>,
    large: List<String>,
    ops: List<String>,
    kernels: List<String>,
    large_kernels: List<String>,
    dtypes: List<String>,
    values: List<String>,
    alpha: List<f64>,
    beta: List<f64>,
    widths: List<usize>,
    x: List<f64>,
    y: List<f64>,
    partners: List<String>,
    large_partners: List<String>,
    bases: List<String>,
    with: List<String>,
    #[serde(default)]
    timed: bool,
    sweep: Option<String>,
    arrays: List<String>,
    samplers: List<String>,
    draws: Option<usize>,
    large_draws: Option<usize>,
    scan: Option<usize>,
    large_scan: Option<usize>,
    long_scan: Option<bool>,
}

pub(super) struct SuiteFile {
    pub includes: Vec<Location>,
    /// Each with its offset in the file.
    pub groups: Vec<(usize, AnyGroup)>,
}

pub(super) enum AnyGroup {
    /// Not yet expanded, since it may stand for more trials than a run can hold.
    Sparse(Box<Group>),
    Listed(Vec<Trial>),
}

impl SuiteFile {
    /// `kernels` are the names that it may use, and `always` are added to each list of them.
    pub fn parse(
        file: &TextFile,
        kernels: &[&str],
        always: &[&str],
        lineup: &[KernelInfo<'_>],
    ) -> Result<Self> {
        let (small_without, specs) = Default::default();
        let mut source = Source { file, kernels, always, lineup, small_without, specs };
        source.check_keys(&file.toml()?, &SUITE_KEYS)?;
        for keys in file.toml::<GroupKeys>()?.group {
            let has =
                |wanted| keys.keys().any(|key| strsim::levenshtein(key.get_ref(), wanted) <= 2);
            let known: &[&str] = match (has("samplers"), has("arrays")) {
                (true, _) => &SAMPLER_KEYS,
                (_, true) => &ARRAY_KEYS,
                _ => &GROUP_KEYS,
            };
            source.check_keys(&keys, known)?;
        }
        let raw: RawSuite = file.toml()?;
        source.small_without = source.kernel_names(&raw.small_without)?.unwrap_or_default();
        let include = raw.include.filter(|names| !names.get_ref().0.is_empty());
        if include.is_none() && raw.group.is_empty() {
            return Err(source.at(0..0, "a suite needs a [[group]] or an `include`"));
        }
        let includes = source.list(&include, |name| Location::find(name, file.folder()))?;
        let groups = raw.group.iter().map(|raw| Ok((raw.span().start, source.any_group(raw)?)));
        Ok(Self { includes: includes.unwrap_or_default(), groups: groups.collect::<Result<_>>()? })
    }
}

struct Source<'a> {
    file: &'a TextFile,
    kernels: &'a [&'a str],
    always: &'a [&'a str],
    lineup: &'a [KernelInfo<'a>],
    small_without: Vec<String>,
    specs: Cell<usize>,
}

impl Source<'_> {
    fn at(&self, span: Range<usize>, cause: impl ToString) -> Error {
        self.file.at(span.start, cause)
    }

    fn check_keys(&self, keys: &Keys, known: &[&str]) -> Result<()> {
        let strangers = keys.keys().filter(|key| !known.contains(&key.get_ref().as_str()));
        match strangers.min_by_key(|key| key.span().start) {
            Some(key) => {
                Err(self.at(key.span(), unknown("key", key.get_ref(), known.iter().copied())))
            }
            None => Ok(()),
        }
    }

    /// Reads each item of a list, if the list is given.
    fn list<R, V>(&self, list: &List<R>, read: impl Fn(&R) -> Result<V>) -> Result<Option<Vec<V>>> {
        let Some(list) = list else { return Ok(None) };
        let Items(items) = list.get_ref();
        if items.is_empty() {
            return Err(self.at(list.span(), "this list is empty; fill it or leave its key out"));
        }
        let read = |(offset, item): &(Option<usize>, R)| {
            read(item).map_err(|error| self.file.at(offset.unwrap_or(list.span().start), error))
        };
        items.iter().map(read).collect::<Result<_>>().map(Some)
    }

    fn check_len<R>(&self, list: &List<R>, len: usize, most: usize) -> Result<()> {
        match list.as_ref().filter(|_| len > most) {
            Some(long) => {
                Err(self.at(long.span(), format!("this list may hold at most {most} values")))
            }
            None => Ok(()),
        }
    }

    /// Replaces `axis` with a list, if the list is given.
    fn axis<R, V>(
        &self,
        axis: &mut Vec<V>,
        list: &List<R>,
        read: impl Fn(&R) -> Result<V>,
    ) -> Result<()> {
        if let Some(values) = self.list(list, read)? {
            self.check_len(list, values.len(), MAX_AXIS_LEN)?;
            *axis = values;
        }
        Ok(())
    }

    fn expand(&self, text: &str) -> Result<Vec<String>> {
        let is_file = self.file.folder().join(text).is_file();
        let specs = if is_file { vec![text.into()] } else { expand_braces(text)? };
        self.specs.update(|count| count + specs.len());
        ensure!(
            self.specs.get() <= MAX_SPECS,
            "a suite file may stand for at most {MAX_SPECS} specs"
        );
        Ok(specs)
    }

    /// Reads each spec that a list stands for.
    fn specs<V>(
        &self,
        list: &List<String>,
        read: impl Fn(&str) -> Result<V>,
    ) -> Result<Option<Vec<V>>> {
        let specs = self.list(list, |text| -> Result<Vec<V>> {
            self.expand(text)?.iter().map(|spec| read(spec)).collect()
        })?;
        Ok(specs.map(|specs| specs.into_iter().flatten().collect()))
    }

    fn matrices(&self, list: &List<String>) -> Result<Option<Vec<MatrixSpec>>> {
        self.specs(list, |text| MatrixSpec::from_argument(text, self.file.folder(), false))
    }

    fn partners(&self, list: &List<String>) -> Result<Option<Vec<Option<Partner>>>> {
        let partners =
            self.specs(list, |text| Partner::from_argument(text, self.file.folder()).map(Some))?;
        self.check_len(list, partners.as_ref().map_or(0, Vec::len), MAX_AXIS_LEN)?;
        Ok(partners)
    }

    fn cycle(&self, list: &List<f64>) -> Result<Option<Dense>> {
        let values = self.list(list, |value| Ok(*value))?;
        self.check_len(list, values.as_ref().map_or(0, Vec::len), MAX_CYCLE_LEN)?;
        Ok(values.map(|values| Dense::Cycle(Numbers(values.into()))))
    }

    fn kernels(&self, list: &List<String>) -> Result<Option<Arc<[String]>>> {
        let always = || self.always.iter().map(|name| (*name).to_owned());
        Ok(self.kernel_names(list)?.map(|names| names.into_iter().chain(always()).collect()))
    }

    fn kernel_names(&self, list: &List<String>) -> Result<Option<Vec<String>>> {
        self.list(list, |name| match self.kernels.contains(&name.as_str()) {
            true => Ok(name.clone()),
            false => Err(unknown("kernel", name, self.kernels.iter().copied())),
        })
    }

    fn any_group(&self, group: &Spanned<RawGroup>) -> Result<AnyGroup> {
        let (raw, kernels) = (group.get_ref(), self.kernels(&group.get_ref().kernels)?);
        if let Some(trials) = self.specs(&raw.arrays, |item| arrays::trials(item, self.lineup))? {
            let narrowed = |trial: Trial| {
                let is_wanted = trial
                    .kernels
                    .iter()
                    .zip(&kernels)
                    .all(|(own, listed)| listed.contains(&own[0]));
                let (timed, kernels) =
                    (trial.timed || raw.timed, trial.kernels.or(kernels.clone()));
                is_wanted.then_some(Trial { timed, kernels, ..trial })
            };
            return Ok(AnyGroup::Listed(
                trials.into_iter().flatten().filter_map(narrowed).collect(),
            ));
        }
        // A group that sets its own draws has no scan unless it sets that too.
        let counts = |draws: Option<usize>, scan: Option<usize>, usual: [usize; 2]| {
            [draws.unwrap_or(usual[0]), scan.unwrap_or(if draws.is_some() { 0 } else { usual[1] })]
        };
        let sizes = [
            (Size::Small, counts(raw.draws, raw.scan, USUAL_DRAWS[0])),
            (
                Size::Large,
                counts(raw.large_draws.or(raw.draws), raw.large_scan.or(raw.scan), USUAL_DRAWS[1]),
            ),
        ];
        let has_long_scan = raw.long_scan.unwrap_or(raw.draws.is_none() && raw.scan.is_none());
        let mut forms = Vec::new();
        for ((size, [draws, scan]), long) in sizes.into_iter().zip(LONG_SCANS) {
            // A large scan that the group sets stands, unless it asks for the long one too.
            let is_set = size == Size::Large && raw.large_scan.or(raw.large_draws).is_some();
            let has_two = has_long_scan && scan < long && !(is_set && raw.long_scan.is_none());
            forms.push((size, [draws, scan], has_two.then_some(false)));
            forms.extend(has_two.then_some((size, [draws, long], Some(true))));
        }
        let of_samplers = self.specs(&raw.samplers, |spec| -> Result<Vec<Trial>> {
            let sampler = Sampler::from_spec(spec, self.file.folder())?;
            let trial = |&(size, [draws, scan], is_long_scan): &(Size, [usize; 2], _)| {
                Ok(Trial {
                    input: AnyInput::Sampler(SamplerInput::new(sampler.clone(), draws, scan)?),
                    dtype: Dtype::F32,
                    timed: raw.timed,
                    sweep: None,
                    kernels: kernels.clone(),
                    size: Some(size),
                    is_long_scan,
                })
            };
            forms.iter().map(trial).collect()
        })?;
        Ok(match of_samplers {
            Some(trials) => AnyGroup::Listed(trials.concat()),
            None => AnyGroup::Sparse(self.group(group)?.into()),
        })
    }

    fn group(&self, raw: &Spanned<RawGroup>) -> Result<Group> {
        let (span, raw) = (raw.span(), raw.get_ref());
        let matrices = self.matrices(&raw.matrices)?.or(raw.large.as_ref().map(|_| Vec::new()));
        let mut group = Group::of(matrices.ok_or_else(|| {
            self.at(span.clone(), "this group needs `matrices`, `samplers` or `arrays`")
        })?);
        group.large = self.matrices(&raw.large)?;
        group.timed = raw.timed || raw.sweep.is_some();
        group.sweep.clone_from(&raw.sweep);
        group.partners = self.partners(&raw.partners)?.unwrap_or(group.partners);
        group.large_partners = self.partners(&raw.large_partners)?;
        self.axis(&mut group.bases, &raw.bases, named)?;
        self.axis(&mut group.with, &raw.with, named)?;
        group.kernels = self.kernels(&raw.kernels)?;
        group.large_kernels = self.kernels(&raw.large_kernels)?;
        if !self.small_without.is_empty() {
            let all = || self.kernels.iter().map(|name| (*name).to_owned()).collect();
            let listed = group.kernels.get_or_insert_with(all);
            group.large_kernels.get_or_insert_with(|| listed.clone());
            let stays = |name: &&String| {
                !self.small_without.contains(name) || self.always.contains(&name.as_str())
            };
            *listed = listed.iter().filter(stays).cloned().collect();
        }
        (group.x, group.y) = (self.cycle(&raw.x)?, self.cycle(&raw.y)?);
        self.axis(&mut group.ops, &raw.ops, |name| {
            let op =
                Op::SPARSE.iter().find(|op| op.name().eq_ignore_ascii_case(name.trim())).copied();
            op.ok_or_else(|| unknown("operation", name, Op::SPARSE.iter().map(|op| op.name())))
        })?;
        self.axis(&mut group.dtypes, &raw.dtypes, |name| {
            let dtype: Dtype = name.parse()?;
            ensure!(!dtype.is_integer(), "sparse operations have no cases in {dtype}");
            Ok(dtype)
        })?;
        self.axis(&mut group.values, &raw.values, named)?;
        self.axis(&mut group.alpha, &raw.alpha, finite)?;
        self.axis(&mut group.beta, &raw.beta, |beta| finite(beta).map(Some))?;
        self.axis(&mut group.widths, &raw.widths, |&width| {
            ensure!(width <= MAX_WIDTH, "a width of {width} is past the limit of {MAX_WIDTH}");
            Ok(width)
        })?;
        if group.timed && group.combinations() > MAX_TIMED {
            return Err(
                self.at(span, format!("a timed group may have at most {MAX_TIMED} combinations"))
            );
        }
        Ok(group)
    }
}

fn named<V: FromStr<Err = Error>>(name: &impl AsRef<str>) -> Result<V> {
    name.as_ref().parse()
}

fn finite(value: &f64) -> Result<f64> {
    ensure!(value.is_finite(), "alpha and beta must be finite, not {value}");
    Ok(*value)
}
