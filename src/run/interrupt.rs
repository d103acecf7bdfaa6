//! Ctrl-C and SIGTERM, which end a run early and keep what it has finished.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::error::{Result, ensure};

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(crate) fn catch_signals() {
    // A program that has its own handler keeps it.
    let _ = ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed));
}

pub(super) fn check() -> Result<()> {
    ensure!(!IS_INTERRUPTED.load(Ordering::Relaxed), "it was interrupted");
    Ok(())
}

/// A signal that goes to the whole group may end the worker first, and no kernel is to be blamed.
pub(super) fn check_after_a_loss() -> Result<()> {
    std::thread::sleep(Duration::from_millis(100));
    check()
}
