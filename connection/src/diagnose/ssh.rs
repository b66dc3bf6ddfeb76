//! The layers of an SSH server, as the system's ssh sees them under its own configuration.

use std::collections::HashMap;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use tokio::time::timeout;

use super::network::{Service, Speech, listen_to};
use super::{Stage, Step, failed};
use crate::error::SshRefusal;
use crate::ssh::{Ssh, arguments};
use crate::{Connection, Error, ErrorKind, Event, Program, SshSettings};

/// A configuration can run commands of its own, with `Match exec`.
const CONFIG_LIMIT: Duration = Duration::from_secs(30);
/// On top of the time to connect, for jump hosts and the key exchange.
const GREETING_ALLOWANCE: Duration = Duration::from_secs(60);
const ENABLE: &str = "run on the host:\n  \
    Add-WindowsCapability -Online -Name OpenSSH.Server~~~~0.0.1.0\n  \
    Set-Service -Name sshd -StartupType Automatic\n  \
    Start-Service sshd";

/// What `ssh -G` prints: each option's value, by its name in lower case.
struct SshConfig(HashMap<String, String>);

pub(super) async fn examine(settings: &SshSettings, steps: &mut Vec<Step>) -> Result<(), Step> {
    let config = SshConfig::read(settings).await?;
    let (host, port) = (config.get("hostname"), config.get("port"));
    let user = config.get("user");
    steps.push(Step::passed(
        "settings",
        format!("ssh to {host} port {port} as {user}"),
    ));
    let address = match (config.detour(), port.parse()) {
        (None, Ok(port)) => {
            let service = Service {
                host,
                port,
                limit: settings.connect_timeout,
                enable: ENABLE,
            };
            Some(service.connect(steps).await?)
        }
        (detour, _) => {
            let reason = format!("ssh connects with {}", detour.unwrap_or("its own settings"));
            steps.extend(["name", "port"].map(|name| Step::skipped(name, &reason)));
            None
        }
    };

    let methods = match knock(settings).await {
        Ok(()) => "none, as it asks for no login".to_owned(),
        Err(error) => match (&error.ssh, address) {
            (Some(SshRefusal::Offers(methods)), _) => methods.clone(),
            _ if error.kind() == ErrorKind::Trust => return Err(untrusted(&error, &config)),
            (_, Some(address))
                if matches!(
                    listen_to(address, settings.connect_timeout).await,
                    Speech::Http
                ) =>
            {
                return Err(Step::failed(
                    "host_key",
                    format!("{address} speaks HTTP, not SSH"),
                    "set ansible_connection=winrm or psrp (ssh is the default), or set ansible_port to sshd's (22)",
                ));
            }
            _ => return Err(failed("host_key", &error)),
        },
    };
    steps.push(match config.get("stricthostkeychecking") {
        "false" | "no" | "off" => Step::skipped("host_key", "not verified, as the settings ask"),
        "accept-new" => Step::passed("host_key", "known, or accepted as new"),
        _ => Step::passed("host_key", "known"),
    });
    let takes_password = methods.contains("password") || methods.contains("keyboard-interactive");
    let note = match settings.password {
        // A key from an agent or from ssh's configuration may still do.
        Some(_) if !takes_password => "; a password is of no use here",
        _ => "",
    };
    steps.push(Step::passed("methods", format!("offers {methods}{note}")));
    Ok(())
}

/// Connects as a run would, but offers the host no password and no key.
async fn knock(settings: &SshSettings) -> Result<(), Error> {
    let mut anonymous = settings.clone();
    (anonymous.password, anonymous.private_key, anonymous.retries) = (None, None, 0);
    let only_none = ["-o", "PreferredAuthentications=none"].map(str::to_owned);
    anonymous.leading_args.splice(0..0, only_none);
    let mut process = Ssh::new(anonymous)?.start(&Program::new("exit", "exit"));
    let ending = async {
        while !matches!(
            process.receive().await?,
            Event::Exited(_) | Event::Stdout(_)
        ) {}
        Ok(())
    };
    let limit = settings.connect_timeout.saturating_add(GREETING_ALLOWANCE);
    let outcome = timeout(limit, ending).await;
    process.close().await;
    outcome.unwrap_or_else(|_| {
        Err(Error::new(
            ErrorKind::Network,
            format!("ssh got no answer within {limit:.0?}"),
            "run ssh -v with the same host and arguments to see what it waits for",
        ))
    })
}

