//! The worker process. It runs one case at a time, and keeps open devices and the current input
//! between cases, so that a reference is computed once for all kernels and backends.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::case::{Depth, Ending, Subject, Watchdog, assay};
use super::draws;
use super::protocol::{REPLY_MARK, Reply, Request, Task, WORKER_VARIABLE};
use super::sanitize::in_each_execution;
use super::shrink::shrink;
use super::shrink_draws::shrink_draws;
use super::shrink_sizes::shrink_sizes;
use crate::backend::{self, Device};
use crate::kernel::{Kernel, Lookup, Registry};
use crate::matrix::Loader;
use crate::op::{Problem, SamplerInput, allow_commands};
use crate::record::{Check, DeviceInfo, Record, Status};
use crate::scalar::Scalar;
use crate::spec::{CaseId, Dtype};

const HEARTBEAT: Duration = Duration::from_millis(250);
/// After half an hour in one step, the harness's own work counts as hung too. That is counted in
/// heartbeats, since a clock would run on while the process is suspended.
const MOST_HEARTBEATS: u32 = 4 * 30 * 60;

/// If this process was started as a worker, or as a browser's keeper, serves the run that started it.
pub(crate) fn serve_if_worker(registry: &Registry) -> Option<ExitCode> {
    if std::env::var_os(WORKER_VARIABLE).is_none() {
        return crate::browser::serve_if_keeper();
    }
    let mut bench =
        Workbench { pulse: Pulse::start(), devices: HashMap::new(), loader: Loader::new(0) };
    let (mut single, mut double, mut law) = (None, None, None);
    let mut described = Registry::default();
    for request in requests() {
        match request {
            Request::Discover { backend, limits } => {
                bench.pulse.entering_kernel();
                send(&Reply::Devices(backend::discover(backend, limits)));
            }
            Request::Load(manifests, conditions, command_timeout) => {
                allow_commands(command_timeout);
                backend::set_conditions(conditions);
                bench.pulse.leaving_kernel();
                described = Registry::default()
                    .with_manifests(&manifests)
                    .expect("the run has checked them");
            }
            Request::Case { id, device, seed, task } => {
                bench.pulse.leaving_kernel();
                if bench.loader.seed != seed {
                    bench.loader = Loader::new(seed);
                }
                let registries = [&described, registry];
                let (singles, doubles) = (
                    registries.map(|it| it.kernels_in(id.dtype)),
                    registries.map(Registry::f64_kernels),
                );
                send(&match (id.dtype, task) {
                    (_, task) if id.op.draws() => {
                        (single, double) = (None, None);
                        bench.draw(find(singles, &id, &device), &mut law, &id, &device, task)
                    }
                    (Dtype::F64, task) => {
                        (single, law) = (None, None);
                        bench.perform(find(doubles, &id, &device), &mut double, &id, &device, task)
                    }
                    // An input names any type but f32, so it is not taken for one of another.
                    (_, task) => {
                        (double, law) = (None, None);
                        bench.perform(find(singles, &id, &device), &mut single, &id, &device, task)
                    }
                });
            }
        }
    }
    Some(ExitCode::SUCCESS)
}

/// Reads on a thread of its own, so that even a hung worker ends when its run does.
fn requests() -> Receiver<Request> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let lines = std::io::stdin().lines().map_while(Result::ok);
        lines
            .map_while(|line| serde_json::from_str(&line).ok())
            .for_each(|request| _ = sender.send(request));
        std::process::exit(0);
    });
    receiver
}

fn send(reply: &Reply) {
    let json = serde_json::to_string(reply).expect("replies are plain data");
    // The first newline ends whatever a kernel has printed.
    let _ = std::io::stdout().write_all(format!("\n{REPLY_MARK}{json}\n").as_bytes());
}

/// Gives signs of life during the harness's own work, so that the time-out counts only the kernel's.
struct Pulse {
    beats_left: Arc<Mutex<u32>>,
}

impl Pulse {
    fn start() -> Self {
        let beats_left = Arc::new(Mutex::new(0));
        let shared = beats_left.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(HEARTBEAT);
                let mut left = shared.lock().expect("nothing panics with this lock");
                if *left > 0 {
                    *left -= 1;
                    send(&Reply::Alive { in_kernel: false });
                }
            }
        });
        Self { beats_left }
    }

    fn set(&self, in_kernel: bool) {
        let mut left = self.beats_left.lock().expect("nothing panics with this lock");
        *left = if in_kernel { 0 } else { MOST_HEARTBEATS };
        send(&Reply::Alive { in_kernel });
    }
}

impl Watchdog for Pulse {
    fn entering_kernel(&self) {
        self.set(true);
    }

    fn leaving_kernel(&self) {
        self.set(false);
    }
}

struct Workbench {
    pulse: Pulse,
    devices: HashMap<String, Device>,
    loader: Loader,
}

