//! A WinRS shell over WS-Management (MS-WSMV 3.1.4), on winrm-rs.

pub(crate) mod client;
pub(crate) mod failure;
mod kerberos;
pub(crate) mod login;
pub(crate) mod names;
pub(crate) mod pipes;
pub(crate) mod probe;
mod settings;

use std::time::Duration;

use tokio::time::error::Elapsed;
use tokio::time::{sleep, timeout};
use winrm_rs::{Shell, WinrmError};
use winvoke_shell::{Cmd, Shell as _};

use self::client::Client;
use self::failure::WsmanFailure;
pub use self::kerberos::{TicketCache, outdate_tickets};
pub use self::settings::{Kinit, WinrmAuth, WinrmEncryption, WinrmProxy, WinrmSettings};
use crate::{Connection, Error, ErrorKind, Event, Link, Process, Program};

/// Pauses between attempts to open a shell, e.g. while the user's quota of shells is full.
const OPEN_PAUSES_MS: [u64; 7] = [50, 200, 500, 1000, 2000, 4000, 8000];
const DELETE_PATIENCE: Duration = Duration::from_secs(10);
const CLEANUP_REQUEST_DEADLINE: Duration = Duration::from_secs(3);

pub(crate) struct Winrm(WinrmSettings);

impl Winrm {
    pub(crate) fn new(settings: WinrmSettings) -> Result<Self, Error> {
        Client::check(&settings).map(|()| Self(settings))
    }
}

impl Connection for Winrm {
    fn ends_processes(&self) -> bool {
        true
    }

    fn start(&self, program: &Program) -> Process {
        let settings = self.0.clone();
        let (acts_at_once, is_optional) = (program.acts_at_once, program.is_optional);
        // WinRS hands every command line to cmd.exe.
        let line = Cmd.launch_line(&self.0.interpreter, &program.script);
        Process::spawn(|link| async move {
            let line = line.map_err(|error| {
                Error::new(
                    ErrorKind::Settings,
                    error.to_string(),
                    "check ansible_pwsh_interpreter",
                )
            })?;
            // The boxes keep what is needed only at the start or the end out of every host's memory.
            let client = tokio::select! {
                () = link.stopped() => return Ok(None),
                client = Box::pin(Client::connect(&settings)) => client,
            };
            let pauses = open_pauses(is_optional);
            let outcome = async { run(&client?, &line, acts_at_once, pauses, &link).await }.await;
            Box::pin(login::with_offer(&settings, outcome)).await
        })
    }
}

async fn run(
    client: &Client,
    line: &str,
    acts_at_once: bool,
    mut pauses: impl Iterator<Item = Duration>,
    link: &Link,
) -> Result<Option<i32>, Error> {
    let mut had_shell = false;
    loop {
        let create = Box::pin(client.inner.open_shell(&client.host));
        let error = match open(client, link, create).await {
            None => return Ok(None),
            Some(Err(error)) => error,
            Some(Ok(shell)) => {
                had_shell = true;
                let outcome = tokio::select! {
                    biased;
                    () = link.stopped() => Ok(Ok(None)),
                    outcome = run_command(client, &shell, line, link) => outcome,
                };
                Box::pin(delete(client, shell)).await;
                match outcome {
                    Ok(ended) => return ended,
                    Err(error) if acts_at_once && may_have_started(WsmanFailure::of(&error)) => {
                        link.report(Event::Gap).await;
                        return Err(failure::explain(&client.settings, &error));
                    }
                    Err(error) => error,
                }
            }
        };
        let passing = may_pass(WsmanFailure::of(&error), had_shell);
        let Some(pause) = pauses.next().filter(|_| passing) else {
            return Err(failure::explain(&client.settings, &error));
        };
        tokio::select! {
            () = link.stopped() => return Ok(None),
            () = sleep(pause) => {}
        }
    }
}

pub(crate) fn open_pauses(is_optional: bool) -> impl Iterator<Item = Duration> {
    let pauses = OPEN_PAUSES_MS.into_iter().filter(move |_| !is_optional);
    pauses.map(Duration::from_millis)
}

fn may_have_started(failure: WsmanFailure) -> bool {
    matches!(
        failure,
        WsmanFailure::Cut | WsmanFailure::TimedOut | WsmanFailure::Fault
    )
}

/// Whether opening a shell is worth another try.
pub(crate) fn may_pass(failure: WsmanFailure, had_shell: bool) -> bool {
    match failure {
        WsmanFailure::Cut | WsmanFailure::Fault => true,
        // At first contact, these mean a wrong address, which should be said at once.
        WsmanFailure::NotConnected | WsmanFailure::TimedOut | WsmanFailure::Gone => had_shell,
        _ => false,
    }
}

/// `None` if the caller stopped first.
pub(crate) async fn open<'a>(
    client: &Client,
    link: &Link,
    create: impl Future<Output = Result<Shell<'a>, WinrmError>>,
) -> Option<Result<Shell<'a>, WinrmError>> {
    let opening = timeout(client.settings.read_timeout, create);
    let abandoned = async {
        link.stopped().await;
        // A Create that is under way must finish, or its shell could not be deleted.
        sleep(CLEANUP_REQUEST_DEADLINE).await;
    };
    let shell = tokio::select! {
        () = abandoned => return None,
        shell = opening => shell,
    };
    let shell = shell.unwrap_or(Err(WinrmError::Timeout(
        client.settings.read_timeout.as_secs(),
    )));
    match &shell {
        Ok(shell) => tracing::debug!("Create: opened the shell {}", shell.shell_id()),
        Err(error) => tracing::debug!("Create failed: {:?}", WsmanFailure::of(error)),
    }
    Some(shell)
}

/// The outer error means that the command has read no input.
async fn run_command(
    client: &Client,
    shell: &Shell<'_>,
    line: &str,
    link: &Link,
) -> Result<Result<Option<i32>, Error>, WinrmError> {
    let command = Box::pin(shell.start_command(line, &[])).await?;
    tracing::debug!("Command: started {}", client.settings.interpreter);
    Ok(pipes::Pipes {
        client,
        shell,
        command: &command,
        link,
    }
    .run()
    .await)
}

/// Deleting a shell ends every process in its job.
pub(crate) async fn delete(client: &Client, shell: Shell<'_>) {
    let id = shell.shell_id().to_owned();
    tracing::debug!("Delete: closing the shell {id}");
    let attempts = async {
        let mut outcome = timeout(CLEANUP_REQUEST_DEADLINE, shell.close()).await;
        let mut pauses = open_pauses(false);
        while let Some(pause) = pauses.next().filter(|_| may_be_left(&outcome)) {
            sleep(pause).await;
            let again = client.inner.delete_shell(&client.host, &id);
            outcome = timeout(CLEANUP_REQUEST_DEADLINE, again).await;
        }
    };
    // After that, the shell is left to its idle timeout.
    let patience = DELETE_PATIENCE.min(client.settings.read_timeout);
    timeout(patience, attempts).await.ok();
}

fn may_be_left(deletion: &Result<Result<(), WinrmError>, Elapsed>) -> bool {
    match deletion {
        Ok(Ok(())) => false,
        Ok(Err(error)) => !matches!(
            WsmanFailure::of(error),
            WsmanFailure::Gone | WsmanFailure::Denied
        ),
        Err(_) => true,
    }
}
