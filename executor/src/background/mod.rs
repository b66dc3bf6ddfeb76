//! Tasks that run detached from their connection: Ansible's `async`.

mod polling;
mod status;

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde_json::json;
use tokio::time::timeout;

pub(crate) use self::status::is_status;
use crate::dispatch::Dispatcher;
use crate::wrapper::Wrapper;
use crate::{Background, Error, ErrorKind, Task, TaskResult, isolation};

/// Starts jobs, and looks at them.
pub(crate) struct Jobs<'a> {
    pub(crate) dispatcher: Dispatcher<'a>,
    /// Those that change the domain, and have not been seen to end.
    pub(crate) domain_jobs: &'a mut HashSet<String>,
}

impl Jobs<'_> {
    pub(crate) async fn run_job(
        &mut self,
        task: &Task,
        job: Background,
    ) -> Result<TaskResult, Error> {
        let id = new_id();
        let following = self.follow_job(task, job, &id);
        let mut result = match task.timeout.filter(|limit| !limit.is_zero()) {
            None => following.await?,
            Some(limit) => match timeout(limit, following).await {
                Ok(result) => result?,
                Err(_) => return Ok(left_running(&id, limit)),
            },
        };
        // Outside the timeout, which would otherwise lose a result whose file is gone.
        if result.job_finished() {
            self.remove_job(task, &id, &mut result).await?;
        }
        Ok(result)
    }

    async fn follow_job(
        &mut self,
        task: &Task,
        job: Background,
        id: &str,
    ) -> Result<TaskResult, Error> {
        let manifest = self.dispatcher.library.manifest_for(task)?;
        let options = json!({
            "id": id,
            "folder": self.dispatcher.supervisor.options.async_dir,
            "limit_seconds": job.limit.as_secs_f64(),
            "startup_seconds": self.dispatcher.supervisor.options.async_startup_timeout.as_secs_f64().min(LONGEST_START),
        });
        let wrapper = Wrapper::new("Winvoke.Async", options);
        let started = match self.dispatcher.run(task, Some(wrapper)).await {
            Err(error) if error.kind() == ErrorKind::OutcomeUnknown => {
                return Err(polling::out_of_sight(id, &error));
            }
            started => started?,
        };
        if started.failed() {
            return Ok(started);
        }
        if !task.check_mode && isolation::changes_the_domain(&manifest) {
            self.domain_jobs.insert(id.to_owned());
        }
        if job.poll.is_zero() {
            return Ok(started);
        }
        let mut result = self.await_job(task, job, id).await?;
        result.add_warnings(started.warnings().to_vec());
        result.name_files(&manifest);
        Ok(result)
    }
}

fn left_running(id: &str, limit: Duration) -> TaskResult {
    let mut result = TaskResult::timed_out(limit);
    result
        .values_mut()
        .insert("ansible_job_id".into(), json!(id));
    result.add_warnings([format!(
        "Job {id} was not stopped, and may still be running; ask with `-m async_status -a jid={id}`."
    )]);
    result
}

/// A day, in seconds. It keeps a huge setting within what .NET can count.
const LONGEST_START: f64 = 86_400.0;

/// The controller names the job, so that it knows the name even if the host's answer is lost.
fn new_id() -> String {
    let random = RandomState::new().hash_one(()) % 1_000_000_000_000;
    format!("j{random}.{}", std::process::id())
}
