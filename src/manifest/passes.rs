//! The shaders that a manifest's passes run, whether or not they compile.

use std::collections::BTreeMap;

use super::operands::Numbers;
use super::raw::RawManifest;
use super::scope::Scope;
use super::{Manifest, join};
use crate::backend::Program;
use crate::error::Result;
use crate::spec::{Dtype, Op};
use crate::text_file::{TextFile, strings};

pub(crate) struct ShaderPass {
    pub op: Op,
    pub kernel: String,
    pub files: Vec<TextFile>,
    pub entry: Option<String>,
    /// The overrides that are the same in every case, by name.
    pub constants: BTreeMap<String, f64>,
}

impl ShaderPass {
    pub fn compiles(&self) -> bool {
        Program::parse_with(&join(&self.files), naga::valid::Capabilities::all()).is_ok()
    }
}

impl Manifest {
    pub fn shader_passes(&self) -> Result<Vec<ShaderPass>> {
        let mut passes = Vec::new();
        for kernel in self.file.toml::<RawManifest>()?.kernel.iter().map(|it| it.get_ref()) {
            let op = self.file.with(&kernel.op, |name| name.parse())?;
            for pass in kernel.pass.iter().map(|it| it.get_ref()) {
                let Some(names) = &pass.shader else { continue };
                let fixed = pass.constants.iter().filter_map(|(name, value)| {
                    let formula = Scope::new(op, Dtype::F32).formula(value).ok()?;
                    Some((
                        name.get_ref().clone(),
                        formula.evaluate(&mut Numbers::new()).ok()?.real(),
                    ))
                });
                let names = strings(names.get_ref())?.into_iter();
                passes.push(ShaderPass {
                    op,
                    kernel: kernel.name.get_ref().clone(),
                    files: names.map(|name| self.shaders[name].clone()).collect(),
                    entry: pass.entry.as_ref().map(|name| name.get_ref().clone()),
                    constants: fixed.collect(),
                });
            }
        }
        Ok(passes)
    }
}
