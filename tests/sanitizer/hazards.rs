//! Each rule of docs/sanitizer.md, on a shader that breaks it and on one that comes close.

use std::collections::BTreeSet;

use kernel_assay::sanitizer::{Execution, Order, Report, Sanitizer, Severity};
use kernel_assay::wgpu;

use crate::{buffer, dispatch, pipeline, read};

/// Two workgroups of 200, which is more than run together. The body starts on line 1 of `body`.
fn shader(declarations: &str, body: &str) -> String {
    format!(
        "enable f16;
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        var<workgroup> tile: array<u32, 200>;
        {declarations}
        @compute @workgroup_size(200)
        fn main(
            @builtin(local_invocation_index) i: u32,
            @builtin(global_invocation_id) id: vec3<u32>,
            @builtin(workgroup_id) group: vec3<u32>,
        ) {{ let g = id.x; _ = arrayLength(&out);\n// #line 1 \"body\"\n{body}\n}}"
    )
}

fn run_as(execution: Execution, zeroes: bool, source: &str) -> (Report, Vec<u32>) {
    let sanitizer = Sanitizer::new();
    sanitizer.set_execution(execution);
    let gpu = (sanitizer.device(), sanitizer.queue());
    let options = wgpu::PipelineCompilationOptions {
        zero_initialize_workgroup_memory: zeroes,
        ..Default::default()
    };
    // Any second binding is the same buffer.
    let out = buffer(gpu.0, &[0_u32; 400]);
    let buffers = vec![&out; source.matches("@binding").count()];
    dispatch(gpu, &pipeline(gpu.0, source, None, options), &buffers, 2);
    (sanitizer.take_report(), read(gpu, &out))
}

/// Such as `race 1 2, out_of_bounds? 3`, where `?` marks a notice.
fn brief(report: &Report) -> String {
    let describe = |hazard: &kernel_assay::sanitizer::Hazard| {
        let mark = if hazard.severity == Severity::Notice { "?" } else { "" };
        let other = hazard.other.as_ref().map_or(String::new(), |it| format!(" {}", it.line));
        format!("{}{mark} {}{other}", hazard.kind.name(), hazard.place.line)
    };
    let mut all: Vec<String> = report.hazards.iter().map(describe).collect();
    all.sort();
    all.join(", ")
}

#[track_caller]
fn expect(cases: &[(&str, &str, &str)]) {
    for (declarations, body, expected) in cases {
        let (report, _) = run_as(Execution::default(), true, &shader(declarations, body));
        assert_eq!(brief(&report), *expected, "in\n{body}\n{report}");
    }
}

#[test]
fn a_race_is_found_by_what_barriers_order() {
    let members = "struct P { a: u32, b: f16, c: f16 } var<workgroup> p: P;";
    expect(&[
        ("", "tile[i] = i + 1;\nworkgroupBarrier();\nout[g] = tile[199 - i];", ""),
        ("", "tile[i] = i + 1;\nstorageBarrier();\nif i == 199 { out[g] = tile[0]; }", "race 1 3"),
        (
            "",
            "tile[i] = i + 1;\n_ = subgroupAdd(i); subgroupBarrier();\nout[g] = tile[i ^ 1];",
            "race 1 3",
        ),
        ("", "out[g] = 1;\nstorageBarrier();\ntile[i] = out[g ^ 1];", ""),
        ("", "out[g] = 1;\nworkgroupBarrier();\ntile[i] = out[g ^ 1];", "race 1 3"),
        // No barrier orders two workgroups, whichever of them reads.
        ("", "if g == 0 { out[0] = 1; }\nstorageBarrier();\ntile[i] = out[0];", "race 1 3"),
        ("", "tile[i] = out[0];\nstorageBarrier();\nif g == 200 { out[0] = 1; }", "race 1 3"),
        // The writer is the first reader, or the last.
        ("", "if g < 2 { tile[i] = out[0]; }\nif g == 0 { out[0] = 1; }", "race 1 2"),
        ("", "if g < 2 { tile[i] = out[0]; }\nif g == 1 { out[0] = 1; }", "race 1 2"),
        // A write that changes nothing does not hide one that did.
        (
            "",
            "if g == 0 { out[0] = 1; out[0] = 1; }\nif g == 200 { tile[0] = out[0]; }",
            "race 1 2",
        ),
        ("", "out[0] = 7;", "race? 1 1"),
        ("", "out[0] = g;", "race 1 1"),
        ("", "if g == 0 { out[0] = 0; }\ntile[i] = out[0];", "race? 1 2"),
        (members, "if i == 0 { p.a = 1; } if i == 1 { p.b = 1; } if i == 2 { p.c = 1; }", ""),
        (members, "if i == 0 { p = P(1, 1, 1); }\nif i == 2 { p.c = 2; }", "race 1 2"),
        (
            "",
            "if i == 0 { tile[0] = 5; }\nout[g] = workgroupUniformLoad(&tile[0]);\ntile[i] = 6;",
            "",
        ),
        (
            "fn put(p: ptr<function, u32>, at: u32) { tile[at] = *p; }",
            "var v = i; put(&v, i); put(&v, i);",
            "",
        ),
    ]);
}

#[test]
fn atomics_race_only_with_plain_accesses() {
    let alias = "@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;";
    expect(&[
        (alias, "atomicAdd(&counts[0], 1); tile[i] = atomicLoad(&counts[0]);", ""),
        (alias, "atomicAdd(&counts[0], 1);\nif g == 3 { out[1] = out[0]; }", "race 1 2"),
    ]);
}

#[test]
fn a_read_out_of_bounds_fails_only_if_its_value_reaches_something() {
    expect(&[
        ("", "out[g + 1] = 1;", "out_of_bounds 1"),
        ("", "tile[i32(i) - 1] = 1;", "out_of_bounds 1"),
        ("", "var a: array<u32, 4>;\na[i] = 1;", "out_of_bounds 2"),
        ("var<private> m: mat2x2<f32>;", "m[0][i] = 1;", "out_of_bounds 1"),
        ("", "var a: array<array<u32, 2>, 9>;\na[0][i % 3] = 1;", "out_of_bounds 2"),
        ("const T = array(1u, 2u);", "out[g] = T[i];", "out_of_bounds 1"),
        ("", "let v = vec2(i, i);\nout[g] = v[i % 3];", "out_of_bounds 2"),
        ("", "let p = &out[g + 400];", ""),
        ("", "let v = out[g + 400];", "out_of_bounds? 1"),
        ("", "let v = out[g + 400];\nout[g] = 0 * v;", "out_of_bounds 1"),
        ("", "let v = out[g + 400];\nout[g] = select(v, 1u, g < 400);", "out_of_bounds? 1"),
        ("", "let v = out[g + 400];\nout[g] = select(1u, 2u, v == 0);", "out_of_bounds 1"),
        ("", "let v = vec2(i, out[g + 400]);\nout[g] = (v + v).x;", "out_of_bounds? 1"),
        ("", "var v = out[g + 400];\nv = 1; out[g] = v;", "out_of_bounds? 1"),
        ("", "let v = out[g + 400];\nif v == 9 { tile[i] = 1; }", "out_of_bounds 1"),
        ("", "let v = out[g + 400];\ntile[i + v] = 1;", "out_of_bounds 1"),
        (
            "",
            "let v = out[g + 1];\nstorageBarrier(); tile[i] = subgroupAdd(v);",
            "out_of_bounds? 1",
        ),
        (
            "",
            "var a: array<u32, 2>; a[i % 2] = out[g + 400];\nout[g] = a[1 - i % 2];",
            "out_of_bounds? 1",
        ),
        (
            "",
            "var a: array<u32, 2>; a[i % 2] = out[g + 400];\nout[g] = a[i % 2];",
            "out_of_bounds 1",
        ),
    ]);
    // Only the last invocation's value is bad, and it is passed on through workgroup memory.
    let staged = |used: &str| {
        format!("var a: array<u32, 199>; tile[i] = a[i];\nworkgroupBarrier(); out[g] = {used};")
    };
    expect(&[
        ("", &staged("tile[i % 199]"), "out_of_bounds? 1"),
        ("", &staged("tile[199]"), "out_of_bounds 1"),
        (
            "",
            &staged("0u; let s = subgroupAdd(tile[i]); if i == 0 { out[g] = s; }"),
            "out_of_bounds? 1",
        ),
        (
            "",
            &staged("0u; let s = subgroupAdd(tile[i]); if i == 192 { out[g] = s; }"),
            "out_of_bounds 1",
        ),
    ]);
}

#[test]
fn unwritten_workgroup_memory_is_a_notice_unless_it_is_not_zeroed_and_is_used() {
    expect(&[
        ("", "out[g] = tile[i];", "uninitialized? 1"),
        ("", "if group.x == 0 { tile[i] = 1; }\nout[g] = tile[i];", "uninitialized? 2"),
        ("var<workgroup> n: atomic<u32>;", "atomicAdd(&n, 1);", "uninitialized? 1"),
    ]);
    for (body, expected) in
        [("out[g] = tile[i];", "uninitialized 1"), ("let v = tile[i];", "uninitialized? 1")]
    {
        assert_eq!(brief(&run_as(Execution::default(), false, &shader("", body)).0), expected);
    }
}

#[test]
fn a_barrier_must_be_reached_by_all_or_none() {
    expect(&[
        ("", "if i == 150 { return; }\nworkgroupBarrier();", "divergent_barrier 2"),
        (
            "",
            "if i < 128 { workgroupBarrier(); } else { workgroupBarrier(); }",
            "divergent_barrier 1",
        ),
        ("", "for (var k = i; k < 300; k += 200) {\nworkgroupBarrier(); }", "divergent_barrier 2"),
        (
            "",
            "for (var k = 0u; k < 2; k++) { if i % 2 == k {\nworkgroupBarrier(); } }",
            "divergent_barrier 2",
        ),
        ("", "if group.x == 1 { return; }\nworkgroupBarrier();", ""),
        ("", "for (var k = 0u; k < i; k++) { if k == 7 { break; } }\nworkgroupBarrier();", ""),
    ]);
}

#[test]
fn a_wait_that_cannot_end_is_reported_and_a_long_loop_is_not() {
    let flags = "@group(0) @binding(1) var<storage, read_write> flags: array<atomic<u32>>;";
    let lock = "while !atomicCompareExchangeWeak(&flags[0], 0, 1).exchanged {}\natomicStore(&flags[0], 0);";
    let broadcast = "var spins = 0u; loop {\nif i == 0 { tile[0] = atomicLoad(&flags[1]); }
        spins++; if workgroupUniformLoad(&tile[0]) != 0 { break; } } out[g] = spins; atomicStore(&flags[1], 1);";
    expect(&[
        (
            flags,
            "while atomicLoad(&flags[0]) == 0 {}\natomicStore(&flags[0], 1);",
            "forward_progress 1",
        ),
        // Nothing in this dispatch could end the wait.
        (flags, "while atomicLoad(&flags[0]) == 0 {}", "endless_loop 1"),
        (flags, lock, "forward_progress 1"),
        (flags, broadcast, "forward_progress 2"),
        (flags, "for (var n = 0; n < 2000 && atomicLoad(&flags[0]) == 0; n++) {}", ""),
        ("", "for (var k = 0u; k < 5; k += i) {}", "endless_loop 1"),
        ("", "for (var n = 0; n < 3; n++) { for (var k = 0; k < 257; k++) {} }", ""),
        ("", "tile[i] = 0; while tile[i] < 600 { tile[i]++; }", ""),
    ]);
    let chain = "if i == 0 { if group.x == 1 { while atomicLoad(&flags[0]) == 0 {} } atomicStore(&flags[0], 1); }";
    let (report, _) = run_as(Execution::default(), true, &shader(flags, chain));
    let in_others =
        report.other_executions().into_iter().map(|it| run_as(it, true, &shader(flags, chain)).0);
    assert_eq!([&report].map(brief), [""]);
    assert_eq!(
        in_others.map(|report| brief(&report)).collect::<Vec<_>>(),
        ["forward_progress 1", ""]
    );
}

#[test]
fn executions_differ_in_subgroups_and_in_order() {
    let count = shader("", "out[g] = subgroupAdd(1u);");
    let (report, _) = run_as(Execution::default(), true, &count);
    let sizes = report.other_executions().into_iter().map(|execution| {
        let out = run_as(execution, true, &count).1;
        [out[0], out[199]]
    });
    assert_eq!(sizes.collect::<Vec<_>>(), [[4, 4], [8, 8], [16, 8], [64, 8], [128, 72]]);

    let tickets = "@group(0) @binding(1) var<storage, read_write> next: atomic<u32>;";
    let twice = shader(
        tickets,
        "atomicAdd(&next, 1); let n = atomicAdd(&next, 1); if g == 1 { out[1] = n; }",
    );
    let ticket = |order| run_as(Execution::new(32, order), true, &twice).1[1];
    assert_eq!([Order::InStep, Order::Forwards, Order::Backwards].map(ticket), [129, 3, 797]);
    assert!(
        run_as(Execution::default(), true, &shader("", "out[g] = 1;"))
            .0
            .other_executions()
            .is_empty()
    );
}

#[test]
fn a_hazard_names_its_variable_index_invocations_and_lines() {
    let declarations =
        "struct P { a: u32, b: array<vec2<u32>, 3> } var<workgroup> ps: array<P, 2>;";
    let body = "if i == 5 { ps[1].b[2].y = 1; }\nif i == 130 { out[g] = ps[1].b[2].y; }";
    let (report, _) = run_as(Execution::default(), true, &shader(declarations, body));
    let text = report.to_string();
    let story = "race: `ps[1].b[2][1]` is written on line 1 by invocation 5 and read on line 2 by invocation 130 of workgroup 0";
    assert!(text.starts_with(story), "{text}");
    assert!(text.contains("body:2\n    if i == 130 { out[g] = ps[1].b[2].y; }\n                           ^^^^^^^^^^^^\n"), "{text}");
    assert!(!report.passes());
}

#[test]
fn a_statement_that_no_invocation_runs_is_not_reached() {
    let body =
        "if g == 399 {\nout[g] = 1;\n} else if g == 400 {\nout[g] = 2;\n}\nif g > 400 { return; }";
    let (report, _) = run_as(Execution::default(), true, &shader("", body));
    let missed = report.statements.iter().filter(|(_, is_reached)| !**is_reached);
    assert_eq!(missed.map(|(place, _)| place.line).collect::<BTreeSet<_>>(), [4, 6].into());
}
