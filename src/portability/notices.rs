//! What `check` would say of a run's manifests, as hazards of their kernels.

use std::collections::{BTreeSet, HashMap};

use super::{BROWSER, Opinion, Panel, Spot, Table, Verdict};
use crate::browser::Choice;
use crate::error::Result;
use crate::manifest::Manifest;
use crate::record::{Hazard, HazardKind, Record, Severity, Status};
use crate::spec::{Op, Platform};

#[derive(Default)]
pub(crate) struct Notices {
    by_kernel: HashMap<(Op, String), Vec<Hazard>>,
    /// The one whose compiler was asked.
    pub browser: Option<String>,
    /// What is worth knowing and is no hazard.
    pub advice: BTreeSet<String>,
}

impl Notices {
    /// Of the kernels that are `running`, by operation and name.
    pub fn of(
        manifests: &[Manifest],
        running: &BTreeSet<(Op, &str)>,
        choice: &Choice,
    ) -> Result<Self> {
        let mut notices = Self::default();
        if manifests.is_empty() {
            return Ok(notices);
        }
        let mut panel = Panel::convene(choice);
        for pass in manifests
            .iter()
            .map(Manifest::shader_passes)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
        {
            if running.contains(&(pass.op, &pass.kernel)) {
                for table in panel.examine(&pass.text, pass.entry.as_deref(), &pass.constants) {
                    notices.take_in(&table, (pass.op, pass.kernel.clone()), panel.browser());
                }
            }
        }
        Ok(notices)
    }

    fn take_in(&mut self, table: &Table, kernel: (Op, String), browser: Option<String>) {
        let (hazards, files) = (self.by_kernel.entry(kernel).or_default(), table.files.join(" + "));
        let mut add = |spot: &Spot, message: String, cure: &str| match hazards
            .iter_mut()
            .find(|known| (&known.file, known.line) == (&spot.file, spot.line))
        {
            Some(known) if known.message.contains(&message) => {}
            Some(known) => known.message += &format!("; {message}"),
            None => hazards.push(notice(spot, message, cure)),
        };
        let top = Spot { file: table.files[0].clone(), line: 1, excerpt: String::new() };
        for Opinion { compiler, verdict, message, spot } in &table.compilers {
            let is_browser = *compiler == BROWSER;
            let (spot, name) = (
                spot.as_ref().unwrap_or(&top),
                browser.as_deref().filter(|_| is_browser).unwrap_or(compiler),
            );
            match verdict {
                Verdict::Rejected => add(spot, format!("{name} rejects it: {message}"), RECHECK),
                Verdict::Warning if !is_browser => add(spot, message.clone(), RECHECK),
                Verdict::NativeOnly => {
                    _ = self.advice.insert(format!("{files} is native-only: {message}."))
                }
                Verdict::NotAsked => {
                    _ = self
                        .advice
                        .insert(format!("{name} was not asked about {files}: {message}."))
                }
                Verdict::Accepted | Verdict::Warning | Verdict::Unsupported => {}
            }
            if is_browser && !matches!(verdict, Verdict::NativeOnly | Verdict::NotAsked) {
                self.browser.clone_from(&browser);
            }
        }
        for excess in &table.limits {
            add(
                &excess.spot,
                format!("it needs {excess}"),
                "Stay within the default, or ask the adapter for more and have a fallback.",
            );
        }
        if table.lacks_directive {
            self.advice
                .insert(format!("A browser needs `enable subgroups;` at the top of {files}."));
        }
    }

    /// A case that did not run gets none, so that `--strict` does not make it a failure.
    pub fn add_to(&self, record: &mut Record) {
        if record.status != Status::Skip && record.backend.platform() == Platform::Wgpu {
            let found = self.by_kernel.get(&(record.op, record.kernel.clone()));
            record.hazards.extend(found.into_iter().flatten().cloned());
        }
    }
}

const RECHECK: &str = "`kernel-assay check` asks each compiler again, with no cases to run.";

fn notice(Spot { file, line, excerpt }: &Spot, message: String, cure: &str) -> Hazard {
    Hazard {
        kind: HazardKind::Portability,
        severity: Severity::Notice,
        file: file.clone(),
        line: *line,
        other_line: None,
        other_file: None,
        message,
        excerpt: excerpt.clone(),
        cure: cure.into(),
    }
}
