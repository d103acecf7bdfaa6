//! Failures that are expected. docs/ci.md describes the file.

use serde::Deserialize;
use toml::{Spanned, Table, Value};
use wildmatch::WildMatch;

use crate::backend::Selector;
use crate::error::{Result, ensure};
use crate::record::{Check, DeviceInfo, Hazard, HazardKind, Record, SANITIZER_BUDGET, Status};
use crate::spec::{Backend, expand_argument, unknown};
use crate::text_file::{TextFile, strings};

const PROBES: [&str; 4] = ["loop_cap", "keeps_subnormals", "fused_fma", "timestamps"];
const EXCUSABLE: [Status; 3] = [Status::Fail, Status::Crash, Status::Timeout];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawFile {
    #[serde(default)]
    issue: Vec<Spanned<RawIssue>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawIssue {
    reason: Spanned<String>,
    case: Option<Spanned<Value>>,
    backend: Option<Spanned<Value>>,
    driver: Option<Spanned<Value>>,
    status: Option<Spanned<Value>>,
    hazard: Option<Spanned<Value>>,
    #[serde(default)]
    probes: std::collections::BTreeMap<Spanned<String>, Value>,
    #[serde(default)]
    flaky: bool,
}

/// An empty list matches anything.
struct Issue {
    /// `file:line`.
    place: String,
    reason: String,
    cases: Vec<WildMatch>,
    backends: Vec<Selector>,
    drivers: Vec<WildMatch>,
    statuses: Vec<Status>,
    hazards: Vec<HazardKind>,
    probes: Table,
    is_flaky: bool,
}

#[derive(Default)]
pub(crate) struct KnownIssues {
    issues: Vec<Issue>,
    pub text: String,
}

impl KnownIssues {
    pub fn parse(file: &TextFile) -> Result<Self> {
        let raw: RawFile = file.toml()?;
        let issue = |raw: &Spanned<RawIssue>| {
            let place = format!("{}:{}", file.path.display(), file.line_of(raw.span().start));
            file.with(raw, |raw| Issue::read(file, raw, place))
        };
        Ok(Self {
            issues: raw.issue.iter().map(issue).collect::<Result<_>>()?,
            text: file.text.clone(),
        })
    }

    /// Makes a listed failure `known`, and a listed pass `unexpected_pass`.
    pub fn apply(&self, record: &mut Record, device: &DeviceInfo) {
        let listed: Vec<&Issue> =
            self.issues.iter().filter(|issue| issue.covers(&record.id, device)).collect();
        let failing = || record.hazards.iter().filter(|hazard| record.fails_by(hazard));
        let is_listed = |hazard: &Hazard| listed.iter().any(|it| it.hazards.contains(&hazard.kind));
        // A notice cannot explain a wrong result.
        let are_hazards_expected = failing().all(is_listed)
            && (record.check == Some(Check::Hazard) || failing().any(Hazard::is_failure));
        let expects = |issue: &&&Issue| {
            let names_one = failing().any(|hazard| issue.hazards.contains(&hazard.kind));
            (issue.statuses.is_empty() || issue.statuses.contains(&record.status))
                && (issue.hazards.is_empty() || (names_one && are_hazards_expected))
        };
        if EXCUSABLE.contains(&record.status)
            && let Some(issue) = listed.iter().find(expects)
        {
            record.known_issue = Some(issue.reason.clone());
            record.conclude(Status::Known, format!("{}: {}", issue.reason, record.message));
        } else if record.status == Status::Pass
            && listed.iter().all(|issue| !issue.is_flaky)
            && let Some(issue) = listed.iter().find(|issue| issue.insists(record))
        {
            record.known_issue = Some(issue.reason.clone());
            let Issue { place, reason, .. } = issue;
            record.conclude(
                Status::UnexpectedPass,
                format!("it passed, but {place} expects it to fail ({reason}); remove that entry, narrow it, or mark it flaky"),
            );
        }
    }

    /// Where the entries are that cover none of these cases.
    pub fn idle<'a>(&'a self, cases: &[(String, &DeviceInfo)]) -> Vec<&'a str> {
        let is_idle = |issue: &&Issue| !cases.iter().any(|(id, device)| issue.covers(id, device));
        self.issues.iter().filter(is_idle).map(|issue| issue.place.as_str()).collect()
    }
}

