//! Runs tasks on one host.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use winvoke_connection::Connection;

use crate::background::STATUS_MODULE;
use crate::files::Parked;
use crate::worker::{Compiled, Lost, Reply, Request, Worker, aside};
use crate::wrapper::Wrapper;
use crate::{
    DomainChanges, Error, ErrorKind, Isolation, Library, Manifest, Observer, PowerShellInfo,
    Progress, Task, TaskResult, arguments, escalation, isolation,
};

/// How often a worker is started for one task before giving up. The task runs in at most one.
pub(crate) const START_ATTEMPTS: usize = 5;
/// Transports give up sooner, with a better message; this covers one that does not.
pub(crate) const CONNECT_LIMIT: Duration = Duration::from_secs(3600);
const DISPOSABLE: &str = "the task ran in a process of its own";
const CHECK_THE_HOST: &str =
    "winvoke never repeats a task by itself: check the host before running it again";

/// Settings of one host that do not depend on its connection.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SessionOptions {
    /// Where modules make their temporary folders.
    pub remote_tmp: String,
    /// How long a worker may take to start, or give no sign of life during a task. A task that
    /// merely takes long does give signs.
    pub silence_timeout: Duration,
    /// How tasks are kept apart.
    pub isolation: Isolation,
    /// Where jobs keep their files. The default stands for `~/.ansible_async` on Linux.
    pub async_dir: String,
    /// How long a job's PowerShell may take to start.
    pub async_startup_timeout: Duration,
    /// Where line hits are added up. Without it, none are counted.
    pub coverage: Option<crate::Coverage>,
    /// Is told how far long tasks have come.
    pub observer: Option<Observer>,
    /// The host's name in the inventory, under which `fetch` stores its files.
    pub host_name: String,
    /// Give every session of a run a clone of one.
    pub domain_changes: DomainChanges,
}

impl Default for SessionOptions {
    fn default() -> Self {
        Self {
            remote_tmp: "%TEMP%".into(),
            silence_timeout: Duration::from_secs(120),
            isolation: Isolation::default(),
            async_dir: r"%USERPROFILE%\.ansible_async".into(),
            async_startup_timeout: Duration::from_secs(60),
            coverage: None,
            observer: None,
            host_name: String::new(),
            domain_changes: DomainChanges::default(),
        }
    }
}

/// Runs tasks on one host, one at a time, in a worker that it keeps between them.
pub struct Session {
    pub(crate) connection: Arc<dyn Connection>,
    pub(crate) library: Arc<Library>,
    pub(crate) options: SessionOptions,
    pub(crate) worker: Option<Worker>,
    /// A command that runs outside the worker.
    pub(crate) command: Option<winvoke_connection::Process>,
    /// The last attempt to start a worker succeeded.
    pub(crate) reached: bool,
    /// Whether the host's PowerShell stops reading its input when idle, once that has been tried.
    pub(crate) input_stalls: Option<bool>,
    /// From the last worker, for the next.
    pub(crate) compiled: Compiled,
    /// The worker may be keeping a `runas` worker, and so a user's profile.
    pub(crate) keeps_runas: bool,
    pub(crate) notices: Vec<String>,
    pub(crate) parked: Vec<Parked>,
    pub(crate) cleanup: Option<Task>,
    /// From the handshake, for the next result.
    pub(crate) warnings: Vec<String>,
    /// Jobs that change the domain, and have not been seen to end.
    pub(crate) domain_jobs: HashSet<String>,
    pub(crate) powershell: PowerShellInfo,
}

impl Session {
    /// A session that connects at its first task.
    pub fn new(
        connection: Arc<dyn Connection>,
        library: Arc<Library>,
        options: SessionOptions,
    ) -> Self {
        Self {
            connection,
            library,
            options,
            worker: None,
            command: None,
            reached: false,
            input_stalls: None,
            compiled: Compiled::default(),
            keeps_runas: false,
            notices: Vec::new(),
            parked: Vec::new(),
            cleanup: None,
            warnings: Vec::new(),
            domain_jobs: HashSet::new(),
            powershell: PowerShellInfo::default(),
        }
    }

