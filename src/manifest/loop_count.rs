//! A copy of a user's shader that counts its loop iterations, to test what its manifest declares.

use std::collections::BTreeSet;

use naga::{Block, ResourceBinding, Statement};

use super::recipe::{Action, Argument, Pass, Recipe, Scratch};
use super::reflect::Elements;
use crate::formula::Formula;
use crate::shader_module::{Program, blocks_in};

/// The scratch buffer whose one word is set by any invocation that reaches the count. A manifest
/// cannot give a buffer this name.
pub(super) const FLAG: &str = "loops reach";

/// `None` if the copy does not compile.
pub(super) fn counting_to(iterations: u64, recipe: &Recipe) -> Option<Recipe> {
    let mut recipe = recipe.clone();
    recipe.scratch.insert(FLAG.into(), Scratch { len: Formula::whole(1), stride: 4 });
    for step in recipe.analysis.iter_mut().chain(&mut recipe.steps) {
        if let Action::Pass(pass) = &mut step.action {
            add_counter(pass, iterations)?;
        }
    }
    Some(recipe)
}

fn add_counter(pass: &mut Pass, iterations: u64) -> Option<()> {
    let Program { module, source, .. } = &*pass.program;
    let functions = module.functions.iter().map(|(_, function)| function);
    let mut starts = BTreeSet::new();
    for function in functions.chain(module.entry_points.iter().map(|entry| &entry.function)) {
        find_loops(&function.body, &mut starts);
    }
    let bodies = starts.into_iter().map(|start| Some(start + source[start..].find('{')? + 1));
    let mut source = source.clone();
    for body in bodies.collect::<Option<BTreeSet<_>>>()?.into_iter().rev() {
        source.insert_str(body, "kernel_assay_count();");
    }
    let places = || module.global_variables.iter().filter_map(|(_, global)| global.binding);
    let mut candidates = (0..).map(|binding| ResourceBinding { group: 0, binding });
    let place = candidates.find(|free| places().all(|taken| taken != *free))?;
    source += &format!(
        "
        @group(0) @binding({}) var<storage, read_write> kernel_assay_flag: atomic<u32>;
        var<private> kernel_assay_iterations: u32;
        fn kernel_assay_count() {{
            kernel_assay_iterations++;
            if kernel_assay_iterations == {iterations}u {{ atomicStore(&kernel_assay_flag, 1u); }}
        }}",
        place.binding
    );
    let program = Program::parse(&source).ok()?;
    let entry = program.module.entry_points.iter().position(|entry| entry.name == pass.entry)?;
    let (flag, _) =
        program.module.global_variables.iter().find(|(_, global)| global.binding == Some(place))?;
    if !program.info.get_entry_point(entry)[flag].is_empty() {
        let scalar = Some(naga::Scalar::U32);
        let elements =
            Elements { stride: 4, least_bytes: 4, scalar, is_atomic: true, has_open_length: false };
        let flag = Argument::Buffer {
            name: FLAG.into(),
            elements,
            is_writable: true,
            is_length_read: false,
        };
        pass.variables.push((Some(place), flag));
        pass.program = program.into();
    }
    Some(())
}

/// Adds where each loop of `block` starts in the source.
fn find_loops(block: &Block, starts: &mut BTreeSet<usize>) {
    for (statement, span) in block.span_iter() {
        if let Statement::Loop { .. } = statement {
            starts.extend(span.to_range().map(|range| range.start));
        }
        blocks_in(statement).into_iter().for_each(|block| find_loops(block, starts));
    }
}
