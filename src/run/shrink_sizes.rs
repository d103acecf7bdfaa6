//! Finds the least sizes, and the plainest values, at which a kernel of an operation that is data still
//! fails in the same way.

use std::time::{Duration, Instant};

use crate::op::{ArrayInput, Arrays, Mode};
use crate::record::Counterexample;

/// From the plainest on. A fault that needs a certain value may show only in its own mode.
const PLAIN_MODES: [Mode; 2] = [Mode::Ones, Mode::Exact];

/// `fails` gives the message of a failure with the cause that is wanted, and otherwise `None`.
pub(super) fn shrink_sizes(
    input: &ArrayInput,
    seed: u64,
    budget: Duration,
    fails: &mut dyn FnMut(Arrays) -> Option<String>,
) -> Option<Counterexample> {
    let message = fails(Arrays::new(input.clone(), seed))?;
    let mut search =
        Search { input: input.clone(), seed, message, start: Instant::now(), budget, fails };
    let is_minimal = search.run().is_some();
    let Search { input: least, message, .. } = search;
    Some(Counterexample {
        input: Some(least.to_string()),
        message,
        rows: least.sizes.first().copied().unwrap_or(1),
        cols: least.sizes.get(1).copied().unwrap_or(1),
        entries: least.elements() as usize,
        original_entries: input.elements() as usize,
        is_minimal,
        folder: None,
        law: None,
        sizes: Some([least.spell_sizes(), input.spell_sizes()]),
        listing: Arrays::new(least, seed).listing(),
        found_in: None,
    })
}

struct Search<'a> {
    input: ArrayInput,
    seed: u64,
    message: String,
    start: Instant,
    budget: Duration,
    fails: &'a mut dyn FnMut(Arrays) -> Option<String>,
}

/// Each of these returns `None` once the time is spent.
impl Search<'_> {
    fn run(&mut self) -> Option<()> {
        loop {
            let before = (self.input.sizes.clone(), self.input.mode);
            (0..before.0.len()).try_for_each(|axis| self.shorten(axis))?;
            let plainer = PLAIN_MODES.into_iter().take_while(|mode| *mode != before.1);
            for mode in plainer
                .filter(|mode| self.input.definition.modes.contains(mode))
                .collect::<Vec<_>>()
            {
                if self.adopt(|input| input.mode = mode)? {
                    break;
                }
            }
            if (&self.input.sizes, self.input.mode) == (&before.0, before.1) {
                return Some(());
            }
        }
    }

    fn adopt(&mut self, change: impl FnOnce(&mut ArrayInput)) -> Option<bool> {
        (self.start.elapsed() < self.budget).then_some(())?;
        let mut candidate = self.input.clone();
        change(&mut candidate);
        let is_sound = candidate.is_sound();
        let message =
            is_sound.then(|| (self.fails)(Arrays::new(candidate.clone(), self.seed))).flatten();
        Some(message.map(|message| (self.input, self.message) = (candidate, message)).is_some())
    }

    /// Goes up through the sizes at which faults tend to begin, and then bisects the last gap.
    fn shorten(&mut self, axis: usize) -> Option<()> {
        if self.input.definition.sizes[axis].is_fixed {
            return Some(());
        }
        let (longest, mut passing) = (self.input.sizes[axis], 0);
        let rising =
            [1].into_iter().chain((1..32).flat_map(|power| [1 << power, (1 << power) + 1]));
        for size in rising.take_while(|size| *size < longest) {
            if self.adopt(|input| input.sizes[axis] = size)? {
                break;
            }
            passing = size;
        }
        while passing + 1 < self.input.sizes[axis] {
            let middle = passing.midpoint(self.input.sizes[axis]);
            if !self.adopt(|input| input.sizes[axis] = middle)? {
                passing = middle;
            }
        }
        Some(())
    }
}

#[test]
fn each_size_comes_down_to_the_least_that_fails() {
    let definition = "matmul".parse::<crate::spec::Op>().unwrap().declaration().unwrap().definition;
    let input = ArrayInput::read(definition, "m=90,n=31,k=200@values=wide").unwrap();
    let mut fails = |arrays: Arrays| {
        (arrays.input.sizes[0] > 2 && arrays.input.sizes[2] > 24).then(String::new)
    };
    let found = shrink_sizes(&input, 0, Duration::MAX, &mut fails).unwrap();
    assert_eq!((found.is_minimal, found.input.unwrap()), (true, "m=3,n=1,k=25@values=ones".into()));
}
