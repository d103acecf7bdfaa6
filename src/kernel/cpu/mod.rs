//! Native kernels for the `cpu` backend, and the libraries that they are measured against.

mod path;
pub(super) mod product;
pub(super) mod product_peers;

use super::{Job, Kernel, Prepared, product_of};
use crate::backend::{Device, Elapsed, Fault};
use crate::op::{Output, Problem, Product};
use crate::scalar::Scalar;
use crate::spec::{Op, Platform};

type PrepareProduct<T> = for<'a> fn(&'a Product<T>) -> Prepared<'a, T>;

pub(super) struct CpuProduct<T> {
    op: Op,
    name: &'static str,
    is_peer: bool,
    prepare: PrepareProduct<T>,
}

impl<T: Scalar> CpuProduct<T> {
    pub fn ours(op: Op, name: &'static str, prepare: PrepareProduct<T>) -> Box<dyn Kernel<T>> {
        Box::new(Self { op, name, is_peer: false, prepare })
    }

    pub fn peer(op: Op, name: &'static str, prepare: PrepareProduct<T>) -> Box<dyn Kernel<T>> {
        Box::new(Self { op, name, is_peer: true, prepare })
    }
}

impl<T: Scalar> Kernel<T> for CpuProduct<T> {
    fn name(&self) -> &str {
        self.name
    }

    fn op(&self) -> Op {
        self.op
    }

    fn platform(&self) -> Platform {
        Platform::Cpu
    }

    fn is_peer(&self) -> bool {
        self.is_peer
    }

    fn prepare<'a>(&self, _: &'a Device, problem: &'a Problem<T>) -> Prepared<'a, T> {
        (self.prepare)(product_of(problem)?)
    }
}

/// A job that updates a dense output in place.
struct InPlace<T, F> {
    output: Vec<T>,
    update: F,
}

fn in_place<'a, T: Scalar>(update: impl FnMut(&mut [T]) + 'a) -> Prepared<'a, T> {
    Ok(Box::new(InPlace { output: Vec::new(), update }))
}

impl<T: Scalar, F: FnMut(&mut [T])> Job<T> for InPlace<T, F> {
    fn reset(&mut self, initial: &[T]) -> Result<(), Fault> {
        initial.clone_into(&mut self.output);
        Ok(())
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, Fault> {
        repeat(repeats, || (self.update)(std::hint::black_box(&mut self.output)))
    }

    fn read_back(&mut self) -> Result<Output<T>, Fault> {
        Ok(Output::Dense(self.output.clone()))
    }
}

fn repeat(repeats: u32, mut work: impl FnMut()) -> Result<Elapsed, Fault> {
    Elapsed::of(|| {
        (0..repeats).for_each(|_| work());
        Ok(())
    })
}
