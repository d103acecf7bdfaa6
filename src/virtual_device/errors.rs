//! Error scopes and the handler of uncaptured errors, as wgpu's own backends keep them.

use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use wgpu::custom::BoxDeviceLostCallback;
use wgpu::{DeviceLostReason, Error, ErrorFilter, UncapturedErrorHandler};

use super::{Engine, Shared, Trouble, at_once, locked};

#[derive(Default)]
pub(super) struct Errors {
    scopes: Mutex<Vec<Scope>>,
    pub handler: Mutex<Option<Arc<dyn UncapturedErrorHandler>>>,
    /// The twin has it too, for a device that the program destroys.
    pub on_loss: Arc<Mutex<Option<BoxDeviceLostCallback>>>,
}

struct Scope {
    thread: ThreadId,
    filter: ErrorFilter,
    first: Option<Error>,
}

impl std::fmt::Debug for Errors {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Errors")
    }
}

impl Errors {
    pub fn push_scope(&self, filter: ErrorFilter) {
        locked(&self.scopes).push(Scope { thread: thread::current().id(), filter, first: None });
    }

    pub fn pop_scope(&self) -> Option<Error> {
        let mut scopes = locked(&self.scopes);
        let innermost = scopes.iter().rposition(|scope| scope.thread == thread::current().id())?;
        scopes.remove(innermost).first
    }

    fn raise(&self, error: Error) {
        let filter = match error {
            Error::OutOfMemory { .. } => ErrorFilter::OutOfMemory,
            Error::Validation { .. } => ErrorFilter::Validation,
            Error::Internal { .. } => ErrorFilter::Internal,
        };
        let catches =
            |scope: &&mut Scope| (scope.thread, scope.filter) == (thread::current().id(), filter);
        if let Some(scope) = locked(&self.scopes).iter_mut().rfind(catches) {
            scope.first.get_or_insert(error);
            return;
        }
        let handler = locked(&self.handler).clone();
        match handler {
            Some(handle) => handle(error),
            // wgpu does the same on every backend.
            None => panic!("wgpu error: {error}"),
        }
    }
}

pub(super) fn tell_of_loss(
    callback: &Mutex<Option<BoxDeviceLostCallback>>,
    reason: DeviceLostReason,
    message: String,
) {
    let callback = locked(callback).take();
    if let Some(call) = callback {
        call(reason, message);
    }
}

impl<E: Engine> Shared<E> {
    /// Makes a call on the twin, passes on what wgpu objects to, and says whether it was accepted.
    pub fn validate<V>(&self, call: impl FnOnce(&wgpu::Device) -> V) -> (V, bool) {
        let scopes = [ErrorFilter::Validation, ErrorFilter::OutOfMemory]
            .map(|filter| self.twin.push_error_scope(filter));
        let made = call(&self.twin);
        let errors = scopes.into_iter().rev().map(|scope| at_once(scope.pop()));
        let error = errors.fold(None, Option::or);
        let is_accepted = error.is_none();
        error.into_iter().for_each(|error| self.errors.raise(error));
        (made, is_accepted)
    }

    /// What the engine gave, or `None` once its trouble has been passed on.
    pub fn granted<V>(&self, outcome: Result<V, Trouble>) -> Option<V> {
        let raise = |trouble: Trouble| {
            let description = trouble.to_string();
            self.errors.raise(match trouble {
                Trouble::Refused(_) => Error::Validation { source: Box::new(trouble), description },
                Trouble::OutOfMemory => Error::OutOfMemory { source: Box::new(trouble) },
                Trouble::Lost(cause) => {
                    return tell_of_loss(&self.errors.on_loss, DeviceLostReason::Unknown, cause);
                }
            });
        };
        outcome.map_err(raise).ok()
    }

    pub fn refuse(&self, what: &str) {
        self.granted::<()>(Err(self.engine.refuse(what)));
    }

    /// Refuses a call whose result nothing could stand in for.
    pub fn refuse_for_good(&self, what: &str) -> ! {
        panic!("{}", self.engine.refuse(what))
    }
}
