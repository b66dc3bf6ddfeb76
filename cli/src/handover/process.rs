//! Ansible as a child that ends with winvoke.

use std::io::{self, PipeWriter};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::process::Child;
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};

use crate::failure::{Exit, Failure, Result};
use crate::runtime::{self, StopSignal};

/// A terminal sends Ctrl-C to Ansible too, and a second one would break off its clean-up.
const OWN_INTERRUPT: Duration = Duration::from_secs(2);
/// A process that a task has left may still hold the pipe.
const LAST_EVENTS: Duration = Duration::from_secs(5);

pub(super) struct RunningAnsible {
    child: Child,
    runtime: Runtime,
    stop: StopSignal,
}

/// Call it on the main thread: Linux ends the child with the thread that has started it.
#[allow(unsafe_code, reason = "it prepares the child between fork and exec")]
pub(super) fn start(mut command: Command, events: Option<PipeWriter>) -> Result<RunningAnsible> {
    let (runtime, stop) = runtime::start()?;
    let kept = events.as_ref().map(AsRawFd::as_raw_fd);
    let prepare = move || {
        // SAFETY: these calls touch no memory, and are allowed after a fork.
        unsafe {
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
            match kept.map(|pipe| libc::fcntl(pipe, libc::F_SETFD, 0)) {
                Some(-1) => Err(io::Error::last_os_error()),
                _ => Ok(()),
            }
        }
    };
    // SAFETY: see above.
    unsafe { command.pre_exec(prepare) };
    let program = command.get_program().to_owned();
    let child = runtime.block_on(async { tokio::process::Command::from(command).spawn() });
    let child = child.map_err(|error| {
        Failure::error(format!("Cannot start {}: {error}", program.display()))
            .hint("Check that Ansible's Python is still installed.")
    })?;
    Ok(RunningAnsible {
        child,
        runtime,
        stop,
    })
}

impl RunningAnsible {
    /// Its exit code, as a shell gives it, once `reading` has read its events.
    pub(super) fn wait(self, reading: &JoinHandle<()>) -> u8 {
        let Self {
            mut child,
            runtime,
            mut stop,
        } = self;
        runtime.block_on(async {
            let id = child.id();
            let forwarding = async {
                let signal = match stop.wait_for(Option::is_some).await.map(|exit| *exit) {
                    Ok(Some(Exit::Interrupted)) => {
                        sleep(OWN_INTERRUPT).await;
                        libc::SIGINT
                    }
                    _ => libc::SIGTERM,
                };
                id.into_iter().for_each(|id| send(id, signal));
                std::future::pending().await
            };
            let status = tokio::select! {
                status = child.wait() => status.ok(),
                never = forwarding => never,
            };
            let read = async {
                while !reading.is_finished() {
                    sleep(Duration::from_millis(5)).await;
                }
            };
            timeout(LAST_EVENTS, read).await.ok();
            let code = status.and_then(|it| it.code().or(it.signal().map(|signal| 128 + signal)));
            code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
        })
    }
}

#[allow(unsafe_code, reason = "only kill sends a signal")]
fn send(id: u32, signal: i32) {
    // SAFETY: it touches no memory. The child has not been collected, so the id is still its own.
    unsafe { libc::kill(id.cast_signed(), signal) };
}
