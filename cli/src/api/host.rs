//! One host of a project.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use winvoke_controller::{Call, CallSite, Controller, Target};
use winvoke_executor::{Error, Session, Task, TaskResult, WaitOptions};

/// A warm [`Session`] with a host of a [`Project`](crate::Project), and what that host's tasks
/// share. It does not borrow the project, so it can move to another Tokio task.
pub struct Host {
    pub(super) session: Session,
    pub(super) controller: Arc<Controller>,
    pub(super) target: Target,
    pub(super) site: CallSite,
}

impl Host {
    /// The host's name in the inventory.
    pub fn name(&self) -> &str {
        self.session.host_name()
    }

    /// Tries for up to `timeout` until the host runs a module, and returns how long that took.
    pub async fn wait(&mut self, timeout: Duration) -> Result<Duration, Error> {
        let mut options = WaitOptions::default();
        options.timeout = timeout;
        self.session.wait_for_connection(&options).await
    }

    /// Runs a task as a play would, once it is [prepared](Self::prepare). Its arguments are data,
    /// and never templates.
    pub async fn run(&mut self, task: Task) -> Result<TaskResult, Error> {
        self.run_prepared(&self.prepare(task)).await
    }

    pub(crate) async fn run_prepared(&mut self, task: &Task) -> Result<TaskResult, Error> {
        self.controller
            .run_in(task, &self.target, &mut self.session)
            .await
    }

    pub(crate) fn task(&self, call: Call) -> Task {
        self.controller.task(call, self.site.clone(), &self.target)
    }

    /// Fills in what the task leaves open: the host's become, the project's folder for finding
    /// files, its variables and vault for templates, and the configured `no_log`, diff,
    /// verbosity and timeout.
    #[must_use]
    pub fn prepare(&self, task: Task) -> Task {
        self.controller
            .complete(task, self.site.clone(), &self.target)
    }

    /// The session itself, which runs a task exactly as it is given.
    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    /// Ends the worker and its shell. A later task logs on anew. A host that is only dropped does
    /// this in the background, which the end of the runtime can cut short.
    pub async fn close(&mut self) {
        self.session.close().await;
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Host")
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}
