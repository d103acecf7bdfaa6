//! Running dispatches: timed together, queued for later, or watched one by one.

use std::sync::{Arc, Mutex, PoisonError};

use super::Gpu;
use crate::backend::{Elapsed, JobError};
use crate::kernels::{Dispatch, Recording, Step};
use crate::record::PassTime;

/// Submits a recording in place of whoever made it.
pub(super) type Player = Arc<dyn Fn(&Recording) + Send + Sync>;

fn recording_of(dispatches: &[Dispatch]) -> Recording {
    dispatches.iter().cloned().map(Step::Dispatch).collect()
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
        if self.player.borrow().is_some() {
            return Elapsed::of(|| self.enqueue(dispatches).and_then(|()| self.wait()));
        }
        self.flush();
        self.reported(self.stopwatch.time(dispatches, repeats))
    }

    /// Has `dispatches` run ahead of the next transfer or wait. A submission costs more than a short
    /// pass does, so they share that one.
    pub(crate) fn enqueue(&self, dispatches: &[Dispatch]) -> Result<(), JobError> {
        self.enqueue_recording(&recording_of(dispatches))
    }

    pub(crate) fn enqueue_recording(&self, recording: &Recording) -> Result<(), JobError> {
        match &*self.player.borrow() {
            Some(play) => play(recording),
            None => {
                let mut encoder = self.encoder();
                recording.encode(&mut encoder);
                self.enqueued.replace(Some(encoder));
            }
        }
        self.reported(Ok::<_, JobError>(()))
    }

    /// An encoder that holds whatever is enqueued.
    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.enqueued
            .take()
            .unwrap_or_else(|| self.device().create_command_encoder(&Default::default()))
    }

    pub(super) fn flush(&self) {
        if let Some(encoder) = self.enqueued.take() {
            self.queue().submit([encoder.finish()]);
        }
    }

    /// Hands `play` each step of `work` in turn, whether the harness or the library would have
    /// submitted it, and collects what `play` returns.
    pub(crate) fn watch<V: Send + 'static>(
        &self,
        play: impl Fn(&Step) -> Result<V, JobError> + Send + Sync + 'static,
        work: impl FnOnce() -> Result<(), JobError>,
    ) -> Result<Vec<V>, JobError> {
        self.flush();
        let log = Arc::new(Mutex::new(Vec::new()));
        let written = log.clone();
        let player: Player = Arc::new(move |recording| {
            let outcomes: Vec<_> = recording.steps().iter().map(&play).collect();
            written.lock().unwrap_or_else(PoisonError::into_inner).extend(outcomes);
        });
        self.player.replace(Some(player.clone()));
        self.context.divert(move |recording| player(recording));
        let outcome = work();
        self.context.end_diversion();
        self.player.take();
        outcome?;
        std::mem::take(&mut *log.lock().unwrap_or_else(PoisonError::into_inner))
            .into_iter()
            .collect()
    }

    /// Each dispatch of `work`, with the seconds that it takes on its own.
    pub(crate) fn time_each(
        &self,
        work: impl FnOnce() -> Result<(), JobError>,
    ) -> Result<Vec<(Dispatch, f64)>, JobError> {
        let (stopwatch, context) = (self.stopwatch.clone(), self.context.clone());
        let time = move |step: &Step| match step.dispatch() {
            Some(dispatch) => {
                let elapsed = stopwatch.time(std::slice::from_ref(dispatch), 1)?;
                Ok(Some((dispatch.clone(), elapsed.seconds())))
            }
            None => {
                submit_alone(&context, step);
                Ok(None)
            }
        };
        Ok(self.watch(time, work)?.into_iter().flatten().collect())
    }

    pub(in crate::backend) fn profile(
        &self,
        work: &mut dyn FnMut() -> Result<Elapsed, JobError>,
    ) -> Result<Vec<PassTime>, JobError> {
        let mut times = Vec::<PassTime>::new();
        for (dispatch, seconds) in self.time_each(|| work().map(drop))? {
            match times.iter_mut().find(|time| time.name == dispatch.label()) {
                Some(time) => time.seconds += seconds,
                None => times.push(PassTime { name: dispatch.label().into(), seconds }),
            }
        }
        Ok(times)
    }
}

pub(crate) fn submit_alone(context: &crate::kernels::Context, step: &Step) {
    let mut encoder = context.device().create_command_encoder(&Default::default());
    Recording::from_iter([step.clone()]).encode(&mut encoder);
    context.queue().submit([encoder.finish()]);
}