fn untrusted(error: &Error, config: &SshConfig) -> Step {
    if config.detour().is_some() || !config.get("hostkeyalias").is_empty() {
        return failed("host_key", error);
    }
    let (host, port) = (config.get("hostname"), config.get("port"));
    let files = config.get("userknownhostsfile");
    // ssh separates the files by spaces, which a path may hold too.
    let file = shell_word(files.split(" /").next().unwrap_or(files));
    let fix = if error.ssh == Some(SshRefusal::HostKeyChanged) {
        let entry = match port {
            "22" => shell_word(host),
            _ => shell_word(&format!("[{host}]:{port}")),
        };
        format!(
            "someone may be intercepting the connection. Only if the host was reinstalled, run here:\n  ssh-keygen -f {file} -R {entry}"
        )
    } else {
        format!(
            "on a network that you trust, add it here:\n  ssh-keyscan -p {port} {} >> {file}",
            shell_word(host)
        )
    };
    Step::failed("host_key", error.to_string(), fix)
}

/// For the controller's shell.
fn shell_word(text: &str) -> String {
    let is_plain = |it: char| it.is_alphanumeric() || "/._-:".contains(it);
    if text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

impl SshConfig {
    async fn read(settings: &SshSettings) -> Result<Self, Step> {
        let unreadable = |cause: String| {
            Step::failed(
                "settings",
                format!("ssh cannot use its settings: {cause}"),
                "correct ansible_host, ssh's configuration, or ansible_ssh_args, ansible_ssh_common_args or ansible_ssh_extra_args",
            )
        };
        let log = tempfile::NamedTempFile::new().map_err(|error| {
            let cause = format!("cannot create a temporary file: {error}");
            Step::failed(
                "settings",
                cause,
                "set TMPDIR to a folder that you may write to",
            )
        })?;
        let options = arguments::options(settings, log.path(), None)
            .map_err(|error| failed("settings", &error))?;
        let mut command = Command::new(&settings.executable);
        command.arg("-G").args(options).arg(&settings.host);
        let running = command.stdin(Stdio::null()).kill_on_drop(true).output();
        let output = timeout(CONFIG_LIMIT, running)
            .await
            .map_err(|_| unreadable(format!("`ssh -G` did not end within {CONFIG_LIMIT:?}")))?
            .map_err(|error| {
                Step::failed(
                    "settings",
                    format!("cannot start `{}`: {error}", settings.executable.display()),
                    "install the OpenSSH client, or set ansible_ssh_executable to its path",
                )
            })?;
        if !output.status.success() {
            let logged = std::fs::read(log.path()).unwrap_or_default();
            let said = String::from_utf8_lossy(&[output.stderr, logged].concat()).into_owned();
            let reason = said.lines().find(|line| !line.starts_with("debug"));
            return Err(unreadable(reason.unwrap_or("it gave no reason").to_owned()));
        }
        let text = String::from_utf8_lossy(&output.stdout);
        let pairs = text.lines().filter_map(|line| line.split_once(' '));
        Ok(Self(
            pairs
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
        ))
    }

    fn get(&self, option: &str) -> &str {
        self.0.get(option).map_or("", String::as_str)
    }

    /// The option that makes ssh take another way than a plain connection from here would.
    /// Its value is never shown, as a proxy's command may hold a password.
    fn detour(&self) -> Option<&'static str> {
        ["ProxyJump", "ProxyCommand", "BindAddress", "BindInterface"]
            .into_iter()
            .find(|option| !matches!(self.get(&option.to_lowercase()), "" | "none"))
    }
}

pub(super) fn login(settings: &SshSettings) -> Stage {
    let advice = match settings.password {
        Some(_) => "",
        None => {
            "sshd ignores administrators_authorized_keys unless only administrators may use it. On the host:\n  \
             icacls.exe C:\\ProgramData\\ssh\\administrators_authorized_keys /inheritance:r /grant *S-1-5-32-544:F /grant SYSTEM:F"
        }
    };
    Stage::new("login", "accepted", advice)
}

pub(super) fn shell() -> Stage {
    Stage::new("shell", "opened a session", "")
}
