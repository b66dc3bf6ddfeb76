//! A WinRS command's pipes: Send and Receive, side by side (MS-WSMV 3.1.4.13 and 3.1.4.14).

use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use winrm_rs::{Shell, WinrmError};

use super::client::Client;
use super::failure::{WsmanFailure, explain};
use crate::{Error, Event, Link};

const SMALLEST_CHUNK: usize = 2048;
/// A host that keeps answering Receive with faults, for some six seconds, has lost the command.
pub(crate) const RECEIVE_FAULTS: u32 = 8;
/// Keeps a host that answers empty polls at once from making us spin.
pub(crate) const EMPTY_POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) struct Pipes<'a> {
    pub(crate) client: &'a Client,
    pub(crate) shell: &'a Shell<'a>,
    pub(crate) command: &'a str,
    pub(crate) link: &'a Link,
}

impl Pipes<'_> {
    pub(crate) async fn run(&self) -> Result<Option<i32>, Error> {
        let ended = CancellationToken::new();
        let sending = self.send_messages(&ended);
        tokio::pin!(sending);
        let outcome = tokio::select! {
            outcome = &mut sending => outcome.map(|()| None),
            outcome = self.receive_output() => {
                // A Send that is under way may be what ended the process, so it must be reported.
                ended.cancel();
                sending.await.ok();
                outcome
            }
        };
        outcome.map_err(|error| explain(&self.client.settings, &error))
    }

    /// One Receive is always pending, so a reply leaves the host as soon as it is written.
    async fn receive_output(&self) -> Result<Option<i32>, WinrmError> {
        let Client {
            inner,
            host,
            settings,
            ..
        } = self.client;
        let mut retry = Retry::new(settings.read_timeout);
        loop {
            let asked = Instant::now();
            match inner
                .receive_output_raw(host, self.shell.shell_id(), self.command)
                .await
            {
                Ok(output) => {
                    retry = Retry::new(settings.read_timeout);
                    tracing::debug!(
                        "Receive: {} bytes",
                        output.stdout.len() + output.stderr.len()
                    );
                    let empty = output.stdout.is_empty() && output.stderr.is_empty();
                    if !output.stdout.is_empty() {
                        self.link.report(Event::Stdout(output.stdout)).await;
                    }
                    if !output.stderr.is_empty() {
                        self.link.report(Event::Stderr(output.stderr)).await;
                    }
                    if output.done {
                        return Ok(output.exit_code);
                    }
                    if empty {
                        tokio::time::sleep_until(asked + EMPTY_POLL_INTERVAL).await;
                    }
                }
                Err(error) => match WsmanFailure::of(&error) {
                    WsmanFailure::Gone => return Ok(None),
                    WsmanFailure::Denied => return Err(error),
                    WsmanFailure::Fault if retry.faults >= RECEIVE_FAULTS => return Ok(None),
                    WsmanFailure::NotConnected => retry.pause(error).await?,
                    _ => {
                        self.link.report(Event::Gap).await;
                        retry.pause(error).await?;
                    }
                },
            }
        }
    }

    /// Returns when the process has ended or its shell is gone.
    async fn send_messages(&self, ended: &CancellationToken) -> Result<(), WinrmError> {
        loop {
            let message = tokio::select! {
                biased;
                () = ended.cancelled() => return Ok(()),
                message = self.link.next_message() => message,
            };
            let mut delivery = Delivery::default();
            let outcome = Box::pin(self.send_message(&message, &mut delivery, ended)).await;
            if delivery.maybe_whole {
                self.link.report(Event::Sent).await;
            }
            if delivery.doubtful {
                self.link.report(Event::Gap).await;
            }
            match outcome {
                Err(error) if WsmanFailure::of(&error) == WsmanFailure::Gone => return Ok(()),
                outcome => outcome?,
            }
        }
    }

    async fn send_message(
        &self,
        mut rest: &[u8],
        delivery: &mut Delivery,
        ended: &CancellationToken,
    ) -> Result<(), WinrmError> {
        let Client {
            chunk_size,
            settings,
            ..
        } = self.client;
        let mut retry = Retry::new(settings.read_timeout);
        while !rest.is_empty() && !ended.is_cancelled() {
            let (chunk, after) = rest.split_at(rest.len().min(chunk_size.load(Ordering::Relaxed)));
            tracing::debug!("Send: {} bytes", chunk.len());
            let Err(error) = self.shell.send_input(self.command, chunk, false).await else {
                retry = Retry::new(settings.read_timeout);
                delivery.maybe_whole |= after.is_empty();
                rest = after;
                continue;
            };
            match WsmanFailure::of(&error) {
                WsmanFailure::TooLarge if chunk.len() > SMALLEST_CHUNK => {
                    chunk_size.store(chunk.len() / 2, Ordering::Relaxed);
                }
                WsmanFailure::TooLarge | WsmanFailure::Gone => return Err(error),
                // winrm-rs reports some faults in the answer as failed logins, too.
                WsmanFailure::Denied => {
                    delivery.doubt(after);
                    return Err(error);
                }
                WsmanFailure::NotConnected => retry.pause(error).await?,
                // Most likely a busy pipe. Should the chunk arrive twice, its frame's checksum
                // or number gives it away.
                WsmanFailure::Fault => {
                    delivery.doubt(after);
                    retry.pause(error).await?;
                }
                // It may have arrived, so it is not sent again: the caller asks the process.
                WsmanFailure::Cut | WsmanFailure::TimedOut => {
                    delivery.doubt(after);
                    rest = after;
                    retry.pause(error).await?;
                }
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Delivery {
    maybe_whole: bool,
    doubtful: bool,
}

impl Delivery {
    fn doubt(&mut self, unsent: &[u8]) {
        self.doubtful = true;
        self.maybe_whole |= unsent.is_empty();
    }
}

/// Growing pauses over one unbroken run of failures.
pub(crate) struct Retry {
    patience: Duration,
    first_failure: Option<Instant>,
    failures: u32,
    /// Those failures that the host itself reported.
    pub(crate) faults: u32,
}

impl Retry {
    pub(crate) fn new(patience: Duration) -> Self {
        Self {
            patience,
            first_failure: None,
            failures: 0,
            faults: 0,
        }
    }

    /// Gives the error back once the failures have lasted too long.
    pub(crate) async fn pause(&mut self, error: WinrmError) -> Result<(), WinrmError> {
        tracing::debug!("a request failed: {:?}", WsmanFailure::of(&error));
        if self
            .first_failure
            .get_or_insert_with(Instant::now)
            .elapsed()
            >= self.patience
        {
            return Err(error);
        }
        self.faults += u32::from(WsmanFailure::of(&error) == WsmanFailure::Fault);
        if self.failures > 0 {
            sleep(Duration::from_millis(25 << self.failures.min(6))).await;
        }
        self.failures += 1;
        Ok(())
    }
}
