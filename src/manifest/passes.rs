//! The shaders that a manifest's passes run, whether or not they compile.

use std::collections::BTreeMap;

use super::Manifest;
use super::scope::Scope;
use super::tuning::{candidates, fixed_numbers};
use crate::error::Result;
use crate::shader_module::Program;
use crate::shader_text::ShaderText;
use crate::spec::{Dtype, Op};

pub(crate) struct ShaderPass {
    pub op: Op,
    pub kernel: String,
    pub text: ShaderText,
    pub entry: Option<String>,
    /// The overrides that are the same in every case, by name.
    pub constants: BTreeMap<String, f64>,
}

impl ShaderPass {
    pub fn compiles(&self) -> bool {
        Program::parse_with(&self.text.wgsl, naga::valid::Capabilities::all()).is_ok()
    }
}

impl Manifest {
    pub fn shader_passes(&self) -> Result<Vec<ShaderPass>> {
        let mut passes = Vec::new();
        for kernel in candidates(&self.file)?.iter().map(|it| it.kernel.get_ref()) {
            let op = self.file.with(&kernel.op, |name| name.parse())?;
            let raw = || kernel.pass.iter().map(|it| it.get_ref());
            for pass in raw() {
                let Some(text) = self.shader_of(pass)? else { continue };
                let mut scope = Scope::new(op, Dtype::F32);
                scope.fixed.extend(fixed_numbers(raw()).into_iter().chain(fixed_numbers([pass])));
                let fixed = pass.constants.iter().filter_map(|(name, value)| {
                    Some((name.get_ref().clone(), scope.formula(value).ok()?.constant()?))
                });
                passes.push(ShaderPass {
                    op,
                    kernel: kernel.name.get_ref().clone(),
                    text,
                    entry: pass.entry.as_ref().map(|name| name.get_ref().clone()),
                    constants: fixed.collect(),
                });
            }
        }
        Ok(passes)
    }
}
