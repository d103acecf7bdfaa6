//! The table of sample/inverse_table.wgsl, and the test of whether a law may use one.

use super::quantiles::{GammaLaw, Tail};
use crate::kernels::engine::{Planner, shader_constant};
use crate::kernels::error::Result;

const SHADER: &str = "sample/inverse_table.wgsl";
const OCTAVES: usize = shader_constant(SHADER, "OCTAVES");
const SEGMENTS_PER_OCTAVE: usize = 1 << shader_constant(SHADER, "SEGMENT_BITS");
const SEGMENTS_PER_END: usize = OCTAVES * SEGMENTS_PER_OCTAVE;

/// The largest relative error of rounding to f32.
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// The most that a relative step in the distance may grow in the value. Past it, neighbouring
/// distances would skip too many of the f32s that rejection reaches.
const MOST_STRETCH: f64 = 4.0;
/// The exponent of the table's greatest entry, where the unit can make it so.
const TOP_EXPONENT: i32 = 120;
/// Above this, a term that an adapter flushes to zero is far below the entry's last bit.
const LEAST_ENTRY: f64 = f32::MIN_POSITIVE as f64 * (1 << 30) as f64;

/// Places in a segment, at -cos(kπ/8) / 2. Those of odd k are Chebyshev's nodes, and the others are
/// where the error of a cubic through the nodes peaks.
const PLACES: [f64; 9] = [-0.5, -0.462, -0.354, -0.191, 0.0, 0.191, 0.354, 0.462, 0.5];

pub(super) struct InverseTable {
    cubics: Vec<[f32; 4]>,
    unit: f64,
    is_folded: bool,
}

impl InverseTable {
    /// `None` unless every segment is as good as f32 allows. docs/samplers.md has the criterion.
    pub fn new(law: GammaLaw) -> Option<Self> {
        let tails = law.tails()?;
        let least_distance = Segment::new(0).distance(-0.5);
        let greatest = law.value(tails[1].quantiles_near(least_distance)(least_distance), false);
        if greatest > f64::from(f32::MAX) / 2.0 {
            return None;
        }
        let unit = libm::scalbn(1.0, libm::ilogb(greatest) - TOP_EXPONENT);
        let unit = unit.max(f32::MIN_POSITIVE.into());
        let cubics = tails.iter().flat_map(|tail| {
            (0..SEGMENTS_PER_END).map(move |index| Segment::new(index).cubic(law, tail, unit))
        });
        let is_folded = matches!(law, GammaLaw::FoldedT { .. });
        Some(Self { cubics: cubics.collect::<Option<_>>()?, unit, is_folded })
    }

    /// Gives `planner` the table, and returns the shader that reads it.
    pub fn bind(&self, planner: &mut Planner) -> Result<&'static str> {
        planner.insert("cubics", planner.context.upload(&self.cubics)?);
        planner.number("unit", self.unit);
        planner.number("is_folded", self.is_folded.into());
        Ok(SHADER)
    }
}

/// A range of distances: probabilities between a draw and an end of the law.
struct Segment {
    middle: f64,
    width: f64,
}

impl Segment {
    fn new(index: usize) -> Self {
        let (octave, part) = (index / SEGMENTS_PER_OCTAVE, index % SEGMENTS_PER_OCTAVE);
        let start = libm::scalbn(0.5, octave as i32 - OCTAVES as i32);
        let width = start / SEGMENTS_PER_OCTAVE as f64;
        Self { middle: start + (part as f64 + 0.5) * width, width }
    }

    fn distance(&self, place: f64) -> f64 {
        self.middle + place * self.width
    }

    /// The coefficients, if once rounded they are good enough. A NaN fails every comparison.
    fn cubic(&self, law: GammaLaw, tail: &Tail, unit: f64) -> Option<[f32; 4]> {
        let quantile = tail.quantiles_near(self.middle);
        // A stage at a time, so that the processor overlaps the places' long chains of arithmetic.
        let quantiles = PLACES.map(|place| quantile(self.distance(place)));
        let less_one = law.is_near_one(quantiles[PLACES.len() / 2]);
        let exact = quantiles.map(|z| law.value(z, less_one) / unit);
        let cubic = interpolate(&exact).map(|coefficient| coefficient as f32);
        let [c0, c1, c2, c3] = cubic.map(f64::from);
        let is_good = |(place, exact): (f64, f64)| {
            let entry = c0 + place * (c1 + place * (c2 + place * c3));
            let slope = (c1 + place * (2.0 * c2 + place * 3.0 * c3)) / self.width;
            let (size, stretched) = (exact.abs(), slope.abs() * self.distance(place));
            size >= LEAST_ENTRY
                && stretched <= MOST_STRETCH * size
                && (entry - exact).abs() <= ROUNDING * (size + stretched)
        };
        PLACES.into_iter().zip(exact).all(is_good).then_some(cubic)
    }
}

