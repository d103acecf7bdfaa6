//! Each operator and built-in function, on seeded inputs, against a Vulkan driver such as lavapipe.

use std::sync::LazyLock;

use half::f16;
use kernel_assay::kernels::block_on;
use kernel_assay::sanitizer::Sanitizer;
use kernel_assay::wgpu::{self, Features};
use rand::{RngExt, SeedableRng};

use crate::common::say_skipped;
use crate::{Gpu, buffer, dispatch, pipeline, read};

const INVOCATIONS: usize = 256;
const FEATURES: Features = Features::SHADER_F16
    .union(Features::SHADER_F64)
    .union(Features::SHADER_INT64)
    .union(Features::SUBGROUP);

static DRIVER: LazyLock<Option<(wgpu::Device, wgpu::Queue)>> = LazyLock::new(|| {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::VULKAN;
    let options =
        wgpu::RequestAdapterOptions { force_fallback_adapter: true, ..Default::default() };
    let adapter = block_on(wgpu::Instance::new(descriptor).request_adapter(&options)).ok()?;
    let descriptor = wgpu::DeviceDescriptor { required_features: FEATURES, ..Default::default() };
    block_on(adapter.request_device(&descriptor)).ok()
});

/// A scalar type of WGSL's, by its name.
#[derive(Clone, Copy)]
struct Type(&'static str);

impl Type {
    fn bytes(self) -> usize {
        self.0[1..].parse::<usize>().unwrap() / 8
    }

    /// Floats are from -4 to 4, and a quarter are ties or whole. Integers favour the edges.
    fn draw(self, random: &mut impl RngExt) -> Vec<u8> {
        let mut real = random.random_range(-4.0..4.0_f64);
        if random.random_ratio(1, 4) {
            real = (real * 2.0).round() / 2.0;
        }
        let top = 1_u64 << (8 * self.bytes() - 1);
        let whole = [
            0,
            1,
            u64::MAX,
            top,
            top - 1,
            random.random_range(0..70),
            random.random(),
            random.random(),
        ];
        let bits = match self.0 {
            "f16" => f16::from_f64(real).to_bits().into(),
            "f32" => (real as f32).to_bits().into(),
            "f64" => real.to_bits(),
            _ => whole[random.random_range(0..whole.len())],
        };
        bits.to_le_bytes()[..self.bytes()].to_vec()
    }

    fn real(self, bytes: &[u8]) -> Option<f64> {
        match self.0 {
            "f16" => Some(f16::from_bits(bytemuck::pod_read_unaligned(bytes)).into()),
            "f32" => Some(bytemuck::pod_read_unaligned::<f32>(bytes).into()),
            "f64" => Some(bytemuck::pod_read_unaligned(bytes)),
            _ => None,
        }
    }
}

/// Each expression may use `a`, `b` and `c`, which are `V`, a `vec4` of the type `T`. A float may
/// differ by `tolerance` times its size, or times 1 if that is more.
fn agree(ty: &'static str, tolerance: f64, declarations: &str, expressions: &str) {
    let Some((device, queue)) = &*DRIVER else {
        assert!(std::env::var_os("ASSAY_TESTS_NEED_ADAPTER").is_none(), "there is no lavapipe");
        return say_skipped(
            "there is no software Vulkan driver with f16, f64, int64 and subgroups",
        );
    };
    let expressions: Vec<&str> = expressions.split(';').map(str::trim).collect();
    let (ty, count) = (Type(ty), expressions.len());
    let stores =
        (0..).zip(&expressions).map(|(at, it)| format!("out[id.x * {count} + {at}] = V({it});\n"));
    let source = format!(
        "enable f16; enable wgpu_f64; alias T = {}; alias V = vec4<T>;
        @group(0) @binding(0) var<storage> inputs: array<array<V, 3>>;
        @group(0) @binding(1) var<storage, read_write> out: array<V>;
        {declarations}
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
            let a = inputs[id.x][0]; let b = inputs[id.x][1]; let c = inputs[id.x][2];
            {}
        }}",
        ty.0,
        stores.collect::<String>()
    );
    naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|it| panic!("{}", it.emit_to_string(&source)));
    let mut random = rand_pcg::Pcg64::seed_from_u64(15);
    let inputs: Vec<u8> = (0..12 * INVOCATIONS).flat_map(|_| ty.draw(&mut random)).collect();
    let run = |gpu: Gpu<'_>| {
        let out = buffer(gpu.0, &vec![0_u8; INVOCATIONS * count * 4 * ty.bytes()]);
        let pipeline = pipeline(gpu.0, &source, None, Default::default());
        dispatch(gpu, &pipeline, &[&buffer(gpu.0, &inputs), &out], INVOCATIONS as u32 / 64);
        read::<u8>(gpu, &out)
    };
    let size = device.adapter_info().subgroup_min_size;
    let sanitizer = Sanitizer::with_subgroup_sizes(size..=size);
    let (ours, theirs) = (run((sanitizer.device(), sanitizer.queue())), run((device, queue)));
    assert_eq!(sanitizer.take_report().to_string(), "no hazards");
    let mut faults = std::collections::BTreeMap::new();
    for (at, (ours, theirs)) in ours.chunks(ty.bytes()).zip(theirs.chunks(ty.bytes())).enumerate() {
        let reals = ty.real(ours).zip(ty.real(theirs));
        let is_close =
            |(ours, theirs): (f64, f64)| (ours - theirs).abs() <= tolerance * theirs.abs().max(1.0);
        if !reals.map_or(ours == theirs, is_close) {
            let fault =
                format!("invocation {}: {ours:x?} against {theirs:x?} {reals:?}", at / 4 / count);
            faults.entry(expressions[at / 4 % count]).or_insert(fault);
        }
    }
    assert!(faults.is_empty(), "{}: {faults:#?}", ty.0);
}

