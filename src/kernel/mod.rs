//! The traits by which every kernel enters the harness, and the registry that holds them.

mod closure;
mod partition;
mod registry;
mod windows;

pub(crate) use closure::ClosureKernel;
pub use partition::Partition;
pub use registry::Registry;
pub(crate) use registry::{KernelInfo, Lookup, Sizing, check_name};
pub(crate) use windows::{StraySearch, UNDRAWN, largest_window};

use crate::backend::{Device, Elapsed, JobError};
use crate::matrix::{Csr, MAX_ENTRIES};
use crate::op::{
    Counting, Output, Problem, Product, SampledProduct, Sampler, SparseProduct, SparseSum, Window,
};
use crate::scalar::Scalar;
use crate::spec::{Irregularity, Op, Platform, Schedule};

/// An implementation of one operation in one scalar type. Every kernel enters the harness here.
pub trait Kernel<T: Scalar>: Send + Sync {
    /// The name in case ids: letters, digits, `_`, `-` and `.`.
    fn name(&self) -> &str;

    /// What it computes.
    fn op(&self) -> Op;

    /// Where it runs.
    fn platform(&self) -> Platform;

    /// Whether it is someone else's library, shown for comparison. A peer's failure does not fail
    /// the run.
    fn is_peer(&self) -> bool {
        false
    }

    /// Whether a sparse result may leave out entries that come to zero.
    fn drops_zeros(&self) -> bool {
        false
    }

    /// How many times the usual bound its algorithm needs, where its operation is data. Every report
    /// shows a factor other than 1.
    fn bound_factor(&self) -> f64 {
        1.0
    }

    /// What it can take beyond sorted, unique and finite operands. Suites give it the cases of each
    /// kind, and give them to no other kernel.
    fn accepts(&self) -> &[Irregularity] {
        &[]
    }

    /// How it deals out its work, if that is always the same way. With [`Job::partition`], this
    /// puts it in the load-balance report.
    fn schedule(&self) -> Option<Schedule> {
        None
    }

    /// The most loop iterations that one invocation makes on `problem`, nested loops together.
    ///
    /// Where a driver ends loops sooner than this, a wrong result that this explains is `known`
    /// and not `fail`.
    fn serial_loop_len(&self, _problem: &Problem<T>) -> Option<u64> {
        None
    }

    /// Uploads the operands and compiles whatever is needed.
    ///
    /// # Errors
    /// [`JobError::Unsupported`] skips a case that is outside the kernel's domain.
    fn prepare<'a>(&self, device: &'a Device, problem: &'a Problem<T>) -> Prepared<'a, T>;
}

/// What [`Kernel::prepare`] returns.
pub type Prepared<'a, T> = Result<Box<dyn Job<T> + 'a>, JobError>;

/// A kernel, ready to run on one problem.
///
/// The harness calls `analyse`, and then `reset`, `run` and `read_back` at least twice over.
/// Any [`JobError`] ends the case.
pub trait Job<T: Scalar> {
    /// Does the one-off work that later runs reuse, such as partitioning. It is repeated to time it.
    fn analyse(&mut self) -> Result<Elapsed, JobError> {
        Ok(Elapsed::NONE)
    }

    /// Fills the output with `initial`, which is [`Problem::initial_output`].
    fn reset(&mut self, initial: &[T]) -> Result<(), JobError>;

    /// Runs the kernel `repeats` times, back to back, and waits for it.
    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError>;

    /// Copies the result to the host.
    fn read_back(&mut self) -> Result<Output<T>, JobError>;

