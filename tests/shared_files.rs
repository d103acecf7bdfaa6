//! Other people's files, from a `shared` folder beside the checkout. Skipped where it is absent.

mod common;

use std::path::{Path, PathBuf};

use common::{Sandbox, say_skipped};
use serde_json::{Map, Value};

/// The folder, and what its expected.json holds.
fn shared(name: &str) -> Option<(PathBuf, Map<String, Value>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(name);
    let Ok(text) = std::fs::read_to_string(folder.join("expected.json")) else {
        say_skipped(&format!("there is no ../shared/{name}"));
        return None;
    };
    Some((folder, serde_json::from_str(&text).unwrap()))
}

fn assert_figures(name: &str, found: &Value, expected: &Value) {
    for figure in [
        "rows",
        "cols",
        "nnz",
        "max_row_len",
        "empty_rows",
        "explicit_zeros",
        "sum",
        "sum_abs",
        "max_abs",
    ] {
        if let Some(expected) = expected[figure].as_f64() {
            let found = found[figure].as_f64().unwrap();
            assert!(
                (found - expected).abs() <= 1e-14 * expected.abs(),
                "{name}: {figure} is {found}, not {expected}"
            );
        }
    }
}

#[test]
fn files_as_people_save_them_are_read_or_refused_as_expected() {
    let Some((folder, files)) = shared("mmformat") else { return };
    for (name, expected) in &files {
        let path = folder.join(name);
        let outcome = Sandbox::new().run_with(&["inspect", path.to_str().unwrap(), "--json"]);
        if expected["expect"] == "refuse" {
            outcome.exits(2).says(&format!("{name}:"));
            continue;
        }
        assert_figures(name, &outcome.exits(0).json(), expected);
        let Some(triplets) = expected["triplets_0based"].as_array() else { continue };
        let matrix = kernel_assay::read_matrix_market(&path).unwrap();
        for (entry, triplet) in triplets.iter().enumerate() {
            let [row, column] = [0, 1].map(|at| triplet[at].as_u64().unwrap() as usize);
            let value = triplet[2]
                .as_f64()
                .unwrap_or_else(|| triplet[2].as_str().unwrap().parse().unwrap());
            assert!(matrix.span(row).contains(&entry), "{name}: {triplet}");
            assert_eq!(
                (matrix.col_idx()[entry] as usize, matrix.values()[entry]),
                (column, value),
                "{name}"
            );
        }
    }
}

#[test]
fn real_matrices_have_scipys_figures() {
    let Some((folder, expected)) = shared("matrices") else { return };
    for (name, expected) in expected["files"].as_object().unwrap() {
        let found =
            Sandbox::new().run_with(&["inspect", folder.join(name).to_str().unwrap(), "--json"]);
        assert_figures(name, &found.exits(0).json(), expected);
    }
}

#[test]
fn each_real_matrix_times_its_transpose_has_scipys_number_of_entries() {
    let Some((folder, expected)) = shared("matrices") else { return };
    for (name, expected) in expected["files"].as_object().unwrap() {
        let (sandbox, path) = (Sandbox::new(), folder.join(name));
        let flags =
            ["--backend", "cpu", "--filter", "spgemm/merge_path/f32/*exact", "--out", "run"];
        sandbox.run_with(&[&["matrix", path.to_str().unwrap()], &flags[..]].concat()).exits(0);
        assert_eq!(sandbox.records("run")[0]["output_nnz"], expected["aat_nnz"], "{name}");
    }
}
