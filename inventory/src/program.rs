//! Runs a program that prints an inventory.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

pub(crate) const DEADLINE: Duration = Duration::from_secs(600);
const MAX_OUTPUT: u64 = 64 << 20;
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

pub(crate) struct ProgramOutput {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// The output goes to nameless files, since a helper that outlives the program would hold a pipe open.
pub(crate) fn run(command: &mut Command, deadline: Duration) -> io::Result<ProgramOutput> {
    let files = [tempfile::tempfile()?, tempfile::tempfile()?];
    let mut child = command
        .stdin(Stdio::null())
        .stdout(files[0].try_clone()?)
        .stderr(files[1].try_clone()?)
        .spawn()?;
    let status = wait(&mut child, &files, deadline).inspect_err(|_| {
        // It may have ended already.
        let _ = child.kill().and_then(|()| child.wait());
    })?;
    Ok(ProgramOutput {
        status,
        stdout: text(&files[0])?,
        stderr: text(&files[1])?,
    })
}

fn wait(child: &mut Child, files: &[File], deadline: Duration) -> io::Result<ExitStatus> {
    let started = Instant::now();
    loop {
        let status = child.try_wait()?;
        for file in files {
            if file.metadata()?.len() > MAX_OUTPUT {
                let cause = format!("it printed more than {} MiB", MAX_OUTPUT >> 20);
                return Err(io::Error::other(cause));
            }
        }
        if let Some(status) = status {
            return Ok(status);
        }
        if started.elapsed() > deadline {
            let cause = format!("it did not end within {} s", deadline.as_secs());
            return Err(io::Error::new(io::ErrorKind::TimedOut, cause));
        }
        thread::sleep(LONGEST_PAUSE.min(started.elapsed() / 4));
    }
}

fn text(mut file: &File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT).read_to_end(&mut bytes)?;
    Ok(winvoke_conventions::text::decode(&bytes).text)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_never_ends_is_stopped() {
        let outcome = run(Command::new("sleep").arg("600"), Duration::from_millis(50));
        assert_eq!(outcome.err().unwrap().kind(), io::ErrorKind::TimedOut);
    }

    #[test]
    fn a_program_that_never_stops_printing_is_stopped() {
        let error = run(&mut Command::new("yes"), DEADLINE).err().unwrap();
        assert_eq!(error.to_string(), "it printed more than 64 MiB");
    }
}
