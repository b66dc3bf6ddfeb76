//! Growing pauses over one unbroken run of failures.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::WinrmSettings;
use super::failure::{WsmanError, WsmanFailure};

const MOST_FAULTS: u32 = 8;
/// Keeps a host that answers empty polls at once from making us spin.
pub(crate) const EMPTY_POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) struct Retry {
    read_timeout: Duration,
    operation_timeout: Duration,
    first_failure: Option<Instant>,
    failures: u32,
    /// Those failures that the host itself reported.
    faults: u32,
}

impl Retry {
    pub(crate) fn new(settings: &WinrmSettings) -> Self {
        Self {
            read_timeout: settings.read_timeout,
            operation_timeout: settings.operation_timeout,
            first_failure: None,
            failures: 0,
            faults: 0,
        }
    }

    /// Whether the host has lost the command. Until the operation timeout has passed, its faults
    /// may only mean that it still holds a Receive whose connection was cut.
    pub(crate) fn has_only_faults_left(&self) -> bool {
        self.faults >= MOST_FAULTS && self.has_lasted(self.operation_timeout)
    }

    /// Gives the error back once the failures have lasted too long.
    pub(crate) async fn pause(&mut self, error: WsmanError) -> Result<(), WsmanError> {
        tracing::debug!("a request failed: {:?}", error.kind);
        self.first_failure.get_or_insert_with(Instant::now);
        let is_fault = error.kind == WsmanFailure::Fault;
        if self.has_lasted(self.read_timeout)
            && (!is_fault || self.has_lasted(self.operation_timeout))
        {
            return Err(error);
        }
        self.faults += u32::from(is_fault);
        if self.failures > 0 {
            sleep(Duration::from_millis(25 << self.failures.min(6))).await;
        }
        self.failures += 1;
        Ok(())
    }

    fn has_lasted(&self, time: Duration) -> bool {
        self.first_failure
            .is_some_and(|first| first.elapsed() >= time)
    }
}
