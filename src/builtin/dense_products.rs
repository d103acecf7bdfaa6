//! `spmv`, `spmm` and `dsmm`, and the first two on a transposed copy.

use super::{REPRODUCIBLE, any_plan, input_matrix, partition_of, schedule_of, variant_of};
use crate::backend::{Bindings, Elapsed, Gpu, JobError};
use crate::kernel::{ClosureKernel, Job, Partition, Prepared, product_of};
use crate::kernels::{
    DeviceCsr, Dispatch, Dsmm, Options, Spmm, SpmmVariant, Spmv, SpmvVariant, Transposed, block_on,
};
use crate::op::{Output, Problem, Product};
use crate::scalar::Scalar;
use crate::spec::{Op, Platform};

#[derive(Clone, Copy)]
enum Variant {
    Spmv(SpmvVariant),
    Spmm(SpmmVariant),
    Dsmm(SpmmVariant),
}

#[derive(Clone, Copy)]
struct Request {
    variant: Variant,
    calls: u64,
    is_reproducible: bool,
}

impl Request {
    fn options<V>(self, variant: V) -> Options<V> {
        let options = Options::variant(variant).calls(self.calls);
        if self.is_reproducible { options.reproducible() } else { options }
    }
}

enum Plan<T> {
    Spmv(Spmv<T>),
    Spmm(Spmm<T>),
    Dsmm(Dsmm<T>),
}

pub(super) fn kernels<T: Scalar>() -> Vec<ClosureKernel<T>> {
    let reproducible = kernel(Variant::Spmv(SpmvVariant::Auto), true);
    let wide = |kind: fn(SpmmVariant) -> Variant| SpmmVariant::ALL.iter().copied().map(kind);
    let variants = SpmvVariant::ALL.iter().copied().map(Variant::Spmv);
    let plain = variants
        .chain(wide(Variant::Spmm))
        .chain(wide(Variant::Dsmm))
        .map(|variant| kernel(variant, false));
    plain.chain([reproducible]).chain(transposed_kernels()).collect()
}

/// The copy is a matrix like any other, so every other variant on it is checked already.
fn transposed_kernels<T: Scalar>() -> [ClosureKernel<T>; 2] {
    let auto = [
        (Op::SpmvT, Variant::Spmv(SpmvVariant::Auto)),
        (Op::SpmmT, Variant::Spmm(SpmmVariant::Auto)),
    ];
    auto.map(|(op, variant)| kernel(variant, false).computing(op))
}

fn kernel<T: Scalar>(variant: Variant, is_reproducible: bool) -> ClosureKernel<T> {
    let (op, name) = match variant {
        Variant::Spmv(variant) => (Op::Spmv, variant.name()),
        Variant::Spmm(variant) => (Op::Spmm, variant.name()),
        Variant::Dsmm(variant) => (Op::Dsmm, variant.name()),
    };
    let name = if is_reproducible { REPRODUCIBLE } else { name };
    let loop_len = move |problem: &Problem<T>| {
        let a = problem.matrix()?;
        match variant {
            Variant::Spmv(variant) => variant.loop_len(a.shape(), a.max_row_len()),
            Variant::Spmm(variant) | Variant::Dsmm(variant) => variant.loop_len(a.max_row_len()),
        }
    };
    ClosureKernel::new(op, name, Platform::Wgpu, move |device, problem| {
        let calls = device.calls().unwrap_or(u64::MAX);
        prepare(
            device.gpu()?,
            product_of(problem)?,
            Request { variant, calls, is_reproducible },
            name,
        )
    })
    .scheduled(schedule_of(name))
    .looping(loop_len)
}

fn prepare<'a, T: Scalar>(
    gpu: &'a Gpu,
    product: &'a Product<T>,
    request: Request,
    name: &'static str,
) -> Prepared<'a, T> {
    let mut bindings = Bindings::new(gpu);
    let (y, x) =
        (bindings.output::<T>("y", product.output_len())?, bindings.input("x", &product.x)?);
    let a = input_matrix(&mut bindings, &product.a)?;
    let copy = transposed_copy(gpu, product, &a)?;
    let plan = plan(gpu, copy.as_ref().map_or(&a, Transposed::matrix), product.width, request)?;
    let mut job = DenseProductJob {
        product,
        request,
        name,
        bindings,
        a,
        copy,
        x,
        y,
        plan,
        passes: Vec::new(),
    };
    job.bind()?;
    Ok(Box::new(job))
}

