//! Finding, starting and ending a headless Chrome, Chromium or Edge.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

const USUAL: [&str; 11] = [
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
];

const FLAGS: [&str; 13] = [
    "--headless",
    // WebGPU on Linux, on SwiftShader where there is no GPU, and with timestamps that are not coarsened.
    "--enable-unsafe-webgpu",
    "--enable-webgpu-developer-features",
    // `--timeout` decides what a hang is.
    "--disable-gpu-watchdog",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--no-first-run",
    "--disable-extensions",
    // A container's /dev/shm is too small for the buffers.
    "--disable-dev-shm-usage",
    // Either key store would ask the user for a password.
    "--password-store=basic",
    "--use-mock-keychain",
];

/// The browser that was named, or the first that is installed.
pub(super) fn find(named: Option<&Path>) -> Result<PathBuf, String> {
    let Some(named) = named else {
        return USUAL.into_iter().find_map(|name| which::which(name).ok()).ok_or_else(|| {
            "no Chrome, Chromium or Edge was found. Install one (Debian: sudo apt-get install chromium), \
             or pass --browser PATH or --browser manual"
                .into()
        });
    };
    let name = named.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if name.contains("firefox") || name.contains("safari") {
        return Err(
            "only Chrome, Chromium and Edge can be started. For another, pass --browser manual"
                .into(),
        );
    }
    which::which(named).map_err(|_| format!("`{}` is not a program", named.display()))
}

/// Dropping it ends the browser's processes, and then removes its profile.
pub(super) struct Headless {
    process: Child,
    folder: TempDir,
}

impl Headless {
    pub fn start(program: &Path, address: &str, is_sandboxed: bool) -> std::io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("kernel-assay-").tempdir()?;
        let mut profile = std::ffi::OsString::from("--user-data-dir=");
        profile.push(folder.path().join("profile"));
        let mut command = Command::new(program);
        command
            .args(FLAGS)
            .arg(profile)
            .args((!is_sandboxed).then_some("--no-sandbox"))
            .arg(address);
        // It would keep its lock, its caches and its crash reports outside the profile.
        for variable in ["TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
            command.env(variable, folder.path());
        }
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(folder.path().join("log"))?);
        family::found(&mut command);
        // Its orphans then become children of this process, which can wait for them.
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_child_subreaper(true)?;
        Ok(Self { process: command.spawn()?, folder })
    }

    /// What it printed, if it has ended.
    pub fn last_words(&mut self) -> Option<String> {
        let exit = self.process.try_wait().ok()??;
        let log = std::fs::read(self.folder.path().join("log")).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let last = log.lines().rev().find(|line| line.contains("sandbox")).or(log.lines().last());
        let said = last.map(|line| format!(": {}", line.chars().take(300).collect::<String>()));
        Some(format!("the browser ended ({exit}){}", said.unwrap_or_default()))
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        family::end(&mut self.process);
    }
}

/// A process with all that it starts.
#[cfg(unix)]
pub(super) mod family {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};
    use std::time::Duration;

    use nix::sys::signal::{Signal, killpg};
    use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
    use nix::unistd::Pid;

    /// A signal to the run's process group then does not reach it.
    pub fn found(command: &mut Command) {
        command.process_group(0);
    }

    /// Only for the keeper, since it waits for every child that this process has.
    pub fn end(head: &mut Child) {
        let _ = killpg(Pid::from_raw(head.id() as i32), Signal::SIGKILL);
        let _ = head.wait();
        for _ in 0..500 {
            match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::StillAlive) => std::thread::sleep(Duration::from_millis(10)),
                Ok(_) => {}
                Err(_) => break,
            }
        }
    }
}

/// Windows ends a browser's other processes along with its first.
#[cfg(not(unix))]
pub(super) mod family {
    use std::process::{Child, Command};

    pub fn found(_: &mut Command) {}

    pub fn end(head: &mut Child) {
        let _ = head.kill();
        let _ = head.wait();
        // They hold the profile's files open until they are gone.
        std::thread::sleep(std::time::Duration::from_millis(500));
    }
}
