//! Follows docs/tutorial.md, and checks that each command prints what the page shows.

mod common;

use common::{Outcome, Sandbox};
use wildmatch::WildMatch;

#[test]
fn the_tutorial_does_what_it_shows() {
    let sandbox = Sandbox::new();
    if !sandbox.has_adapter() {
        return;
    }
    let devices = sandbox.run("devices --json").json();
    let usable = devices.as_array().unwrap().iter().find(|device| device["unusable"].is_null());
    let backend = usable.unwrap()["backend"].as_str().unwrap();
    let page = include_str!("../docs/tutorial.md").replace('\r', "").replace("vulkan", backend);
    let (mut exit_codes, mut written) = (Vec::new(), Vec::new());
    for [prose, block] in Vec::from_iter(page.split("```")).as_chunks().0 {
        match block.split_once('\n').unwrap() {
            ("wgsl", shader) => {
                let name = prose.split_once("Save this as ").unwrap().1.split_once(". ").unwrap().0;
                sandbox.write(name, shader);
                written.push(name);
            }
            ("diff", change) => {
                let side = |sign| change.lines().filter_map(move |line| line.strip_prefix(sign));
                let [old, new] = ['-', '+'].map(|sign| Vec::from_iter(side(sign)).join("\n"));
                let name = written.iter().find(|name| sandbox.read(name).contains(&old)).unwrap();
                sandbox.write(name, sandbox.read(name).replace(&old, &new));
            }
            ("console", transcript) => {
                for entry in transcript["$ ".len()..].split("\n$ ") {
                    let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
                    check(&output_of(&sandbox, command, &mut exit_codes), shown);
                    written.extend(command.split_once(" > ").map(|(_, name)| name));
                }
            }
            (language, _) => panic!("a block of {language} is not checked"),
        }
    }
    assert_eq!(exit_codes, [0, 1, 0, 0, 0, 0, 0, 0, 1]);
}

/// As much of a shell as the page uses.
fn output_of(sandbox: &Sandbox, command: &str, exit_codes: &mut Vec<i32>) -> String {
    match command.split_once(' ').unwrap() {
        ("cat", file) => sandbox.read(file),
        ("echo", "$?") => exit_codes.last().unwrap().to_string(),
        ("kernel-assay", rest) => {
            let (arguments, file) = rest.split_once(" > ").unwrap_or((rest, "last-output"));
            let Outcome { code, stdout, .. } = sandbox.run(arguments);
            exit_codes.push(code);
            sandbox.write(file, &stdout);
            stdout
        }
        _ => panic!("cannot run {command}"),
    }
}

/// The lines that are shown come in that order. Columns may be of other widths.
fn check(output: &str, shown: &str) {
    let squeezed = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    let mut lines = output.lines().map(squeezed);
    for line in shown.lines().filter(|line| *line != "…") {
        let pattern = WildMatch::new(&squeezed(line).replace(" … ", " *").replace('…', "*"));
        assert!(lines.any(|printed| pattern.matches(&printed)), "no `{line}` in:\n{output}");
    }
}
