//! Host side of shaders/sample/.

mod alias_table;
mod count;
mod distribution;
mod inverse_table;
mod known_answers;
mod quantiles;

pub use count::CategoryCounts;
pub use distribution::Distribution;

use self::alias_table::AliasTable;
use super::engine::{Call, Planner, Shader};
use super::error::{Error, Result, require};
use super::{Context, Profile, Recording};

/// Which draws to make. A draw depends only on the distribution, the seed and its own index, so any
/// way of splitting a range among calls gives the same values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draws {
    /// The stream.
    pub seed: u64,
    /// The index of the first draw. It is quickest if this and `count` are multiples of 4.
    pub offset: u64,
    /// How many.
    pub count: usize,
}

/// A plan for drawing `f32`s from one distribution, by the Philox4x32-10 generator.
///
/// ```no_run
/// # use kernel_assay::kernels::*;
/// # fn draw(context: &Context, encoder: &mut wgpu::CommandEncoder) -> Result<(), Error> {
/// let sampler = Sampler::new(context, Distribution::Gamma { shape: 2.5, scale: 2.0 })?;
/// let out = context.zeros::<f32>(1000)?;
/// sampler.encode(encoder, &out, Draws { seed: 7, offset: 0, count: 1000 })?;
/// # Ok(()) }
/// ```
pub struct Sampler {
    planner: Planner,
    shader: Shader,
    /// `None` for a scalar distribution, whose threads each make four draws.
    categories: Option<usize>,
    exhausted: wgpu::Buffer,
}

impl Sampler {
    /// Every count up to this is an `f32`.
    pub const MAX_TRIALS: u32 = 1 << 24;
    /// Of a multinomial. A thread loops over them, and this many keep it well under any loop cap.
    pub const MAX_CATEGORIES: usize = 1024;
    /// Of a [`categorical`](Self::categorical). Every index below this is an `f32`.
    pub const MAX_WEIGHTS: usize = 1 << 24;

    /// Compiles the distribution's shader, and builds its table if it has one. That may take a few
    /// milliseconds, so keep the sampler for as long as its parameters stay the same.
    ///
    /// # Errors
    /// If a parameter is out of range.
    pub fn new(context: &Context, distribution: Distribution) -> Result<Self> {
        distribution.check()?;
        let mut planner = Planner::new(context);
        let shader = distribution.bind(&mut planner)?;
        Self::compiled(planner, shader, None)
    }

    /// Each draw is the index of one of `weights`, which need not sum to 1. An index whose weight
    /// is 0 is never drawn.
    ///
    /// A draw takes one look into a table, however many weights there are. The host builds that
    /// table now, in time that grows with their number, and it takes 8 to 16 bytes for each.
    ///
    /// # Errors
    /// If there are too many weights, or one is negative or not finite, or none is positive.
    pub fn categorical(context: &Context, weights: &[f32]) -> Result<Self> {
        total_weight(weights, Self::MAX_WEIGHTS)?;
        let mut planner = Planner::new(context);
        let shader = Shader::new(AliasTable::categorical(weights).bind(&mut planner)?);
        Self::compiled(planner, shader, None)
    }

    /// Counts of `trials` choices among categories, whose `weights` need not sum to 1. Each draw is
    /// a count for every category in turn.
    ///
    /// # Errors
    /// If there are too many trials or categories, or a weight is negative, or none is positive.
    pub fn multinomial(context: &Context, weights: &[f32], trials: u32) -> Result<Self> {
        Self::check_trials(trials)?;
        Self::check_weights(weights)?;
        let shares = Vec::from_iter(
            conditional_shares(weights).into_iter().map(|pair| pair.map(|share| share as f32)),
        );
        let mut planner = Planner::new(context);
        planner.insert("shares", context.upload(&shares)?);
        planner.number("trials", trials.into());
        planner.count("categories", weights.len());
        Self::compiled(planner, Shader::new("sample/multinomial.wgsl"), Some(weights.len()))
    }

    fn check_trials(trials: u32) -> Result<()> {
        require!(
            trials <= Self::MAX_TRIALS,
            "trials is from 0 to {}, not {trials}",
            Self::MAX_TRIALS
        );
        Ok(())
    }

    /// Refuses the weights that [`multinomial`](Self::multinomial) would.
    ///
    /// # Errors
    /// Names the rule that they break.
    pub fn check_weights(weights: &[f32]) -> Result<()> {
        const LEAST_SHARE: f64 = 1e-30;
        let total = total_weight(weights, Self::MAX_CATEGORIES)?;
        require!(
            weights
                .iter()
                .all(|weight| *weight == 0.0 || f64::from(*weight) >= LEAST_SHARE * total),
            "weights must be 0 or at least {LEAST_SHARE:e} of their sum"
        );
        Ok(())
    }

    fn compiled(mut planner: Planner, shader: Shader, categories: Option<usize>) -> Result<Self> {
        let exhausted = planner.scratch::<u32>("exhausted", 1)?;
        let shader = with_wide_products(planner.context.profile(), shader);
        planner.workgroups(&shader, 0)?;
        Ok(Self { planner, shader, categories, exhausted })
    }

