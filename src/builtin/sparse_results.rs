//! `spgemm` and `spgeam`, each timed as a whole job: count, read the size back, allocate, fill.
//!
//! Buffers are kept from one run to the next, as a memory pool would keep them. The first run takes
//! the symbolic and the numeric step in turn and the others take both at once, so that both ways of
//! calling the library are checked.

use std::time::Instant;

use super::{REPRODUCIBLE, any_plan, partition_of, schedule_of, variant_of};
use crate::backend::{Bindings, Elapsed, Gpu, JobError};
use crate::kernel::{ClosureKernel, Job, Partition, Prepared, sparse_product_of, sparse_sum_of};
use crate::kernels::{
    self, CsrPair, CsrSlices, DeviceCsr, Options, Shape, Spgeam, SpgeamVariant, Spgemm,
    SpgemmVariant, block_on,
};
use crate::op::{INDEX_POISON, Output, Problem, SparseOutput};
use crate::scalar::Scalar;
use crate::spec::{Op, Platform};

enum Plan<T> {
    Spgemm(Spgemm<T>),
    Spgeam(Spgeam<T>),
}

pub(super) fn kernels<T: Scalar>() -> Vec<ClosureKernel<T>> {
    let products =
        SpgemmVariant::ALL.iter().map(|one| product_kernel(one.name(), Options::variant(*one)));
    let reproducible = product_kernel(REPRODUCIBLE, Options::default().reproducible());
    products
        .chain([reproducible])
        .chain(SpgeamVariant::ALL.iter().copied().map(sum_kernel))
        .collect()
}

fn product_kernel<T: Scalar>(
    name: &'static str,
    options: Options<SpgemmVariant>,
) -> ClosureKernel<T> {
    let variant = options.variant;
    ClosureKernel::new(Op::Spgemm, name, Platform::Wgpu, move |device, problem| {
        let (gpu, product) = (device.gpu()?, sparse_product_of(problem)?);
        let plan = Plan::Spgemm(Spgemm::new(gpu.context(), options));
        let operands = [product.a().slices(), product.b().slices()];
        prepare(gpu, plan, name, operands, [T::one(); 2], Box::new(|| product.products_by_row()))
    })
    .scheduled(schedule_of(name))
    .looping(move |problem: &Problem<T>| {
        let product = sparse_product_of(problem).ok()?;
        let of_row = |row| variant.loop_len(product.b().cols(), product.run_lens(row));
        (0..product.a().rows()).map(of_row).max()?
    })
}

fn sum_kernel<T: Scalar>(variant: SpgeamVariant) -> ClosureKernel<T> {
    ClosureKernel::new(Op::Spgeam, variant.name(), Platform::Wgpu, move |device, problem| {
        let (gpu, sum) = (device.gpu()?, sparse_sum_of(problem)?);
        let plan = Spgeam::new(gpu.context(), Options::variant(variant));
        let plan = Plan::Spgeam(if sum.bases()[2] == 1 { plan.one_based() } else { plan });
        let indices = sum.indices();
        let operands = [0, 1].map(|at| {
            let [row_ptr, col_idx] = &indices[at];
            CsrSlices { row_ptr, col_idx, ..sum.operands()[at].slices() }
        });
        prepare(
            gpu,
            plan,
            variant.name(),
            operands,
            sum.scales(),
            Box::new(|| sum.entries_by_row().collect()),
        )
    })
    .scheduled(schedule_of(variant.name()))
    .looping(move |problem: &Problem<T>| {
        let sum = sparse_sum_of(problem).ok()?;
        variant.loop_len(sum.operands()[0].cols(), sum.entries_by_row().max()?)
    })
}

fn prepare<'a, T: Scalar>(
    gpu: &'a Gpu,
    plan: Plan<T>,
    name: &'static str,
    [a, b]: [CsrSlices<'_, T>; 2],
    scales: [T; 2],
    work_by_row: Box<dyn Fn() -> Vec<usize> + 'a>,
) -> Prepared<'a, T> {
    let start = Instant::now();
    let operands = CsrPair::upload(gpu.context(), a, b)?;
    gpu.queue().submit([]);
    gpu.wait()?;
    gpu.count_upload(start);
    let results = Results {
        bindings: Bindings::new(gpu),
        sizes: Vec::new(),
        latest: 0,
        entries: 0,
        poison: None,
    };
    Ok(Box::new(SparseResultJob {
        plan,
        name,
        operands,
        scales,
        work_by_row,
        results,
        has_run: false,
    }))
}

struct SparseResultJob<'a, T> {
    plan: Plan<T>,
    name: &'static str,
    operands: CsrPair<T>,
    scales: [T; 2],
    work_by_row: Box<dyn Fn() -> Vec<usize> + 'a>,
    results: Results<'a, T>,
    has_run: bool,
}

/// Guarded buffers for each size of result that a plan has asked for.
struct Results<'a, T> {
    bindings: Bindings<'a>,
    sizes: Vec<usize>,
    /// An index into `sizes`.
    latest: usize,
    /// The result's, which may be fewer than its buffers have room for.
    entries: usize,
    /// What the next run's buffers are filled with once they are sized.
    poison: Option<T>,
}