const COMPARISONS: &str = "a == b; a != b; a < b; a <= b; a > b; a >= b; select(a, b, a < c); select(a, b, a.x < c.x);
    T(all(a < b)); T(any(a < b)); !(a < b); (a < b) & (a < c); (a < b) | (a < c); (a < b) == (a < c);
    T(a.x < b.x && a.y < b.y); T(a.x < b.x || a.y < b.y); vec4<bool>(a);
    a + b; a - b; a * b; a * b.x; b.x - a; a.wzyx; a[id.x % 4]; abs(a); min(a, b); max(a, b);
    clamp(a, min(b, c), max(b, c))";

#[test]
fn integers_agree() {
    for ty in ["u32", "i32", "u64", "i64"] {
        let arithmetic = "a / b; a % b; a & b; a | b; a ^ b; ~a; dot(a, b); vec4<i64>(a);
            a << (vec4<u32>(b) % 32); a >> (vec4<u32>(b) % 32); vec4<f32>(a >> vec4(10)) > vec4(1e3); vec4<f64>(a & V(0xffff))";
        // WGSL does not say how an integer is widened where its signedness changes too.
        let by_sign = match ty.starts_with('i') {
            true => "-a; sign(a); vec4<i32>(vec4<u32>(a))",
            false => "vec4<u32>(vec4<i32>(a))",
        };
        agree(ty, 0.0, "", &format!("{COMPARISONS}; {arithmetic}; {by_sign}"));
    }
}

#[test]
fn functions_of_bits_agree() {
    for ty in ["u32", "i32"] {
        let functions = "a << vec4<u32>(b); a >> vec4<u32>(b); countOneBits(a); countLeadingZeros(a); countTrailingZeros(a);
            reverseBits(a); firstLeadingBit(a); firstTrailingBit(a); extractBits(a, u32(b.x) % 40, u32(b.y) % 40);
            insertBits(a, c, u32(b.x) % 40, u32(b.y) % 40); T(pack4xI8(vec4<i32>(a))); T(pack4xU8(vec4<u32>(a)));
            T(pack4xI8Clamp(vec4<i32>(a))); T(pack4xU8Clamp(vec4<u32>(a))); unpack4xI8(u32(a.x)); unpack4xU8(u32(a.x));
            T(dot4I8Packed(u32(a.x), u32(b.x))); T(dot4U8Packed(u32(a.x), u32(b.x))); bitcast<vec4<i32>>(a) + 1";
        agree(ty, 0.0, "", functions);
    }
}

