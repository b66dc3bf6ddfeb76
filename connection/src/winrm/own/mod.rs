//! Our own client, for Kerberos and CredSSP. It also deletes a shell for winrm-rs, which can ask
//! only once.

mod channel;
mod envelope;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod multipart;
pub(super) mod reply;
#[cfg(test)]
mod tests;

use std::sync::Mutex;

use async_trait::async_trait;
use winvoke_conventions::lock;

use self::channel::Channel;
pub(super) use self::envelope::CMD_RESOURCE;
use self::envelope::{Addressing, Operation};
use self::reply::SoapReply;
use super::failure::{WsmanError, WsmanFailure};
use super::http::Route;
use super::service::{Answer, NO_SHELL, Received, RemoteShell, ShellKind, ShellService};
use crate::{Error, WinrmSettings};

pub(super) struct OwnClient {
    /// Its `auth` holds only the method in use.
    settings: WinrmSettings,
    route: Route,
    /// Each has logged on. Send and Receive take one each.
    idle: Mutex<Vec<Channel>>,
    /// Held during a logon, so that a refused password is not sent again beside or after it.
    refusal: tokio::sync::Mutex<Option<WsmanError>>,
}

impl OwnClient {
    pub(super) fn new(settings: &WinrmSettings) -> Result<Self, Error> {
        Ok(Self {
            route: Route::new(settings)?,
            settings: settings.clone(),
            idle: Mutex::default(),
            refusal: None.into(),
        })
    }

    pub(super) async fn delete(&self, resource: &str, shell: &str) -> Answer {
        self.ask(resource, Some(shell), Operation::Delete)
            .await
            .map(drop)
    }

    async fn ask(
        &self,
        resource: &str,
        shell: Option<&str>,
        operation: Operation<'_>,
    ) -> Answer<SoapReply> {
        let id = format!("uuid:{}", uuid::Uuid::new_v4().to_string().to_uppercase());
        let addressing = Addressing {
            settings: &self.settings,
            id: &id,
            resource,
            shell,
        };
        let mut channel = self.channel().await?;
        let answer = channel
            .exchange(envelope::write(&addressing, &operation))
            .await?;
        let reply = SoapReply::read(&answer).map_err(|cause| {
            WsmanError::new(
                WsmanFailure::Cut,
                format!("its answer cannot be read: {cause}"),
            )
        })?;
        if reply.fault.is_none() && !reply.relates_to.eq_ignore_ascii_case(&id) {
            return Err(WsmanError::new(
                WsmanFailure::Cut,
                "it answered another request",
            ));
        }
        lock(&self.idle).push(channel);
        match &reply.fault {
            Some(fault) => Err(WsmanError::of_fault(&fault.subcode, &fault.text())),
            None => Ok(reply),
        }
    }

    async fn channel(&self) -> Answer<Channel> {
        loop {
            let Some(mut channel) = lock(&self.idle).pop() else {
                break;
            };
            if channel.is_open().await {
                return Ok(channel);
            }
        }
        let mut refusal = self.refusal.lock().await;
        if let Some(error) = &*refusal {
            return Err(error.clone());
        }
        let opened = Box::pin(Channel::open(&self.route, &self.settings)).await;
        *refusal = opened
            .as_ref()
            .err()
            .filter(|error| error.refuses_password())
            .cloned();
        opened
    }
}

#[async_trait]
impl ShellService for OwnClient {
    async fn create<'a>(&'a self, kind: ShellKind<'_>) -> Answer<Box<dyn RemoteShell + 'a>> {
        let id = uuid::Uuid::new_v4().to_string().to_uppercase();
        let (resource, operation) = match kind {
            ShellKind::Cmd => (CMD_RESOURCE, Operation::CreateShell),
            ShellKind::Psrp { resource, opening } => {
                (resource, Operation::CreatePool { id: &id, opening })
            }
        };
        let id = named(self.ask(resource, None, operation).await?.shell_id, "shell")?;
        Ok(Box::new(OwnShell {
            client: self,
            resource: resource.to_owned(),
            id,
        }))
    }

    async fn delete_no_shell(&self) -> Answer {
        self.delete(CMD_RESOURCE, NO_SHELL).await
    }

    fn sets_code_page(&self) -> bool {
        true
    }
}

fn named(id: String, what: &str) -> Answer<String> {
    let missing = || WsmanError::new(WsmanFailure::Cut, format!("its answer names no {what}"));
    Some(id).filter(|id| !id.is_empty()).ok_or_else(missing)
}

struct OwnShell<'a> {
    client: &'a OwnClient,
    resource: String,
    id: String,
}

impl OwnShell<'_> {
    async fn ask(&self, operation: Operation<'_>) -> Answer<SoapReply> {
        self.client
            .ask(&self.resource, Some(&self.id), operation)
            .await
    }
}

#[async_trait]
impl RemoteShell for OwnShell<'_> {
    fn id(&self) -> &str {
        &self.id
    }

    async fn start_command(&self, line: &str) -> Answer<String> {
        named(
            self.ask(Operation::Command { line }).await?.command_id,
            "command",
        )
    }

    async fn start_pipeline(&self, command: &str, fragment: &str) -> Answer {
        self.ask(Operation::Pipeline { command, fragment })
            .await
            .map(drop)
    }

    async fn send(&self, command: &str, input: &[u8]) -> Answer {
        self.ask(Operation::Send { command, input }).await.map(drop)
    }

    async fn receive(&self, command: &str) -> Answer<Received> {
        match self.ask(Operation::Receive { command }).await {
            Ok(reply) => Ok(Received {
                stdout: reply.stdout,
                stderr: reply.stderr,
                is_done: reply.is_done,
                exit_code: reply.exit_code,
            }),
            Err(error) if error.is_fault && error.kind == WsmanFailure::TimedOut => {
                Ok(Received::default())
            }
            Err(error) => Err(error),
        }
    }

    async fn stop_pipeline(&self, command: &str) -> Answer {
        self.ask(Operation::StopPipeline { command })
            .await
            .map(drop)
    }

    async fn delete(&mut self) -> Answer {
        self.client.delete(&self.resource, &self.id).await
    }
}
