//! Commands on the controller. Errors never repeat one, since it may hold a secret.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::options::each_term;
use super::search::FileSearch;
use crate::call::PluginCall;
use crate::python::unicode::is_space;
use crate::{Error, Result, Value};

const TIME_LIMIT: Duration = Duration::from_secs(600);
const MAX_MEBIBYTES: u64 = 64;

pub(super) fn pipe(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    let folder = FileSearch::new(call.context.scope).base;
    let output = |term: &Value| {
        let text = run(&term.to_text()?, &folder, TIME_LIMIT)?;
        Ok(text.trim_end_matches(is_space).into())
    };
    call.positional.iter().map(output).collect()
}

pub(super) fn lines(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    let folder = FileSearch::new(call.context.scope).base;
    let lines = each_term(call, |command| {
        let text = run(command, &folder, TIME_LIMIT)?.replace("\r\n", "\n");
        Ok(Vec::from_iter(
            text.split_terminator(['\r', '\n']).map(Value::from),
        ))
    })?;
    Ok(lines.concat())
}

fn run(command: &str, folder: &Path, limit: Duration) -> Result<String> {
    // It stays in our process group, so that it can prompt on the terminal and gets Ctrl+C.
    let mut child = shell(command)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(failure)?;
    let output = finish(&mut child, limit).inspect_err(|_| {
        // It may have ended already.
        let _ = child.kill().and_then(|()| child.wait());
    })?;
    match encoding_rs::UTF_8.decode(&output) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::new("the command's output is not valid UTF-8")),
    }
}

#[cfg(not(windows))]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]);
    shell
}

/// With `/s`, cmd.exe drops the outer quotes and reads the rest as typed.
#[cfg(windows)]
fn shell(command: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut shell = Command::new(std::env::var_os("ComSpec").unwrap_or_else(|| "cmd.exe".into()));
    shell.raw_arg(format!("/d /s /c \"{command}\""));
    shell
}

fn finish(child: &mut Child, limit: Duration) -> Result<Vec<u8>> {
    let started = Instant::now();
    let late = || {
        Error::new(format!(
            "the command did not end within {} seconds",
            limit.as_secs()
        ))
    };
    let (sender, receiver) = mpsc::channel();
    if let Some(stdout) = child.stdout.take() {
        thread::spawn(move || {
            let mut output = Vec::new();
            let read = stdout
                .take((MAX_MEBIBYTES << 20) + 1)
                .read_to_end(&mut output);
            sender.send(read.map(|_| output))
        });
    }
    let output = receiver
        .recv_timeout(limit)
        .map_err(|_| late())?
        .map_err(failure)?;
    if output.len() as u64 > MAX_MEBIBYTES << 20 {
        return Err(Error::new(format!(
            "the command wrote more than {MAX_MEBIBYTES} MiB"
        )));
    }
    loop {
        match child.try_wait().map_err(failure)? {
            Some(status) if status.success() => return Ok(output),
            Some(status) => return Err(Error::new(format!("the command failed ({status})"))),
            None if started.elapsed() > limit => return Err(late()),
            None => thread::sleep(Duration::from_millis(1)),
        }
    }
}

fn failure(error: std::io::Error) -> Error {
    Error::new(format!("cannot run the command: {error}"))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn cause(command: &str, limit: Duration) -> String {
        run(command, Path::new("."), limit)
            .unwrap_err()
            .cause()
            .to_owned()
    }

    #[test]
    fn a_command_that_hangs_is_stopped() {
        for command in ["exec sleep 600", "exec sleep 600 >&-"] {
            assert!(cause(command, Duration::from_millis(50)).contains("did not end"));
        }
    }

    #[test]
    fn endless_output_is_refused() {
        assert!(cause("exec cat /dev/zero", TIME_LIMIT).contains("more than 64 MiB"));
    }
}
