//! The inputs that a suite gives an operation that is data.

use super::{Size, Trial, pairwise};
use crate::error::{Error, Result, ensure};
use crate::kernel::{KernelInfo, Sizing};
use crate::op::{AnyInput, ArrayInput, Declaration, Definition, Mode};
use crate::spec::{Op, split_spec, unknown};

const SETS: [&str; 3] = ["listed", "tiles", "timed"];
/// Sizes that nobody listed stop at this much work.
const MOST_TILE_WORK: u64 = 1 << 23;
/// They tell an element that is lost from one that is misplaced, or rescaled too late.
const TILE_MODES: [Mode; 3] = [Mode::Exact, Mode::Uniform, Mode::Ascending];

/// `item` names a set of the cases of each operation that one of `kernels` has, or is `op:input`.
pub(super) fn trials(item: &str, kernels: &[KernelInfo<'_>]) -> Result<Vec<Trial>> {
    if item.contains(':') {
        let (op, input) = split_spec(item);
        let op: Op = op.parse()?;
        let other = || Error::Invalid(format!("{op} takes `matrices` or `samplers`, not `arrays`"));
        return Ok(vec![trial(ArrayInput::read(
            op.declaration().ok_or_else(other)?.definition,
            input,
        )?)]);
    }
    if !SETS.contains(&item) {
        return Err(unknown("set of arrays", item, SETS));
    }
    let mut ops: Vec<Op> = kernels.iter().map(|kernel| kernel.op).collect();
    ops.sort();
    ops.dedup();
    let mut trials = Vec::new();
    for declaration in ops.into_iter().filter_map(Op::declaration) {
        let definition = declaration.definition;
        match item {
            "listed" => {
                let (inputs, Definition { op, place, .. }) = (listed(declaration), definition);
                ensure!(
                    !inputs.is_empty(),
                    "{place}: the `domain` of {op} rules out all its listed sizes"
                );
                trials.extend(inputs.into_iter().map(trial));
            }
            "timed" => trials.extend(timed(declaration)),
            _ => {
                for kernel in kernels.iter().filter(|kernel| kernel.op == definition.op) {
                    let for_it = |input| Trial {
                        kernels: Some([kernel.name.into()].into()),
                        ..trial(input)
                    };
                    let inputs = kernel.sizing.map(|sizing| {
                        [around_tiles(definition, sizing), in_place_of_listed(declaration, sizing)]
                            .concat()
                    });
                    trials.extend(inputs.into_iter().flatten().map(for_it));
                }
            }
        }
    }
    Ok(trials)
}

fn trial(input: ArrayInput) -> Trial {
    let (dtype, input) = (input.definition.dtypes[0], AnyInput::Arrays(input));
    Trial { input, dtype, timed: false, sweep: None, kernels: None, size: None, is_long_scan: None }
}

/// Each pair of listed sizes and modes with the parameters at their first values, which every kernel
/// takes, and then each pair of sizes and parameters.
fn listed(Declaration { definition, cases, .. }: &Declaration) -> Vec<ArrayInput> {
    let Definition { sizes, parameters, modes, .. } = definition;
    let lens: Vec<usize> = sizes.iter().map(|size| size.values.len()).collect();
    let at_sizes = |chosen: &[usize], mode| {
        ArrayInput::new(
            definition,
            sizes.iter().zip(chosen).map(|(size, at)| size.values[*at]).collect(),
            mode,
        )
    };
    let with_modes = pairwise::cover(&[&lens[..], &[modes.len()]].concat());
    let mut inputs: Vec<_> =
        with_modes.iter().map(|it| at_sizes(it, modes[it[lens.len()]])).collect();
    if parameters.iter().any(|parameter| parameter.values.len() > 1) {
        let all: Vec<usize> =
            lens.iter().copied().chain(parameters.iter().map(|it| it.values.len())).collect();
        inputs.extend(pairwise::cover(&all).iter().map(|chosen| {
            ArrayInput::with_parameters(
                at_sizes(chosen, plain_mode(definition)),
                parameters
                    .iter()
                    .zip(&chosen[lens.len()..])
                    .map(|(it, at)| it.values[*at])
                    .collect(),
            )
        }));
    }
    inputs.retain(|input| input.check_domain().is_ok());
    inputs.extend(cases.iter().cloned());
    inputs.sort_by_cached_key(ArrayInput::work);
    inputs
}

fn plain_mode(definition: &Definition) -> Mode {
    if definition.modes.contains(&Mode::Uniform) { Mode::Uniform } else { definition.modes[0] }
}

/// Where the operation names none, the largest of its listed sizes.
fn timed(declaration: &Declaration) -> Vec<Trial> {
    let Declaration { definition, timed, large_timed, .. } = declaration;
    let largest = || {
        let sizes = definition.sizes.iter().filter_map(|size| size.values.iter().max().copied());
        let largest = ArrayInput::new(definition, sizes.collect(), plain_mode(definition));
        let sizes = listed(declaration).into_iter().chain([largest]).rfind(ArrayInput::is_sound);
        sizes.map(|it| ArrayInput::new(definition, it.sizes, plain_mode(definition)))
    };
    let small = if timed.is_empty() { Vec::from_iter(largest()) } else { timed.clone() };
    let large = if large_timed.is_empty() { small.clone() } else { large_timed.clone() };
    let at = |size| move |input| Trial { timed: true, size: Some(size), ..trial(input) };
    small.into_iter().map(at(Size::Small)).chain(large.into_iter().map(at(Size::Large))).collect()
}

/// Each size in turn, and then all of them, just under, at and past each of a kernel's tile sizes.
fn around_tiles(definition: &'static Definition, sizing: &Sizing) -> Vec<ArrayInput> {
    let free = free_axes(definition);
    let modest = definition.sizes.iter().map(|size| {
        let least = size.values.iter().filter(|value| **value > 1).min();
        *least.unwrap_or(&size.values[0])
    });
    let modest: Vec<usize> = modest.collect();
    let mut modes: Vec<Mode> =
        TILE_MODES.into_iter().filter(|it| definition.modes.contains(it)).collect();
    modes.extend(modes.is_empty().then_some(definition.modes[0]));
    let mut inputs = Vec::new();
    for &tile in &sizing.tiles {
        // Past its square, a second level of partial results overflows a workgroup too.
        let two_levels = definition.states_its_work().then_some(tile * tile + 1);
        for size in [tile - 1, tile, tile + 1, 2 * tile + 1].into_iter().chain(two_levels) {
            for axes in free.chunks(1).chain((free.len() > 1).then_some(&free[..])) {
                let mut input =
                    ArrayInput::new(definition, modest.clone(), modes[inputs.len() % modes.len()]);
                axes.iter().for_each(|axis| input.sizes[*axis] = size);
                inputs.extend(nudged(&input, sizing).filter(|it| it.work() <= MOST_TILE_WORK));
            }
        }
    }
    inputs
}

/// For each listed input that a kernel's domain rules out, one like it, so that its values are still tried.
fn in_place_of_listed(declaration: &Declaration, sizing: &Sizing) -> Vec<ArrayInput> {
    let ruled_out = listed(declaration).into_iter().filter(|it| !sizing.takes(&mut it.numbers()));
    let like = |input: ArrayInput| {
        nudged(&input, sizing)
            .filter(|it| it.work() <= MOST_TILE_WORK.max(input.work().saturating_mul(2)))
    };
    ruled_out.filter_map(like).collect()
}

fn free_axes(definition: &Definition) -> Vec<usize> {
    (0..definition.sizes.len()).filter(|axis| !definition.sizes[*axis].is_fixed).collect()
}

/// The input itself if the operation and the kernel take it. Or else the least that they take of those
/// whose sizes are rounded up to a multiple of something or to a power of 2, if need be with one set to 1.
fn nudged(input: &ArrayInput, sizing: &Sizing) -> Option<ArrayInput> {
    let free = free_axes(input.definition);
    let is_taken = |input: &ArrayInput| sizing.takes(&mut input.numbers()) && input.is_sound();
    let least_rounded = |input: ArrayInput| {
        if is_taken(&input) {
            return Some(input);
        }
        let multiples = [2, 4, 8, 16, 32, 64].iter().chain(&sizing.tiles).map(Some).chain([None]);
        let subsets =
            |multiple| (1..1_u32 << free.len().min(5)).map(move |subset| (multiple, subset));
        let rounded = |(multiple, subset): (Option<&usize>, u32)| {
            let mut rounded = input.clone();
            for (_, &axis) in free.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 == 1) {
                let size = input.sizes[axis];
                rounded.sizes[axis] =
                    multiple.map_or(size.next_power_of_two(), |it| size.next_multiple_of(*it));
            }
            rounded
        };
        multiples.flat_map(subsets).map(rounded).filter(is_taken).min_by_key(ArrayInput::work)
    };
    let flattened = free.iter().map(|axis| {
        let mut flat = input.clone();
        flat.sizes[*axis] = 1;
        flat
    });
    [input.clone()].into_iter().chain(flattened).find_map(least_rounded)
}
