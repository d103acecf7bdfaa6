//! Pipelines of users' shaders. They are compiled as they are, with all of wgpu's safety checks on.

use std::sync::Arc;

use super::Gpu;
use crate::backend::JobError;
use crate::kernels::engine::Pipeline;
use crate::shader_module::{Constants, Program, SHADER_FEATURES, on_a_deep_stack};

impl Gpu {
    pub(crate) fn foreign_pipeline(
        &self,
        program: &Program,
        entry: &str,
        constants: &Constants,
    ) -> Result<Arc<Pipeline>, JobError> {
        /// Constants may follow the input's size, so that every case has a pipeline of its own.
        const MOST_KEPT: usize = 512;
        let key = format!("{} {entry} {constants:?}", program.hash);
        if let Some(pipeline) = self.foreign_pipelines.borrow().get(&key) {
            return Ok(pipeline.clone());
        }
        let mut needed = SHADER_FEATURES.iter().filter(|(.., it)| program.needs.contains(*it));
        if let Some((feature, ..)) = needed.find(|(feature, ..)| !self.info.has(feature)) {
            return Err(JobError::Unsupported(format!("the device has no {feature}")));
        }
        let (module, info) = program.specialise(entry, constants).map_err(JobError::Failed)?;
        let constants: Vec<_> = constants.iter().map(|(key, value)| (&**key, *value)).collect();
        let options =
            wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let (context, source) = (&self.context, &program.source);
        let link = || Pipeline::link(context, entry, source, (&module, &info), entry, options);
        let pipeline =
            Arc::new(self.reported(on_a_deep_stack(source, link).map_err(JobError::Failed)?)?);
        let mut kept = self.foreign_pipelines.borrow_mut();
        if kept.len() == MOST_KEPT {
            kept.clear();
        }
        kept.insert(key, pipeline.clone());
        Ok(pipeline)
    }
}
