use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::op::AnyInput;

fn parse(text: &str) -> Result<Vec<Trial>> {
    let file = TextFile { path: "my.toml".into(), text: text.into() };
    let groups = SuiteFile::parse(&file, &["row", "merge_path"], &[], &[])?.groups;
    Ok(groups.into_iter().flat_map(|(_, group)| group.into_trials()).collect())
}

fn builtin_inputs(name: &str) -> BTreeSet<String> {
    let trials = load(&[name.into()], &[]).unwrap().into_iter();
    trials.map(|trial| format!("{} {}", trial.input.op(), trial.input)).collect()
}

#[test]
fn every_builtin_input_is_rebuilt_from_its_spelling() {
    for line in builtin_names().flat_map(builtin_inputs) {
        let (op, input) = line.split_once(' ').unwrap();
        assert_eq!(AnyInput::parse(op.parse().unwrap(), input).unwrap().to_string(), input);
    }
}

#[test]
fn all_includes_every_suite_but_quick_and_those_for_a_gpu_alone() {
    let all = builtin_inputs("all");
    for name in builtin_names()
        .filter(|name| !["quick", "choice", "awkward", "held_out", "transposes"].contains(name))
    {
        assert!(builtin_inputs(name).is_subset(&all), "{name}");
    }
}

#[test]
fn every_matrix_also_runs_in_exact_integers_at_alpha_one_and_beta_zero() {
    let text = "[[group]]\nops = ['spmv']\nmatrices = ['identity:n={2, 3}']\nvalues = ['wide']\nbeta = [2]";
    let inputs: Vec<_> = parse(text).unwrap().iter().map(|trial| trial.input.to_string()).collect();
    assert_eq!(
        inputs,
        [
            "identity:n=2@values=exact,alpha=1,beta=0",
            "identity:n=3@values=exact,alpha=1,beta=0",
            "identity:n=2@values=wide,alpha=1,beta=2",
            "identity:n=3@values=wide,alpha=1,beta=2",
        ]
    );
}

#[test]
fn a_fault_gets_its_line_and_a_suggestion() {
    for (line, cause) in [
        ("widhts = [1]", "unknown key `widhts`; did you mean `widths`?"),
        ("ops = ['spvm']", "unknown operation `spvm`; did you mean `spmv`?"),
        ("values = ['unifrom']", "unknown value mode `unifrom`; did you mean `uniform`?"),
        ("kernels = ['merge']", "unknown kernel `merge`; did you mean `merge_path`?"),
        ("large = ['identty:n=1']", "unknown matrix `identty`; did you mean `identity`?"),
        ("large = ['rmat:scal=1']", "unknown rmat key `scal`; did you mean `scale`?"),
        ("large = ['identity:n={1']", "no closing brace"),
        ("ops = true", "expected a list"),
        ("ops = 'spvm'", "did you mean `spmv`?"),
        ("partners = 'identity:n={1,2,3,4,5,6,7,8,9}{1,2,3,4,5,6,7,8}'", "at most 64 values"),
        (&format!("x = {:?}", [1; 4097]), "at most 4096 values"),
        ("ops = []", "empty"),
        ("alpha = [nan]", "finite"),
        ("widths = [99999999999]", "limit"),
        ("timed = yes", "string"),
    ] {
        let error = parse(&format!("[[group]]\nmatrices = ['identity:n=1']\n{line}\n"))
            .err()
            .unwrap()
            .to_string();
        assert!(error.starts_with("my.toml:3: ") && error.contains(cause), "{line}: {error}");
    }
    let specs = format!("identity:n={{{}}}", vec!["1"; 1000].join(","));
    let text = format!("[[group]]\nmatrices = {:?}", vec![specs; 6]);
    assert!(parse(&text).err().unwrap().to_string().contains("at most 5000 specs"));
    let many = format!("{:?}", Vec::from_iter(1..=50));
    let text = format!(
        "[[group]]\nmatrices = ['identity:n=1']\ntimed = true\nwidths = {many}\nalpha = {many}\nbeta = {many}"
    );
    assert!(parse(&text).err().unwrap().to_string().contains("at most 100000 combinations"));
    let error = parse("[[group]]\nsampler = ['poisson:lambda=1']").err().unwrap().to_string();
    assert!(
        error.starts_with("my.toml:2: unknown key `sampler`; did you mean `samplers`?"),
        "{error}"
    );
    let error = parse("\ninclude = ['quik']").err().unwrap().to_string();
    assert!(error.starts_with("my.toml:2: unknown suite `quik`; did you mean `quick`?"), "{error}");
}

