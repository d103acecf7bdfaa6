//! Random streams that are the same on any machine and thread count.

use rand::SeedableRng;
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};

/// Named, because `StdRng` may change between versions of rand.
pub(crate) type Rng = rand_pcg::Pcg64Mcg;

/// A family of generators, one per block of work, so that threads never share one.
#[derive(Clone, Copy)]
pub(crate) struct Stream(u64);

impl Stream {
    pub fn new(seed: u64, purpose: &str) -> Self {
        Self(xxh3_64_with_seed(purpose.as_bytes(), seed))
    }

    /// An unrelated stream for one part of this one's purpose.
    pub fn fork(self, purpose: &str) -> Self {
        Self::new(self.0, purpose)
    }

    pub fn block(self, index: usize) -> Rng {
        Rng::from_seed(xxh3_128_with_seed(&(index as u64).to_le_bytes(), self.0).to_le_bytes())
    }

    /// `len` independent draws.
    pub fn draws<V>(self, len: usize, draw: impl Fn(&mut Rng) -> V + Sync) -> Vec<V>
    where
        V: bytemuck::Zeroable + Send,
    {
        let mut values = bytemuck::zeroed_vec(len);
        values.par_chunks_mut(1 << 16).enumerate().for_each(|(index, block)| {
            let mut rng = self.block(index);
            block.fill_with(|| draw(&mut rng));
        });
        values
    }
}
