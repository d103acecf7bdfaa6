//! A [`Kernel`] whose preparation is a closure.

use super::{Kernel, Prepared};
use crate::backend::Device;
use crate::op::Problem;
use crate::scalar::Scalar;
use crate::spec::{Irregularity, Op, Platform, Schedule};

/// Every built-in kernel and peer is one. The line that makes it says all that sets it apart.
pub(crate) struct ClosureKernel<T> {
    op: Op,
    name: &'static str,
    platform: Platform,
    is_peer: bool,
    drops_zeros: bool,
    accepts: &'static [Irregularity],
    schedule: Option<Schedule>,
    loop_len: Option<Box<LoopLen<T>>>,
    prepare: Box<Prepare<T>>,
}

type LoopLen<T> = dyn Fn(&Problem<T>) -> Option<u64> + Send + Sync;
type Prepare<T> = dyn for<'a> Fn(&'a Device, &'a Problem<T>) -> Prepared<'a, T> + Send + Sync;

impl<T: Scalar> ClosureKernel<T> {
    pub fn new(
        op: Op,
        name: &'static str,
        platform: Platform,
        prepare: impl for<'a> Fn(&'a Device, &'a Problem<T>) -> Prepared<'a, T> + Send + Sync + 'static,
    ) -> Self {
        let prepare = Box::new(prepare);
        Self {
            op,
            name,
            platform,
            is_peer: false,
            drops_zeros: false,
            accepts: &[],
            schedule: None,
            loop_len: None,
            prepare,
        }
    }

    /// The same preparation, for another operation.
    pub fn computing(self, op: Op) -> Self {
        Self { op, ..self }
    }

    pub fn peer(self) -> Self {
        Self { is_peer: true, ..self }
    }

    pub fn dropping_zeros(self) -> Self {
        Self { drops_zeros: true, ..self }
    }

    pub fn accepting(self, accepts: &'static [Irregularity]) -> Self {
        Self { accepts, ..self }
    }

    /// Puts it in the load-balance report, if there is a schedule.
    pub fn scheduled(self, schedule: Option<Schedule>) -> Self {
        Self { schedule, ..self }
    }

    pub fn row_based(self) -> Self {
        self.scheduled(Some(Schedule::RowBased))
    }

    pub fn merge_path(self) -> Self {
        self.scheduled(Some(Schedule::MergePath))
    }

    /// Gives it a [`Kernel::serial_loop_len`].
    pub fn looping(
        self,
        loop_len: impl Fn(&Problem<T>) -> Option<u64> + Send + Sync + 'static,
    ) -> Self {
        Self { loop_len: Some(Box::new(loop_len)), ..self }
    }
}

impl<T: Scalar> Kernel<T> for ClosureKernel<T> {
    fn name(&self) -> &str {
        self.name
    }

    fn op(&self) -> Op {
        self.op
    }

    fn platform(&self) -> Platform {
        self.platform
    }

    fn is_peer(&self) -> bool {
        self.is_peer
    }

    fn drops_zeros(&self) -> bool {
        self.drops_zeros
    }

    fn accepts(&self) -> &[Irregularity] {
        self.accepts
    }

    fn schedule(&self) -> Option<Schedule> {
        self.schedule
    }

    fn serial_loop_len(&self, problem: &Problem<T>) -> Option<u64> {
        self.loop_len.as_ref()?(problem)
    }

    fn prepare<'a>(&self, device: &'a Device, problem: &'a Problem<T>) -> Prepared<'a, T> {
        (self.prepare)(device, problem)
    }
}