    /// Runs a task, at most once. A module that fails, throws or times out still gives a result.
    ///
    /// If this future is dropped, the next call, or [`close`](Self::close), ends the task.
    /// A task with [`Task::background`] goes on until it ends or reaches its limit.
    pub async fn run(&mut self, task: &Task) -> Result<TaskResult, Error> {
        self.clean_up_earlier_task().await;
        let earlier = self.notices.len();
        let outcome = match self.library.action(&task.module) {
            Some(action) if task.script.is_none() => self.run_action(&*action, task).await,
            _ => self.run_module(task).await,
        };
        // A reason can name a word of the task's script.
        for notice in self.notices.iter_mut().skip(earlier) {
            if task.no_log && notice.starts_with(DISPOSABLE) {
                *notice = format!("{DISPOSABLE}, for a reason that no_log hides");
            }
        }
        outcome
    }

    /// For actions: as [`run`](Self::run), but only the host's part, even if the module has an action.
    pub async fn run_module(&mut self, task: &Task) -> Result<TaskResult, Error> {
        self.dispatch(task).await
    }

    /// For actions: tells [`SessionOptions::observer`] how far the task has come.
    pub fn report(&self, progress: Progress) {
        if let Some(Observer(observe)) = &self.options.observer {
            observe(progress);
        }
    }

    /// For actions: [`SessionOptions::host_name`].
    pub fn host_name(&self) -> &str {
        &self.options.host_name
    }

    /// Where this session finds modules.
    pub fn library(&self) -> &Arc<Library> {
        &self.library
    }

    /// Has later tasks find their modules elsewhere. The worker is kept.
    #[doc(hidden)]
    pub fn set_library(&mut self, library: Arc<Library>) {
        self.library = library;
    }

    /// Logs on and starts the worker now, if none is running, and describes its PowerShell.
    /// `limit` bounds the logon, and [`SessionOptions::silence_timeout`] the worker's start.
    pub async fn connect(&mut self, limit: Duration) -> Result<PowerShellInfo, Error> {
        self.ready_worker(limit).await?;
        Ok(self.powershell.clone())
    }

    /// Whether the host is the controller itself, over the `local` connection.
    pub fn is_local(&self) -> bool {
        self.connection.is_local()
    }

    /// Whether a worker is being kept for the next task.
    pub fn is_connected(&self) -> bool {
        self.worker.is_some()
    }

    /// Why workers were replaced, and tasks got processes of their own, since the last call.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    /// Ends the worker and its shell, within a deadline. A later task logs on anew.
    pub async fn close(&mut self) {
        self.clean_up_earlier_task().await;
        self.end_worker().await;
    }

    /// `job` is the wrapper that runs the task in the background.
    pub(crate) async fn run_wrapped(
        &mut self,
        task: &Task,
        job: Option<Wrapper>,
        connect_limit: Duration,
    ) -> Result<TaskResult, Error> {
        let manifest = self.library.manifest_for(task)?;
        let prepared = manifest.resource.as_ref().map(|it| it.prepare(task));
        let prepared = prepared.transpose()?;
        let task = prepared.as_ref().unwrap_or(task);
        arguments::check(task)?;
        let detached = job.is_some();
        let coverage = self.options.coverage.as_ref();
        let coverage = coverage.filter(|_| manifest.name() != STATUS_MODULE);
        let coverage = coverage.and_then(|coverage| coverage.wrapper(&task.module, &manifest));
        let run_as = escalation::wrapper(task, &manifest)?;
        // At -v, the check runs all the same, for the reasons that it gives.
        let is_last = (task.is_last && task.verbosity == 0 && !detached)
            || self.options.isolation == Isolation::Process
            || self.runs_one_task_per_worker();
        let check = match detached || is_last {
            true => Vec::new(),
            false => isolation::wrappers(task, &manifest, false),
        };
        let wrappers = run_as.into_iter().chain(job).chain(check).chain(coverage);
        let mut request = Request::new(task, &manifest, &self.options, wrappers)?;
        request.set_flag("last", is_last);
        request.set_flag("is_job", detached);
        request.set_flag("shell_ends_processes", self.connection.ends_processes());
        // A job's utils fail to compile too late for a second attempt.
        if detached && manifest.assemblies.iter().any(|unit| !unit.built_in) {
            request.merge_assemblies();
        }
        let running = self.deliver(&mut request, &manifest, connect_limit);
        let mut result = match task.timeout.filter(|limit| !limit.is_zero()) {
            None => running.await?,
            Some(limit) => match timeout(limit, running).await {
                Ok(result) => result?,
                Err(_) => {
                    self.retire("a task timed out").await;
                    TaskResult::timed_out(limit)
                }
            },
        };
        self.note_outcome(task, &manifest, &result);
        self.keeps_runas |= escalation::uses_runas(task, &manifest);
        if is_last {
            self.end_worker().await;
        } else if let Some(reason) = self.worker.as_mut().and_then(|worker| worker.spent.take()) {
            self.retire(&reason).await;
        }
        result.add_warnings(self.warnings.drain(..));
        Ok(result)
    }

