//! Undoes on the host what an action was cut off from undoing.

use std::time::Duration;

use crate::{Session, Task};

/// Enough for a new worker on a slow host.
const LIMIT: Duration = Duration::from_secs(60);

impl Session {
    /// For actions: a module call to make if the action never gets to withdraw it with `None`.
    ///
    /// It is tried once, for up to 60 s: when the task times out, or else at the start of the next
    /// [`run`](Self::run) or [`close`](Self::close). A later one replaces it.
    pub fn set_cleanup(&mut self, call: Option<Task>) {
        self.cleanup = call;
    }

    /// Undoes an unfinished upload and makes the call. Returns a warning if either fails.
    pub(crate) async fn clean_up(&mut self) -> Option<String> {
        let upload = self.discard_parked().await;
        match (upload, self.make_cleanup_call().await) {
            (Some(upload), Some(call)) => Some(format!("{upload}. {call}")),
            (upload, call) => upload.or(call),
        }
    }

    async fn make_cleanup_call(&mut self) -> Option<String> {
        // Nothing was left on a host that never answered.
        let mut call = self.cleanup.take().filter(|_| self.reached)?;
        call.timeout = Some(LIMIT);
        let cause = match Box::pin(self.run_module(&call)).await {
            Ok(result) if !result.failed() => return None,
            Ok(result) => result.message(),
            Err(error) => error.to_string(),
        };
        Some(format!(
            "An unfinished task may have left files or a process on the host: {cause}"
        ))
    }

    pub(crate) async fn clean_up_earlier_task(&mut self) {
        let warning = self.clean_up().await;
        self.notices.extend(warning);
    }
}
