//! The run's side of a worker process.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::interrupt;
use super::protocol::{REPLY_MARK, Reply, Request, WORKER_VARIABLE};
use crate::error::{Error, Result};
use crate::record::Status;

const OUTPUT_LINES_KEPT: usize = 4;
/// The least patience with the harness's own work, whose heartbeats a busy machine may delay.
const HARNESS_PATIENCE: Duration = Duration::from_secs(5);

const INTERRUPT_POLL: Duration = Duration::from_millis(100);
/// A wait for one poll that takes longer than this was suspended, or starved, along with the worker.
const LONGEST_POLL: Duration = Duration::from_millis(500);

enum Heard {
    Reply(Reply),
    /// A line from a kernel, a driver or a panic.
    Output(String),
}

/// How a worker was lost.
pub(super) struct Loss {
    pub status: Status,
    pub message: String,
    pub in_kernel: bool,
}

/// This program, started again. Dropping it kills the process.
pub(super) struct Worker {
    process: Child,
    requests: ChildStdin,
    heard: Receiver<Heard>,
    /// During the last question.
    pub was_suspended: bool,
}

impl Worker {
    pub fn start() -> Result<Self> {
        let program = std::env::current_exe().map_err(|error| {
            Error::Invalid(format!("cannot find this program to start a worker: {error}"))
        })?;
        let mut process = Command::new(&program)
            .args(std::env::args_os().skip(1))
            .env(WORKER_VARIABLE, "1")
            .envs(crate::browser::environment())
            // glibc would hand each large buffer back, and the next case would fault it in again.
            .envs([("MALLOC_MMAP_MAX_", "0"), ("MALLOC_TRIM_THRESHOLD_", "17179869184")])
            // With huge pages, the first faults are far fewer too.
            .env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(Error::io(&program))?;
        let (sender, heard) = channel();
        listen(process.stdout.take().expect("piped"), sender.clone());
        listen(process.stderr.take().expect("piped"), sender);
        let requests = process.stdin.take().expect("piped");
        Ok(Self { process, requests, heard, was_suspended: false })
    }

    pub fn tell(&mut self, request: &Request) {
        // If the worker is already dead, its silence will say so.
        let line = serde_json::to_string(request).expect("requests are plain data") + "\n";
        let _ = self.requests.write_all(line.as_bytes());
    }

    /// Waits for the answer for as long as the worker is never silent for `timeout`. Time for which
    /// the run is suspended does not count.
    pub fn ask(&mut self, request: &Request, timeout: Duration) -> Result<Reply, Loss> {
        self.tell(request);
        self.was_suspended = false;
        let (mut silence, mut in_kernel, mut output) = (Duration::ZERO, false, VecDeque::new());
        let mut last_look = Instant::now();
        let (status, event) = loop {
            let patience = if in_kernel { timeout } else { timeout.max(HARNESS_PATIENCE) };
            // A kernel that prints for ever keeps the channel full, so the clock is checked first.
            let left = patience
                .checked_sub(silence)
                .filter(|_| interrupt::check().is_ok())
                .ok_or(RecvTimeoutError::Timeout);
            let heard = left.and_then(|left| self.heard.recv_timeout(left.min(INTERRUPT_POLL)));
            match std::mem::replace(&mut last_look, Instant::now()).elapsed() {
                waited if waited > LONGEST_POLL => self.was_suspended = true,
                waited => silence += waited,
            }
            match heard {
                Ok(Heard::Reply(Reply::Alive { in_kernel: now })) => {
                    (silence, in_kernel) = (Duration::ZERO, now)
                }
                Ok(Heard::Reply(answer)) => return Ok(answer),
                Ok(Heard::Output(line)) => {
                    output.push_back(line);
                    output.drain(..output.len().saturating_sub(OUTPUT_LINES_KEPT));
                }
                Err(RecvTimeoutError::Timeout) if left.is_ok() => {}
                Err(RecvTimeoutError::Timeout) => {
                    break (Status::Timeout, format!("no answer for {} s", patience.as_secs_f64()));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    let exit =
                        self.process.wait().map_or_else(|e| e.to_string(), |exit| exit.to_string());
                    break (Status::Crash, format!("the worker died ({exit})"));
                }
            }
        };
        let place = if in_kernel { "while the kernel was running" } else { "outside the kernel" };
        let said = if output.is_empty() { "" } else { "; it last printed: " };
        let message = format!("{event} {place}{said}{}", Vec::from(output).join(" | "));
        Err(Loss { status, message, in_kernel })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn listen(pipe: impl Read + Send + 'static, sender: Sender<Heard>) {
    std::thread::spawn(move || {
        for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            let heard = match line.strip_prefix(REPLY_MARK).map(serde_json::from_str) {
                Some(Ok(reply)) => Heard::Reply(reply),
                _ if line.trim().is_empty() => continue,
                _ => Heard::Output(line.trim().chars().take(300).collect()),
            };
            if sender.send(heard).is_err() {
                break;
            }
        }
    });
}
