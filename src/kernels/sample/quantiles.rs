//! Quantiles of the laws that are made of gammas, from their densities alone.
//!
//! Each law is a rising function of z, the logarithm of a gamma or of a ratio of two, measured from
//! its mode. The density of z is smooth and log-concave at every shape, so short Gauss-Legendre steps
//! integrate it. Each tail is summed from its own end, so nothing cancels. The battery's cdfs come
//! from series and continued fractions, and share no code here.

use libm::{exp, log};

/// A step changes z, and about as much the log-density, by at most this. Quantiles then hold to 1e-9.
const STEP: f64 = 0.125;
/// The log-density, relative to the mode, past which is under 1e-10 of the least tail asked for.
const NEGLIGIBLE: f64 = -72.0;
/// Further out than this, `exp` nears the end of f64.
const FURTHEST: f64 = 600.0;

#[derive(Clone, Copy, Debug)]
pub(super) enum GammaLaw {
    Gamma {
        shape: f64,
        scale: f64,
    },
    Beta {
        shapes: [f64; 2],
    },
    F {
        shapes: [f64; 2],
    },
    /// The magnitude of Student's t, which is the root of an F.
    FoldedT {
        shapes: [f64; 2],
    },
}

impl GammaLaw {
    /// The logarithm of the density of z, relative to the mode's, and its slope.
    fn log_density(self, z: f64) -> (f64, f64) {
        let ratio = exp(z);
        match self {
            Self::Gamma { shape, .. } => (shape * (z + 1.0 - ratio), shape * (1.0 - ratio)),
            Self::Beta { shapes } | Self::F { shapes } | Self::FoldedT { shapes } => {
                let [a, b] = shapes;
                let sum = b + a * ratio;
                (a * z - (a + b) * log(sum / (a + b)), a * b * (1.0 - ratio) / sum)
            }
        }
    }

    /// The log-density's curvature at the mode.
    fn sharpness(self) -> f64 {
        match self {
            Self::Gamma { shape, .. } => shape,
            Self::Beta { shapes } | Self::F { shapes } | Self::FoldedT { shapes } => {
                1.0 / (1.0 / shapes[0] + 1.0 / shapes[1])
            }
        }
    }

    /// Whether the value at `z` is a beta's that lies nearer to 1 than to 0.
    pub fn is_near_one(self, z: f64) -> bool {
        matches!(self, Self::Beta { shapes: [a, b] } if a * exp(z) > b)
    }

    /// The law's value at `z`. A beta's may be asked for `less_one`, which keeps its digits near 1.
    pub fn value(self, z: f64, less_one: bool) -> f64 {
        match self {
            Self::Gamma { shape, scale } => shape * scale * exp(z),
            Self::Beta { shapes: [a, b] } => {
                let part = a * exp(z);
                (if less_one { -b } else { part }) / (part + b)
            }
            Self::F { .. } => exp(z),
            Self::FoldedT { .. } => exp(z / 2.0),
        }
    }

    /// The lower tail and the upper, or `None` if one is too long for f64.
    pub fn tails(self) -> Option<[Tail; 2]> {
        if [-FURTHEST, FURTHEST].iter().any(|z| self.log_density(*z).0 > NEGLIGIBLE) {
            return None;
        }
        let mut knots = self.knots_from_mode(-1.0);
        knots.reverse();
        knots.extend(&self.knots_from_mode(1.0)[1..]);
        let mut masses =
            Vec::from_iter(knots.windows(2).map(|pair| self.mass_between(pair[0].z, pair[1].z)));
        let lower = Tail::new(&knots, &masses);
        knots.reverse();
        masses.reverse();
        Some([lower, Tail::new(&knots, &masses)])
    }

    fn knots_from_mode(self, direction: f64) -> Vec<Knot> {
        let (mut knots, mut z) = (Vec::new(), 0.0);
        let least_steepness = self.sharpness().sqrt().max(1.0);
        loop {
            let (log_density, log_slope) = self.log_density(z);
            knots.push(Knot { z, density: exp(log_density), log_slope });
            if log_density <= NEGLIGIBLE {
                return knots;
            }
            z += direction * STEP / log_slope.abs().max(least_steepness);
        }
    }

    /// By the Gauss-Legendre rule of three points.
    fn mass_between(self, low: f64, high: f64) -> f64 {
        let (middle, reach) = (low.midpoint(high), 0.15_f64.sqrt() * (high - low));
        let density = |z| exp(self.log_density(z).0);
        let sides = density(middle - reach) + density(middle + reach);
        (high - low) * (8.0 * density(middle) + 5.0 * sides) / 18.0
    }
}

#[derive(Clone, Copy)]
struct Knot {
    z: f64,
    density: f64,
    log_slope: f64,
}

/// z as a function of the logarithm of the probability beyond it, from one end to the median.
pub(super) struct Tail {
    log_masses: Vec<f64>,
    /// At each of those, z and its first two derivatives.
    jets: Vec<[f64; 3]>,
}

impl Tail {
    /// `knots` start at the tail's end, and `masses` lie between them.
    fn new(knots: &[Knot], masses: &[f64]) -> Self {
        let (total, direction) = (masses.iter().sum::<f64>(), (knots[1].z - knots[0].z).signum());
        let (mut tail, mut beyond) = (Self { log_masses: Vec::new(), jets: Vec::new() }, 0.0);
        for (knot, mass) in knots[1..].iter().zip(masses) {
            beyond += mass;
            let rate = direction * beyond / knot.density;
            tail.log_masses.push(log(beyond / total));
            tail.jets.push([knot.z, rate, rate * (1.0 - rate * knot.log_slope)]);
            if beyond > total / 2.0 {
                break;
            }
        }
        tail
    }

    /// The z that has a given mass beyond it, for masses within a few percent of `mass`, which is
    /// from 2^-65 to a half. It is Hermite's quintic between the knots on either side.
    pub fn quantiles_near(&self, mass: f64) -> impl Fn(f64) -> f64 {
        let log_mass = log(mass);
        let next = self.log_masses.partition_point(|knot| *knot < log_mass);
        let next = next.clamp(1, self.log_masses.len() - 1);
        let start = self.log_masses[next - 1];
        let width = self.log_masses[next] - start;
        let share = |[z, rate, bend]: [f64; 3], t: f64, width: f64| {
            let (rest, run) = (1.0 - t, t * width);
            let terms = z * (1.0 + t * (3.0 + 6.0 * t)) + run * rate * (1.0 + 3.0 * t);
            rest * rest * rest * (terms + run * run * bend / 2.0)
        };
        move |mass| {
            let along = (log(mass) - start) / width;
            share(self.jets[next - 1], along, width) + share(self.jets[next], 1.0 - along, -width)
        }
    }
}
