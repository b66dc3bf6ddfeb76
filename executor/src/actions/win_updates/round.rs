//! One search, download and installation. The module starts a process for it, which outlives the
//! connection, and which runs until it is cancelled.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use winvoke_connection::ErrorKind::Login;

use super::super::object;
use super::UpdatePlan;
use super::ledger::Ledger;
use super::messages::{UpdateStep, UpdaterExit, UpdaterMessage};
use crate::{Error, ErrorKind, Progress, Session, Task, TaskResult};

/// How long Windows Update may report nothing. One large update can take hours.
const SILENCE_LIMIT: Duration = Duration::from_secs(6 * 3600);
/// How long the host may be out of reach, as when an update restarts its network adapter.
const OUTAGE_LIMIT: Duration = Duration::from_secs(600);
const START_LIMIT: Duration = Duration::from_secs(1800);
const CANCEL_LIMIT: Duration = Duration::from_secs(120);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// So many polls in a row may fail on a host that answers.
const FAILED_POLLS: u32 = 3;
/// The module says this after five minutes without its background process.
const PROCESS_IS_GONE: &str = "Timed out waiting for server pipe";

pub(super) enum RoundEnding {
    Exit(UpdaterExit),
    /// The module itself failed, so nothing is known about Windows Update.
    Broken(TaskResult),
}

pub(super) async fn run(
    session: &mut Session,
    task: &Task,
    plan: &UpdatePlan,
    ledger: &mut Ledger,
) -> Result<RoundEnding, Error> {
    let mut start = task.calling(&task.module, task.args.clone());
    start.args.insert("_operation_options".into(), json!({}));
    start.timeout = Some(START_LIMIT);
    let started = session.run_module(&start).await?;
    if started.failed() {
        return Ok(RoundEnding::Broken(started));
    }
    let handle = |name| started.values().get(name);
    let (Some(poll), Some(cancel)) = (handle("poll_options"), handle("cancel_options")) else {
        return Ok(unreadable("it did not say how to follow its work"));
    };
    ledger.begin_round(&started);

    let poll = operation(task, "poll", poll, SILENCE_LIMIT);
    let cancel = operation(task, "cancel", cancel, CANCEL_LIMIT);
    session.set_cleanup(Some(cancel.clone()));
    let ending = follow(session, &poll, plan, ledger).await;
    let cause = match session.run_module(&cancel).await {
        Ok(result) => result.failed().then(|| result.message()),
        Err(error) => Some(error.to_string()),
    };
    session.set_cleanup(None);
    let restarting =
        matches!(&ending, Ok(RoundEnding::Exit(exit)) if exit.interrupted_boot().is_some());
    if let Some(cause) = cause.filter(|_| !restarting) {
        ledger.warn(format!(
            "The update process on the host may still be running, as cancelling it failed: {cause}"
        ));
    }
    ending
}

fn operation(task: &Task, name: &str, options: &Value, limit: Duration) -> Task {
    let args = json!({"_operation": name, "_operation_options": options});
    let mut call = task.calling(&task.module, object(args));
    call.timeout = Some(limit);
    call
}

async fn follow(
    session: &mut Session,
    poll: &Task,
    plan: &UpdatePlan,
    ledger: &mut Ledger,
) -> Result<RoundEnding, Error> {
    let mut gap = false;
    loop {
        let answer = ask(session, poll, &mut gap).await?;
        if answer.values().contains_key("timedout") {
            return Ok(RoundEnding::Broken(TaskResult::failure(format!(
                "Windows Update reported nothing for {} hours. Check its log on the host.",
                SILENCE_LIMIT.as_secs() / 3600
            ))));
        }
        if answer.failed() {
            return Ok(RoundEnding::Broken(answer));
        }
        // The module waits for a message, so a poll without any is not to be repeated.
        let output = answer.values().get("output").and_then(Value::as_array);
        let Some(output) = output.filter(|output| !output.is_empty()) else {
            return Ok(unreadable("a poll returned no output"));
        };
        for message in output {
            match UpdaterMessage::read(message) {
                Ok(UpdaterMessage::Found(search)) => ledger.note_search(search),
                Ok(UpdaterMessage::Finished(step, outcomes)) => {
                    ledger.note_outcomes(step, &outcomes)
                }
                Ok(UpdaterMessage::Working(step, advance)) => {
                    let verb = match step {
                        UpdateStep::Download => "downloading",
                        UpdateStep::Install => "installing",
                    };
                    session.report(Progress::new(format!(
                        "{verb} updates, {}%: {}",
                        advance.percent_complete,
                        ledger.title(&advance.current_update_id)
                    )));
                }
                Ok(UpdaterMessage::Exit(exit)) => {
                    if gap {
                        ledger.bridge_gap(plan, &exit);
                    }
                    return Ok(RoundEnding::Exit(exit));
                }
                Ok(UpdaterMessage::Other) => {}
                Err(cause) => return Ok(unreadable(&cause.to_string())),
            }
        }
    }
}

/// Polls until the host answers. `gap` is set if an answer was lost: only `exit` is sent again.
async fn ask(session: &mut Session, poll: &Task, gap: &mut bool) -> Result<TaskResult, Error> {
    let (mut failures, mut outage) = (0, None);
    loop {
        let answer = session.run_module(poll).await;
        let worth_repeating = match &answer {
            Ok(result) if !result.failed() => false,
            Ok(result) => {
                *gap = true;
                failures += 1;
                !result.values().contains_key("timedout")
                    && !result.message().starts_with(PROCESS_IS_GONE)
            }
            Err(error) => {
                *gap |= error.kind() == ErrorKind::OutcomeUnknown;
                // Refused logons can count towards locking the account.
                failures += u32::from(error.connection_kind() == Some(Login));
                let since = outage.get_or_insert_with(Instant::now);
                error.is_unreachable() && since.elapsed() < OUTAGE_LIMIT
            }
        };
        if !worth_repeating || failures == FAILED_POLLS {
            return answer;
        }
        session.report(Progress::new("contact was lost; asking for progress again"));
        sleep(RETRY_PAUSE).await;
    }
}

fn unreadable(cause: &str) -> RoundEnding {
    RoundEnding::Broken(TaskResult::failure(format!(
        "winvoke does not understand this version of the win_updates module: {cause}. \
         Install a current ansible.windows."
    )))
}
