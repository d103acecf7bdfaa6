//! Timing dispatches, by the device's timestamps where they work.

use wgpu::BufferUsages;

use crate::backend::{Elapsed, JobError};
use crate::kernels::{Context, Dispatch, block_on};

#[derive(Clone)]
pub(super) struct Stopwatch {
    context: Context,
    /// For the start and the end of a pass, with the buffer that they are resolved to.
    timestamps: Option<(wgpu::QuerySet, wgpu::Buffer)>,
}

impl Stopwatch {
    pub fn new(context: &Context, has_timestamps: bool) -> Self {
        let timestamps = has_timestamps.then(|| {
            let queries =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
            let resolved = wgpu::BufferDescriptor {
                label: None,
                size: 2 * u64::from(wgpu::QUERY_SIZE),
                usage: BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
                mapped_at_creation: false,
            };
            (context.device().create_query_set(&queries), context.device().create_buffer(&resolved))
        });
        Self { context: context.clone(), timestamps }
    }

    /// Runs `dispatches` in one pass, `repeats` times over, and waits for them.
    pub fn time(&self, dispatches: &[Dispatch], repeats: u32) -> Result<Elapsed, JobError> {
        let (context, timestamps) = (&self.context, self.timestamps.as_ref());
        let mut encoder = context.device().create_command_encoder(&Default::default());
        let timestamp_writes = timestamps.map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        });
        let mut pass = encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        (0..repeats).flat_map(|_| dispatches).for_each(|dispatch| dispatch.encode(&mut pass));
        drop(pass);
        timestamps
            .inspect(|(queries, resolved)| encoder.resolve_query_set(queries, 0..2, resolved, 0));
        let commands = encoder.finish();
        let elapsed = Elapsed::of(|| {
            context.queue().submit([commands]);
            Ok(context.block_until_idle()?)
        })?;
        let Some([start, end]) = self.last_stamps()? else { return Ok(elapsed) };
        let ticks = end.saturating_sub(start) as f64;
        Ok(elapsed
            .with_device_reading(ticks * f64::from(context.queue().get_timestamp_period()) / 1e9))
    }

    /// Of the start and the end of the last pass that it timed.
    pub fn last_stamps(&self) -> Result<Option<[u64; 2]>, JobError> {
        let Some((_, resolved)) = &self.timestamps else { return Ok(None) };
        let stamps: Vec<u64> = block_on(self.context.read(resolved, 2))?;
        Ok(Some([stamps[0], stamps[1]]))
    }
}
