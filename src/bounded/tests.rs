use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::*;

const UNIT: f64 = f32::EPSILON as f64;

/// Each element of `y` with its bound, from a reference that has `x`, `y` and the length of `x`, `n`.
fn outcome(body: &str, x: &[f32], len: usize) -> Result<Vec<Option<(f64, f64)>>, String> {
    let source = format!(
        "override n: u32; override half = n / 2;
         @group(0) @binding(0) var<storage> x: array<f32>;
         @group(0) @binding(1) var<storage, read_write> y: array<f32>;
         var<workgroup> scratch: array<f32, n>;
         @compute @workgroup_size(1) fn main() {{ {body} }}"
    );
    let shader = shader_module::Program::parse(&source).map_err(|it| it.cause)?;
    let reference = Interpreter::new(&shader, "main", &["n"])?;
    let bindings = [
        ("x", Binding::Input(bytemuck::cast_slice(x), Reading::Float)),
        ("y", Binding::Output(len)),
    ];
    let run = Run {
        numbers: &[x.len() as f64],
        bindings: &bindings,
        format: Format::F32,
        most_laps: 1 << 20,
    };
    let outcome = reference
        .run(&run)
        .map_err(|it| format!("{}: {}", it.cause, &source[it.span.to_range().unwrap()]))?;
    Ok((0..len).map(outcome.elements("y")).map(|it| Some(it?.float(Format::F32))).collect())
}

fn one(body: &str, x: &[f32]) -> (f64, f64) {
    outcome(body, x, 1).unwrap()[0].unwrap()
}

fn in_doubt(body: &str, x: &[f32], len: usize) -> Vec<bool> {
    outcome(body, x, len).unwrap().iter().map(|it| it.unwrap().1.is_infinite()).collect()
}

const SUM: &str = "var s = 0.0; for (var i = 0u; i < n; i++) { s += x[i]; } y[0] = s;";

#[test]
fn a_sums_bound_holds_in_every_order_and_is_no_wider_than_the_textbooks() {
    let mut rng = Pcg64::seed_from_u64(19);
    for len in [2, 3, 50, 3000] {
        let term = |_| rng.random_range(-1.0..1.0_f32) * 2_f32.powi(rng.random_range(-12..12));
        let mut terms: Vec<f32> = (0..len).map(term).collect();
        let (value, bound) = one(SUM, &terms);
        let mass: f64 = terms.iter().map(|term| f64::from(term.abs())).sum();
        assert!(bound <= 1.001 * f64::from(len) * UNIT * mass);
        for _ in 0..20 {
            terms.shuffle(&mut rng);
            assert!((f64::from(terms.iter().sum::<f32>()) - value).abs() <= bound);
        }
    }
}

#[test]
fn the_bound_of_one_rows_variance_does_not_grow_with_the_other_rows() {
    let variance = "var s = 0.0; for (var i = 0u; i < 512u; i++) { s += x[i]; }
        let mean = s / 512.0;
        for (var i = 0u; i < 512u; i++) { y[0] += (x[i] - mean) * (x[i] - mean); }";
    let x: Vec<f32> = (0..1 << 18).map(|at| (at as f32).sin()).collect();
    let (value, bound) = one(variance, &x[..512]);
    assert_eq!(one(variance, &x), (value, bound));
    // With a mean near 0, the deviations' errors come to at most four times the sum's own.
    assert!(bound < 5.0 * 512.0 * UNIT * value, "{bound} of {value}");
}

#[test]
fn a_sum_is_exact_only_if_no_order_can_round() {
    assert_eq!(one(SUM, &[3.0, -0.5, 1024.0, 7.25]), (1033.75, 0.0));
    assert_eq!(one(SUM, &[16_777_215.0, 1.0, -5.0]), (16_777_211.0, 0.0));
    // In the order given nothing rounds, but 2^24 + 1 would.
    assert!(one(SUM, &[16_777_216.0, -16_777_216.0, 1.0]).1 >= 1.0);
    assert_eq!(one("y[0] = x[0] * x[1] + x[2];", &[3.0, 5.0, 0.5]), (15.5, 0.0));
    assert!(one("y[0] = x[0] * x[0];", &[4097.0]).1 >= 1.0);
}

