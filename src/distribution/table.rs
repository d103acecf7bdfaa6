//! A discrete law's distribution function, as a table.

pub(super) struct Table {
    lowest: f64,
    /// P(X ≤ x) and P(X > x), at each whole x from `lowest`.
    tails: Vec<[f64; 2]>,
}

impl Table {
    /// Sums the pmf, since statrs's cdfs are wrong or slow for large parameters. What lies outside
    /// the table is below 1e-30.
    pub fn new(mean: f64, variance: f64, highest: f64, ln_pmf: impl Fn(u64) -> f64) -> Self {
        let reach = 13.0 * variance.sqrt() + 40.0;
        let lowest = (mean - reach).max(0.0).floor();
        let masses: Vec<f64> = (lowest as u64..=(mean + reach).min(highest) as u64)
            .map(|count| ln_pmf(count).exp())
            .collect();
        Self::of_masses(lowest, &masses)
    }

    /// `masses` are those of the whole numbers from `lowest`, and need not sum to 1.
    pub fn of_masses<M: Copy + Into<f64>>(lowest: f64, masses: &[M]) -> Self {
        let total: f64 = masses.iter().map(|mass| (*mass).into()).sum();
        let (mut tails, mut below, mut above) = (vec![[0.0; 2]; masses.len()], 0.0, 0.0);
        for (from_low, from_high) in (0..masses.len()).zip((0..masses.len()).rev()) {
            below += masses[from_low].into();
            tails[from_low][0] = below / total;
            tails[from_high][1] = above / total;
            above += masses[from_high].into();
        }
        Self { lowest, tails }
    }

    pub fn tails(&self, x: f64) -> [f64; 2] {
        if x < self.lowest {
            return [0.0, 1.0];
        }
        self.tails[((x - self.lowest) as usize).min(self.tails.len() - 1)]
    }

    pub fn values(&self) -> Vec<f64> {
        (0..self.tails.len()).map(|at| self.lowest + at as f64).collect()
    }
}
