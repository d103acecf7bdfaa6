//! How a kernel divided its work.

use crate::record::{Balance, Timing};
use crate::spec::Schedule;

/// The work that each worker got. A worker is whatever takes one row or one share: a thread, a
/// team of lanes, or a workgroup.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Partition {
    workers: u64,
    work: u64,
    most: u64,
    /// The items that the workers could have taken in the time that they were held.
    capacity: u64,
    seconds_in_run: f64,
}

impl Partition {
    /// Adds workers with these numbers of items. Each takes `items_per_step` at a time, and they
    /// are launched `per_group` together, so each is held until the slowest of its group ends.
    pub fn add_workers(
        &mut self,
        work: impl IntoIterator<Item = usize>,
        per_group: usize,
        items_per_step: usize,
    ) {
        let mut work = work.into_iter().peekable();
        while work.peek().is_some() {
            let mut slowest = 0;
            for items in work.by_ref().take(per_group.max(1)) {
                self.workers += 1;
                self.work += items as u64;
                slowest = slowest.max(items);
            }
            self.most = self.most.max(slowest as u64);
            self.capacity +=
                (per_group.max(1) * slowest.next_multiple_of(items_per_step.max(1))) as u64;
        }
    }

    /// Says that each run spends this long on partitioning. Otherwise that is taken to be the
    /// job's one-off analysis.
    #[must_use]
    pub fn made_in_each_run(self, seconds: f64) -> Self {
        Self { seconds_in_run: seconds, ..self }
    }

    pub(crate) fn balance(&self, schedule: Schedule, timing: &Timing) -> Balance {
        let share_of = |part: f64, whole: u64| if whole == 0 { 1.0 } else { part / whole as f64 };
        Balance {
            schedule,
            workers: self.workers,
            work_max_over_mean: share_of(self.most as f64 * self.workers as f64, self.work),
            idle_lane_share: 1.0 - share_of(self.work as f64, self.capacity),
            without_partition_s: (timing.median_s - self.seconds_in_run).max(0.0),
            with_partition_s: timing.median_s + timing.analysis_s,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_is_held_by_its_slowest_worker_and_a_step_by_its_width() {
        let mut partition = Partition::default();
        partition.add_workers([1, 7, 4, 4, 2], 2, 4);
        assert_eq!((partition.workers, partition.work, partition.most), (5, 18, 7));
        assert_eq!(partition.capacity, 2 * 8 + 2 * 4 + 2 * 4);
    }
}
