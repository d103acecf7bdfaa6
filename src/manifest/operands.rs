//! One case's numbers, as formulas take them.

use std::collections::HashMap;

use super::formula::Number;
use crate::op::{Problem, Window};
use crate::scalar::Scalar;

pub(super) type Numbers = HashMap<&'static str, Number>;

pub(super) fn numbers<T: Scalar>(problem: &Problem<T>) -> Numbers {
    let numbers = problem.operands().numbers();
    let whole = numbers.whole.into_iter().map(|(name, count)| (name, count.into()));
    whole.chain(numbers.real.into_iter().map(|(name, real)| (name, Number::Real(real)))).collect()
}

/// A kernel that `can_seek` is told where in its seed's stream the window begins.
pub(super) fn window_numbers(window: Window, can_seek: bool) -> [(&'static str, Number); 4] {
    let seed = if can_seek { window.seed } else { window.own_seed() };
    [
        ("count", window.count.into()),
        ("seed", Number::Whole(seed.into())),
        ("seed_high", Number::Whole((seed >> 32).into())),
        ("first", Number::Whole(window.first.into())),
    ]
}
