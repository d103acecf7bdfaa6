//! `spmv`, `spmm` and `dsmm`, and the first two on a transposed copy.

use half::f16;

use super::{REPRODUCIBLE, any_plan, input_matrix, partition_of, schedule_of, variant_of};
use crate::backend::{Bindings, Elapsed, Gpu, JobError};
use crate::kernel::{ClosureKernel, Job, Partition, Prepared, product_of};
use crate::kernels::{
    DeviceCsr, Dispatch, Dsmm, Error, Options, Spmm, SpmmVariant, Spmv, SpmvVariant, Transposed,
    block_on,
};
use crate::op::{Half, Output, Problem, Product};
use crate::scalar::Scalar;
use crate::spec::{Dtype, Op, Platform};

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

/// Analyses a matrix that is on the device. It also gives the bytes of any transposed copy.
type MakePlan<'a, T> = Box<dyn Fn() -> Result<(Plan<T>, u64), Error> + 'a>;
/// Puts a product's matrix on the device.
type Upload<T> =
    for<'a> fn(&mut Bindings<'a>, &'a Product<T>, Request) -> Result<MakePlan<'a, T>, JobError>;

pub(super) fn kernels<T: Scalar>() -> Vec<ClosureKernel<T>> {
    let reproducible = kernel(Variant::Spmv(SpmvVariant::Auto), true, plain);
    let wide = |kind: fn(SpmmVariant) -> Variant| SpmmVariant::ALL.iter().copied().map(kind);
    let takes_type =
        |one: &SpmvVariant| *one != SpmvVariant::ColumnBlocks || T::DTYPE == Dtype::F32;
    let variants = SpmvVariant::ALL.iter().copied().filter(takes_type).map(Variant::Spmv);
    let direct = variants
        .chain(wide(Variant::Spmm))
        .chain(wide(Variant::Dsmm))
        .map(|variant| kernel(variant, false, plain));
    direct.chain([reproducible]).chain(transposed_kernels()).collect()
}

/// The copy is a matrix like any other, so every other variant on it is checked already.
fn transposed_kernels<T: Scalar>() -> [ClosureKernel<T>; 2] {
    let auto = [
        (Op::SpmvT, Variant::Spmv(SpmvVariant::Auto)),
        (Op::SpmmT, Variant::Spmm(SpmmVariant::Auto)),
    ];
    auto.map(|(op, variant)| kernel(variant, false, plain).computing(op))
}

/// Those that take f16 values, and their arithmetic.
pub(super) fn half_kernels() -> (Vec<ClosureKernel<f32>>, Half) {
    let repacks = [SpmvVariant::Sliced, SpmvVariant::ColumnBlocks];
    let spmv =
        SpmvVariant::ALL.iter().filter(|one| !repacks.contains(one)).map(|one| Variant::Spmv(*one));
    let spmm = SpmmVariant::ALL
        .iter()
        .filter(|one| **one != SpmmVariant::Sliced)
        .map(|one| Variant::Spmm(*one));
    let kernels = spmv.chain(spmm).map(|variant| kernel(variant, false, of_f16));
    (kernels.collect(), Half { sums: Dtype::F32, result: Dtype::F32 })
}

fn kernel<T: Scalar>(
    variant: Variant,
    is_reproducible: bool,
    upload: Upload<T>,
) -> ClosureKernel<T> {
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
            upload,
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
    upload: Upload<T>,
) -> Prepared<'a, T> {
    let mut bindings = Bindings::new(gpu);
    let (y, x) =
        (bindings.output::<T>("y", product.output_len())?, bindings.input("x", &product.x)?);
    let make_plan = upload(&mut bindings, product, request)?;
    let (plan, copy_bytes) = gpu.reported(make_plan())?;
    let mut job = DenseProductJob {
        product,
        name,
        bindings,
        make_plan,
        x,
        y,
        plan,
        copy_bytes,
        passes: Vec::new(),
    };
    job.bind()?;
    Ok(Box::new(job))
}

fn plain<'a, T: Scalar>(
    bindings: &mut Bindings<'a>,
    product: &'a Product<T>,
    request: Request,
) -> Result<MakePlan<'a, T>, JobError> {
    let (a, context, width) =
        (input_matrix(bindings, &product.a)?, bindings.gpu.context(), product.width);
    Ok(Box::new(move || {
        let copy = product.is_transposed().then(|| Transposed::new(context, &a)).transpose()?;
        let a = copy.as_ref().map_or(&a, Transposed::matrix);
        let plan = match request.variant {
            Variant::Spmv(one) => {
                Plan::Spmv(block_on(Spmv::new(context, a, request.options(one)))?)
            }
            Variant::Spmm(one) => {
                Plan::Spmm(block_on(Spmm::new(context, a, width, request.options(one)))?)
            }
            Variant::Dsmm(one) => {
                Plan::Dsmm(block_on(Dsmm::new(context, a, width, request.options(one)))?)
            }
        };
        Ok((plan, copy.as_ref().map_or(0, Transposed::extra_bytes)))
    }))
}

fn of_f16<'a>(
    bindings: &mut Bindings<'a>,
    product: &'a Product<f32>,
    request: Request,
) -> Result<MakePlan<'a, f32>, JobError> {
    let mut bytes: Vec<u8> =
        product.a.values().iter().flat_map(|value| f16::from_f32(*value).to_le_bytes()).collect();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    let values = bindings.upload("values", bytes.into())?;
    let (a, context, width) = (&product.a, bindings.gpu.context(), product.width);
    let (row_ptr, col_idx) =
        (bindings.input("row_ptr", a.row_ptr())?, bindings.input("col_idx", a.col_idx())?);
    let a = DeviceCsr::from_buffers(a.shape(), row_ptr, col_idx, values)?;
    Ok(Box::new(move || {
        let plan = match request.variant {
            Variant::Spmv(one) => {
                Plan::Spmv(block_on(Spmv::of_f16(context, &a, request.options(one)))?)
            }
            Variant::Spmm(one) => {
                Plan::Spmm(block_on(Spmm::of_f16(context, &a, width, request.options(one)))?)
            }
            Variant::Dsmm(_) => return Err(Error::Limit("`dsmm` takes no f16".into())),
        };
        Ok((plan, 0))
    }))
}

struct DenseProductJob<'a, T> {
    product: &'a Product<T>,
    name: &'static str,
    bindings: Bindings<'a>,
    make_plan: MakePlan<'a, T>,
    /// Of the transposed matrix, if the plan multiplies by one.
    copy_bytes: u64,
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
        let (plan, _) = gpu.reported((self.make_plan)())?;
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
        Some(own + self.copy_bytes)
    }

    fn variant(&self) -> Option<String> {
        variant_of(any_plan!(&self.plan, Spmv | Spmm | Dsmm, plan => plan.choice()), self.name)
    }
}