fn transposed_copy<T: Scalar>(
    gpu: &Gpu,
    product: &Product<T>,
    a: &DeviceCsr<T>,
) -> Result<Option<Transposed<T>>, JobError> {
    gpu.reported(product.is_transposed().then(|| Transposed::new(gpu.context(), a)).transpose())
}

fn plan<T: Scalar>(
    gpu: &Gpu,
    a: &DeviceCsr<T>,
    width: usize,
    request: Request,
) -> Result<Plan<T>, JobError> {
    let context = gpu.context();
    gpu.reported(match request.variant {
        Variant::Spmv(one) => block_on(Spmv::new(context, a, request.options(one))).map(Plan::Spmv),
        Variant::Spmm(one) => {
            block_on(Spmm::new(context, a, width, request.options(one))).map(Plan::Spmm)
        }
        Variant::Dsmm(one) => {
            block_on(Dsmm::new(context, a, width, request.options(one))).map(Plan::Dsmm)
        }
    })
}

struct DenseProductJob<'a, T> {
    product: &'a Product<T>,
    request: Request,
    name: &'static str,
    bindings: Bindings<'a>,
    a: DeviceCsr<T>,
    /// What the plan multiplies by, if that is not `a`.
    copy: Option<Transposed<T>>,
    x: wgpu::Buffer,
    y: wgpu::Buffer,
    plan: Plan<T>,
    /// What the plan's `encode` records.
    passes: Vec<Dispatch>,
}

impl<T: Scalar> DenseProductJob<'_, T> {
    fn bind(&mut self) -> Result<(), JobError> {
        let (x, y, Product { alpha, beta, .. }) = (&self.x, &self.y, self.product);
        let recording =
            any_plan!(&self.plan, Spmv | Spmm | Dsmm, plan => plan.recording(x, y, *alpha, *beta))?;
        self.passes = self.bindings.dispatches(&recording);
        Ok(())
    }
}

impl<T: Scalar> Job<T> for DenseProductJob<'_, T> {
    /// All that making a plan costs once its shaders are compiled, by the wall clock.
    fn analyse(&mut self) -> Result<Elapsed, JobError> {
        let (gpu, start) = (self.bindings.gpu, std::time::Instant::now());
        self.copy = transposed_copy(gpu, self.product, &self.a)?;
        let a = self.copy.as_ref().map_or(&self.a, Transposed::matrix);
        let plan = plan(gpu, a, self.product.width, self.request)?;
        gpu.wait()?;
        let elapsed = Elapsed { wall_s: start.elapsed().as_secs_f64(), device_s: None };
        self.plan = plan;
        self.bind().map(|()| elapsed)
    }

    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        self.bindings.write("y", initial)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.bindings.gpu.execute(&self.passes, repeats)
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        self.bindings.read("y").map(Output::Dense)
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        self.bindings.stray_write()
    }

    fn partition(&mut self) -> Result<Option<Partition>, JobError> {
        let workers = any_plan!(&self.plan, Spmv | Spmm | Dsmm, plan => block_on(plan.workers()))?;
        let rows: Vec<usize> = self.product.a.row_lens().collect();
        Ok((!workers.is_empty()).then(|| partition_of(workers, &rows)))
    }

    fn extra_bytes(&self) -> Option<u64> {
        let own = any_plan!(&self.plan, Spmv | Spmm | Dsmm, plan => plan.extra_bytes());
        Some(own + self.copy.as_ref().map_or(0, Transposed::extra_bytes))
    }

    fn variant(&self) -> Option<String> {
        variant_of(any_plan!(&self.plan, Spmv | Spmm | Dsmm, plan => plan.choice()), self.name)
    }
}
