//! The client of winrm-rs, for NTLM, Basic and certificates.

mod config;
mod errors;
mod exit_code;

use async_trait::async_trait;
use winrm_rs::{Shell, WinrmClient};

use super::own::OwnClient;
use super::service::{Answer, NO_SHELL, Received, RemoteShell, ShellKind, ShellService};
use crate::{Error, WinrmSettings};

pub(super) struct LibraryClient {
    inner: WinrmClient,
    host: String,
    /// Its `auth` holds only the method in use.
    settings: WinrmSettings,
}

impl LibraryClient {
    /// `pin` is the fingerprint of the only certificate to accept.
    pub(super) fn new(settings: &WinrmSettings, pin: Option<&str>) -> Result<Self, Error> {
        Ok(Self {
            inner: config::build(settings, pin)?,
            host: settings.url_host(),
            settings: settings.clone(),
        })
    }

    fn answer<T>(&self, outcome: Result<T, winrm_rs::WinrmError>) -> Answer<T> {
        outcome.map_err(|error| errors::classify(&error, &self.settings))
    }
}

#[async_trait]
impl ShellService for LibraryClient {
    async fn create<'a>(&'a self, kind: ShellKind<'_>) -> Answer<Box<dyn RemoteShell + 'a>> {
        let (shell, pool) = match kind {
            ShellKind::Cmd => (self.inner.open_shell(&self.host).await, None),
            ShellKind::Psrp { resource, opening } => (
                self.inner
                    .open_psrp_shell(&self.host, opening, resource)
                    .await,
                Some(resource.to_owned()),
            ),
        };
        let shell = self.answer(shell)?;
        Ok(Box::new(LibraryShell {
            client: self,
            id: shell.shell_id().to_owned(),
            shell: Some(shell),
            pool,
        }))
    }

    async fn delete_no_shell(&self) -> Answer {
        self.answer(self.inner.delete_shell(&self.host, NO_SHELL).await)
    }

    /// It puts a shell's options outside the header, where Windows ignores them.
    fn sets_code_page(&self) -> bool {
        false
    }
}

struct LibraryShell<'a> {
    client: &'a LibraryClient,
    id: String,
    /// The first attempt to delete it uses it up.
    shell: Option<Shell<'a>>,
    /// The resource of a runspace pool.
    pool: Option<String>,
}

impl<'a> LibraryShell<'a> {
    fn shell(&self) -> Answer<&Shell<'a>> {
        self.shell.as_ref().ok_or_else(errors::deleted)
    }
}

#[async_trait]
impl RemoteShell for LibraryShell<'_> {
    fn id(&self) -> &str {
        &self.id
    }

    async fn start_command(&self, line: &str) -> Answer<String> {
        self.client
            .answer(self.shell()?.start_command(line, &[]).await)
    }

    async fn start_pipeline(&self, command: &str, fragment: &str) -> Answer {
        let started = self
            .shell()?
            .start_command_with_id("", &[fragment], command)
            .await;
        self.client.answer(started).map(drop)
    }

    async fn send(&self, command: &str, input: &[u8]) -> Answer {
        self.client
            .answer(self.shell()?.send_input(command, input, false).await)
    }

    async fn receive(&self, command: &str) -> Answer<Received> {
        let LibraryClient { inner, host, .. } = self.client;
        let (output, unread_code) = match self.pool {
            Some(_) => (self.shell()?.receive_next(command).await, None),
            None => exit_code::noting(inner.receive_output_raw(host, &self.id, command)).await,
        };
        self.client.answer(output).map(|output| Received {
            stdout: output.stdout,
            stderr: output.stderr,
            is_done: output.done,
            exit_code: output.exit_code.or(unread_code),
        })
    }

    async fn stop_pipeline(&self, command: &str) -> Answer {
        self.client
            .answer(self.shell()?.signal_ctrl_c(command).await)
    }

    async fn delete(&mut self) -> Answer {
        let client = self.client;
        match (self.shell.take(), &self.pool) {
            (Some(shell), _) => client.answer(shell.close().await),
            (None, None) => client.answer(client.inner.delete_shell(&client.host, &self.id).await),
            // That call names the resource `cmd`, under which Windows finds no pool.
            (None, Some(resource)) => {
                OwnClient::new(&client.settings)?
                    .delete(resource, &self.id)
                    .await
            }
        }
    }
}
