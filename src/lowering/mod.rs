//! From naga's IR to a [`Program`]. An error names what cannot be interpreted.

pub(crate) mod arithmetic;
mod built_in;
mod expression;
mod layout;
mod packing;
mod pointer;
pub(crate) mod program;
mod statement;
mod subgroup;

use std::collections::{BTreeMap, HashMap};

pub(crate) use layout::path_to;
use naga::valid::{FunctionInfo, GlobalUse, ModuleInfo};
use naga::{
    AddressSpace, Binding, BuiltIn, Expression, GlobalVariable, Handle, Module, Scalar, Span, Type,
    TypeInner,
};

use self::arithmetic::{Arithmetic, Function, all_bits, rounded};
use self::pointer::{Pointer, Root};
use self::program::{Constant, MOST_SITES, Op, Program, Register, Site, SiteId, Variable};
use crate::source_map::SourceMap;

/// Each takes 8 bytes for every invocation of a workgroup.
const MOST_REGISTERS: usize = 1 << 16;
/// Inlining can make a short shader very long.
const MOST_OPS: usize = 1 << 20;

type Result<V> = std::result::Result<V, String>;

/// The registers of a value's scalars, in the order in which memory has them.
type Scalars = Vec<Register>;

#[derive(Clone)]
enum Value {
    Scalars(Scalars),
    Pointer(Pointer),
}

struct Lowering<'a> {
    module: &'a Module,
    info: &'a ModuleInfo,
    program: Program,
    /// The first free register. They are taken and given back like a stack, block by block.
    free: Register,
    /// The first register of each run of constants.
    constants: HashMap<Vec<Constant>, Register>,
    globals: HashMap<Handle<GlobalVariable>, Pointer>,
    /// Each is computed once, ahead of the entry point. One with no value is an error where it is used.
    overrides: Vec<Result<Register>>,
    /// Of the statement being lowered.
    span: Span,
    /// The first operation of each statement, by the bytes of its text.
    statements: BTreeMap<(usize, usize), Vec<usize>>,
}

/// One inlined call of a function. The default is the scope of the module's own expressions.
#[derive(Default)]
struct Frame<'a> {
    function: Option<(&'a naga::Function, &'a FunctionInfo)>,
    arguments: Vec<Value>,
    locals: Vec<Pointer>,
    values: HashMap<Handle<Expression>, Value>,
    result: Register,
    /// Jumps that do not know their target yet.
    returns: Vec<usize>,
    breaks: Vec<usize>,
    continues: Vec<usize>,
}

/// The overrides named in `open` get their values when the program is run.
pub(crate) fn lower(
    module: &Module,
    info: &ModuleInfo,
    entry: &str,
    open: &[&str],
    source: SourceMap,
) -> Result<Program> {
    let index = module.entry_points.iter().position(|one| one.name == entry);
    let index = index.ok_or_else(|| format!("a shader with no entry point `{entry}`"))?;
    let (entry, uses) = (&module.entry_points[index], info.get_entry_point(index));
    let program = Program {
        source,
        types: module.types.clone(),
        workgroup_size: entry.workgroup_size,
        ops: Vec::new(),
        registers: 0,
        constants: Vec::new(),
        built_ins: Vec::new(),
        variables: Vec::new(),
        sites: Vec::new(),
        statements: BTreeMap::new(),
        has_atomics: false,
        has_subgroups: false,
        zeroes_workgroup_memory: true,
    };
    let (constants, globals, overrides, span, statements) = Default::default();
    let mut lowering = Lowering {
        module,
        info,
        program,
        free: 0,
        constants,
        globals,
        overrides,
        span,
        statements,
    };
    lowering.evaluate_overrides(open);
    let arguments = entry.function.arguments.iter();
    let arguments =
        arguments.map(|one| Value::Scalars(lowering.input(one.ty, one.binding.as_ref())));
    let arguments = arguments.collect();
    for (handle, _) in module.global_variables.iter().filter(|(one, _)| !uses[*one].is_empty()) {
        let pointer = lowering.declare(handle, uses[handle])?;
        lowering.globals.insert(handle, pointer);
    }
    lowering.inline(&entry.function, uses, arguments)?;
    lowering.push(Op::End);
    let Lowering { mut program, statements, .. } = lowering;
    for ((start, end), ops) in statements {
        program.statements.insert(program.source.place((start..end).into()), ops);
    }
    Ok(program)
}

