//! Running dispatches, and timing them.

use wgpu::BufferUsages;

use super::{Dispatch, Gpu};
use crate::backend::{Elapsed, JobError};
use crate::record::PassTime;

/// The timestamps at the start and end of a pass.
pub(super) struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    staging: wgpu::Buffer,
}

impl Timer {
    pub fn new(device: &wgpu::Device) -> Self {
        let buffer = |usage| {
            let size = 2 * u64::from(wgpu::QUERY_SIZE);
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let queries =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        Self {
            queries: device.create_query_set(&queries),
            resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            staging: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        }
    }
}

impl Gpu {
    /// Runs `dispatches` in order, `repeats` times over, and waits for them.
    pub(crate) fn execute(
        &self,
        dispatches: &[Dispatch],
        repeats: u32,
    ) -> Result<Elapsed, JobError> {
        if dispatches.is_empty() {
            return Ok(Elapsed::NONE);
        }
        match self.pass_times.borrow_mut().as_mut() {
            None => self.timed_pass(dispatches, repeats),
            Some(times) => Elapsed::of(|| self.time_each(dispatches, times)),
        }
    }

    /// Has `dispatches` run ahead of the next transfer or wait. A submission costs more than a short
    /// pass does, so they share that one.
    pub(crate) fn enqueue(&self, dispatches: &[Dispatch]) -> Result<(), JobError> {
        if let Some(times) = self.pass_times.borrow_mut().as_mut() {
            return self.time_each(dispatches, times);
        }
        let encoder = self.encode(dispatches, 1, None);
        self.enqueued.replace(Some(encoder));
        self.take_fault()
    }

    /// An encoder that holds whatever is enqueued.
    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.enqueued
            .take()
            .unwrap_or_else(|| self.device.create_command_encoder(&Default::default()))
    }

    pub(super) fn flush(&self) {
        if let Some(encoder) = self.enqueued.take() {
            self.queue.submit([encoder.finish()]);
        }
    }

    fn encode(
        &self,
        dispatches: &[Dispatch],
        repeats: u32,
        timer: Option<&Timer>,
    ) -> wgpu::CommandEncoder {
        let mut encoder = self.encoder();
        let timestamp_writes = timer.map(|timer| wgpu::ComputePassTimestampWrites {
            query_set: &timer.queries,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        });
        let mut pass = encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for _ in 0..repeats {
            for dispatch in dispatches.iter().filter(|dispatch| !dispatch.is_empty()) {
                pass.set_pipeline(&dispatch.pipeline.raw);
                for (group, bind_group) in &dispatch.bind_groups {
                    pass.set_bind_group(*group, bind_group, &[]);
                }
                let [x, y, z] = dispatch.grid;
                pass.dispatch_workgroups(x, y, z);
            }
        }
        drop(pass);
        encoder
    }

    fn timed_pass(&self, dispatches: &[Dispatch], repeats: u32) -> Result<Elapsed, JobError> {
        self.flush();
        let mut encoder = self.encode(dispatches, repeats, self.timer.as_ref());
        if let Some(Timer { queries, resolved, staging }) = &self.timer {
            encoder.resolve_query_set(queries, 0..2, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, staging, 0, None);
        }
        let commands = encoder.finish();
        let elapsed = Elapsed::of(|| {
            self.queue.submit([commands]);
            self.wait()
        })?;
        let Some(timer) = &self.timer else { return Ok(elapsed) };
        let mut stamps = [0_u64; 2];
        self.read_staged(&timer.staging, bytemuck::cast_slice_mut(&mut stamps))?;
        let ticks = stamps[1].saturating_sub(stamps[0]) as f64;
        Ok(elapsed.with_device_reading(ticks * f64::from(self.queue.get_timestamp_period()) / 1e9))
    }

    fn time_each(
        &self,
        dispatches: &[Dispatch],
        times: &mut Vec<PassTime>,
    ) -> Result<(), JobError> {
        for dispatch in dispatches.iter().filter(|dispatch| !dispatch.is_empty()) {
            let seconds = self.timed_pass(std::slice::from_ref(dispatch), 1)?.seconds();
            let name = dispatch.pipeline.label.as_str();
            match times.iter_mut().find(|time| time.name == name) {
                Some(time) => time.seconds += seconds,
                None => times.push(PassTime { name: name.to_owned(), seconds }),
            }
        }
        Ok(())
    }

    pub(in crate::backend) fn profile(
        &self,
        work: &mut dyn FnMut() -> Result<Elapsed, JobError>,
    ) -> Result<Vec<PassTime>, JobError> {
        self.pass_times.replace(Some(Vec::new()));
        let outcome = work();
        let times = self.pass_times.take();
        outcome.map(|_| times.unwrap_or_default())
    }
}
