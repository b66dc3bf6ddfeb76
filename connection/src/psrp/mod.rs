//! A runspace pool over WS-Management (MS-PSRP), on psrp-rs.

mod pipeline;
mod pool;
mod settings;
mod transport;
mod wire;

use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use psrp_rs::{PsrpError, RunspacePool};
use tokio::time::sleep;

use self::pool::{MAX_RUNSPACES, Pool};
pub use self::settings::PsrpSettings;
use self::transport::Transport;
use crate::winrm::failure::{WsmanError, WsmanFailure};
use crate::winrm::gate::PasswordGate;
use crate::winrm::login::Client;
use crate::winrm::service::ShellKind;
use crate::winrm::shell::{delete, may_pass, open, open_pauses};
use crate::{Connection, Error, ErrorKind, Link, Process, Program};

const RESOURCE_PREFIX: &str = "http://schemas.microsoft.com/powershell/";
const EACH_MESSAGE: &str = include_str!("each_message.ps1");

pub(crate) struct Psrp {
    settings: PsrpSettings,
    gate: Arc<PasswordGate>,
}

#[derive(Debug, thiserror::Error)]
enum PoolError {
    #[error("{0}")]
    Request(WsmanError),
    /// The host answered, but not in PSRP.
    #[error(transparent)]
    Protocol(#[from] PsrpError),
}

impl From<WsmanError> for PoolError {
    fn from(error: WsmanError) -> Self {
        Self::Request(error)
    }
}

impl Psrp {
    pub(crate) fn new(settings: PsrpSettings) -> Result<Self, Error> {
        PasswordGate::new(&settings.endpoint).map(|gate| Self { settings, gate })
    }
}

impl Connection for Psrp {
    fn ends_processes(&self) -> bool {
        true
    }

    fn has_pipes(&self) -> bool {
        false
    }

    fn forget_refusal(&self) {
        self.gate.forget_refusal();
    }

    fn start(&self, program: &Program) -> Process {
        let (settings, is_optional) = (self.settings.clone(), program.is_optional);
        let gate = Arc::clone(&self.gate);
        let script = EACH_MESSAGE.replacen("# PROGRAM", &program.message_script, 1);
        Process::spawn(|link| async move {
            let (configuration, script, link) = (&settings.configuration_name, &script, &link);
            let run = async |client: &Client| {
                Remote {
                    client,
                    configuration,
                    script,
                    link,
                }
                .run(is_optional)
                .await
            };
            // PSRP has no exit codes.
            gate.with_client(&settings.endpoint, link, run)
                .await
                .map(|()| None)
        })
    }
}

/// One program on one endpoint.
struct Remote<'a> {
    client: &'a Client,
    configuration: &'a str,
    script: &'a str,
    link: &'a Link,
}

impl Remote<'_> {
    async fn run(&self, is_optional: bool) -> Result<(), Error> {
        let mut pauses = open_pauses(is_optional);
        let mut had_shell = false;
        loop {
            let error = match self.run_in_new_shell(&mut had_shell).await {
                Ok(ended) => return ended,
                Err(error) => error,
            };
            let passing = matches!(&error, PoolError::Request(error) if may_pass(self.client, error.kind, had_shell));
            let Some(pause) = pauses.next().filter(|_| passing) else {
                return Err(self.explain(&error));
            };
            tokio::select! {
                () = self.link.stopped() => return Ok(()),
                () = sleep(pause) => {}
            }
        }
    }

    /// The outer error means that the program has had no input, so it is safe to start another.
    async fn run_in_new_shell(&self, had_shell: &mut bool) -> Result<Result<(), Error>, PoolError> {
        let Self { client, link, .. } = self;
        let (id, opening) = RunspacePool::<Transport>::build_creation_fragments(1, MAX_RUNSPACES)?;
        let opening = STANDARD.encode(opening);
        let resource = format!("{RESOURCE_PREFIX}{}", self.configuration);
        let kind = ShellKind::Psrp {
            resource: &resource,
            opening: &opening,
        };
        let shell = match open(client, link, kind).await {
            None => return Ok(Ok(())),
            Some(Ok(shell)) => shell,
            Some(Err(error)) if error.kind == WsmanFailure::Gone && !*had_shell => {
                return Ok(Err(self.unknown_configuration(&error)));
            }
            Some(Err(error)) => return Err(error.into()),
        };
        *had_shell = true;
        let outcome = Pool::run(self, &*shell, id, &Mutex::default()).await;
        delete(client, shell).await;
        outcome
    }

    fn explain(&self, error: &PoolError) -> Error {
        let Self { configuration, .. } = self;
        let settings = &self.client.settings;
        match error {
            PoolError::Request(error) => {
                let explained = error.explain(settings);
                let hint = match error.kind {
                    WsmanFailure::Denied | WsmanFailure::Fault if error.is_fault => format!(
                        "{}; `Get-PSSessionConfiguration {configuration}` shows whether that endpoint is enabled, and for whom",
                        explained.hint()
                    ),
                    _ => return explained,
                };
                Error::new(explained.kind(), explained.to_string(), hint)
                    .refusing_password(explained.refuses_password)
            }
            error => Error::new(
                ErrorKind::Launch,
                format!(
                    "the session configuration `{configuration}` at {} failed: {error}",
                    settings.url()
                ),
                "try `Enter-PSSession` with it, and check its startup script and the host's memory",
            ),
        }
    }

    fn unknown_configuration(&self, error: &WsmanError) -> Error {
        let url = self.client.settings.url();
        Error::new(
            ErrorKind::Launch,
            format!(
                "{url} has no session configuration `{}`: {error}",
                self.configuration
            ),
            "set ansible_psrp_configuration_name to a name that `Get-PSSessionConfiguration` lists on the host, or run `Enable-PSRemoting` there",
        )
    }

    fn script_failed(&self, reason: &str) -> Error {
        let url = self.client.settings.url();
        Error::new(
            ErrorKind::Launch,
            format!(
                "the session configuration `{}` at {url} did not run the script: {reason}",
                self.configuration
            ),
            "winvoke needs FullLanguage mode, which a JEA endpoint does not give; check ansible_psrp_configuration_name, and that no security product stops PowerShell",
        )
    }
}
