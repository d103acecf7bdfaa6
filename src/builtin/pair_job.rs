//! What every WGSL kernel for `spgemm` and `spgeam` shares. Each adds only a function that does the
//! whole job: count, read the size back, allocate, fill.
//!
//! Buffers are kept from one run to the next, as a memory pool would keep them.

use super::{
    INDEX_POISON, Job, Partition, Prepared, check_result_size, scan, sparse_product_of,
    sparse_sum_of,
};
use crate::backend::{Bindings, Dispatch, Elapsed, Gpu, JobError, Shader};
use crate::kernel::ClosureKernel;
use crate::matrix::Csr;
use crate::op::{Output, SparseOutput, SparseProduct, SparseSum};
use crate::scalar::Scalar;
use crate::spec::{Op, Platform};

const RESULT: [&str; 2] = ["c_col_idx", "c_values"];

pub(super) type ProductRun<'a, T> = PairJob<'a, T, SparseProduct<T>>;
pub(super) type SumRun<'a, T> = PairJob<'a, T, SparseSum<T>>;
type Run<T, P> = fn(&mut PairJob<'_, T, P>) -> Result<(), JobError>;

pub(super) fn spgemm<T: Scalar>(
    name: &'static str,
    run: Run<T, SparseProduct<T>>,
) -> ClosureKernel<T> {
    ClosureKernel::new(Op::Spgemm, name, Platform::Wgpu, move |device, problem| {
        let product = sparse_product_of(problem)?;
        let operands = [product.a(), product.b()];
        let indices = operands.map(|matrix| [matrix.row_ptr(), matrix.col_idx()]);
        let bindings = bind(device.gpu()?, operands, indices, [T::one(); 2], [0; 3])?;
        PairJob::boxed(bindings, product, operands[0].rows(), 0, run)
    })
}

pub(super) fn spgeam<T: Scalar>(name: &'static str, run: Run<T, SparseSum<T>>) -> ClosureKernel<T> {
    ClosureKernel::new(Op::Spgeam, name, Platform::Wgpu, move |device, problem| {
        let sum = sparse_sum_of(problem)?;
        let (operands, indices) = (sum.operands().each_ref(), sum.indices());
        let indices = indices.each_ref().map(|[row_ptr, col_idx]| [&row_ptr[..], &col_idx[..]]);
        let bindings = bind(device.gpu()?, operands, indices, sum.scales(), sum.bases())?;
        PairJob::boxed(bindings, sum, operands[0].rows(), sum.bases()[2], run)
    })
}

/// As common/pair.wgsl declares them.
fn bind<'a, T: Scalar>(
    gpu: &'a Gpu,
    [a, b]: [&Csr<T>; 2],
    [a_indices, b_indices]: [[&[u32]; 2]; 2],
    scales: [T; 2],
    bases: [u32; 3],
) -> Result<Bindings<'a>, JobError> {
    let mut bindings = Bindings::new(gpu);
    bindings.joined_input("values", [a.values(), b.values()])?;
    bindings.joined_input("col_idx", [a_indices[1], b_indices[1]])?;
    bindings.joined_input("row_ptr", [a_indices[0], b_indices[0]])?;
    bindings.output::<u32>("c_row_ptr", a.rows() + 1)?;
    bindings.output::<u32>("c_col_idx", 0)?;
    bindings.output::<T>("c_values", 0)?;
    for (name, count) in
        [("rows", a.rows()), ("cols", b.cols()), ("a_nnz", a.nnz()), ("b_nnz", b.nnz())]
    {
        bindings.count(name, count);
    }
    ["alpha", "beta"]
        .into_iter()
        .zip(scales)
        .for_each(|(name, scale)| bindings.number(name, scale.widen()));
    ["a_base", "b_base", "c_base"]
        .into_iter()
        .zip(bases)
        .for_each(|(name, base)| bindings.number(name, base.into()));
    Ok(bindings)
}

/// Most shaders run once in each.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Count,
    Fill,
}

impl Phase {
    pub fn shader<T: Scalar>(self, path: &'static str) -> Shader {
        Shader::of::<T>(path).with("FILL", self == Self::Fill).labelled(if self == Self::Fill {
            "fill"
        } else {
            "count"
        })
    }
}

/// What a run notes when it is made only to see how the work was divided. It counts and fills nothing.
#[derive(Default)]
struct Study {
    partition: Partition,
    seconds: f64,
}

pub(super) struct PairJob<'a, T, P> {
    pub operands: &'a P,
    pub bindings: Bindings<'a>,
    pub rows: usize,
    pub variant: Option<String>,
    c_base: u32,
    run: Run<T, P>,
    /// The buffers that hold the result's columns and values.
    result: [&'static str; 2],
    /// What the next run fills its outputs with once it has sized them.
    poison: Option<T>,
    study: Option<Study>,
}

