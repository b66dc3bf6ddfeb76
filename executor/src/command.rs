//! Runs a command without a worker.

use std::time::Duration;

use serde_json::{Map, json};
use tokio::time::timeout;
use winvoke_connection::{Event, Process, Program};

use crate::supervisor::Supervisor;
use crate::{Error, ErrorKind, TaskResult};

const OUTPUT_LIMIT_MIB: usize = 256;
const GAP: &str = "The connection was interrupted, so part of the output may be missing.";

pub(crate) async fn run(
    supervisor: &mut Supervisor,
    command: &str,
    limit: Option<Duration>,
) -> Result<TaskResult, Error> {
    if !supervisor.connection.has_pipes() {
        let cause = "this connection cannot start a process";
        return Err(Error::task(cause, "use WinRM or SSH"));
    }
    supervisor.release_profiles().await;
    supervisor.note_change();
    let mut program = Program::new(command, "");
    program.acts_at_once = true;
    // Stored, so that `close` finds it if this future is dropped.
    let started = supervisor.connection.start(&program);
    let process = supervisor.command.insert(started);
    let outcome = match limit.filter(|limit| !limit.is_zero()) {
        None => collect(process).await,
        Some(limit) => (timeout(limit, collect(process)).await)
            .unwrap_or_else(|_| Ok(TaskResult::timed_out(limit))),
    };
    process.close().await;
    supervisor.command = None;
    outcome
}

async fn collect(process: &mut Process) -> Result<TaskResult, Error> {
    let (mut stdout, mut stderr, mut gap) = (Vec::new(), Vec::new(), false);
    let code = loop {
        match process.receive().await {
            Ok(Event::Stdout(bytes)) => stdout.extend(bytes),
            Ok(Event::Stderr(bytes)) => stderr.extend(bytes),
            Ok(Event::Gap) => gap = true,
            // Windows has no negative exit codes.
            Ok(Event::Exited(Some(code))) => break code.cast_unsigned(),
            Ok(Event::Exited(None)) => {
                let said = winvoke_shell::decode_stderr(&stderr);
                let last = said
                    .lines()
                    .last()
                    .map(|line| format!(", after: {line:.500}"));
                return Err(unknown(&format!(
                    "it ended without an exit code{}",
                    last.unwrap_or_default()
                )));
            }
            Ok(_) => {}
            Err(error) if gap || !stdout.is_empty() => return Err(unknown(&error.to_string())),
            // Nothing tells whether a silent command, such as a restart, had begun.
            Err(error) if error.kind() == winvoke_connection::ErrorKind::Network => {
                let kind = ErrorKind::OutcomeUnknown;
                return Err(Error::new(kind, error.to_string(), error.hint()));
            }
            Err(error) => return Err(error.into()),
        }
        if stdout.len() + stderr.len() > OUTPUT_LIMIT_MIB << 20 {
            let cause = format!("it was stopped after {OUTPUT_LIMIT_MIB} MiB of output");
            return Err(unknown(&cause));
        }
    };
    let mut result = TaskResult::new(Map::from_iter([
        ("rc".into(), json!(code)),
        ("stdout".into(), json!(encoding_rs::UTF_8.decode(&stdout).0)),
        (
            "stderr".into(),
            winvoke_shell::decode_stderr(&stderr).into(),
        ),
    ]));
    result.add_warnings(gap.then(|| GAP.to_owned()));
    Ok(result)
}

fn unknown(cause: &str) -> Error {
    Error::new(
        ErrorKind::OutcomeUnknown,
        format!("the command's outcome is unknown: {cause}"),
        "check the host before running it again",
    )
}