    /// Describes a write past the end of an output, or to an input, if there has been one.
    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        Ok(None)
    }

    /// What helps to read a wrong result, if the job stores its operands in a way of its own.
    /// `is_nan` says whether the wrong element is a NaN that was computed.
    fn layout_hint(&self, _is_nan: bool) -> Option<String> {
        None
    }

    /// Whether any invocation makes as many loop iterations as this, if the job can find out. It is
    /// asked last, before a wrong result is put down to a driver's loop cap.
    fn loops_reach(&mut self, _iterations: u64) -> Option<bool> {
        None
    }

    /// How the work was really divided. Asked after the job has been timed.
    fn partition(&mut self) -> Result<Option<Partition>, JobError> {
        Ok(None)
    }

    /// The algorithm or configuration chosen for this problem.
    fn variant(&self) -> Option<String> {
        None
    }

    /// The bytes of device memory that the job keeps beyond its operands and its result, if it
    /// knows. Asked after the job has been timed.
    fn extra_bytes(&self) -> Option<u64> {
        None
    }

    /// Changes to the next fastest algorithm, ready to run, and returns whether there was one.
    /// Only a peer is asked, after a wrong result, so that it is timed at its best that is right.
    fn fall_back(&mut self) -> Result<bool, JobError> {
        Ok(false)
    }

    /// A sampler's job returns itself.
    fn as_sampler(&mut self) -> Option<&mut dyn SamplerJob> {
        None
    }
}

/// What a sampler's [`Job`] does besides. Draws are taken in windows: `seek`, and then `reset`,
/// `run` and `read_back`. The windows of one seed come in order.
pub trait SamplerJob {
    /// The most draws that one window may have.
    fn largest_window(&self) -> usize;

    /// Says which draws the next runs make.
    fn seek(&mut self, window: Window) -> Result<(), JobError>;

    /// Makes a window's draws and looks at them on the device. Returns how many values are not
    /// finite or not in the support, and one of those, or `None` if it cannot look there. The
    /// harness then reads draws back and looks itself, at up to 2^27 of them.
    fn scan(&mut self, _window: Window) -> Result<Option<(u64, f32)>, JobError> {
        Ok(None)
    }

    /// Makes any checks that need the sampler's insides, such as its generator's known answers.
    fn check_itself(&mut self, _seed: u64) -> Result<(), JobError> {
        Ok(())
    }
}

fn needs(operands: &str) -> JobError {
    JobError::Unsupported(format!("needs {operands}"))
}

pub(crate) fn product_of<T: Scalar>(problem: &Problem<T>) -> Result<&Product<T>, JobError> {
    problem.product().ok_or_else(|| needs("a dense operand"))
}

pub(crate) fn sparse_product_of<T>(problem: &Problem<T>) -> Result<&SparseProduct<T>, JobError> {
    if let Problem::Spgemm(product) = problem {
        Ok(product)
    } else {
        Err(needs("a sparse product"))
    }
}

pub(crate) fn sparse_sum_of<T>(problem: &Problem<T>) -> Result<&SparseSum<T>, JobError> {
    if let Problem::Spgeam(sum) = problem { Ok(sum) } else { Err(needs("a sparse sum")) }
}

pub(crate) fn sampled_product_of<T>(problem: &Problem<T>) -> Result<&SampledProduct<T>, JobError> {
    if let Problem::Sddmm(product) = problem {
        Ok(product)
    } else {
        Err(needs("two dense operands"))
    }
}

pub(crate) fn transposition_of<T>(problem: &Problem<T>) -> Result<&Csr<T>, JobError> {
    if let Problem::Transpose(of) = problem {
        Ok(&of.a)
    } else {
        Err(needs("a matrix to transpose"))
    }
}

pub(crate) fn sampler_of<T>(problem: &Problem<T>) -> Result<&Sampler, JobError> {
    if let Problem::Sample(sampler) = problem { Ok(sampler) } else { Err(needs("a law to sample")) }
}

pub(crate) fn counting_of(problem: &Problem<f32>) -> Result<&Counting, JobError> {
    if let Problem::Count(counting) = problem {
        Ok(counting)
    } else {
        Err(needs("a cdf and uniforms"))
    }
}

/// Refuses a result that the index type cannot hold.
pub(crate) fn check_result_size(entries: usize) -> Result<(), JobError> {
    if entries <= MAX_ENTRIES {
        return Ok(());
    }
    Err(JobError::Unsupported(format!(
        "the result has at least {entries} entries: 32-bit indices allow {MAX_ENTRIES}"
    )))
}
