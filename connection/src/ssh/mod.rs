//! The system's OpenSSH client, with one process and one logon for each program.

mod agent;
pub(crate) mod arguments;
mod askpass;
mod failure;
mod settings;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use secrecy::ExposeSecret;
use tokio::process::Command;

use self::agent::Agent;
use self::askpass::Askpass;
use self::failure::{Evidence, SshEnding};
pub use self::settings::SshSettings;
use crate::{Connection, Error, ErrorKind, Event, Link, Process, Program, child};

/// ssh's exit code for its own failures.
const SSH_FAILED: i32 = 255;
/// ssh cuts a longer password short.
const SECRET_LIMIT: usize = 1023;
const STDERR_KEPT: usize = 16 * 1024;
/// ssh's timeout covers neither proxies nor the logon, which get this much more.
const LOGON_ALLOWANCE: Duration = Duration::from_secs(60);

pub(crate) struct Ssh(Arc<SshSettings>);

impl Ssh {
    pub(crate) fn new(settings: SshSettings) -> Result<Self, Error> {
        let invalid = |cause, hint| Err(Error::new(ErrorKind::Settings, cause, hint));
        let secrets = [&settings.password, &settings.private_key_passphrase];
        if secrets.into_iter().flatten().any(|secret| {
            let text = secret.expose_secret();
            text.len() > SECRET_LIMIT || text.contains(['\r', '\n', '\0'])
        }) {
            return invalid(
                "ssh cannot take a password or passphrase that has a line break or over 1,023 bytes",
                "remove the line break; a YAML block (|) ends with one",
            );
        }
        if !cfg!(unix) && (settings.password.is_some() || settings.private_key.is_some()) {
            return invalid(
                "over SSH, ansible_password and ansible_private_key need a Unix controller",
                "use ansible_private_key_file or an agent",
            );
        }
        arguments::program_word(&settings.interpreter)?;
        arguments::usable(&settings.leading_args)?;
        arguments::usable(&settings.trailing_args)?;
        Ok(Self(Arc::new(settings)))
    }
}

impl Connection for Ssh {
    fn start(&self, program: &Program) -> Process {
        let settings = Arc::clone(&self.0);
        let ending = if program.acts_at_once {
            arguments::KEEP_EXIT_CODE
        } else {
            ""
        };
        let line = arguments::launch_line(&settings.interpreter, &program.script)
            .map(|line| line + ending);
        Process::spawn(|link| async move { run(&settings, &line?, &link).await })
    }
}

async fn run(settings: &SshSettings, line: &str, link: &Link) -> Result<Option<i32>, Error> {
    let askpass = Askpass::new(settings.password.as_ref())
        .await
        .map_err(|error| {
            Error::new(
                ErrorKind::Settings,
                format!("cannot prepare a temporary folder for ssh: {error}"),
                "set TMPDIR to a folder that you may write to",
            )
        })?;
    let agent = match &settings.private_key {
        Some(key) => Some(Agent::holding(key, settings.private_key_passphrase.as_ref()).await?),
        None => None,
    };
    let socket = agent.as_ref().map(Agent::socket);
    let mut command = Command::new(&settings.executable);
    command
        .args(arguments::options(
            settings,
            &askpass.path("log"),
            socket.as_deref(),
        )?)
        .args([&settings.host, line])
        .env("WINVOKE_ASKPASS_PROMPT", password_prompt(settings));
    askpass.attach(&mut command);
    // Its arguments are left out, as a ProxyCommand may hold a password.
    let login = settings
        .password
        .as_ref()
        .map_or("keys", |_| "a password or keys");
    tracing::debug!(
        "logging on to {} over ssh with {login}",
        failure::address(settings)
    );

    let output = SshOutput::default();
    let logged_on = || output.seen().stdout || askpass.log().contains("Authenticated to ");
    let each_attempt = settings
        .connect_timeout
        .saturating_add(Duration::from_secs(1));
    let limit = (each_attempt.saturating_mul(settings.retries.saturating_add(1)))
        .saturating_add(LOGON_ALLOWANCE);
    let logon_overdue = async {
        tokio::time::sleep(limit).await;
        if logged_on() {
            std::future::pending::<()>().await;
        }
    };
    let watch = |event: &Event| output.record(event);
    let code = tokio::select! {
        code = child::run_watched(command, link, &watch) => code.map_err(|error| Error::new(
            ErrorKind::Settings,
            format!("cannot start `{}` on the controller: {error}", settings.executable.display()),
            "install the OpenSSH client, or set ansible_ssh_executable to its path",
        ))?,
        () = logon_overdue => return Err(Error::new(
            ErrorKind::Network,
            format!("ssh had not logged on to {} after {} s", failure::address(settings), limit.as_secs()),
            "run ssh -v with the same host and arguments to see what it waits for",
        )),
    };
    if code.is_some_and(|code| code != SSH_FAILED) {
        return Ok(code);
    }

    let logged_on = logged_on();
    let evidence = Evidence {
        log: askpass.log(),
        stderr: String::from_utf8_lossy(&output.seen().stderr).into_owned(),
        prompts: askpass.prompts(),
        logged_on,
    };
    match evidence.ending(settings) {
        SshEnding::Program => Ok(None),
        SshEnding::Failed(error) => Err(error),
        SshEnding::Cut(error) => {
            link.report(Event::Gap).await;
            Err(error)
        }
    }
}

fn password_prompt(settings: &SshSettings) -> &str {
    match (&settings.password_prompt, &settings.pkcs11_provider) {
        (Some(prompt), _) => prompt,
        (None, Some(_)) => "Enter PIN for",
        (None, None) => "assword",
    }
}

#[derive(Default)]
struct SshOutput(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    stdout: bool,
    stderr: Vec<u8>,
}

impl SshOutput {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn record(&self, event: &Event) {
        let mut seen = self.seen();
        if let Event::Stderr(bytes) = event {
            seen.stderr.extend(bytes);
            let excess = seen.stderr.len().saturating_sub(STDERR_KEPT);
            seen.stderr.drain(..excess);
        } else {
            seen.stdout = true;
        }
    }
}
