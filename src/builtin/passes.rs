//! What a built-in kernel runs on one case, written down so that any WebGPU host can run it too.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value, json};

use crate::backend::{Device, JobError, submit_alone};
use crate::kernel::Kernel;
use crate::kernels::{Binding, Context, Dispatch, NamedBuffer, Step, block_on};
use crate::op::{Problem, Window};
use crate::scalar::Scalar;

pub(crate) struct ExportedFile {
    /// Within the export.
    pub path: String,
    pub about: &'static str,
    pub bytes: Vec<u8>,
}

/// What the steps so far have used.
#[derive(Default)]
struct Listing {
    buffers: Vec<(wgpu::Buffer, Value)>,
    shaders: Vec<(String, String)>,
    contents: Vec<ExportedFile>,
}

/// Runs `kernel` once, and returns passes.json with the shaders and buffers that it names. A
/// sampler makes the draws of `window`.
pub(crate) fn export_passes<T: Scalar>(
    kernel: &dyn Kernel<T>,
    device: &Device,
    problem: &Problem<T>,
    window: Window,
) -> Result<Vec<ExportedFile>, JobError> {
    let (gpu, mut job) = (device.gpu()?, kernel.prepare(device, problem)?);
    if let Some(sampler) = job.as_sampler() {
        sampler.seek(Window { count: window.count.min(sampler.largest_window()), ..window })?;
    } else if problem.product().is_some_and(|product| !product.beta.is_zero()) {
        job.reset(&problem.initial_output(0))?;
    }
    let listing = Arc::new(Mutex::new(Listing::default()));
    let (shared, context) = (listing.clone(), gpu.context().clone());
    let describe = move |step: &Step| {
        let described =
            shared.lock().unwrap_or_else(PoisonError::into_inner).step(&context, step)?;
        submit_alone(&context, step);
        Ok(described)
    };
    let steps = gpu.watch(describe, || job.analyse().and_then(|_| job.run(1)).map(drop))?;
    let Listing { buffers, shaders, mut contents } =
        std::mem::take(&mut *listing.lock().unwrap_or_else(PoisonError::into_inner));
    let buffers: Vec<Value> = buffers.into_iter().map(|(_, described)| described).collect();
    let passes = json!({ "variant": job.variant(), "buffers": buffers, "steps": steps });
    let about = "The assembled WGSL of each pass";
    contents.extend(shaders.into_iter().map(|(path, wgsl)| ExportedFile {
        path,
        about,
        bytes: wgsl.into(),
    }));
    let (about, bytes) = ("The kernel's buffers, and its steps in order", format!("{passes:#}\n"));
    contents.push(ExportedFile { path: "passes.json".into(), about, bytes: bytes.into() });
    Ok(contents)
}

impl Listing {
    fn step(&mut self, context: &Context, step: &Step) -> Result<Value, JobError> {
        Ok(match step {
            Step::Clear(target) => {
                json!({ "do": "clear", "buffer": self.buffer(context, target)? })
            }
            Step::Dispatch(dispatch) => {
                let bindings =
                    dispatch.bindings().iter().map(|one| self.binding(context, dispatch, one));
                let bindings = bindings.collect::<Result<Vec<_>, _>>()?;
                json!({
                    "do": "dispatch", "label": dispatch.label(), "shader": self.shader(dispatch),
                    "entry": "main", "workgroups": dispatch.workgroups(), "bindings": bindings,
                })
            }
        })
    }

    fn binding(
        &mut self,
        context: &Context,
        dispatch: &Dispatch,
        binding: &Binding,
    ) -> Result<Value, JobError> {
        let mut described = json!({
            "group": binding.group, "binding": binding.binding,
            "buffer": self.buffer(context, &binding.source)?, "written": dispatch.writes(binding),
        });
        if !binding.numbers.is_empty() {
            described["uniform"] = Value::from_iter(binding.numbers.iter().cloned());
        }
        Ok(described)
    }

    /// Its index. What it holds when a step first uses it is saved, unless that is all zeros.
    fn buffer(
        &mut self,
        context: &Context,
        NamedBuffer { name, buffer }: &NamedBuffer,
    ) -> Result<usize, JobError> {
        if let Some(index) = self.buffers.iter().position(|(known, _)| known == buffer) {
            return Ok(index);
        }
        let (index, bytes) =
            (self.buffers.len(), block_on(context.read::<u8>(buffer, buffer.size() as usize))?);
        let path =
            bytes.iter().any(|byte| *byte != 0).then(|| format!("buffers/{index}-{name}.bin"));
        self.buffers.push((
            buffer.clone(),
            json!({ "name": name, "bytes": bytes.len(), "contents": path }),
        ));
        let about = "What each buffer holds before its first use";
        self.contents.extend(path.map(|path| ExportedFile { path, about, bytes }));
        Ok(index)
    }

    fn shader(&mut self, dispatch: &Dispatch) -> String {
        let known = self.shaders.iter().position(|(_, source)| source == dispatch.source());
        let index = known.unwrap_or_else(|| {
            let file =
                Path::new(dispatch.label()).file_name().unwrap_or_default().to_string_lossy();
            let path = format!(
                "shaders/{}-{}.wgsl",
                self.shaders.len(),
                file.replace(" (", "-").replace(')', "")
            );
            self.shaders.push((path, dispatch.source().into()));
            self.shaders.len() - 1
        });
        self.shaders[index].0.clone()
    }
}