impl<'a> Lowering<'a> {
    fn evaluate_overrides(&mut self, open: &[&str]) {
        for (_, declared) in self.module.overrides.iter() {
            let name = declared.name.as_deref().unwrap_or_default();
            let value = match (open.iter().position(|one| *one == name), declared.init) {
                (Some(place), _) => Ok(self.table(vec![Constant::Override(place)])),
                (None, Some(init)) => self.module_constant(init).map(|value| value[0]),
                (None, None) => Err(format!("the override `{name}`, which has no value")),
            };
            self.overrides.push(value);
        }
    }

    fn input(&mut self, ty: Handle<Type>, binding: Option<&Binding>) -> Scalars {
        match (binding, self.inner(ty)) {
            (Some(&Binding::BuiltIn(built_in)), inner) => {
                use BuiltIn::{NumSubgroups, SubgroupId, SubgroupInvocationId, SubgroupSize};
                self.program.has_subgroups |= matches!(
                    built_in,
                    NumSubgroups | SubgroupId | SubgroupInvocationId | SubgroupSize
                );
                let first = self.fresh(3);
                self.program.built_ins.push((built_in, first));
                (first..).take(self.scalar_count(inner)).collect()
            }
            (_, TypeInner::Struct { members, .. }) => {
                members.iter().flat_map(|one| self.input(one.ty, one.binding.as_ref())).collect()
            }
            _ => Vec::new(),
        }
    }