#[test]
fn correctly_rounded_functions_agree_exactly() {
    for ty in ["f32", "f16", "f64"] {
        let functions =
            "-a; sign(a); floor(a); ceil(a); trunc(a); fract(abs(a)); saturate(a); step(a, b);
            vec4<i32>(a); vec4<u32>(a); vec4<f32>(a); modf(a).fract; modf(a).whole";
        // On some processors lavapipe does not round a tie in f64 to even.
        let round = if ty == "f64" { "round(a * 1.001)" } else { "round(a)" };
        agree(ty, 0.0, "", &format!("{COMPARISONS}; {functions}; {round}"));
    }
    let packing = "frexp(a).fract; frexp(a).exp; ldexp(a, vec4<i32>(b)); vec4<i32>(a * 1e9); vec4<u32>(a * 2e9);
        unpack4xU8(pack4x8snorm(a / 3.1)); unpack4xU8(pack4x8unorm(a / 3.1)); unpack4xU8(pack2x16snorm(a.xy / 3.1));
        unpack4xU8(pack2x16unorm(a.xy / 3.1)); unpack2x16float(bitcast<u32>(a.x) % 0x3000 * 0x10001 + 0x84000400).xyxy;
        bitcast<vec2<f16>>(bitcast<u32>(a.x) % 0x3000 * 0x10001 + 0x84000400).xyxy";
    agree("f32", 0.0, "", packing);
}

#[test]
fn other_functions_of_floats_agree_within_their_accuracy() {
    let matrices = "fn m(a: V, b: V, c: V) -> mat3x4<T> { return mat3x4(a, b, c); }";
    let algebra = "a / (abs(b) + 1); (floor(a * 4) + 0.5) % (floor(abs(b)) + 1); sqrt(abs(a)); inverseSqrt(abs(a) + 1); fma(a, b, c);
        mix(a, b, c); mix(a, b, c.x); dot(a, b); length(a); length(a.x); distance(a, b); normalize(a + 5); cross(a.xyz, b.xyz).xyzz;
        faceForward(a, abs(b) + 1, V(c.x + 0.25)); reflect(a, b); m(a, b, c) * a.xyz; (a * m(a, b, c)).xyzz; (m(a, b, c) * b.x)[id.x % 3];
        (m(a, b, c) + m(c, a, b))[1]; (m(a, b, c) - m(c, a, b))[1]; (m(a, b, c) * transpose(m(c, b, a)))[id.x % 4];
        determinant(mat2x2(a.xy, b.xy)); determinant(mat3x3(a.xyz, b.xyz, c.xyz) * 0.25); determinant(mat4x4(a, b, c, a.wxzy) * 0.25)";
    for (ty, tolerance) in [("f32", 1e-5), ("f16", 5e-2), ("f64", 1e-13)] {
        agree(ty, tolerance, matrices, algebra);
    }
    let analysis = "sin(a * 0.75); cos(a * 0.75); tan(a / 4); asin(a / 4.5); acos(a / 4.5); atan(a); atan2(a + 0.25, b + 0.25); sinh(a);
        cosh(a); tanh(a); asinh(a); acosh(abs(a) + 1.5); atanh(a / 5); exp(a); exp2(a); log(abs(a) + 0.125); log2(abs(a) + 0.125);
        pow(abs(a) + 0.5, b / 2); radians(a); degrees(a); smoothstep(V(-2), abs(b), a); refract(normalize(a + 5), normalize(b - 5), 0.5)";
    let packing = "quantizeToF16(a); unpack2x16float(pack2x16float(a.xy)).xyxy; unpack4x8snorm(bitcast<u32>(a.x));
        unpack4x8unorm(bitcast<u32>(a.x)); unpack2x16snorm(bitcast<u32>(a.x)).xyxy; unpack2x16unorm(bitcast<u32>(a.x)).xyxy;
        refract(normalize(a + 5), vec4(0, 0, 0, -1), 9)";
    // WGSL promises sines only to 2^-11, and an f16 has as many bits.
    agree("f32", 1e-3, "", &format!("{analysis}; {packing}"));
    agree("f16", 2e-2, "", analysis);
}

