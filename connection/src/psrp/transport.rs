//! What psrp-rs needs to open a pool and to create its pipelines (MS-PSRP 3.1.5.3).

use std::sync::Mutex;

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use psrp_rs::fragment::{FRAGMENT_HEADER_LEN, MAX_FRAGMENT_PAYLOAD};
use psrp_rs::{PsrpError, PsrpTransport, Result};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, sleep_until};
use uuid::Uuid;
use winvoke_conventions::lock;

use crate::winrm::failure::{WsmanError, WsmanFailure};
use crate::winrm::retry::EMPTY_POLL_INTERVAL;
use crate::winrm::service::RemoteShell;

/// A pool opens with three short messages.
const OPENING_LIMIT: usize = 4 * 1024 * 1024;

pub(super) struct Transport<'a> {
    pub(super) shell: &'a dyn RemoteShell,
    /// Takes the pipelines that may exist although their creation failed.
    pub(super) abandoned: UnboundedSender<Uuid>,
    pub(super) received: usize,
    /// The request that failed, for which the errors of psrp-rs have no room.
    pub(super) failure: &'a Mutex<Option<WsmanError>>,
}

impl Transport<'_> {
    fn fail(&self, error: WsmanError) -> PsrpError {
        PsrpError::Protocol(lock(self.failure).insert(error).to_string())
    }
}

/// Windows writes command ids in upper case.
pub(super) fn command_id(pipeline: Uuid) -> String {
    pipeline.to_string().to_uppercase()
}

#[async_trait]
impl PsrpTransport for Transport<'_> {
    async fn recv_chunk(&mut self) -> Result<Vec<u8>> {
        loop {
            let asked = Instant::now();
            let output = self
                .shell
                .receive("")
                .await
                .map_err(|error| self.fail(error))?;
            self.received += output.stdout.len();
            if output.is_done || self.received > OPENING_LIMIT {
                return Err(PsrpError::Protocol("the runspace pool did not open".into()));
            }
            if !output.stdout.is_empty() {
                return Ok(output.stdout);
            }
            sleep_until(asked + EMPTY_POLL_INTERVAL).await;
        }
    }

    async fn execute_pipeline(&mut self, fragments: &[u8], pipeline: Uuid) -> Result<()> {
        let id = command_id(pipeline);
        tracing::debug!("Command: creating the pipeline {id}");
        let creating = async {
            // Only the first fragment may travel in the Command.
            let mut fragments = fragments.chunks(FRAGMENT_HEADER_LEN + MAX_FRAGMENT_PAYLOAD);
            let first = STANDARD.encode(fragments.next().unwrap_or_default());
            self.shell.start_pipeline(&id, &first).await?;
            for fragment in fragments {
                self.shell.send(&id, fragment).await?;
            }
            Ok(())
        };
        creating.await.map_err(|error: WsmanError| {
            if matches!(error.kind, WsmanFailure::Cut | WsmanFailure::TimedOut) {
                self.abandoned.send(pipeline).ok();
            }
            self.fail(error)
        })
    }

    async fn send_fragment(&self, _: &[u8]) -> Result<()> {
        Err(PsrpError::Protocol(
            "the pool takes no messages: deleting its shell closes it".into(),
        ))
    }

    async fn signal_stop(&self) -> Result<()> {
        Err(PsrpError::Protocol(
            "pipelines are stopped by their id".into(),
        ))
    }

    /// The shell's owner deletes it.
    async fn close_shell(&mut self) -> Result<()> {
        Ok(())
    }
}
