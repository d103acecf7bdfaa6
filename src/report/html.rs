//! index.html. The verdict and the findings are plain markup, and web/ draws the rest from data.

use std::io::{self, Write};

use minijinja::value::Serde;
use minijinja::{Environment, context};

use super::commands::Paths;
use super::comparison::timed;
use super::findings::views;
use super::glance::glance;
use super::page_data::page_data;
use super::summary::{caveats, conditions, headline, provenance, tally, unreached};
use super::tuning::tuning;
use crate::record::Results;

const TEMPLATE: &str = include_str!("../../web/page.html");
const STYLE: &str = include_str!("../../web/page.css");
/// They share one scope, and each uses only those before it.
const SCRIPTS: [&str; 13] = [
    include_str!("../../web/data.js"),
    include_str!("../../web/elements.js"),
    include_str!("../../web/view.js"),
    include_str!("../../web/table.js"),
    include_str!("../../web/plot.js"),
    include_str!("../../web/dialog.js"),
    include_str!("../../web/cases.js"),
    include_str!("../../web/accuracy.js"),
    include_str!("../../web/throughput.js"),
    include_str!("../../web/balance.js"),
    include_str!("../../web/draws.js"),
    include_str!("../../web/samplers.js"),
    include_str!("../../web/start.js"),
];

/// The grid still reaches every failure past these.
const MOST_FINDINGS: usize = 200;

pub(super) fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let findings = results.findings();
    let more_findings = findings.len().saturating_sub(MOST_FINDINGS);
    let findings: Vec<_> = (findings.iter().take(MOST_FINDINGS))
        .map(|finding| views(results, finding, Paths::Absolute))
        .collect();
    // With no `<`, nothing in the data can end its element.
    let data = page_data(results)?.replace('<', r"\u003c");
    let values = context! {
        is_green => results.is_green(),
        headline => headline(results),
        tally => tally(results),
        objections => results.objections(),
        notices => [conditions(results), results.context.notices.clone()].concat(),
        caveats => caveats(results),
        unreached => Serde(&unreached(results)),
        tuning => Serde(&tuning(results, &timed(results))),
        findings => Serde(&findings),
        more_findings,
        glance => Serde(&glance(results)),
        runs => provenance(results),
        style => STYLE,
        script => SCRIPTS.concat(),
        data,
    };
    // The template's name turns HTML escaping on.
    let page = Environment::new().render_named_str("page.html", TEMPLATE, values);
    out.write_all(page.map_err(io::Error::other)?.as_bytes())
}