#[test]
fn each_built_in_function_holds_an_f32_evaluation_within_a_useful_bound() {
    type InF32 = fn(f32) -> f32;
    let functions: [(&str, InF32, f64); 24] = [
        ("1.0 / v", |v| 1.0 / v, 3.0 * UNIT),
        ("exp(v)", f32::exp, 8.0 * UNIT),
        ("exp2(-20.0 * v)", |v| (-20.0 * v).exp2(), 60.0 * UNIT),
        ("log(v + 3.0)", |v| (v + 3.0).ln(), 6.0 * UNIT),
        ("log2(v)", f32::log2, 1e-5),
        ("sqrt(v)", f32::sqrt, 6.0 * UNIT),
        ("inverseSqrt(v)", |v| v.sqrt().recip(), 3.0 * UNIT),
        ("pow(v, 2.5)", |v| v.powf(2.5), 40.0 * UNIT),
        ("sin(v)", f32::sin, 6e-3),
        ("cos(v)", f32::cos, 1e-3),
        ("tan(v)", f32::tan, 7e-3),
        ("asin(v)", f32::asin, 1e-3),
        ("acos(v)", f32::acos, 1e-3),
        ("atan2(v, -2.0)", |v| v.atan2(-2.0), 1e-3),
        ("sinh(v)", f32::sinh, 1e-5),
        ("tanh(v)", f32::tanh, 2e-4),
        ("asinh(v)", f32::asinh, 1e-4),
        ("acosh(v + 2.0)", |v| (v + 2.0).acosh(), 1e-5),
        ("atanh(v)", f32::atanh, 1e-5),
        ("mix(2.0, 5.0, v)", |v| 2.0 * (1.0 - v) + 5.0 * v, 6.0 * UNIT),
        ("smoothstep(0.0, 1.0, v)", |v| v * v * (3.0 - 2.0 * v), 30.0 * UNIT),
        ("length(vec2(v, 1.0))", |v| v.hypot(1.0), 8.0 * UNIT),
        ("unpack2x16float(pack2x16float(vec2(0.5, 2.0))).y * -v", |v| -2.0 * v, 0.0),
        ("bitcast<f32>(bitcast<u32>(v) | 0x80000000u) + f32(half)", |v| -v, 0.0),
    ];
    let mut rng = Pcg64::seed_from_u64(20);
    for (call, in_f32, widest) in functions {
        let v: f32 = rng.random_range(0.1..0.9);
        let (value, bound) = one(&format!("let v = x[0] * 1.0; y[0] = {call};"), &[v]);
        assert!((f64::from(in_f32(v)) - value).abs() <= bound, "{call} at {v}");
        assert!(bound <= widest * value.abs(), "{call} at {v}: {bound}");
    }
}

#[test]
fn what_wgsl_leaves_open_is_in_doubt() {
    for call in [
        "1.0 / (v - v)",
        "exp(100.0 * v)",
        "sqrt(-v)",
        "log(v - v)",
        "sin(4.0 * v)",
        "floor(v / 1.0)",
    ] {
        assert_eq!(in_doubt(&format!("let v = x[0]; y[0] = {call};"), &[1.0], 1), [true], "{call}");
    }
    assert!(matches!(one("y[0] = tanh(x[0]);", &[-1000.0]), (-1.0, ..1e-4)));
    assert_eq!(one("y[0] = floor(x[0] / 2.0);", &[3.0]), (1.0, 0.0));
}

#[test]
fn a_branch_near_its_threshold_leaves_only_its_own_elements_in_doubt() {
    let each =
        |body: &str| format!("for (var i = 0u; i < n; i++) {{ let t = x[i] / 3.0; {body} }}");
    let x = [1.0, 3.0, 9.0];
    for body in [
        "y[i] = select(0.0, 1.0, t > 1.0);",
        "if t > 1.0 { y[i] = 1.0; } else { y[i] = 0.0; }",
        "var v = 0.0; if t > 1.0 { v = 1.0; } y[i] = v;",
        "y[i] = 0.0; if t <= 1.0 { continue; } y[i] = 1.0;",
        "var v = 0.0; for (var j = 0.5; j < t; j += 0.5) { v += 1.0; } y[i] = v * f32(i < 2);",
    ] {
        let expected = [false, true, body.contains("0.5")];
        assert_eq!(in_doubt(&each(body), &x, 3), expected, "{body}");
    }
    let rows = "for (var j = 0u; j < 2; j++) { y[2 * i + j] = 0.0; }
                if t > 1.0 { for (var j = 0u; j < 2; j++) { y[2 * i + j] = t; } }";
    assert_eq!(in_doubt(&each(rows), &x, 6), [false, false, true, true, false, false]);
    assert_eq!(in_doubt("y[0] = 0.0; y[1] = 0.0; y[u32(x[1] / 3.0)] = 1.0;", &x, 2), [true, true]);
}

#[test]
fn scratch_memory_takes_its_length_from_a_size() {
    let reversed =
        "for (var i = 0u; i < n; i++) { scratch[n - 1 - i] = x[i]; } y[0] = scratch[half];";
    assert_eq!(one(reversed, &[1.0, 2.0, 3.0, 4.0]), (2.0, 0.0));
}

#[test]
fn a_mistake_is_named_where_it_is() {
    for (body, message) in [
        ("y[0] = x[n];", "reads `x` at index 2, and its length is 2: x[n]"),
        (
            "y[i32(n) - 3] = 1.0;",
            "writes `y` at index -1, and its length is 1: y[i32(n) - 3] = 1.0",
        ),
        ("var a: array<f32, 2>; y[0] = a[n];", "reads `a` at index 2"),
        ("scratch[n] = 1.0;", "writes `scratch` at index 2"),
        ("while n > 0 { for (var i = 0; i < 9; i++) {} }", "1048576 iterations: while n > 0"),
    ] {
        let error = outcome(body, &[1.0, 2.0], 1).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    assert_eq!(outcome("y[1] = 1.0;", &[], 2).unwrap(), [None, Some((1.0, 0.0))]);
}
