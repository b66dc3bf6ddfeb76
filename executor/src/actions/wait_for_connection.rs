//! `wait_for_connection`.

use serde_json::{Map, json};
use tokio::time::{Instant, sleep, timeout};

use super::win_reboot::seconds;
use super::{refuse_unknown_options, result};
use crate::{Error, Options, Progress, Session, Task, TaskResult, WaitOptions};

pub(crate) const PING: &str = "ansible.windows.win_ping";

pub(super) async fn run(session: &mut Session, task: &Task) -> Result<TaskResult, Error> {
    let options = read(task)?;
    if task.check_mode {
        return Ok(result(json!({"skipped": true})));
    }
    let started = Instant::now();
    let mut result = match wait(session, &task.calling(PING, Map::new()), &options).await? {
        None => TaskResult::new(Map::new()),
        Some(Silence { cause, hint }) => {
            let mut result = TaskResult::failure(cause);
            result.values_mut().insert("hint".into(), hint.into());
            result
        }
    };
    let elapsed = started.elapsed().as_secs();
    result.values_mut().insert("elapsed".into(), elapsed.into());
    Ok(result)
}

fn read(task: &Task) -> Result<WaitOptions, Error> {
    let known = ["connect_timeout", "delay", "sleep", "timeout"];
    refuse_unknown_options(task, "wait_for_connection", &known)?;
    let mut options = WaitOptions::default();
    for (name, option) in [
        ("connect_timeout", &mut options.connect_timeout),
        ("delay", &mut options.delay),
        ("sleep", &mut options.sleep),
        ("timeout", &mut options.timeout),
    ] {
        *option = seconds(Options::of(task), name)?.unwrap_or(*option);
    }
    Ok(options)
}

/// Why a host did not answer in time, and what to do.
pub(crate) struct Silence {
    pub(crate) cause: String,
    pub(crate) hint: String,
}

/// Tries until `ping` succeeds under a new logon. Returns nothing if it did.
pub(crate) async fn wait(
    session: &mut Session,
    ping: &Task,
    options: &WaitOptions,
) -> Result<Option<Silence>, Error> {
    session.report(Progress::new("waiting for the host to answer"));
    // A worker from earlier says nothing about whether the host accepts logons now.
    tokio::join!(session.close(), sleep(options.delay));
    let mut last = (
        "the first attempt did not finish".to_owned(),
        "allow a longer timeout".to_owned(),
    );
    let attempts = async {
        let connect_timeout = Some(options.connect_timeout).filter(|limit| !limit.is_zero());
        let connect_timeout = connect_timeout.unwrap_or(WaitOptions::default().connect_timeout);
        let mut expired = 0;
        loop {
            // A slow host looks like a hung connection, so some attempts get longer.
            let limit = connect_timeout.saturating_mul(1 << (expired % 3));
            let started = Instant::now();
            // A new host may not have its password yet.
            session.forget_refusal();
            let outcome = match session.connect(limit).await {
                Ok(_) => session.run_module(ping).await,
                Err(error) => Err(error),
            };
            last = match outcome {
                Ok(result) if !result.failed() => return Ok(()),
                Ok(result) => (result.message(), "run win_ping for the details".into()),
                Err(error) if error.is_unreachable() => {
                    (error.to_string(), error.hint().unwrap_or_default().into())
                }
                Err(error) => return Err(error),
            };
            expired += u32::from(started.elapsed() >= limit);
            tokio::join!(session.close(), sleep(options.sleep));
        }
    };
    match timeout(options.timeout, attempts).await {
        Ok(outcome) => outcome.map(|()| None),
        Err(_) => Ok(Some(Silence {
            cause: format!("timed out waiting for ping module test: {}", last.0),
            hint: last.1,
        })),
    }
}