/// The cubic that takes `values` at the nodes. Its even and odd parts are each a line in the square
/// of the place.
fn interpolate(values: &[f64; PLACES.len()]) -> [f64; 4] {
    const POSITIVE_NODES: [usize; 2] = [5, 7];
    let [inner, outer] = POSITIVE_NODES.map(|node| {
        let (left, right) = (values[PLACES.len() - 1 - node], values[node]);
        [(right + left) / 2.0, (right - left) / (2.0 * PLACES[node])]
    });
    let [near, far] = POSITIVE_NODES.map(|node| PLACES[node] * PLACES[node]);
    let [c2, c3] = [0, 1].map(|part| (outer[part] - inner[part]) / (far - near));
    [inner[0] - c2 * near, inner[1] - c3 * near, c2, c3]
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::distribution::Cdf;

    fn gamma(shape: f64, scale: f64) -> (GammaLaw, String) {
        (GammaLaw::Gamma { shape, scale }, format!("gamma:shape={shape},scale={scale}"))
    }

    fn beta(alpha: f64, beta: f64) -> (GammaLaw, String) {
        (GammaLaw::Beta { shapes: [alpha, beta] }, format!("beta:alpha={alpha},beta={beta}"))
    }

    fn f(df1: f64, df2: f64) -> (GammaLaw, String) {
        (GammaLaw::F { shapes: [df1 / 2.0, df2 / 2.0] }, format!("f:df1={df1},df2={df2}"))
    }

    fn t(df: f64) -> (GammaLaw, String) {
        (GammaLaw::FoldedT { shapes: [0.5, df / 2.0] }, format!("student_t:df={df}"))
    }

    /// The probability between an entry and an end, by the battery's cdf.
    fn distance_of(law: GammaLaw, spec: &str) -> impl Fn(f64, usize) -> f64 {
        // A value near 1, or a tail that is nearly a half, would lose its digits.
        let (own, mirrored) = match law {
            GammaLaw::Beta { shapes: [a, b] } => (spec.into(), beta(b, a).1),
            GammaLaw::FoldedT { shapes: [_, b] } => (f(1.0, 2.0 * b).1, spec.into()),
            _ => (spec.into(), spec.into()),
        };
        let [own, mirrored] = [own, mirrored].map(|spec: String| Cdf::new(&spec.parse().unwrap()));
        move |value, end| match law {
            GammaLaw::FoldedT { .. } => own.tails(value * value)[end],
            _ if value < 0.0 => mirrored.tails(-value)[1 - end],
            _ => own.tails(value)[end],
        }
    }

    /// No number of draws could see errors this small or tails this far, so the table itself is read.
    #[test]
    fn every_segment_is_as_near_to_the_cdf_as_f32_allows() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(0);
        for (law, spec) in [
            gamma(0.375, 1.0),
            gamma(0.5, libm::scalbn(1.0, -66)),
            gamma(2.5, 2.0),
            gamma(300.0, libm::scalbn(1.5, 65)),
            gamma(1e5, 1.0),
            beta(0.5, 0.5),
            beta(1.0, 1.0),
            beta(2.0, 5.0),
            beta(300.0, 0.5),
            beta(1e5, 1e5),
            f(1.0, 2.0),
            f(5.0, 12.0),
            f(600.0, 1.25),
            t(0.75),
            t(1.0),
            t(7.0),
            t(1000.0),
        ] {
            let table = InverseTable::new(law).unwrap_or_else(|| panic!("{spec} has no table"));
            let distance_of = distance_of(law, &spec);
            for (index, cubic) in table.cubics.iter().enumerate() {
                let (end, place) = (index / SEGMENTS_PER_END, random.random_range(-0.5..0.5));
                let distance = Segment::new(index % SEGMENTS_PER_END).distance(place);
                let entry = cubic.iter().rfold(0.0, |sum, term| sum * place + f64::from(*term));
                let [one, other] = [1.0 - ROUNDING, 1.0 + ROUNDING]
                    .map(|rounding| distance_of(entry * table.unit * rounding, end) / distance);
                assert!(
                    one.min(other) <= 1.0 + ROUNDING && one.max(other) >= 1.0 - ROUNDING,
                    "{spec}, {distance:e} from end {end}: {one} to {other} times that"
                );
            }
        }
    }

    #[test]
    fn a_law_that_f32_cannot_tabulate_gets_no_table() {
        for (law, spec) in [
            gamma(0.001, 1.0),
            gamma(0.25, 1.0),
            beta(5.0, 0.25),
            f(0.5, 12.0),
            f(5.0, 1.0),
            t(0.5),
        ] {
            assert!(InverseTable::new(law).is_none(), "{spec}");
        }
    }
}