impl<T: Scalar> Results<'_, T> {
    fn names(&self) -> [String; 3] {
        let suffix = if self.latest == 0 { String::new() } else { format!("_{}", self.latest + 1) };
        ["c_row_ptr".into(), format!("c_col_idx{suffix}"), format!("c_values{suffix}")]
    }

    fn of_shape(&mut self, shape: Shape) -> Result<DeviceCsr<T>, kernels::Error> {
        self.try_shape(shape).map_err(|error| match error {
            JobError::Unsupported(limit) => {
                kernels::Error::Limit(format!("the result has {} entries: {limit}", shape.nnz))
            }
            JobError::Failed(cause) => kernels::Error::Device(cause),
            JobError::DeviceLost(cause) => kernels::Error::Lost(cause),
        })
    }

    fn try_shape(&mut self, shape: Shape) -> Result<DeviceCsr<T>, JobError> {
        self.latest = self.sizes.iter().position(|nnz| *nnz == shape.nnz).unwrap_or_else(|| {
            self.sizes.push(shape.nnz);
            self.sizes.len() - 1
        });
        let ([row_ptr, col_idx, values], bindings) = (self.names(), &mut self.bindings);
        let buffers = [
            bindings.output::<T>(&values, shape.nnz)?,
            bindings.output::<u32>(&col_idx, shape.nnz)?,
            bindings.output::<u32>(&row_ptr, shape.rows + 1)?,
        ];
        if let Some(poison) = self.poison {
            bindings.fill(&values, poison)?;
            bindings.fill(&col_idx, INDEX_POISON)?;
            bindings.fill(&row_ptr, INDEX_POISON)?;
        }
        let [values, col_idx, row_ptr] = buffers;
        Ok(DeviceCsr::from_buffers(shape, row_ptr, col_idx, values)?)
    }
}

impl<T: Scalar> SparseResultJob<'_, T> {
    fn in_two_steps(&mut self) -> Result<(), JobError> {
        let (gpu, [alpha, beta]) = (self.results.bindings.gpu, self.scales);
        let shape = any_plan!(&mut self.plan, Spgemm | Spgeam, plan => block_on(plan.analyse(&self.operands)));
        let c = self.results.of_shape(gpu.reported(shape)?)?;
        self.results.entries = c.shape().nnz;
        gpu.enqueue_recording(&match &self.plan {
            Plan::Spgemm(plan) => plan.recording(&c),
            Plan::Spgeam(plan) => plan.recording(&c, alpha, beta),
        }?)
    }

    fn at_once(&mut self) -> Result<(), JobError> {
        let (gpu, [alpha, beta]) = (self.results.bindings.gpu, self.scales);
        let result = |shape| self.results.of_shape(shape);
        let outcome = match &mut self.plan {
            Plan::Spgemm(plan) => block_on(plan.compute(&self.operands, result)),
            Plan::Spgeam(plan) => block_on(plan.compute(&self.operands, alpha, beta, result)),
        };
        self.results.entries = gpu.reported(outcome)?.shape().nnz;
        Ok(())
    }
}

impl<T: Scalar> Job<T> for SparseResultJob<'_, T> {
    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        self.results.poison = initial.first().copied();
        Ok(())
    }

    /// By the wall clock, since the host's part in reading sizes back belongs to the job.
    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        Elapsed::of(|| {
            (0..repeats).try_for_each(|_| {
                if self.has_run { self.at_once() } else { self.in_two_steps() }?;
                (self.has_run, self.results.poison) = (true, None);
                self.results.bindings.gpu.wait()
            })
        })
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        let ([row_ptr, col_idx, values], bindings) = (self.results.names(), &self.results.bindings);
        let (mut col_idx, mut values) = (bindings.read(&col_idx)?, bindings.read(&values)?);
        col_idx.truncate(self.results.entries);
        values.truncate(self.results.entries);
        Ok(Output::Sparse(SparseOutput { row_ptr: bindings.read(&row_ptr)?, col_idx, values }))
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        self.results.bindings.stray_write()
    }

    fn partition(&mut self) -> Result<Option<Partition>, JobError> {
        let gpu = self.results.bindings.gpu;
        let passes = gpu.time_each(|| self.run(1).map(drop))?;
        let dividing =
            passes.iter().filter(|(pass, _)| pass.divides_work()).map(|(_, seconds)| seconds);
        let workers = any_plan!(&self.plan, Spgemm | Spgeam, plan => block_on(plan.workers()))?;
        Ok(Some(partition_of(workers, &(self.work_by_row)()).made_in_each_run(dividing.sum())))
    }

    fn extra_bytes(&self) -> Option<u64> {
        Some(any_plan!(&self.plan, Spgemm | Spgeam, plan => plan.extra_bytes()))
    }

    fn variant(&self) -> Option<String> {
        variant_of(any_plan!(&self.plan, Spgemm | Spgeam, plan => plan.choice()), self.name)
    }
}
