//! Tasks that run detached from their connection: Ansible's `async`.

mod polling;
mod status;

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde_json::json;
use tokio::time::timeout;

pub(crate) use self::status::STATUS_MODULE;
use crate::session::CONNECT_LIMIT;
use crate::wrapper::Wrapper;
use crate::{Error, ErrorKind, Session, Task, TaskResult, isolation};

/// How a task runs as a job on the host, which outlives the connection and the controller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Background {
    /// The job and all its processes are killed after this long. Zero runs the task in the
    /// foreground, as `async: 0` does.
    pub limit: Duration,
    /// The longest time between two looks at the job. Zero returns once the job has started, and
    /// leaves its result to the module `async_status`.
    pub poll: Duration,
}

impl Background {
    /// The values of Ansible's `async` and `poll`.
    pub fn new(limit: Duration, poll: Duration) -> Self {
        Self { limit, poll }
    }
}

impl Task {
    pub(crate) fn job(&self) -> Option<Background> {
        self.background.filter(|job| !job.limit.is_zero())
    }
}

impl Session {
    /// Runs a task of any kind: a job, a question about a job, or an ordinary one.
    pub(crate) async fn dispatch(&mut self, task: &Task) -> Result<TaskResult, Error> {
        let is_status = status::is_status(&*self.library.manifest_for(task)?);
        match task.job() {
            None if is_status => Ok(self.job_status(task).await?.status),
            None => self.run_wrapped(task, None, CONNECT_LIMIT).await,
            Some(_) if is_status => Err(Error::new(
                ErrorKind::Task,
                "This action (async_status) does not support async.",
                "run it in the foreground",
            )),
            Some(job) => self.run_job(task, job).await,
        }
    }

    async fn run_job(&mut self, task: &Task, job: Background) -> Result<TaskResult, Error> {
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
        let manifest = self.library.manifest_for(task)?;
        let options = json!({
            "id": id,
            "folder": self.options.async_dir,
            "limit_seconds": job.limit.as_secs_f64(),
            "startup_seconds": self.options.async_startup_timeout.as_secs_f64().min(LONGEST_START),
        });
        let wrapper = Wrapper::new("Winvoke.Async", options);
        let started = match self.run_wrapped(task, Some(wrapper), CONNECT_LIMIT).await {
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