impl<'a, T: Scalar, P> PairJob<'a, T, P> {
    fn boxed(
        bindings: Bindings<'a>,
        operands: &'a P,
        rows: usize,
        c_base: u32,
        run: Run<T, P>,
    ) -> Prepared<'a, T> {
        Ok(Box::new(Self {
            operands,
            bindings,
            rows,
            variant: None,
            c_base,
            run,
            result: RESULT,
            poison: None,
            study: None,
        }))
    }

    pub fn gpu(&self) -> &'a Gpu {
        self.bindings.gpu
    }

    /// Starts passes that only divide the work.
    pub fn enqueue_partitioning(&mut self, passes: &[Dispatch]) -> Result<(), JobError> {
        match &mut self.study {
            Some(study) => self
                .bindings
                .gpu
                .execute(passes, 1)
                .map(|elapsed| study.seconds += elapsed.seconds()),
            None => self.bindings.gpu.enqueue(passes),
        }
    }

    /// Calls `describe` only in a run that is not timed, so it may read the partition back.
    pub fn note_workers(
        &mut self,
        describe: impl FnOnce(&Bindings<'_>, &mut Partition) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        self.study.as_mut().map_or(Ok(()), |study| describe(&self.bindings, &mut study.partition))
    }

    /// Runs `counting`, scans the `len` counts that it leaves in a buffer, and reads their total.
    pub fn total(
        &mut self,
        mut counting: Vec<Dispatch>,
        counts: &'static str,
        len: usize,
    ) -> Result<usize, JobError> {
        if self.study.is_some() {
            return Ok(0);
        }
        let origin = if counts == "c_row_ptr" { self.c_base } else { 0 };
        counting.extend(scan::plan(&mut self.bindings, counts, len, origin)?);
        self.gpu().enqueue(&counting)?;
        Ok(self.bindings.read_one::<u32>(counts, len)?.saturating_sub(origin) as usize)
    }

    /// Sizes the result, and has `fill` write it.
    pub fn fill_result(
        &mut self,
        entries: usize,
        fill: impl FnOnce(&mut Self) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        if self.study.is_some() {
            return Ok(());
        }
        self.size_result(RESULT, entries)?;
        fill(self)
    }

    /// Makes the buffers of these names the result's columns and values.
    pub fn size_result(
        &mut self,
        names: [&'static str; 2],
        entries: usize,
    ) -> Result<(), JobError> {
        check_result_size(entries)?;
        let with_size = |fault| match fault {
            JobError::Unsupported(limit) => {
                JobError::Unsupported(format!("the result has {entries} entries: {limit}"))
            }
            other => other,
        };
        let [col_idx, values] = names;
        self.bindings.output::<T>(values, entries).map_err(with_size)?;
        self.bindings.output::<u32>(col_idx, entries).map_err(with_size)?;
        self.result = names;
        if let Some(poison) = self.poison {
            self.bindings.fill(values, poison)?;
            self.bindings.fill(col_idx, INDEX_POISON)?;
        }
        Ok(())
    }

    /// The whole job, for passes that count each row into `c_row_ptr` and then fill it.
    pub fn count_rows_then_fill(
        &mut self,
        mut passes: impl FnMut(&mut Bindings<'a>, Phase) -> Result<Vec<Dispatch>, JobError>,
    ) -> Result<(), JobError> {
        let counting = passes(&mut self.bindings, Phase::Count)?;
        let entries = self.total(counting, "c_row_ptr", self.rows)?;
        self.fill_result(entries, |job| job.gpu().enqueue(&passes(&mut job.bindings, Phase::Fill)?))
    }
}

impl<T: Scalar, P> Job<T> for PairJob<'_, T, P> {
    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        self.poison = initial.first().copied();
        self.bindings.fill("c_row_ptr", INDEX_POISON)
    }

    /// By the wall clock, since the host's part in reading sizes back belongs to the job.
    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        Elapsed::of(|| {
            (0..repeats).try_for_each(|_| {
                (self.run)(self)?;
                self.poison = None;
                self.gpu().wait()
            })
        })
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        let (row_ptr, col_idx) =
            (self.bindings.read("c_row_ptr")?, self.bindings.read(self.result[0])?);
        Ok(Output::Sparse(SparseOutput {
            row_ptr,
            col_idx,
            values: self.bindings.read(self.result[1])?,
        }))
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        self.bindings.stray_write()
    }

    fn partition(&mut self) -> Result<Option<Partition>, JobError> {
        self.study = Some(Study::default());
        self.run(1)?;
        Ok(self.study.take().map(|study| study.partition.made_in_each_run(study.seconds)))
    }

    fn variant(&self) -> Option<String> {
        self.variant.clone()
    }
}