#[test]
fn names_in_any_case_lone_values_and_braces_read_as_the_plain_lists_do() {
    let inputs = |keys: &str| -> Vec<String> {
        let trials = parse(&format!("[[group]]\n{keys}")).unwrap().into_iter();
        trials
            .map(|trial| format!("{} {} {}", trial.input.op(), trial.dtype, trial.input))
            .collect()
    };
    assert_eq!(
        inputs(
            "ops = 'SpGEMM'\nmatrices = 'Identity:n=2'\ndtypes = 'F64'\nalpha = 2\npartners = 'dense:rows=2,cols={1,2}'"
        ),
        inputs(
            "ops = ['spgemm']\nmatrices = ['identity:n=2']\ndtypes = ['f64']\nalpha = [2]\npartners = ['dense:rows=2,cols=1', 'dense:rows=2,cols=2']"
        ),
    );
    assert_eq!(inputs("samplers = 'Poisson:lambda=3'"), inputs("samplers = ['poisson:lambda=3']"));
}

#[test]
fn too_many_inputs_or_too_long_a_chain_of_includes_is_refused_before_any_is_made() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |name: &str| {
        load(&[folder.path().join(name).display().to_string()], &[]).err().unwrap().to_string()
    };
    let many = format!("{:?}", Vec::from_iter(1..=46));
    let group = format!(
        "[[group]]\nmatrices = 'identity:n=1'\ntimed = true\nwidths = {many}\nalpha = {many}\nbeta = {many}\n"
    );
    std::fs::write(folder.path().join("wide.toml"), group.repeat(100)).unwrap();
    assert!(refusal("wide.toml").contains("wide.toml:13: the suites of a run may stand for"));
    for link in 0..110 {
        let text = format!("include = '{}.toml'", link + 1);
        std::fs::write(folder.path().join(format!("{link}.toml")), text).unwrap();
    }
    assert!(refusal("0.toml").contains("at most 100 deep"));
}

#[test]
fn suites_that_include_each_other_are_each_taken_once() {
    let folder = tempfile::tempdir().unwrap();
    for (name, other) in [("a.toml", "b.toml"), ("b.toml", "./a.toml")] {
        let text = format!(
            "\u{feff}include = ['{other}']\r\n[[group]]\r\nops = ['spmv']\r\nmatrices = ['identity:n=1']\r\n"
        );
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(load(&[folder.path().join("a.toml").display().to_string()], &[]).unwrap().len(), 4);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn a_cover_holds_every_pair_in_few_combinations(lens in prop::array::uniform5(1_usize..6)) {
        let cover = pairwise::cover(&lens);
        for (left, right) in (0..5).flat_map(|left| (left + 1..5).map(move |right| (left, right))) {
            let pairs: BTreeSet<_> = cover.iter().map(|choice| (choice[left], choice[right])).collect();
            prop_assert_eq!(pairs.len(), lens[left] * lens[right]);
        }
        prop_assert!(cover.len() <= 2 * lens.iter().max().unwrap().pow(2));
    }
}

#[test]
fn a_kernel_may_be_left_out_at_the_small_size_alone() {
    let trials = parse(
        "small_without = ['row']\n[[group]]\nlarge = ['identity:n=2']\nmatrices = ['identity:n=1']",
    )
    .unwrap();
    assert!(trials.iter().any(|trial| trial.size == Some(Size::Small)));
    for trial in trials {
        assert_eq!(
            (trial.lists("row"), trial.lists("merge_path")),
            (trial.size == Some(Size::Large), true)
        );
    }
}