    /// Takes the `coverage` key of a reply. Any warning joins the next result.
    pub(crate) fn note_coverage(&mut self, report: serde_json::Value) {
        if let Some(coverage) = &self.options.coverage {
            self.warnings.extend(coverage.note(report, &self.library));
        }
    }

    async fn deliver(
        &mut self,
        request: &mut Request<'_>,
        manifest: &Arc<Manifest>,
        connect_limit: Duration,
    ) -> Result<TaskResult, Error> {
        let silence_limit = self.options.silence_timeout;
        for _ in 0..START_ATTEMPTS {
            let worker = self.worker_for_task(connect_limit).await?;
            match worker.run(request, silence_limit).await {
                Ok(Reply {
                    declined: true,
                    replace,
                    ..
                }) => self.retire(&replace.unwrap_or_default()).await,
                Err(Lost::Undelivered) => self.retire_undelivered().await,
                Ok(mut reply) => {
                    worker.spent = reply.replace.take();
                    self.notices.extend(reply.notice.take());
                    let uncompiled = reply
                        .failure
                        .as_ref()
                        .is_some_and(|failure| failure.in_util);
                    if !(uncompiled && request.merge_assemblies()) {
                        let reason = reply.disposable.take();
                        (self.notices)
                            .extend(reason.map(|it| format!("{DISPOSABLE} because {it}")));
                        if let Some(report) = reply.coverage.take() {
                            self.note_coverage(report);
                        }
                        let (size, manifest) =
                            (reply.stdout.len() + reply.stderr.len(), manifest.clone());
                        return Ok(
                            aside(size, move || TaskResult::from_reply(reply, &manifest)).await,
                        );
                    }
                }
                Err(lost) => {
                    self.retire("it was lost during a task").await;
                    return outcome_unknown(lost);
                }
            }
        }
        Err(workers_ended())
    }
}

pub(crate) fn workers_ended() -> Error {
    Error::new(
        ErrorKind::Unreachable,
        format!("{START_ATTEMPTS} workers in a row ended before they could take the task"),
        "check the host's memory, and whether a security product stops PowerShell",
    )
}

pub(crate) fn outcome_unknown(lost: Lost) -> Result<TaskResult, Error> {
    let cause = match lost {
        Lost::Died { code, transcript } => return Ok(TaskResult::worker_died(code, &transcript)),
        Lost::Connection(error) => error.to_string(),
        Lost::Silent(limit) => format!("the worker gave no sign of life for {} s", limit.as_secs()),
        Lost::Misbehaved(how) => format!("the worker was given up because {how}"),
        Lost::Undelivered => "the worker ended".to_owned(),
    };
    Err(Error::new(
        ErrorKind::OutcomeUnknown,
        format!("the task's outcome is unknown: {cause}"),
        CHECK_THE_HOST,
    ))
}
