//! What an entry point and the functions that it calls do, as evidence for `init`'s guesses.

use std::collections::HashSet;

use naga::valid::FunctionInfo;
use naga::{AddressSpace, Binding, BuiltIn, Expression, Function, Module, Statement, TypeInner};

use crate::shader_module::{Program, blocks_in};

#[derive(Default)]
pub(super) struct Usage<'a> {
    pub has_loop: bool,
    /// Whether its threads pool their work: by workgroup memory, atomics or subgroups.
    cooperates: bool,
    has_one_thread: bool,
    builtins: HashSet<BuiltIn>,
    /// A variable's name for each place that indexes it.
    indexed: Vec<&'a str>,
}

impl<'a> Usage<'a> {
    pub fn of(program: &'a Program, entry: &str) -> Self {
        let Program { module, info, .. } = program;
        let index = module.entry_points.iter().position(|one| one.name == entry);
        let index = index.expect("`Source::entry` found it");
        let (entry, entry_info) = (&module.entry_points[index], info.get_entry_point(index));
        let mut globals = module.global_variables.iter();
        let mut usage = Self {
            cooperates: globals.any(|(handle, global)| {
                global.space == AddressSpace::WorkGroup && !entry_info[handle].is_empty()
            }),
            has_one_thread: entry.workgroup_size == [1; 3]
                && entry.workgroup_size_overrides.is_none(),
            ..Self::default()
        };
        usage.note_expressions(module, &entry.function, entry_info);
        let (mut blocks, mut called) = (vec![&entry.function.body], HashSet::new());
        while let Some(block) = blocks.pop() {
            for statement in block.iter() {
                blocks.extend(blocks_in(statement));
                match *statement {
                    Statement::Loop { .. } => usage.has_loop = true,
                    Statement::Atomic { .. }
                    | Statement::SubgroupBallot { .. }
                    | Statement::SubgroupGather { .. }
                    | Statement::SubgroupCollectiveOperation { .. } => usage.cooperates = true,
                    Statement::Call { function, .. } if called.insert(function) => {
                        usage.note_expressions(
                            module,
                            &module.functions[function],
                            &info[function],
                        );
                        blocks.push(&module.functions[function].body);
                    }
                    _ => {}
                }
            }
        }
        usage
    }

    fn note_expressions(&mut self, module: &'a Module, function: &Function, info: &FunctionInfo) {
        for (handle, expression) in function.expressions.iter() {
            let binding = match *expression {
                Expression::FunctionArgument(at) if info[handle].ref_count > 0 => {
                    function.arguments[at as usize].binding.as_ref()
                }
                Expression::AccessIndex { base, index } => {
                    match info[base].ty.inner_with(&module.types) {
                        TypeInner::Struct { members, .. } => {
                            members[index as usize].binding.as_ref()
                        }
                        _ => None,
                    }
                }
                Expression::Access { base, .. } => {
                    // A struct may wrap the array.
                    let variable = match function.expressions[base] {
                        Expression::AccessIndex { base, .. } => base,
                        _ => base,
                    };
                    if let Expression::GlobalVariable(global) = function.expressions[variable] {
                        self.indexed.extend(module.global_variables[global].name.as_deref());
                    }
                    None
                }
                _ => None,
            };
            if let Some(Binding::BuiltIn(builtin)) = binding {
                self.builtins.insert(*builtin);
            }
        }
    }

    pub fn reads(&self, builtin: BuiltIn) -> bool {
        self.builtins.contains(&builtin)
    }

    pub fn times_indexed(&self, variable: &str) -> usize {
        self.indexed.iter().filter(|name| **name == variable).count()
    }

    /// Whether several threads seem to work on one row.
    pub fn shares_rows(&self) -> bool {
        let own_ids = [
            BuiltIn::GlobalInvocationId,
            BuiltIn::LocalInvocationId,
            BuiltIn::LocalInvocationIndex,
        ];
        self.cooperates || !(self.has_one_thread || own_ids.into_iter().any(|id| self.reads(id)))
    }
}
