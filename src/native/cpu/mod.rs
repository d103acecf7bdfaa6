//! Native kernels for the `cpu` backend, and the libraries that they are measured against.

mod accumulator;
mod buckets;
mod fragments;
pub(super) mod pair_peers;
mod path;
pub(super) mod product;
pub(super) mod product_peers;
pub(super) mod sample;
pub(super) mod sddmm;
pub(super) mod spgeam;
pub(super) mod spgemm;
pub(super) mod transpose;

use crate::backend::{Elapsed, JobError};
use crate::kernel::ClosureKernel;
use crate::kernel::{Job, Partition, Prepared};
use crate::op::{Output, Problem, SparseOutput};
use crate::scalar::Scalar;
use crate::spec::{Op, Platform};

/// Below this many items, waking another thread costs more than it saves.
const WORK_PER_THREAD: usize = 1 << 15;

pub(super) fn kernel<T: Scalar>(
    op: Op,
    name: &'static str,
    prepare: fn(&Problem<T>) -> Prepared<'_, T>,
) -> ClosureKernel<T> {
    ClosureKernel::new(op, name, Platform::Cpu, move |_, problem| prepare(problem))
}

fn threads_for(work: usize) -> usize {
    (work / WORK_PER_THREAD).clamp(1, rayon::current_num_threads())
}

/// The work of threads that all run until the last one ends.
fn partition_of(work: impl ExactSizeIterator<Item = usize>) -> Partition {
    let (mut partition, threads) = (Partition::default(), work.len());
    partition.add_workers(work, threads, 1);
    partition
}

/// A job that updates a dense output in place.
struct InPlace<T, F> {
    output: Vec<T>,
    update: F,
    partition: Option<Partition>,
}

fn in_place<'a, T: Scalar>(
    partition: Option<Partition>,
    mut update: impl FnMut(&mut [T]) + 'a,
) -> Prepared<'a, T> {
    in_place_or_fault(partition, move |output| {
        update(output);
        Ok(())
    })
}

pub(super) fn in_place_or_fault<'a, T: Scalar>(
    partition: Option<Partition>,
    update: impl FnMut(&mut [T]) -> Result<(), JobError> + 'a,
) -> Prepared<'a, T> {
    Ok(Box::new(InPlace { output: Vec::new(), update, partition }))
}

impl<T: Scalar, F: FnMut(&mut [T]) -> Result<(), JobError>> Job<T> for InPlace<T, F> {
    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        initial.clone_into(&mut self.output);
        Ok(())
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        Elapsed::of(|| {
            (0..repeats).try_for_each(|_| (self.update)(std::hint::black_box(&mut self.output)))
        })
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        Ok(Output::Dense(self.output.clone()))
    }

    fn partition(&mut self) -> Result<Option<Partition>, JobError> {
        Ok(self.partition.clone())
    }
}

/// A job that makes a new sparse result in each run, in whatever form is natural to it.
struct Afresh<'a, T, R> {
    compute: Box<dyn FnMut() -> Result<R, JobError> + 'a>,
    convert: fn(R) -> SparseOutput<T>,
    partition_of: fn(&R) -> Option<Partition>,
    result: Option<R>,
}

pub(super) fn afresh<'a, T: Scalar, R: 'a>(
    compute: impl FnMut() -> Result<R, JobError> + 'a,
    convert: fn(R) -> SparseOutput<T>,
    partition_of: fn(&R) -> Option<Partition>,
) -> Prepared<'a, T> {
    Ok(Box::new(Afresh { compute: Box::new(compute), convert, partition_of, result: None }))
}

impl<T: Scalar, R> Job<T> for Afresh<'_, T, R> {
    fn reset(&mut self, _: &[T]) -> Result<(), JobError> {
        self.result = None;
        Ok(())
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        self.result = None;
        Elapsed::of(|| {
            (0..repeats).try_for_each(|_| (self.compute)().map(|result| self.result = Some(result)))
        })
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        let result = self
            .result
            .take()
            .ok_or_else(|| JobError::Failed("there has been no run to read".into()))?;
        Ok(Output::Sparse((self.convert)(result)))
    }

    fn partition(&mut self) -> Result<Option<Partition>, JobError> {
        Ok(self.result.as_ref().and_then(self.partition_of))
    }
}

fn repeat(repeats: u32, mut work: impl FnMut()) -> Result<Elapsed, JobError> {
    Elapsed::of(|| {
        (0..repeats).for_each(|_| work());
        Ok(())
    })
}
