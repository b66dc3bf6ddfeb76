//! `win_pssession_configuration`, which restarts WinRM and so has to run as a job.

use std::time::Duration;

use super::win_reboot::seconds;
use crate::{Background, Error, Options, Session, Task, TaskResult};

pub(super) async fn run(session: &mut Session, task: &Task) -> Result<TaskResult, Error> {
    let limit = positive(task, "async_timeout", 300)?;
    let poll = positive(task, "async_poll", 1)?;
    let mut call = task.clone();
    call.background = (!task.check_mode).then(|| Background::new(limit, poll));
    session.run_module(&call).await
}

fn positive(task: &Task, name: &str, usual: u64) -> Result<Duration, Error> {
    let given = Options::of(task);
    match seconds(given, name)? {
        Some(Duration::ZERO) => Err(Error::task(
            format!(
                "The '{name}' option must be greater than 0, got: {}",
                given.text(name).unwrap_or_default()
            ),
            "write a number of seconds, or leave it out",
        )),
        time => Ok(time.unwrap_or(Duration::from_secs(usual))),
    }
}
