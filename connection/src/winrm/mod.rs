//! A WinRS shell over WS-Management (MS-WSMV 3.1.4).

pub(crate) mod failure;
pub(crate) mod gate;
pub(crate) mod http;
pub(crate) mod left_shell;
mod library;
pub(crate) mod login;
pub(crate) mod names;
pub(crate) mod own;
pub(crate) mod pipes;
pub(crate) mod probe;
#[cfg(test)]
mod recordings;
pub(crate) mod retry;
pub(crate) mod service;
mod settings;
pub(crate) mod shell;

use std::sync::Arc;

use tokio::time::sleep;
use winvoke_shell::{Cmd, Shell as _};

use self::failure::{WsmanError, WsmanFailure};
use self::gate::PasswordGate;
use self::login::Client;
use self::service::{Answer, RemoteShell, ShellKind};
pub use self::settings::{
    CredSspSettings, KerberosSettings, Kinit, WinrmAuth, WinrmEncryption, WinrmProxy, WinrmSettings,
};
use crate::{Connection, Error, ErrorKind, Event, Link, Process, Program};

/// Gives the console the code page that Ansible's shells have. Constrained PowerShell needs a program for it.
const USE_UTF8: &str = "try{[Console]::InputEncoding=[Console]::OutputEncoding=[Text.UTF8Encoding]::new()}\
    catch{try{$null=chcp.com 65001}catch{}}\n";

pub(crate) struct Winrm {
    settings: WinrmSettings,
    gate: Arc<PasswordGate>,
}

impl Winrm {
    pub(crate) fn new(settings: WinrmSettings) -> Result<Self, Error> {
        PasswordGate::new(&settings).map(|gate| Self { settings, gate })
    }
}

impl Connection for Winrm {
    fn ends_processes(&self) -> bool {
        true
    }

    fn forget_refusal(&self) {
        self.gate.forget_refusal();
    }

    fn start(&self, program: &Program) -> Process {
        let (settings, gate, program) = (
            self.settings.clone(),
            Arc::clone(&self.gate),
            program.clone(),
        );
        Process::spawn(|link| async move {
            let link = &link;
            gate.with_client(&settings, link, async move |client| {
                run(client, program, link).await
            })
            .await
        })
    }
}

async fn run(client: &Client, program: Program, link: &Link) -> Result<Option<i32>, Error> {
    let (acts_at_once, mut pauses) = (
        program.acts_at_once,
        shell::open_pauses(program.is_optional),
    );
    let line = launch_line(client, program)?;
    let mut had_shell = false;
    loop {
        let error = match shell::open(client, link, ShellKind::Cmd).await {
            None => return Ok(None),
            Some(Err(error)) => error,
            Some(Ok(shell)) => {
                had_shell = true;
                let outcome = tokio::select! {
                    biased;
                    () = link.stopped() => Ok(Ok(None)),
                    outcome = run_command(client, &*shell, &line, link) => outcome,
                };
                Box::pin(shell::delete(client, shell)).await;
                match outcome {
                    Ok(ended) => return ended,
                    Err(error) if acts_at_once && may_have_started(&error) => {
                        link.report(Event::Gap).await;
                        return Err(error.explain(&client.settings));
                    }
                    Err(error) => error,
                }
            }
        };
        let Some(pause) = pauses
            .next()
            .filter(|_| shell::may_pass(client, error.kind, had_shell))
        else {
            return Err(error.explain(&client.settings));
        };
        tokio::select! {
            () = link.stopped() => return Ok(None),
            () = sleep(pause) => {}
        }
    }
}

/// WinRS hands every command line to cmd.exe.
fn launch_line(client: &Client, program: Program) -> Result<String, Error> {
    let opening = if client.service.sets_code_page() {
        ""
    } else {
        USE_UTF8
    };
    let line = Cmd.launch_line(
        &client.settings.interpreter,
        &(opening.to_owned() + &program.script),
    );
    line.map_err(|error| {
        Error::new(
            ErrorKind::Settings,
            error.to_string(),
            "check ansible_pwsh_interpreter",
        )
    })
}

fn may_have_started(error: &WsmanError) -> bool {
    matches!(
        error.kind,
        WsmanFailure::Cut | WsmanFailure::TimedOut | WsmanFailure::Fault
    )
}

/// The outer error means that the command has read no input.
async fn run_command(
    client: &Client,
    shell: &dyn RemoteShell,
    line: &str,
    link: &Link,
) -> Answer<Result<Option<i32>, Error>> {
    let command = &shell.start_command(line).await?;
    tracing::debug!("Command: started {}", client.settings.interpreter);
    Ok(pipes::Pipes {
        client,
        shell,
        command,
        link,
    }
    .run()
    .await)
}
