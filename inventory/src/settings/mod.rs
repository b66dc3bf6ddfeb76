//! From a host's `ansible_*` variables to typed settings.

mod error;
mod escalation;
mod psrp;
mod ssh;
mod templated;
mod variables;
mod winrm;
mod wsman;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value};
use winvoke_connection::{LocalSettings, SecretString, Settings};
use winvoke_conventions::names;
use winvoke_executor::{Isolation, SessionOptions};

pub use self::error::SettingsError;
pub use self::escalation::{BecomeDefaults, BecomeKeywords, BecomeOptions, become_settings};
pub use self::ssh::SshDefaults;
pub use self::templated::{ResolvedSettings, SessionKey, SettingsRequest, templated_settings};
use self::variables::VariableReader;

/// Values from flags and configuration. A host's own variables win over them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ConnectionDefaults {
    /// The connection's name (`-c`).
    pub connection: Option<String>,
    /// The user to log on as (`-u`).
    pub user: Option<String>,
    /// That user's password (`-k`).
    pub password: Option<SecretString>,
    /// The key for SSH (`--private-key`).
    pub private_key: Option<PathBuf>,
    /// How long connecting may take (`-T`).
    pub timeout: Option<Duration>,
    /// Where jobs keep their files.
    pub async_dir: Option<String>,
    /// How long a job's PowerShell may take to start.
    pub async_startup_timeout: Option<Duration>,
    /// What concerns only SSH.
    pub ssh: SshDefaults,
}

/// Everything needed to open a session with one host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostSettings {
    /// How to reach the host.
    pub connection: Settings,
    /// How to run tasks there.
    pub session: SessionOptions,
    /// One message for each variable that cannot be honoured.
    pub warnings: Vec<String>,
}

/// Reads the connection variables of the host `name`.
pub fn host_settings(
    name: &str,
    vars: &Map<String, Value>,
    defaults: &ConnectionDefaults,
) -> Result<HostSettings, SettingsError> {
    read(name, VariableReader::new(vars), defaults)
}

fn read(
    name: &str,
    mut variables: VariableReader<'_>,
    defaults: &ConnectionDefaults,
) -> Result<HostSettings, SettingsError> {
    let plugin = variables
        .text(&["ansible_connection"])?
        .or_else(|| defaults.connection.clone());
    let plugin = plugin.unwrap_or_else(|| "ssh".to_owned()).to_lowercase();
    let interpreter = variables.text(&["ansible_pwsh_interpreter"])?;

    let mut session = SessionOptions::default();
    name.clone_into(&mut session.host_name);
    let connection = match names::core(&plugin) {
        "winrm" => {
            let mut settings = winrm::read(name, &mut variables, defaults)?;
            settings.interpreter = interpreter.unwrap_or(settings.interpreter);
            Settings::Winrm(settings)
        }
        "psrp" => {
            let unused = "ansible_pwsh_interpreter has no effect with psrp: set ansible_psrp_configuration_name";
            variables
                .warnings
                .extend(interpreter.map(|_| unused.to_owned()));
            Settings::Psrp(psrp::read(name, &mut variables, defaults)?)
        }
        "ssh" | "smart" => {
            let mut settings = ssh::read(name, &mut variables, defaults)?;
            settings.interpreter = interpreter.unwrap_or(settings.interpreter);
            Settings::Ssh(settings)
        }
        "local" => {
            let mut settings = LocalSettings::default();
            settings.interpreter = interpreter.unwrap_or(settings.interpreter);
            if cfg!(unix) {
                session.remote_tmp = "~/.ansible/tmp".to_owned();
            }
            Settings::Local(settings)
        }
        other => {
            return Err(SettingsError::quoting(
                ["the connection ", other, " is not supported"],
                "set ansible_connection to winrm, psrp, ssh or local",
            ));
        }
    };
    session.remote_tmp = variables
        .text(&["ansible_remote_tmp"])?
        .unwrap_or(session.remote_tmp);
    session.async_dir = variables
        .text(&["ansible_async_dir"])?
        .or_else(|| defaults.async_dir.clone())
        .filter(|folder| !folder.is_empty())
        .unwrap_or(session.async_dir);
    session.async_startup_timeout = variables
        .seconds(&["ansible_win_async_startup_timeout"])?
        .or(defaults.async_startup_timeout)
        .unwrap_or(session.async_startup_timeout);
    session.silence_timeout = variables
        .seconds(&["winvoke_silence_timeout"])?
        .unwrap_or(session.silence_timeout);
    let isolations = [
        ("worker", Isolation::Worker),
        ("process", Isolation::Process),
    ];
    session.isolation = variables
        .choice(&["winvoke_isolation"], &isolations)?
        .unwrap_or_default();
    if cfg!(debug_assertions) {
        session.compiled_code = variables.path(&["winvoke_compiled_code"])?;
    }
    Ok(HostSettings {
        connection,
        session,
        warnings: variables.warnings,
    })
}
