//! Quantities as people read them.

fn three_digits(value: f64) -> String {
    let decimals = if value >= 99.95 {
        0
    } else if value >= 9.995 {
        1
    } else {
        2
    };
    format!("{value:.decimals$}")
}

pub(crate) fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) =
        units.into_iter().find(|(scale, _)| seconds >= *scale).unwrap_or((1e-9, "ns"));
    if seconds == 0.0 { "0".into() } else { format!("{} {unit}", three_digits(seconds / scale)) }
}

pub(crate) fn rate(bytes_per_s: f64) -> String {
    format!("{} GB/s", three_digits(bytes_per_s / 1e9))
}

pub(crate) fn bytes(count: u64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    let (shift, unit) = units.into_iter().find(|(shift, _)| count >> shift > 0).unwrap_or((0, "B"));
    format!("{} {unit}", three_digits(count as f64 / (1_u64 << shift) as f64))
}

pub(crate) fn draw_rate(per_second: f64) -> String {
    let (scale, prefix) = if per_second >= 1e9 { (1e9, "G") } else { (1e6, "M") };
    format!("{} {prefix}/s", three_digits(per_second / scale))
}
