//! Runs commands with a deadline, and never leaves one behind.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::tools;

/// Generous, since tests share a loaded machine.
const DEADLINE: Duration = Duration::from_secs(180);

/// The `winvoke` command, [isolated](tools::isolated) from the user's settings. It never hands a
/// run over to Ansible, which a test could take for winvoke.
pub fn winvoke(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = tools::isolated(winvoke_binary());
    command
        .arg0("winvoke")
        .env("WINVOKE_ENGINE", "native")
        .args(args);
    command
}

/// The build of `winvoke` that tests run.
pub fn winvoke_binary() -> PathBuf {
    // Cargo names it; a test binary that is started by hand sits in `deps`, just below it.
    env::var_os("CARGO_BIN_EXE_winvoke-under-test").map_or_else(
        || {
            let test = env::current_exe().expect("the test's own path");
            test.with_file_name("../winvoke-under-test")
        },
        PathBuf::from,
    )
}

/// Ways to run a [`Command`] that capture its output.
pub trait Run {
    /// Starts the command in its own process group.
    fn start(&mut self) -> Running;

    /// Runs the command to its end.
    fn run(&mut self) -> Finished {
        self.start().wait()
    }
}

impl Run for Command {
    fn start(&mut self) -> Running {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().expect("a temporary file"));
        let child = self
            .stdout(stdout.try_clone().expect("a second handle"))
            .stderr(stderr.try_clone().expect("a second handle"))
            .process_group(0)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {:?}: {error}", self.get_program()));
        Running {
            child,
            stdout,
            stderr,
        }
    }
}

/// A started command. Dropping it kills its process group.
pub struct Running {
    child: Child,
    stdout: File,
    stderr: File,
}

impl Running {
    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends SIGINT, as Ctrl-C does.
    pub fn interrupt(&self) {
        kill_process(Pid::from_child(&self.child), Signal::INT).expect("sending SIGINT");
    }

    /// Sends SIGHUP, as a closing terminal does.
    pub fn hang_up(&self) {
        kill_process(Pid::from_child(&self.child), Signal::HUP).expect("sending SIGHUP");
    }

    /// Waits for the command to end, and also returns the most memory that it held, in MB.
    pub fn wait_measuring(self) -> (Finished, u64) {
        self.wait_measuring_at_most(DEADLINE)
    }

    /// The same, for a command that needs a deadline of its own.
    pub fn wait_measuring_at_most(mut self, deadline: Duration) -> (Finished, u64) {
        let (started, mut peak) = (Instant::now(), None);
        let status = format!("/proc/{}/status", self.child.id());
        while started.elapsed() < deadline && matches!(self.child.try_wait(), Ok(None)) {
            let text = std::fs::read_to_string(&status).unwrap_or_default();
            let line = text.lines().find_map(|line| line.strip_prefix("VmHWM:"));
            peak = peak
                .max(line.and_then(|line| line.trim().strip_suffix(" kB")?.parse::<u64>().ok()));
            thread::sleep(Duration::from_millis(10));
        }
        (
            self.wait_at_most(Duration::from_secs(1)),
            peak.expect("a measurement") / 1024,
        )
    }

    /// Waits for the command to end.
    pub fn wait(self) -> Finished {
        self.wait_at_most(DEADLINE)
    }

    /// Waits for a command that needs a deadline of its own.
    pub fn wait_at_most(mut self, deadline: Duration) -> Finished {
        let status = wait_for_exit(&mut self.child, deadline);
        let finished = Finished {
            code: status.and_then(|status| status.code()),
            stdout: read_back(&mut self.stdout),
            stderr: read_back(&mut self.stderr),
        };
        assert!(status.is_some(), "no end after {deadline:?}: {finished}");
        finished
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

/// What a command left. Displays all of it, for assertion messages.
#[derive(Debug)]
pub struct Finished {
    /// The exit code, or `None` if a signal ended the command.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Finished {
    /// Fails the test, showing the output, unless the command exited with this code.
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "exit code {:?}", self.code)?;
        write!(f, "--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr)
    }
}

pub(crate) fn wait_for_exit(child: &mut Child, deadline: Duration) -> Option<ExitStatus> {
    let started = Instant::now();
    while started.elapsed() < deadline {
        if let Some(status) = child.try_wait().expect("waiting for a child") {
            return Some(status);
        }
        thread::sleep(Duration::from_millis(2));
    }
    None
}

fn read_back(file: &mut File) -> String {
    let mut bytes = Vec::new();
    file.rewind().expect("rewinding captured output");
    file.read_to_end(&mut bytes)
        .expect("reading captured output");
    String::from_utf8_lossy(&bytes).into_owned()
}