#[test]
fn subgroup_operations_agree() {
    let some = "fn of_some(a: V) -> V {
        if a.x % 2 == 0 { return subgroupExclusiveAdd(a) + subgroupBroadcastFirst(a) + V(subgroupBallot(true)); }
        return subgroupMax(a);
    }";
    let operations = "subgroupAdd(a); subgroupMul(a); subgroupMin(a); subgroupMax(a); subgroupAnd(a); subgroupOr(a); subgroupXor(a);
        subgroupInclusiveAdd(a); subgroupExclusiveAdd(a); subgroupInclusiveMul(a); subgroupExclusiveMul(a); T(subgroupAll(a.x != 1));
        T(subgroupAny(a.x == 1)); subgroupBallot(a.x < b.x); subgroupBroadcastFirst(a); subgroupBroadcast(a, 3u);
        subgroupShuffle(a, u32(b.x) % 4); subgroupShuffleXor(a, 3u); select(b, subgroupShuffleDown(a, 1u), id.x % 4 != 3);
        select(b, subgroupShuffleUp(a, 2u), id.x % 4 > 1); quadBroadcast(a, 2u); quadSwapX(a); quadSwapY(a); quadSwapDiagonal(a); of_some(a)";
    for ty in ["u32", "i32"] {
        agree(ty, 0.0, some, operations);
    }
    agree(
        "f32",
        1e-5,
        "",
        "subgroupAdd(a); subgroupMin(a); subgroupExclusiveMul(a); subgroupInclusiveAdd(a)",
    );
}

#[test]
fn control_flow_pointers_layouts_and_atomics_agree() {
    let declarations = "
        struct Inner { flag: bool, three: vec3<T>, @size(32) one: T, pairs: array<vec2<T>, 3> }
        const TABLE = array(vec2<T>(1, 2), vec2<T>(3, 4), vec2<T>(5, 6));
        override STEP: T = 3;
        var<private> calls: T = 5;
        var<workgroup> inners: array<Inner, 64>;
        var<workgroup> cells: array<atomic<T>, 64>;
        fn bump(p: ptr<function, array<T, 4>>, at: u32) -> T { calls++; (*p)[at % 4] += STEP; return (*p)[0]; }
        fn wander(a: V) -> V {
            var seen: array<T, 4>;
            for (var k = 0u; k < u32(a.x) % 9; k++) {
                var fresh: T;
                fresh += 1;
                switch (u32(a.y) + k) % 6 {
                    case 0, 4: { continue; }
                    case 1: { if a.z % 2 == 0 { break; } seen[1] += fresh; }
                    default: { seen[2] ^= bump(&seen, k); }
                    case 5: { if k > 3 { return V(seen[0], seen[1], calls, 99); } }
                }
                var n = 0u;
                loop { let twice = 2 * n; if n == 1 { continue; } seen[3] += T(n); continuing { n++; break if twice >= k; } }
            }
            return V(seen[0], seen[1], seen[2], seen[3] + calls);
        }
        fn lay_out(a: V, i: u32) -> V {
            var inner = Inner(a.x > a.y, a.xyz, a.w, TABLE);
            inner.pairs[i % 3][i % 2] = a.x;
            inners[i] = inner;
            workgroupBarrier();
            let other = inners[63 - i];
            return V(other.pairs[i % 3] + TABLE[i / 3 % 3], other.three[i % 3], other.one + T(other.flag));
        }
        fn update(a: V, b: V, i: u32) -> V {
            let cell = &cells[i];
            atomicStore(cell, a.x);
            let first = atomicAdd(cell, a.y) + atomicSub(cell, a.z) + atomicMax(cell, a.w) + atomicMin(cell, b.x);
            let second = atomicOr(cell, b.y) + atomicAnd(cell, b.z) + atomicXor(cell, b.w) + atomicExchange(cell, a.x);
            let swap = atomicCompareExchangeWeak(cell, a.y, b.x);
            return V(first, second, swap.old_value + T(swap.exchanged), atomicLoad(cell));
        }";
    for ty in ["u32", "i32"] {
        agree(
            ty,
            0.0,
            declarations,
            "wander(a); wander(b); lay_out(a, id.x % 64); update(a, b, id.x % 64); T(arrayLength(&inputs))",
        );
    }
}
