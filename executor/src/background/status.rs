//! The controller's part of `async_status`.

use serde_json::{Value, json};

use crate::session::CONNECT_LIMIT;
use crate::{Error, Manifest, Session, Task, TaskResult};

/// Under this name it is always the built-in one, which can wait for a job and collect its coverage.
pub(crate) const STATUS_MODULE: &str = "ansible.windows.async_status";

pub(super) fn is_status(manifest: &Manifest) -> bool {
    [STATUS_MODULE, "ansible.legacy.async_status"].contains(&manifest.name())
}

impl TaskResult {
    pub(super) fn job_finished(&self) -> bool {
        self.values().get("finished") == Some(&Value::Bool(true))
    }
}

/// What `async_status` answered.
pub(super) struct Look {
    pub(super) status: TaskResult,
    /// It failed itself, so `status` says nothing about the job.
    pub(super) unread: bool,
}

impl Session {
    pub(super) async fn job_status(&mut self, task: &Task) -> Result<Look, Error> {
        let mut task = task.clone();
        let mut add = |name: &str, value| task.args.insert(name.into(), value);
        add("_async_dir", json!(self.options.async_dir));
        if self.options.coverage.is_some() {
            add("_take_coverage", json!(true));
        }
        let mut result = self.run_wrapped(&task, None, CONNECT_LIMIT).await?;
        let id = task.args.get("jid").and_then(Value::as_str);
        let unread = result.values_mut().shift_remove("winvoke_unread").is_some();
        // The host keeps the hits until the cleanup, since an answer can be lost.
        let report = result.values_mut().shift_remove("winvoke_coverage");
        let coverage = self.options.coverage.as_ref().zip(id);
        if let Some(report) = report.filter(|_| coverage.is_some_and(|(it, id)| it.claim_job(id))) {
            self.note_coverage(report);
            result.add_warnings(self.warnings.drain(..));
        }
        complete(&mut result);

        let ended = !unread && result.job_finished();
        if ended {
            self.note_change();
            if id.is_some_and(|id| self.domain_jobs.remove(id)) {
                self.options.domain_changes.report();
            }
        }
        Ok(Look {
            status: result,
            unread,
        })
    }
}

/// Adds the keys that Ansible always gives. Its own jobs may write 0 and 1, or only their result.
fn complete(result: &mut TaskResult) {
    let values = result.values_mut();
    let flag = |name: &str| values.get(name).map(|value| value == true || value == 1);
    let erased = values.contains_key("erased");
    let started = flag("started");
    let finished = flag("finished").unwrap_or(started.is_none() && !erased);
    values.insert("started".into(), json!(started.unwrap_or(!erased)));
    values.insert("finished".into(), json!(finished));
    for (stream, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
        values.entry(stream).or_insert(json!(""));
        values.entry(lines).or_insert(json!([]));
    }
}
