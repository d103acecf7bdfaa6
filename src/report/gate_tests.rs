//! The gate, against a plain statement of what a pass means.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::merge;
use crate::record::{
    Context, Demand, DeviceInfo, DeviceKind, Evidence, Record, Results, Shard, Status,
};
use crate::spec::{Backend, Limits};

const KERNELS: [&str; 2] = ["mine", "row"];
const ADAPTERS: [&str; 2] = ["vulkan:a", "gl:b"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Right,
    RightButEmpty,
    Skipped,
    CutShortByTheDriver,
    Listed,
    Abandoned,
    Wrong,
}

#[derive(Clone, Copy, Debug)]
struct Case {
    kernel: usize,
    adapter: usize,
    ending: Ending,
}

fn cases() -> impl Strategy<Value = Vec<Case>> {
    use Ending::*;
    let harmless =
        prop::sample::select(&[Right, RightButEmpty, Skipped, CutShortByTheDriver, Listed][..]);
    let ending = prop_oneof![20 => harmless, 1 => Just(Abandoned), 1 => Just(Wrong)];
    let case = (0..2_usize, 0..2_usize, ending);
    prop::collection::vec(
        case.prop_map(|(kernel, adapter, ending)| Case { kernel, adapter, ending }),
        0..12,
    )
}

/// The user has a kernel of their own, and requires the second adapter.
fn deserves_a_pass(cases: &[Case]) -> bool {
    use Ending::*;
    cases.iter().all(|case| !matches!(case.ending, Wrong | Abandoned))
        && cases.iter().any(|case| case.kernel == 0 && matches!(case.ending, Right | Listed))
        && cases
            .iter()
            .any(|case| case.adapter == 1 && matches!(case.ending, Right | RightButEmpty | Listed))
}

fn run_of(cases: &[Case], shard: Option<Shard>, host: &str) -> Results {
    let stored: Results =
        serde_json::from_str(include_str!("../../tests/fixtures/format-1/results.json")).unwrap();
    let adapters =
        ADAPTERS.map(|id| DeviceInfo::new(id, Backend::Gl, DeviceKind::Gpu, Limits::Native));
    let record = |(index, case): (usize, &Case)| {
        let id = format!("spmv/{}/f32/identity:n={index}", KERNELS[case.kernel]);
        let mut record = Record::new(&id.parse().unwrap(), &adapters[case.adapter], false);
        match case.ending {
            Ending::Right | Ending::RightButEmpty => record.conclude(Status::Pass, ""),
            Ending::Skipped => record.conclude(Status::Skip, "outside its domain"),
            Ending::CutShortByTheDriver | Ending::Listed => record.conclude(Status::Known, ""),
            Ending::Abandoned => record.conclude(Status::Skip, Record::ABANDONED[0]),
            Ending::Wrong => record.conclude(Status::Fail, ""),
        }
        record.weak_evidence = (case.ending == Ending::RightButEmpty).then_some(Evidence::Trivial);
        record.known_issue = (case.ending == Ending::Listed).then(String::new);
        record
    };
    let mut records: Vec<Record> = cases.iter().enumerate().map(record).collect();
    records.retain(|record| shard.is_none_or(|shard| shard.holds(&record.input)));
    let required =
        Demand { subject: "gl".into(), adapters: vec![ADAPTERS[1].into()], ..Demand::of_the_run() };
    let mut context = Context {
        conditions: crate::record::Conditions::USUAL,
        demands: vec![Demand::of_kernel("spmv/mine/f32", Evidence::Telling), required],
        adapters: adapters.into(),
        planned: records.len(),
        complete: true,
        shard,
        parts: Vec::new(),
        ..stored.context
    };
    context.host.id = host.into();
    Results { records, ..Results::new(context) }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn a_run_passes_only_if_it_deserves_to_however_it_is_split_or_joined(
        cases in cases(),
        others in cases(),
        count in 1..4_u32,
    ) {
        let (whole, deserved) = (run_of(&cases, None, "a"), deserves_a_pass(&cases));
        prop_assert_eq!(whole.is_green(), deserved);

        let shards: Vec<Results> =
            (1..=count).map(|index| run_of(&cases, Some(Shard { index, count }), "a")).collect();
        prop_assert!(!deserved || shards.iter().all(Results::is_green));
        let merged = merge(shards.clone()).unwrap();
        prop_assert_eq!(merged.is_green(), deserved);
        prop_assert!(count == 1 || !merge(shards[1..].to_vec()).unwrap().is_green());

        let both = merge(vec![merged, run_of(&others, None, "b")]).unwrap();
        prop_assert_eq!(both.is_green(), deserved && deserves_a_pass(&others));

        let mut interrupted = whole;
        interrupted.context.complete = false;
        prop_assert!(!interrupted.is_green());
    }
}
