//! summary.md, short enough for a pull request's comment.

use std::io::{self, Write};

use super::balance::sweeps;
use super::commands::Paths;
use super::comparison::{standings, timed};
use super::console::Section;
use super::findings::accounts;
use super::speed::{against_peers, costs, fastest, sampler_rates};
use super::summary::{caveats, conditions, headline, provenance, statuses, tally, unreached};
use super::tuning::tuning;
use crate::record::Results;

const MOST_FINDINGS: usize = 12;
const MOST_ROWS: usize = 40;
/// Of a finding's text, and of a line or a cell.
const LONGEST: [usize; 2] = [2000, 300];

pub(super) fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "## kernel-assay: {}\n\n{}.\n", headline(results), tally(results))?;
    list(out, results.objections().iter().chain(&results.context.notices))?;
    list(out, &conditions(results))?;
    table(out, &statuses(results))?;

    let accounts = accounts(results, Paths::AsGiven);
    for account in accounts.iter().take(MOST_FINDINGS) {
        let body = cut(&account.body(), LONGEST[0]);
        let fence = "`".repeat(longest_backticks(&body).max(2) + 1);
        writeln!(
            out,
            "\n### {} {}: {}\n",
            account.status.replace('_', " "),
            text(&account.kernel),
            text(&account.extent)
        )?;
        writeln!(out, "{fence}text\n{body}\n{fence}")?;
    }
    if accounts.len() > MOST_FINDINGS {
        writeln!(out, "\n{} more findings are in index.html.", accounts.len() - MOST_FINDINGS)?;
    }
    let caveats = caveats(results);
    if !caveats.is_empty() {
        writeln!(out, "\n### Not assured\n")?;
        list(out, &caveats)?;
    }

    let unreached = unreached(results);
    if !unreached.rows.is_empty() {
        writeln!(out, "\n### {}\n\n{}\n", unreached.title, unreached.basis)?;
        table(out, &unreached)?;
    }

    let timed = timed(results);
    let sweeps = sweeps(results).into_iter().map(|sweep| {
        vec![sweep.title(), sweep.conclusion(), sweep.choices_of_auto().unwrap_or_default()]
    });
    let balance = Section::new("Load balance", ["sweep", "finding", "auto ran"], sweeps)
        .without_empty_columns();
    let peers = against_peers(&standings(&timed));
    writeln!(out)?;
    for section in [
        tuning(results, &timed),
        peers,
        fastest(&timed),
        costs(&timed),
        sampler_rates(&timed),
        balance,
    ] {
        if !section.rows.is_empty() {
            writeln!(out, "<details><summary>{}</summary>\n", section.title)?;
            if !section.basis.is_empty() {
                writeln!(out, "{}\n", section.basis)?;
            }
            table(out, &section)?;
            writeln!(out, "\n</details>\n")?;
        }
    }
    list(out, &provenance(results))
}

fn list<'a>(out: &mut dyn Write, items: impl IntoIterator<Item = &'a String>) -> io::Result<()> {
    let lines: String =
        items.into_iter().take(MOST_ROWS).map(|item| format!("- {}\n", text(item))).collect();
    if lines.is_empty() { Ok(()) } else { writeln!(out, "{lines}") }
}

fn table(out: &mut dyn Write, Section { heading, rows, .. }: &Section) -> io::Result<()> {
    let line = |cells: &[String]| {
        cells
            .iter()
            .map(|cell| format!("| {} ", text(cell).replace('|', r"\|")))
            .collect::<String>()
            + "|"
    };
    writeln!(out, "{}\n{}|", line(heading), "|---".repeat(heading.len()))?;
    rows.iter().take(MOST_ROWS).try_for_each(|row| writeln!(out, "{}", line(row)))?;
    match rows.len().saturating_sub(MOST_ROWS) {
        0 => Ok(()),
        more => writeln!(out, "\n{more} more rows are in index.html."),
    }
}

fn cut(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or(text.into(), |(end, _)| format!("{}...", &text[..end]))
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Anything that Markdown could take for markup, a link or a mention goes in a code span.
fn text(raw: &str) -> String {
    let line = cut(&raw.split_whitespace().collect::<Vec<_>>().join(" "), LONGEST[1]);
    let is_inert = |word: &str| {
        let is_plain = word.chars().all(|c| c.is_alphanumeric() || ",.;:%()/=^'-_+".contains(c));
        let has_emphasis = word
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|part| part.starts_with('_') || part.ends_with('_'));
        is_plain
            && !has_emphasis
            && !word.contains("://")
            && !word.contains("www.")
            && word.matches(':').count() < 2
    };
    if line.split(' ').all(is_inert) && !line.starts_with(['-', '+']) {
        return line;
    }
    let ticks = "`".repeat(longest_backticks(&line) + 1);
    let pad = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{pad}{line}{pad}{ticks}")
}

#[cfg(test)]
mod tests {
    use super::text;

    #[test]
    fn only_what_could_be_markup_is_set_as_code() {
        assert_eq!(
            text("spmv/merge_path on vulkan:llvmpipe"),
            "spmv/merge_path on vulkan:llvmpipe"
        );
        assert_eq!(text("a`b"), "`` a`b ``");
        for markup in [
            "<b>",
            "[a](b)",
            "_a_",
            "**a**",
            "@team",
            "#1",
            "http://a.b",
            "www.a.b",
            ":smile:",
            "$x$",
        ] {
            assert_eq!(text(markup), format!("`{markup}`"));
        }
        assert_eq!(text("a\n# b"), "`a # b`");
    }
}
