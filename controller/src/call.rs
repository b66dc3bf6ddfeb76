//! The only place where a task gets its settings.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use winvoke_conventions::names;
use winvoke_executor::{Background, Task};
use winvoke_template::Scope;

use crate::config::Config;
use crate::sources::TaskSources;
use crate::target::Target;

/// A task as its author gave it, with its templates rendered. `None` leaves it to the settings.
#[derive(Default)]
pub struct Call {
    pub module: String,
    pub args: Map<String, Value>,
    pub check_mode: bool,
    pub diff: Option<bool>,
    pub no_log: Option<bool>,
    pub environment: Vec<(String, String)>,
    /// Zero is no limit.
    pub timeout: Option<Duration>,
    /// `async`. Zero runs the task in the foreground.
    pub job_limit: Duration,
    pub poll: Option<Duration>,
    /// No task follows on its host, whose session is therefore closed.
    pub is_last: bool,
}

/// What a task's files and templates are found and rendered with.
#[derive(Clone)]
pub struct CallSite {
    pub scope: Scope,
    /// It ends with the playbook's folder.
    pub search_path: Vec<PathBuf>,
}

impl Call {
    pub(crate) fn into_task(self, config: &Config, complete: impl FnOnce(Task) -> Task) -> Task {
        let mut task = Task::new(self.module);
        task.args = self.args;
        task.check_mode = self.check_mode;
        task.environment = self.environment;
        task.timeout = self.timeout;
        task.is_last = self.is_last;
        let poll = self.poll.unwrap_or(seconds(config.poll_interval));
        task.background =
            (!self.job_limit.is_zero()).then(|| Background::new(self.job_limit, poll));
        let mut task = complete(task);
        task.diff = self.diff.unwrap_or(task.diff);
        task.no_log = self.no_log.unwrap_or(task.no_log);
        task
    }
}

pub(crate) fn complete(
    mut task: Task,
    config: &Config,
    sources: TaskSources,
    search_path: Vec<PathBuf>,
    target: &Target,
) -> Task {
    if names::core(&task.module) == "gather_facts" {
        // That option is for several facts modules, and there is one.
        task.args.shift_remove("parallel");
        task.module = "setup".into();
    }
    task.diff |= config.always_diff;
    task.no_log |= config.no_log;
    task.verbosity = task.verbosity.max(config.verbosity);
    let configured = (config.task_timeout > 0).then(|| seconds(config.task_timeout));
    task.timeout = task.timeout.or(configured);
    task.run_as = task.run_as.or_else(|| target.resolved.run_as.clone());
    task.sources = task.sources.or_else(|| Some(Arc::new(sources)));
    if task.search_path.is_empty() {
        task.search_path = search_path;
    }
    task
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}
