//! What psrp-rs needs to open a pool and to create its pipelines (MS-PSRP 3.1.5.3).

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use psrp_rs::fragment::{FRAGMENT_HEADER_LEN, MAX_FRAGMENT_PAYLOAD};
use psrp_rs::{PsrpError, PsrpTransport, Result};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, sleep_until};
use uuid::Uuid;
use winrm_rs::Shell;

use crate::winrm::failure::WsmanFailure;
use crate::winrm::pipes::EMPTY_POLL_INTERVAL;

/// A pool opens with three short messages.
const OPENING_LIMIT: usize = 4 * 1024 * 1024;

pub(super) struct Transport<'a> {
    pub(super) shell: &'a Shell<'a>,
    /// Takes the pipelines that may exist although their creation failed.
    pub(super) abandoned: UnboundedSender<Uuid>,
    pub(super) received: usize,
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
            let output = self.shell.receive_next("").await?;
            self.received += output.stdout.len();
            if output.done || self.received > OPENING_LIMIT {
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
            self.shell.start_command_with_id("", &[&first], &id).await?;
            for fragment in fragments {
                self.shell.send_input(&id, fragment, false).await?;
            }
            Ok(())
        };
        creating.await.map_err(|error| {
            if matches!(
                WsmanFailure::of(&error),
                WsmanFailure::Cut | WsmanFailure::TimedOut
            ) {
                self.abandoned.send(pipeline).ok();
            }
            PsrpError::Winrm(error)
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
