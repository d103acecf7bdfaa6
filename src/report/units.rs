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
    if shift == 0 {
        return format!("{count} B");
    }
    format!("{} {unit}", three_digits(count as f64 / (1_u64 << shift) as f64))
}

pub(crate) fn draw_rate(per_second: f64) -> String {
    let (scale, prefix) = if per_second >= 1e9 { (1e9, "G") } else { (1e6, "M") };
    format!("{} {prefix}/s", three_digits(per_second / scale))
}

/// Rounded to the three digits that the page shows, so that the page need not round again.
pub(super) fn shown(value: f64) -> f64 {
    // It may be a count, which the page shows whole.
    if value.fract() == 0.0 && value.abs() < 1e6 {
        return value;
    }
    format!("{:.2e}", value.clamp(-1e300, 1e300)).parse().unwrap_or(value)
}

/// Of at least one value.
pub(super) fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// One speed over another.
pub(super) fn ratio(value: f64) -> String {
    // Two decimals would show a hundredfold loss as nothing.
    let decimals = (1.0 - value.log10().floor()).clamp(2.0, 9.0) as usize;
    format!("{value:.decimals$}")
}

pub(super) fn percent(share: f64) -> String {
    let decimals = usize::from(share > 0.0 && share < 0.0095);
    format!("{:.decimals$}%", 100.0 * share)
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
