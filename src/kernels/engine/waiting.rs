//! Waiting for the device: as a future, or by blocking where the caller asks for that.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use super::{Context, locked};
use crate::kernels::error::{Error, Result};

/// Waking a thread that sleeps on a GPU takes longer than many kernels do, so it spins this long first.
const LONGEST_SPIN: Duration = Duration::from_millis(50);

thread_local! {
    static MAY_BLOCK: Cell<bool> = const { Cell::new(false) };
}

/// Blocks this thread until one of the library's futures is done. In a browser, `await` it instead.
///
/// Any executor can run these futures, but outside a browser they then keep it busy polling the
/// device. Here the thread sleeps.
pub fn block_on<F: Future>(future: F) -> F::Output {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            MAY_BLOCK.set(self.0);
        }
    }
    let (_restore, mut future) = (Restore(MAY_BLOCK.replace(true)), pin!(future));
    loop {
        match future.as_mut().poll(&mut std::task::Context::from_waker(Waker::noop())) {
            Poll::Ready(output) => return output,
            Poll::Pending => std::thread::yield_now(),
        }
    }
}

impl Context {
    /// Blocks this thread until all submitted work is done. It cannot be used in a browser.
    ///
    /// # Errors
    /// If the device is lost.
    pub fn block_until_idle(&self) -> Result<()> {
        let (device, start) = (self.device(), Instant::now());
        // A software adapter needs the core that a spin would take.
        while self.profile().processor.has_many_cores()
            && start.elapsed() < LONGEST_SPIN
            && device.poll(wgpu::PollType::Poll).is_ok_and(|status| !status.is_queue_empty())
        {
        }
        let polled = device.poll(wgpu::PollType::wait_indefinitely());
        polled.map(drop).map_err(|error| Error::Lost(error.to_string()))
    }

    pub(super) async fn map_for_reading(&self, staging: &wgpu::Buffer) -> Result<()> {
        let state = Arc::new(Mutex::new((None, Waker::noop().clone())));
        let reported = state.clone();
        staging.map_async(wgpu::MapMode::Read, .., move |outcome| {
            let (done, waker) = &mut *locked(&reported);
            *done = Some(outcome.map_err(|error| Error::Lost(error.to_string())));
            waker.wake_by_ref();
        });
        poll_fn(|task| {
            if MAY_BLOCK.get() {
                self.block_until_idle()?;
            } else if !self.is_in_a_browser() {
                // Only a browser makes progress without being polled.
                self.device().poll(wgpu::PollType::Poll).map_err(|e| Error::Lost(e.to_string()))?;
                task.waker().wake_by_ref();
            }
            let (done, waker) = &mut *locked(&state);
            waker.clone_from(task.waker());
            done.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}