fn list<V>(
    file: &TextFile,
    key: &Option<Spanned<Value>>,
    read: impl Fn(&str) -> Result<V>,
) -> Result<Vec<V>> {
    let Some(key) = key else { return Ok(Vec::new()) };
    file.with(key, |value| {
        let items = strings(value)?;
        ensure!(!items.is_empty(), "this list is empty; fill it or leave its key out");
        ensure!(
            items.iter().all(|item| !item.trim().is_empty()),
            "this text is empty; fill it or leave its key out"
        );
        items.into_iter().map(|item| read(item.trim())).collect()
    })
}

impl Issue {
    fn read(file: &TextFile, raw: &RawIssue, place: String) -> Result<Self> {
        ensure!(!raw.reason.get_ref().trim().is_empty(), "an issue needs a `reason`");
        ensure!(
            raw.case.is_some()
                || raw.backend.is_some()
                || raw.driver.is_some()
                || raw.hazard.is_some()
                || !raw.probes.is_empty(),
            "an issue needs a `case`, `backend`, `driver`, `hazard` or `probes` to say where it applies"
        );
        for (key, value) in &raw.probes {
            file.with(key, |name| {
                if !PROBES.contains(&name.as_str()) {
                    return Err(unknown("probe", name, PROBES));
                }
                ensure!(
                    value.is_bool() || (name == "loop_cap" && value.is_integer()),
                    "a probe is true or false, and `loop_cap` may also be a number"
                );
                Ok(())
            })?;
        }
        let status = |name: &str| {
            let found =
                EXCUSABLE.into_iter().find(|status| status.name().eq_ignore_ascii_case(name));
            found.ok_or_else(|| unknown("status", name, EXCUSABLE.map(Status::name)))
        };
        Ok(Self {
            place,
            reason: raw.reason.get_ref().trim().to_owned(),
            cases: list(file, &raw.case, expand_argument)?
                .concat()
                .iter()
                .map(|glob| WildMatch::new(glob))
                .collect(),
            backends: list(file, &raw.backend, str::parse)?,
            drivers: list(file, &raw.driver, |part| {
                Ok(WildMatch::new_case_insensitive(&format!("*{part}*")))
            })?,
            statuses: list(file, &raw.status, status)?,
            hazards: list(file, &raw.hazard, str::parse)?,
            probes: raw
                .probes
                .iter()
                .map(|(key, value)| (key.get_ref().clone(), value.clone()))
                .collect(),
            is_flaky: raw.flaky,
        })
    }

    /// Whether a case that it covers must fail. Only some cases meet a hazard, the sanitizer does
    /// not have a driver's faults unless the entry names it, and the few draws that suites make for
    /// the sanitizer pass a law that is only a little wrong.
    fn insists(&self, record: &Record) -> bool {
        let draws = record.fit.iter().flat_map(|fit| &fit.tests).map(|test| test.draws).max();
        self.hazards.is_empty()
            && (record.backend != Backend::Sanitizer || !self.backends.is_empty())
            && draws.is_none_or(|draws| draws > SANITIZER_BUDGET)
    }

    fn covers(&self, id: &str, device: &DeviceInfo) -> bool {
        let any = |globs: &[WildMatch], text| {
            globs.is_empty() || globs.iter().any(|glob| glob.matches(text))
        };
        let found = &device.probes;
        let agrees = |(name, wanted): (&String, &Value)| match name.as_str() {
            "loop_cap" if wanted.is_integer() => {
                found.loop_cap.map(|cap| cap as i64) == wanted.as_integer()
            }
            "loop_cap" => Some(found.loop_cap.is_some()) == wanted.as_bool(),
            "keeps_subnormals" => found.keeps_subnormals == wanted.as_bool(),
            "fused_fma" => found.fused_fma == wanted.as_bool(),
            _ => Some(found.timestamps) == wanted.as_bool(),
        };
        any(&self.cases, id)
            && (self.hazards.is_empty()
                || self.hazards.contains(&HazardKind::Portability)
                || device.backend == Backend::Sanitizer)
            && any(&self.drivers, &device.driver)
            && (self.backends.is_empty()
                || self.backends.iter().any(|selector| selector.matches(device)))
            && self.probes.iter().all(agrees)
    }
}
