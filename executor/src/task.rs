//! One call of a module.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;
use serde_json::{Map, Value};
use winvoke_conventions::paths::expand_home;

use crate::{Become, Error, Sources};

/// One call of a module.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Task {
    /// A short or a full module name.
    pub module: String,
    /// The module's options. Free-form text goes in `_raw_params`.
    pub args: Map<String, Value>,
    /// Report what would change, and change nothing.
    pub check_mode: bool,
    /// Ask for the state before and after.
    pub diff: bool,
    /// Keep the arguments out of the host's event log.
    pub no_log: bool,
    /// The number of `-v` flags.
    pub verbosity: u8,
    /// Environment variables for this task alone.
    pub environment: Vec<(String, String)>,
    /// Ends the task, and its worker, when it takes longer.
    pub timeout: Option<Duration>,
    /// Runs the task as another user.
    pub run_as: Option<Become>,
    /// Runs the task as a job that outlives the connection.
    pub background: Option<Background>,
    /// The folders in which [`find_file`](Self::find_file) looks. If empty, the current one.
    pub search_path: Vec<PathBuf>,
    /// Renders templates and opens encrypted files. Without it, a task that needs either fails.
    pub sources: Option<Arc<dyn Sources>>,
    /// No task follows on this session, so it matters not what this one leaves.
    #[doc(hidden)]
    pub is_last: bool,
    /// The module itself, so that no library is searched and no action runs.
    #[doc(hidden)]
    pub supplied: Option<Arc<crate::SuppliedCall>>,
    pub(crate) script: Option<Arc<str>>,
}

impl Task {
    /// A call of `module` without arguments.
    pub fn new(module: impl Into<String>) -> Self {
        Self {
            module: module.into(),
            ..Self::default()
        }
    }

    /// Sets one of the module's options.
    #[must_use]
    pub fn arg(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.args.insert(name.into(), value.into());
        self
    }

    /// A call of a module whose source is `text`. Hosts log that, so give it data as arguments.
    /// It is isolated as a user's code is. Names that start with `winvoke.` are reserved.
    pub fn with_script(name: impl Into<String>, text: &str) -> Self {
        Self {
            script: Some(text.into()),
            ..Self::new(name)
        }
    }

    /// Whether it brings its own code, as one from [`with_script`](Self::with_script) does.
    #[doc(hidden)]
    pub fn has_script(&self) -> bool {
        self.script.is_some() || self.supplied.is_some()
    }

    /// A call of another module, in the foreground, with this task's other settings.
    #[must_use]
    pub fn calling(&self, module: impl Into<String>, args: Map<String, Value>) -> Self {
        Self {
            module: module.into(),
            args,
            background: None,
            script: None,
            supplied: None,
            is_last: false,
            environment: self.environment.clone(),
            run_as: self.run_as.clone(),
            search_path: self.search_path.clone(),
            sources: self.sources.clone(),
            ..*self
        }
    }

    /// As [`calling`](Self::calling), for a module as in [`with_script`](Self::with_script).
    #[must_use]
    pub fn calling_script(&self, name: &str, text: &str, args: Map<String, Value>) -> Self {
        Self {
            script: Some(text.into()),
            ..self.calling(name, args)
        }
    }

    /// Finds a file or folder on the controller: in each folder of the search path, first under
    /// `kind`, such as `files`, and then directly.
    pub fn find_file(&self, kind: &str, name: &str) -> Result<PathBuf, Error> {
        let path = expand_home(name);
        let current = [std::env::current_dir().unwrap_or_default()];
        let folders = Some(&self.search_path[..]).filter(|folders| !folders.is_empty());
        let mut tried = IndexSet::new();
        for folder in folders.unwrap_or(&current) {
            if !path.starts_with(Path::new(kind)) {
                tried.insert(folder.join(kind).join(&path));
            }
            tried.insert(folder.join(&path));
        }
        let found = tried.iter().find(|path| path.exists()).cloned();
        found.ok_or_else(|| {
            let tried: Vec<_> = tried.iter().map(|path| path.to_string_lossy()).collect();
            Error::task(
                format!("Could not find or access '{name}' on the controller"),
                format!("looked for {}", tried.join(", ")),
            )
        })
    }
}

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

/// Arguments and environment may hold secrets, so they are left out.
impl fmt::Debug for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Task")
            .field("module", &self.module)
            .field("check_mode", &self.check_mode)
            .finish_non_exhaustive()
    }
}