    fn declare(&mut self, handle: Handle<GlobalVariable>, uses: GlobalUse) -> Result<Pointer> {
        let GlobalVariable { name, space, binding, ty, init, .. } =
            self.module.global_variables[handle].clone();
        let name = name.unwrap_or_default();
        match (space, self.inner(ty)) {
            (AddressSpace::Handle, _) => Err(format!("textures or samplers, such as `{name}`")),
            (_, TypeInner::BindingArray { .. }) => Err(format!("binding arrays, such as `{name}`")),
            (AddressSpace::Private, _) => {
                let initial = init.map(|init| self.module_constant(init)).transpose()?;
                self.local(&name, ty, initial)
            }
            (_, inner) => {
                let root = Root::Variable(self.program.variables.len());
                let pointer = self.pointer_to(root, &name);
                self.program.variables.push(Variable {
                    name,
                    space,
                    binding,
                    ty,
                    bytes: inner.size(self.module.to_ctx()) as usize,
                    grain: self.grain(inner),
                    is_written: uses.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC),
                });
                Ok(pointer)
            }
        }
    }

    /// A variable in registers, which is zero unless it has an `initial` value.
    fn local(&mut self, name: &str, ty: Handle<Type>, initial: Option<Scalars>) -> Result<Pointer> {
        let initial = initial.map_or_else(|| self.zero_value(ty), Ok)?;
        let first = self.fresh(initial.len());
        self.assign(first, &initial);
        self.check_size()?;
        Ok(self.pointer_to(Root::Registers(first..self.free), name))
    }

    /// Returns the function's result.
    fn inline(
        &mut self,
        function: &'a naga::Function,
        info: &'a FunctionInfo,
        arguments: Vec<Value>,
    ) -> Result<Scalars> {
        let count =
            function.result.as_ref().map_or(Ok(0), |result| self.register_count(result.ty))?;
        let (result, end) = (self.fresh(count), self.free);
        let mut frame =
            Frame { function: Some((function, info)), arguments, result, ..Frame::default() };
        for (_, local) in function.local_variables.iter() {
            let initial = local.init.map(|init| self.scalars(&mut frame, init)).transpose()?;
            let name = local.name.as_deref().unwrap_or_default();
            frame.locals.push(self.local(name, local.ty, initial)?);
        }
        self.block(&mut frame, &function.body)?;
        self.land(frame.returns);
        self.free = end;
        Ok((result..end).collect())
    }

    fn check_size(&self) -> Result<()> {
        let Program { registers, constants, ops, sites, .. } = &self.program;
        if registers + constants.len() > MOST_REGISTERS {
            return Err(too_many_registers());
        }
        if ops.len() > MOST_OPS || sites.len() > MOST_SITES {
            return Err("a shader this long once its calls are inlined".into());
        }
        Ok(())
    }

    fn inner(&self, ty: Handle<Type>) -> &'a TypeInner {
        &self.module.types[ty].inner
    }

    fn expressions(&self, frame: &Frame<'a>) -> &'a naga::Arena<Expression> {
        frame
            .function
            .map_or(&self.module.global_expressions, |(function, _)| &function.expressions)
    }

    fn type_of(&self, frame: &Frame<'a>, expression: Handle<Expression>) -> &'a TypeInner {
        let of_module = || &self.info[expression];
        frame
            .function
            .map_or_else(of_module, |(_, info)| &info[expression].ty)
            .inner_with(&self.module.types)
    }

    fn scalar_of(&self, frame: &Frame<'a>, expression: Handle<Expression>) -> Scalar {
        self.type_of(frame, expression).scalar().expect("naga has checked the operand's type")
    }

    /// Returns its index.
    fn push(&mut self, op: Op) -> usize {
        self.program.ops.push(op);
        self.program.ops.len() - 1
    }

    /// Makes these jumps and branches go to the next operation.
    fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        let next = self.program.ops.len();
        for jump in jumps {
            if let Op::Jump(target) | Op::Branch { otherwise: target, .. } =
                &mut self.program.ops[jump]
            {
                *target = next;
            }
        }
    }

    /// The first of `count` consecutive registers.
    fn fresh(&mut self, count: usize) -> Register {
        self.free += count as Register;
        self.program.registers = self.program.registers.max(self.free as usize);
        self.free - count as Register
    }

    /// The first of some consecutive registers that hold these.
    fn table(&mut self, constants: Vec<Constant>) -> Register {
        *self.constants.entry(constants).or_insert_with_key(|constants| {
            self.program.constants.extend(constants.iter().rev());
            -(self.program.constants.len() as Register)
        })
    }

    fn bits(&mut self, bits: u64) -> Register {
        self.table(vec![Constant::Bits(bits)])
    }

    fn number(&mut self, value: f64, scalar: Scalar) -> Register {
        match scalar.kind {
            naga::ScalarKind::Float => {
                self.table(vec![Constant::Real(rounded(value, scalar), scalar)])
            }
            _ => self.bits(value as i64 as u64 & all_bits(scalar)),
        }
    }

    fn site(&mut self, span: Span, name: &str, is_atomic: bool) -> SiteId {
        let span = if span.is_defined() { span } else { self.span };
        self.program.sites.push(Site { span, name: name.into(), is_atomic });
        self.program.sites.len() as SiteId - 1
    }

    /// Takes one to three operands.
    fn compute(&mut self, function: Function, scalar: Scalar, operands: &[Register]) -> Register {
        let (to, arithmetic) = (self.fresh(1), Arithmetic::new(function, scalar));
        let from = std::array::from_fn(|at| *operands.get(at).unwrap_or(&operands[0]));
        self.push(Op::Compute { to, from, arithmetic });
        to
    }

    /// Computes component by component. An operand with one component goes with each of the others'.
    fn map(&mut self, function: Function, scalar: Scalar, operands: &[&[Register]]) -> Scalars {
        let count = operands.iter().map(|operand| operand.len()).max().unwrap_or(0);
        let component = |at| operands.iter().map(|one| one[at % one.len()]).collect::<Vec<_>>();
        (0..count).map(|at| self.compute(function, scalar, &component(at))).collect()
    }

    fn fold(&mut self, function: Function, scalar: Scalar, terms: &[Register]) -> Register {
        let combine = |total, term: &Register| self.compute(function, scalar, &[total, *term]);
        terms[1..].iter().fold(terms[0], combine)
    }

    fn select(
        &mut self,
        conditions: &[Register],
        accept: &[Register],
        reject: &[Register],
    ) -> Scalars {
        let choose = |(at, (&accept, &reject))| {
            let (to, condition) = (self.fresh(1), conditions[at % conditions.len()]);
            self.push(Op::Select { to, condition, accept, reject });
            to
        };
        accept.iter().zip(reject).enumerate().map(choose).collect()
    }

    /// Gives the registers from `to` on these values, in as few operations as their order allows.
    fn assign(&mut self, mut to: Register, mut values: &[Register]) {
        while let [from, rest @ ..] = values {
            let step = Register::from(rest.first() != Some(from));
            let count = (0..).zip(values).take_while(|(at, one)| **one == from + at * step).count();
            self.push(Op::Assign { to: to..to + count as Register, from: *from, step });
            (to, values) = (to + count as Register, &values[count..]);
        }
    }
}

fn too_many_registers() -> String {
    format!("an invocation that holds more than {MOST_REGISTERS} scalars")
}