impl Workbench {
    fn perform<T: Scalar>(
        &mut self,
        kernel: Option<&dyn Kernel<T>>,
        current: &mut Option<Subject<T>>,
        id: &CaseId,
        info: &DeviceInfo,
        task: Task,
    ) -> Reply {
        current.take_if(|subject| !subject.is_for(id));
        let (mut matrix, mut shrunk) = (None, None);
        let record = record_of(kernel, id, info, |kernel, record| {
            let subject = match current {
                Some(subject) => subject,
                None => {
                    let subject = current.insert(Subject::build(id, &mut self.loader)?);
                    matrix = subject.problem.matrix().map(|matrix| matrix.tidied().describe());
                    subject
                }
            };
            let device = open(&mut self.devices, info)?;
            let check = |subject: &Subject<T>, (timed, bulk): (bool, u64), record: &mut Record| {
                in_each_execution(device, bulk, record, |is_repeat, record| {
                    let depth = Depth::of(is_repeat, timed);
                    assay(kernel, subject, device, info, depth, &self.pulse, record)
                })
            };
            let (cause, budget, folder) = match &task {
                Task::Run { timed, bulk } => return check(subject, (*timed, *bulk), record),
                Task::Shrink { cause, budget, folder } => (cause, budget, folder),
            };
            let fails = |problem: Problem<T>| {
                let subject = subject.with_problem(problem);
                let attempt = |record: &mut Record| check(&subject, (false, 0), record);
                failure_by(cause, kernel, id, info, &self.pulse, attempt)
            };
            let (folder, seed) = (folder.as_deref().map(Path::new), self.loader.seed);
            shrunk = match subject.problem.arrays() {
                Some(arrays) => {
                    shrink_sizes(&arrays.input, seed, *budget, &mut |it| fails(Problem::Arrays(it)))
                }
                None => (subject.problem.explicit()).and_then(|case| {
                    shrink(case, *budget, folder, &mut |it| fails(it.problem().ok()?))
                }),
            };
            Ok(())
        });
        match task {
            Task::Run { .. } => Reply::Finished { record: Box::new(record), matrix },
            Task::Shrink { .. } => Reply::Shrunk(shrunk.map(Box::new)),
        }
    }

    /// `current` is kept with its spelling, so that weights are made once for all backends.
    fn draw(
        &mut self,
        kernel: Option<&dyn Kernel<f32>>,
        current: &mut Option<(String, SamplerInput)>,
        id: &CaseId,
        info: &DeviceInfo,
        task: Task,
    ) -> Reply {
        current.take_if(|(spelling, _)| *spelling != id.input);
        let mut shrunk = None;
        let record = record_of(kernel, id, info, |kernel, record| {
            let (_, input) = match current {
                Some(kept) => kept,
                None => {
                    let input = SamplerInput::parse(id.op, &id.input);
                    let input = input.map_err(|error| (Status::Error, error.to_string()))?;
                    current.insert((id.input.clone(), input))
                }
            };
            let (device, seed) = (open(&mut self.devices, info)?, self.loader.seed);
            let check = |input: &SamplerInput, (timed, bulk): (bool, u64), record: &mut Record| {
                in_each_execution(device, bulk, record, |_, record| {
                    draws::assay(kernel, (input, seed), device, info, timed, &self.pulse, record)
                })
            };
            let (cause, budget, folder) = match &task {
                Task::Run { timed, bulk } => return check(input, (*timed, *bulk), record),
                Task::Shrink { cause, budget, folder } => (cause, budget, folder),
            };
            let mut fails = |input: &SamplerInput| {
                let attempt = |record: &mut Record| check(input, (false, 0), record);
                failure_by(cause, kernel, id, info, &self.pulse, attempt)
            };
            let folder = folder.as_deref().map(Path::new);
            shrunk = shrink_draws(input.clone(), *budget, folder, &mut fails);
            Ok(())
        });
        match task {
            Task::Run { .. } => Reply::Finished { record: Box::new(record), matrix: None },
            Task::Shrink { .. } => Reply::Shrunk(shrunk.map(Box::new)),
        }
    }
}

/// The message of an attempt, if it fails with `cause`.
fn failure_by<T: Scalar>(
    cause: &str,
    kernel: &dyn Kernel<T>,
    id: &CaseId,
    info: &DeviceInfo,
    pulse: &Pulse,
    attempt: impl FnOnce(&mut Record) -> Result<(), Ending>,
) -> Option<String> {
    let record = record_of(Some(kernel), id, info, |_, record| {
        catch_unwind(AssertUnwindSafe(|| attempt(record)))
            .unwrap_or_else(|_| Err((Status::Crash, "it panics".into())))
    });
    pulse.leaving_kernel();
    (record.cause() == Some(cause)).then_some(record.message)
}

/// A manifest's kernel hides the program's of the same name.
fn find<'a, T: Scalar>(
    lists: [&'a [Box<dyn Kernel<T>>]; 2],
    id: &CaseId,
    info: &DeviceInfo,
) -> Option<&'a dyn Kernel<T>> {
    lists.into_iter().find_map(|list| list.named(id.op, &id.kernel, info.backend.platform()))
}

fn record_of<T: Scalar>(
    kernel: Option<&dyn Kernel<T>>,
    id: &CaseId,
    info: &DeviceInfo,
    attempt: impl FnOnce(&dyn Kernel<T>, &mut Record) -> Result<(), Ending>,
) -> Record {
    let mut record = Record::new(id, info, kernel.is_some_and(Kernel::is_peer));
    let missing = || Err((Status::Error, "the worker's registry lacks this kernel".into()));
    match kernel.map_or_else(missing, |kernel| attempt(kernel, &mut record)) {
        Ok(()) => record.status = Status::Pass,
        Err((status, message)) => record.conclude(status, message),
    }
    if record.status == Status::Fail {
        record.check.get_or_insert(Check::KernelError);
    }
    record
}

fn open<'a>(
    devices: &'a mut HashMap<String, Device>,
    info: &DeviceInfo,
) -> Result<&'a Device, Ending> {
    let unopened = |fault| (Status::Error, format!("{} could not be opened: {fault}", info.id));
    Ok(match devices.entry(info.id.clone()) {
        Entry::Occupied(open) => open.into_mut(),
        Entry::Vacant(slot) => slot.insert(Device::open(info).map_err(unopened)?),
    })
}