    /// The same sampler with a generator that gives only the words 0 and 0xffffffff, in every
    /// combination over the first 2^18 draws. It shows what the rarest random words would do.
    #[must_use]
    pub fn with_extreme_words(self) -> Self {
        Self { shader: self.shader.with("EXTREME", true), ..self }
    }

    /// Records the making of `draws` into the start of `out`. It submits nothing and does not wait.
    /// The first call whose offset or count is not a multiple of 4 compiles one more shader.
    ///
    /// # Errors
    /// If `out` is too short, or lacks the usage `STORAGE`.
    pub fn encode(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        out: &wgpu::Buffer,
        draws: Draws,
    ) -> Result<()> {
        self.recording(out, draws).map(|recording| recording.encode(encoder))
    }

    /// The dispatch that [`encode`](Self::encode) records.
    ///
    /// # Errors
    /// As for `encode`.
    pub fn recording(
        &self,
        out: &wgpu::Buffer,
        Draws { seed, offset, count }: Draws,
    ) -> Result<Recording> {
        let values = count.saturating_mul(self.categories.unwrap_or(1));
        let out = self.planner.context.operand::<f32>("out", out, values)?;
        require!(offset.checked_add(count as u64).is_some(), "a stream ends after 2^64 draws");
        let lead = (offset % 4) as usize;
        let pass = match self.categories {
            Some(_) => self.planner.threads(&self.shader, count)?,
            None if count == 0 || (lead == 0 && count.is_multiple_of(4)) => {
                self.planner.threads(&self.shader, count / 4)?
            }
            None => {
                let ragged =
                    self.shader.clone().importing("sample/put_draws.wgsl", "sample/put_quad.wgsl");
                self.planner.threads(&ragged, (lead + count).div_ceil(4))?
            }
        };
        let (seed, first) = (
            wide_number(["seed_low", "seed_high"], seed),
            wide_number(["first_low", "first_high"], offset),
        );
        let numbers = [seed[0], seed[1], first[0], first[1], ("count", count as f64)];
        self.planner.bind(&[pass], &Call { buffers: &[("out", &out)], numbers: &numbers })
    }

    /// Checks that no draw so far has run out of attempts. WGSL loops must end, so rejection sampling
    /// gives up after a number that no working generator should ever reach.
    ///
    /// # Errors
    /// Says how many did.
    pub async fn check_attempts(&self) -> Result<()> {
        match self.planner.context.read::<u32>(&self.exhausted, 1).await?[0] {
            0 => Ok(()),
            loops => Err(Error::Device(format!("{loops} rejection loops ran out of attempts"))),
        }
    }
}

/// Refuses weights that give no law, or number more than `most`.
fn total_weight(weights: &[f32], most: usize) -> Result<f64> {
    require!(weights.len() <= most, "weights may number at most {most}, not {}", weights.len());
    let total: f64 = weights.iter().copied().map(f64::from).sum();
    require!(
        weights.iter().all(|weight| *weight >= 0.0) && total.is_finite() && total > 0.0,
        "weights must be finite and not negative, and one must be positive"
    );
    Ok(total)
}

fn with_wide_products(profile: &Profile, shader: Shader) -> Shader {
    match profile.features.contains(wgpu::Features::SHADER_INT64) {
        true => shader.importing("sample/wide_int64.wgsl", "sample/wide_halves.wgsl"),
        false => shader,
    }
}

/// A 64-bit number, as its low and high words.
fn wide_number([low, high]: [&'static str; 2], value: u64) -> [(&'static str, f64); 2] {
    [(low, (value as u32).into()), (high, ((value >> 32) as u32).into())]
}

#[test]
fn a_rejection_loop_that_runs_out_is_reported() {
    crate::backend::on_an_adapter(|gpu| {
        let sampler =
            Sampler::new(gpu.context(), Distribution::Gamma { shape: 0.1, scale: 1.0 }).unwrap();
        let sampler = Sampler { shader: sampler.shader.with_u32("MAX_BLOCKS", 1), ..sampler };
        let out = gpu.context().zeros::<f32>(1 << 16).unwrap();
        let recording =
            sampler.recording(&out, Draws { seed: 0, offset: 0, count: 1 << 16 }).unwrap();
        gpu.context().submit(&recording, |_| {}).unwrap();
        assert!(
            super::block_on(sampler.check_attempts()).unwrap_err().to_string().contains("ran out")
        );
    });
}

/// Each category's share of the weight from it on, and the share that is left.
pub(crate) fn conditional_shares(weights: &[f32]) -> Vec<[f64; 2]> {
    let mut later = 0.0;
    let share = |weight: &f32| {
        let (weight, rest) = (f64::from(*weight), later);
        later += weight;
        if weight == 0.0 { [0.0, 1.0] } else { [weight / later, rest / later] }
    };
    let mut shares: Vec<_> = weights.iter().rev().map(share).collect();
    shares.reverse();
    shares
}
