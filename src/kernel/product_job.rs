//! What every WGSL kernel for `spmv`, `spmm` and `dsmm` shares. Each adds only a plan.

use std::time::Instant;

use super::{Job, Kernel, Prepared, product_of};
use crate::backend::{Bindings, Device, Dispatch, Elapsed, Fault};
use crate::matrix::Pattern;
use crate::op::{Output, Problem, Product};
use crate::scalar::Scalar;
use crate::spec::{Op, Platform};

/// Adds a kernel's dispatches to a job whose operands are bound.
pub(super) type Plan<T> = fn(&mut ProductJob<'_, T>) -> Result<(), Fault>;

pub(super) struct ProductKernel<T> {
    op: Op,
    name: &'static str,
    plan: Plan<T>,
    loop_len: Option<fn(&Pattern) -> u64>,
}

impl<T: Scalar> ProductKernel<T> {
    /// A kernel whose loops grow with the longest row.
    pub fn by_rows(
        op: Op,
        name: &'static str,
        plan: Plan<T>,
        loop_len: fn(&Pattern) -> u64,
    ) -> Box<Self> {
        Box::new(Self { op, name, plan, loop_len: Some(loop_len) })
    }

    /// A kernel that has to pass however long a row is.
    pub fn balanced(op: Op, name: &'static str, plan: Plan<T>) -> Box<Self> {
        Box::new(Self { op, name, plan, loop_len: None })
    }
}

impl<T: Scalar> Kernel<T> for ProductKernel<T> {
    fn name(&self) -> &str {
        self.name
    }

    fn op(&self) -> Op {
        self.op
    }

    fn platform(&self) -> Platform {
        Platform::Wgpu
    }

    fn serial_loop_len(&self, problem: &Problem<T>) -> Option<u64> {
        self.loop_len.map(|loop_len| loop_len(problem.matrix()))
    }

    fn prepare<'a>(&self, device: &'a Device, problem: &'a Problem<T>) -> Prepared<'a, T> {
        let product = product_of(problem)?;
        let (a, mut bindings) = (&product.a, Bindings::new(device.gpu()?));
        bindings.output::<T>("y", product.output_len())?;
        bindings.input("x", &product.x)?;
        bindings.input("values", a.values())?;
        bindings.input("col_idx", a.col_idx())?;
        bindings.input("row_ptr", a.row_ptr())?;
        bindings.number("alpha", product.alpha.widen());
        bindings.number("beta", product.beta.widen());
        for (name, count) in [("rows", a.rows()), ("cols", a.cols()), ("nnz", a.nnz())] {
            bindings.count(name, count);
        }
        bindings.count("width", product.width);
        bindings.count("packs", 1);
        let (analysis, passes, variant) = Default::default();
        let mut job =
            ProductJob { product, bindings, host_analysis_s: 0.0, analysis, passes, variant };
        if product.output_len() > 0 {
            (self.plan)(&mut job)?;
        }
        Ok(Box::new(job))
    }
}

pub(super) struct ProductJob<'a, T> {
    pub product: &'a Product<T>,
    pub bindings: Bindings<'a>,
    host_analysis_s: f64,
    /// Runs once per matrix.
    pub analysis: Vec<Dispatch>,
    /// Runs once per product.
    pub passes: Vec<Dispatch>,
    pub variant: Option<String>,
}

impl<T> ProductJob<'_, T> {
    /// The length of the longest row. Finding it counts as analysis.
    pub fn max_row_len(&mut self) -> usize {
        let start = Instant::now();
        let longest = self.product.a.max_row_len();
        self.host_analysis_s += start.elapsed().as_secs_f64();
        longest
    }
}

impl<T: Scalar> Job<T> for ProductJob<'_, T> {
    fn analyse(&mut self) -> Result<Elapsed, Fault> {
        let Elapsed { wall_s, device_s } = self.bindings.gpu.execute(&self.analysis, 1)?;
        let with_host = |seconds: f64| seconds + self.host_analysis_s;
        Ok(Elapsed { wall_s: with_host(wall_s), device_s: device_s.map(with_host) })
    }

    fn reset(&mut self, initial: &[T]) -> Result<(), Fault> {
        self.bindings.write("y", initial)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, Fault> {
        self.bindings.gpu.execute(&self.passes, repeats)
    }

    fn read_back(&mut self) -> Result<Output<T>, Fault> {
        self.bindings.read("y").map(Output::Dense)
    }

    fn stray_write(&mut self) -> Result<Option<String>, Fault> {
        self.bindings.stray_write()
    }

    fn variant(&self) -> Option<String> {
        self.variant.clone()
    }
}
