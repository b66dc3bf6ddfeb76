//! Starts, replaces and ends a session's workers.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::session::START_ATTEMPTS;
use crate::worker::{Compiled, Worker};
use crate::{Error, Session};

/// How long a host that answered before may be out of reach when it needs a new worker.
const OUTAGE_LIMIT: Duration = Duration::from_secs(30);
const OUTAGE_PAUSE: Duration = Duration::from_millis(500);
const INPUT_STALLS: &str = "Windows PowerShell stops reading its input on this host, so each task gets a process of its own; \
    for speed, set ansible_pwsh_interpreter to pwsh or use WinRM";

impl Session {
    pub(crate) async fn end_worker(&mut self) {
        if let Some(command) = &mut self.command {
            command.close().await;
        }
        self.command = None;
        if let Some(worker) = &mut self.worker {
            worker.close().await;
            self.compiled = std::mem::take(&mut worker.inherited);
        }
        self.worker = None;
        self.keeps_runas = false;
    }

    pub(crate) fn runs_one_task_per_worker(&self) -> bool {
        self.input_stalls == Some(true)
    }

    pub(crate) async fn retire_undelivered(&mut self) {
        // Only a greeting tells why a host cannot be reached.
        self.input_stalls = self.input_stalls.filter(|stalls| !stalls);
        self.retire("it ended between tasks").await;
    }

    pub(crate) async fn worker_for_task(
        &mut self,
        connect_limit: Duration,
    ) -> Result<&mut Worker, Error> {
        if self.input_stalls != Some(true) {
            let untried = self.input_stalls.is_none();
            let worker = self.ready_worker(connect_limit).await?;
            if untried && worker.input_may_stall {
                self.input_stalls = worker.input_stalls().await;
            }
            if self.input_stalls != Some(true) {
                return Ok(self.worker.as_mut().expect("it was just made ready"));
            }
            self.notices.push(INPUT_STALLS.to_owned());
        }
        self.end_worker().await;
        let worker = Worker::start(&*self.connection, Compiled::default());
        let worker = self.worker.insert(worker);
        worker.prepare_for_one_task();
        Ok(worker)
    }

    pub(crate) async fn ready_worker(
        &mut self,
        connect_limit: Duration,
    ) -> Result<&mut Worker, Error> {
        if let Some(reason) = self.worker.as_mut().and_then(Worker::unfit) {
            self.retire(&reason).await;
        }
        let domain_changes = self.options.domain_changes.count();
        if (self.worker.as_ref()).is_some_and(|worker| worker.domain_changes != domain_changes) {
            self.retire("only a new logon sees what changed in the domain")
                .await;
        }
        let patience = OUTAGE_LIMIT
            .min(self.options.silence_timeout)
            .min(connect_limit);
        let (started, mut attempts) = (Instant::now(), 0);
        while self.worker.is_none() {
            let worker = Worker::start(&*self.connection, std::mem::take(&mut self.compiled));
            // Stored first, so that `close` finds it if this future is dropped.
            let worker = self.worker.insert(worker);
            worker.domain_changes = domain_changes;
            match worker
                .greet(connect_limit, self.options.silence_timeout)
                .await
            {
                Ok(hello) => (self.warnings, self.powershell) = (hello.warnings, hello.powershell),
                Err(failure) => {
                    self.end_worker().await;
                    let outage = failure.error.connection_kind()
                        == Some(winvoke_connection::ErrorKind::Network);
                    if outage && self.reached && started.elapsed() < patience {
                        sleep(OUTAGE_PAUSE).await;
                        continue;
                    }
                    attempts += 1;
                    if !failure.worth_retrying || attempts == START_ATTEMPTS {
                        self.reached = false;
                        return Err(failure.error);
                    }
                }
            }
        }
        self.reached = true;
        Ok(self
            .worker
            .as_mut()
            .expect("the loop ends only with a worker"))
    }

    /// Has the worker let go of the profiles that it keeps loaded, for a command that runs beside it.
    pub(crate) async fn release_profiles(&mut self) {
        let silence_limit = self.options.silence_timeout;
        let keeps_runas = std::mem::take(&mut self.keeps_runas);
        let Some(worker) = self.worker.as_mut().filter(|_| keeps_runas) else {
            return;
        };
        let reason = match worker.unfit() {
            Some(reason) => Some(reason),
            // Any request that goes to no become worker does it.
            None => match worker.call(&[], false, &[], silence_limit).await {
                Ok(reply) => reply.replace,
                Err(_) => Some("it ended between tasks".to_owned()),
            },
        };
        if let Some(reason) = reason {
            self.retire(&reason).await;
        }
    }

    pub(crate) async fn retire(&mut self, reason: &str) {
        if let Some(worker) = &mut self.worker {
            self.notices
                .push(format!("the worker was replaced because {reason}"));
            worker.collect_compiled().await;
        }
        self.end_worker().await;
    }
}
