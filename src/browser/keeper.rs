//! The keeper: this program, started again to hold the server and the browser for one run.
//!
//! It joins each link to a page that is free. A page is free again once its work has drained, so
//! one that stays away has hung or crashed, and the browser is started anew.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::Choice;
use super::headless::{self, Headless, family};
use super::server::Server;
use crate::virtual_device::locked;

/// In a keeper's environment, the browser's path or `MANUAL`.
const KEEPER_VARIABLE: &str = "KERNEL_ASSAY_KEEPER";
/// In a worker's environment, the page's address.
const ADDRESS_VARIABLE: &str = "KERNEL_ASSAY_PAGE";
const MANUAL: &str = "manual";

const RETURN_PATIENCE: Duration = Duration::from_secs(3);
const START_PATIENCE: Duration = Duration::from_secs(60);
const MANUAL_PATIENCE: Duration = Duration::from_secs(600);

/// In the run's process: the keeper and the page's address, or why there is none.
static KEEPER: Mutex<Option<Result<(Child, String), String>>> = Mutex::new(None);
/// In the keeper's process.
static BROWSER: Mutex<Option<Headless>> = Mutex::new(None);

/// Starts the browser unless that has been tried, and waits until its page is open.
pub(crate) fn start(choice: &Choice) -> Result<(), String> {
    let mut keeper = locked(&KEEPER);
    keeper.get_or_insert_with(|| spawn(choice)).as_ref().map(drop).map_err(Clone::clone)
}

fn spawn(choice: &Choice) -> Result<(Child, String), String> {
    let browser = match choice.browser.as_deref() {
        Some(manual) if manual == Path::new(MANUAL) => MANUAL.into(),
        named => headless::find(named)?,
    };
    let attempt = || -> io::Result<_> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(std::env::args_os().skip(1)).env(KEEPER_VARIABLE, browser);
        family::found(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let mut keeper = command.spawn()?;
        // A program of the user's may print before it reaches `main`.
        let lines = BufReader::new(keeper.stdout.take().expect("piped")).lines();
        let news: Option<Result<String, String>> =
            lines.map_while(Result::ok).find_map(|line| serde_json::from_str(&line).ok());
        match news.unwrap_or(Err("its keeper ended".into())) {
            Ok(address) => Ok(Ok((keeper, address))),
            Err(cause) => keeper.wait().map(|_| Err(cause)),
        }
    };
    attempt().map_err(|error| format!("its keeper could not start: {error}"))?
}

/// Returns once the browser and its profile are gone. If the run ends without this call, they go
/// a moment later.
pub(crate) fn stop() {
    if let Some(Ok((mut keeper, _))) = locked(&KEEPER).take() {
        // This closes its input first.
        let _ = keeper.wait();
    }
}

/// What a worker needs in order to reach the browser.
pub(crate) fn environment() -> Option<(&'static str, String)> {
    Some((ADDRESS_VARIABLE, address()?))
}

pub(super) fn address() -> Option<String> {
    match &*locked(&KEEPER) {
        Some(Ok((_, address))) => Some(address.clone()),
        _ => std::env::var(ADDRESS_VARIABLE).ok(),
    }
}

/// If this process was started as a keeper, is one until the run closes its input.
pub(crate) fn serve_if_keeper() -> Option<ExitCode> {
    let browser = PathBuf::from(std::env::var_os(KEEPER_VARIABLE)?);
    // A signal that is meant for the run must not leave the browser behind.
    let _ = ctrlc::set_handler(|| {});
    std::thread::spawn(move || match Server::start() {
        Ok(server) => keep(&server, &browser),
        Err(error) => tell(io::stdout(), Err(&format!("the server could not start: {error}"))),
    });
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    let mut browser = locked(&BROWSER);
    browser.take();
    // It stays locked, so that no other is started.
    std::mem::forget(browser);
    Some(ExitCode::SUCCESS)
}

/// One line, of the page's address or of why there is no page.
fn tell(mut to: impl Write, news: Result<&str, &String>) {
    let _ = to.write_all((serde_json::to_string(&news).expect("plain data") + "\n").as_bytes());
}

fn keep(server: &Server, browser: &Path) {
    let mut page = open_page(server, browser);
    tell(io::stdout(), page.as_ref().map(|_| &*server.address));
    for link in &server.links {
        tell(&link, page.as_ref().map(|_| &*server.address));
        if let Ok(busy) = &page {
            relay(&link, busy);
            page =
                server.pages.recv_timeout(RETURN_PATIENCE).or_else(|_| open_page(server, browser));
        }
    }
}

/// Until either side ends.
fn relay(link: &TcpStream, page: &TcpStream) {
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut BufReader::with_capacity(1 << 20, &mut from), &mut to);
        for stream in [link, page] {
            let _ = stream.shutdown(Shutdown::Both);
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| pump(link, page));
        pump(page, link);
    });
}

fn open_page(server: &Server, browser: &Path) -> Result<TcpStream, String> {
    if browser == Path::new(MANUAL) {
        let _ = writeln!(
            io::stderr(),
            "Open this address in a browser with WebGPU:\n  {}",
            server.address
        );
        return server.pages.recv_timeout(MANUAL_PATIENCE).map_err(|_| {
            format!("its page was not opened within {} minutes", MANUAL_PATIENCE.as_secs() / 60)
        });
    }
    launch(server, browser, true).or_else(|cause| match cause.contains("sandbox") {
        true => launch(server, browser, false),
        false => Err(cause),
    })
}

fn launch(server: &Server, program: &Path, is_sandboxed: bool) -> Result<TcpStream, String> {
    let mut browser = locked(&BROWSER);
    browser.take();
    server.pages.try_iter().for_each(drop);
    let started = Headless::start(program, &server.address, is_sandboxed);
    *browser = Some(started.map_err(|error| format!("{}: {error}", program.display()))?);
    drop(browser);
    let start = Instant::now();
    while start.elapsed() < START_PATIENCE {
        if let Ok(page) = server.pages.recv_timeout(Duration::from_millis(20)) {
            return Ok(page);
        }
        locked(&BROWSER).as_mut().and_then(Headless::last_words).map_or(Ok(()), Err)?;
    }
    Err(format!("{} opened no page within {} s", program.display(), START_PATIENCE.as_secs()))
}
