//! The sizes by which a kernel divides its work, around which its cases are chosen.

use naga::{AddressSpace, ArraySize, Expression, Literal, TypeInner};

use super::recipe::{Action, Pass, Recipe};
use crate::formula::Formula;
use crate::kernel::Sizing;

const TILES: std::ops::RangeInclusive<usize> = 2..=8192;
const MOST_TILES: usize = 6;

pub(super) fn sizing(recipe: &Recipe) -> Sizing {
    let passes =
        recipe.analysis.iter().chain(&recipe.steps).filter_map(|step| match &step.action {
            Action::Pass(pass) => Some(clues(pass)),
            Action::PrefixSum { .. } | Action::Copy { .. } => None,
        });
    let mut ranked: Vec<(usize, usize)> = (passes.flat_map(|clues| clues.into_iter().enumerate()))
        .flat_map(|(rank, sizes)| sizes.into_iter().map(move |size| (rank, size)))
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut tiles = Vec::new();
    for (_, size) in ranked {
        if TILES.contains(&size) && !tiles.contains(&size) && tiles.len() < MOST_TILES {
            tiles.push(size);
        }
    }
    tiles.sort_unstable();
    Sizing { tiles, domain: recipe.domain.clone() }
}

/// With the surest first: its workgroup's sides, the numbers in its grid, its integer constants, and
/// the lengths of its workgroup arrays.
fn clues(pass: &Pass) -> [Vec<usize>; 4] {
    // One that follows the case's sizes is no tile.
    let any = |(key, formula): &(String, Formula)| (key.clone(), formula.constant().unwrap_or(1.0));
    let specialised =
        pass.program.specialise(&pass.entry, &pass.constants.iter().map(any).collect());
    let module = specialised.as_ref().map_or(&pass.program.module, |(module, _)| module);
    let entry = module.entry_points.iter().filter(|entry| entry.name == pass.entry);
    let sides = entry.flat_map(|entry| entry.workgroup_size).map(|side| side as usize);
    let in_grid = pass.grid.extents.iter().flat_map(Formula::integers);
    let constants =
        module.constants.iter().filter_map(|(_, it)| match module.global_expressions[it.init] {
            Expression::Literal(Literal::U32(value)) => Some(value as usize),
            Expression::Literal(Literal::I32(value)) => value.try_into().ok(),
            _ => None,
        });
    let shared =
        module.global_variables.iter().filter(|(_, it)| it.space == AddressSpace::WorkGroup);
    let lengths = shared.filter_map(|(_, it)| match module.types[it.ty].inner {
        TypeInner::Array { size: ArraySize::Constant(len), .. } => Some(len.get() as usize),
        _ => None,
    });
    [sides.collect(), in_grid.collect(), constants.collect(), lengths.collect()]
}
