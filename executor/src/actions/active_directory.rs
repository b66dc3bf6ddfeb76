//! The reboots of microsoft.ad's `domain`, `domain_child`, `domain_controller` and `membership`.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;

use super::object;
use super::reboot::{RebootOptions, Rebooted, await_reboot, reboot};
use super::win_reboot::seconds;
use crate::{Error, Options, Session, Task, TaskResult};

/// Logons can fail for a moment after a change of role. More attempts might lock the account.
const LOGON_ATTEMPTS: u32 = 3;
const LOGON_PAUSE: Duration = Duration::from_secs(3);
const REBOOT_FAILED: &str = "Failed to reboot after module returned reboot_required, \
    see reboot_result and module_result for more details";

pub(super) async fn run(session: &mut Session, task: &Task) -> Result<TaskResult, Error> {
    let given = Options::of(task);
    let may_reboot = given.flag("reboot")? == Some(true);
    if may_reboot && task.background.is_some_and(|job| !job.limit.is_zero()) {
        let refusal = "async is not supported for this task when reboot=true";
        return Ok(TaskResult::failure(refusal));
    }
    let mut options = RebootOptions::default();
    options.reboot_timeout = seconds(given, "reboot_timeout")?.unwrap_or(options.reboot_timeout);

    let mut earlier: Option<TaskResult> = None;
    loop {
        let mut result = session.run_module(task).await?;
        let values = result.values_mut();
        // The host had to restart before the module could do its work.
        let blocked = values.shift_remove("_do_action_reboot") == Some(json!(true));
        // The module asked for the restart itself, as no logon may work until then.
        let ending_boot = values.shift_remove("_previous_boot_time");
        let required = values.get("reboot_required") == Some(&json!(true));
        if let Some(earlier) = &earlier {
            values.insert("changed".into(), json!(true));
            result.add_warnings(earlier.warnings().to_vec());
        }
        if !(may_reboot && required) {
            return Ok(result);
        }

        // A module that failed after noting the boot time could not ask for the restart.
        let outcome = match ending_boot.filter(|_| !result.failed() && !task.check_mode) {
            Some(Value::String(time)) => await_reboot(session, task, &options, &time).await,
            Some(time) => await_reboot(session, task, &options, &time.to_string()).await,
            None => restart(session, task, &options).await,
        };
        if outcome.failure.is_some() {
            return Ok(reboot_failed(&result, outcome));
        }
        let rebooted = json!({"changed": true, "reboot_required": false});
        result.values_mut().extend(object(rebooted));
        if !blocked || task.check_mode || earlier.is_some() {
            return Ok(result);
        }
        earlier = Some(result);
    }
}

/// The change has been made, so losing the host now must not lose its result.
async fn restart(session: &mut Session, task: &Task, options: &RebootOptions) -> Rebooted {
    let mut attempts = 1;
    loop {
        match reboot(session, task, options).await {
            Ok(outcome) => return outcome,
            Err(error) if attempts == LOGON_ATTEMPTS => {
                let cause = format!(
                    "The host could not be asked to restart: {error}. If the change ended this \
                     account's access, restart the host by other means, or use a local account."
                );
                return Rebooted::refused(cause);
            }
            Err(_) => attempts += 1,
        }
        sleep(LOGON_PAUSE).await;
    }
}

fn reboot_failed(module: &TaskResult, outcome: Rebooted) -> TaskResult {
    let changed = module.changed() || outcome.rebooted;
    let mut failure = TaskResult::failure(REBOOT_FAILED);
    failure.values_mut().extend(object(json!({
        "changed": changed,
        "module_result": module.values(),
        "reboot_result": outcome.into_result().values(),
    })));
    failure.add_warnings(module.warnings().to_vec());
    failure
}
