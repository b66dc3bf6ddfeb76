//! Whether a task runs as another user, and how.

use serde_json::{Map, Value};
use winvoke_connection::SecretString;
use winvoke_conventions::names;
use winvoke_executor::{Become, BecomeMethod};

use super::SettingsError;
use super::variables::VariableReader;

/// What one source says about the other user.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BecomeOptions {
    /// `become_user`.
    pub user: Option<String>,
    /// The password.
    pub password: Option<SecretString>,
    /// `become_flags`.
    pub flags: Option<String>,
    /// `become_exe`. Only `sudo` has one.
    pub executable: Option<String>,
}

/// A task's keywords, or the flags that stand in for them. A host's variables win over these.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BecomeKeywords {
    /// `become`, or `-b`.
    pub enabled: Option<bool>,
    /// `become_method`, as a short or a full name.
    pub method: Option<String>,
    /// The others.
    pub options: BecomeOptions,
}

/// Values from the configuration. Keywords and a host's variables win over these.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BecomeDefaults {
    /// `become`.
    pub enabled: bool,
    /// `become_method`. Without one, it is `sudo` on every connection, as in Ansible.
    pub method: Option<String>,
    /// What applies if the method is `runas`.
    pub runas: BecomeOptions,
    /// What applies if the method is `sudo`.
    pub sudo: BecomeOptions,
    /// The folder on the host in which sudo starts.
    pub sudo_chdir: Option<String>,
    /// Run sudo even for the user who is logged on.
    pub allow_same_user: bool,
}

/// The value for a task's `run_as` on the host that has these variables.
pub fn become_settings(
    vars: &Map<String, Value>,
    keywords: &BecomeKeywords,
    defaults: &BecomeDefaults,
) -> Result<Option<Become>, SettingsError> {
    read(VariableReader::new(vars), keywords, defaults)
}

pub(super) fn read(
    mut variables: VariableReader<'_>,
    keywords: &BecomeKeywords,
    defaults: &BecomeDefaults,
) -> Result<Option<Become>, SettingsError> {
    let enabled = variables.switch(&["ansible_become"])?.or(keywords.enabled);
    if !enabled.unwrap_or(defaults.enabled) {
        return Ok(None);
    }
    let named = variables.text(&["ansible_become_method"])?;
    let named = strongest(named, &keywords.method, &defaults.method);
    let method = named.as_deref().map_or(Ok(BecomeMethod::Sudo), method)?;
    let (prefix, configured) = match method {
        BecomeMethod::Runas => ("ansible_runas", &defaults.runas),
        _ => ("ansible_sudo", &defaults.sudo),
    };
    let given = &keywords.options;
    let mut run_as = Become::new(method, "");

    let user = variables.text(&["ansible_become_user", &format!("{prefix}_user")])?;
    run_as.user = strongest(user, &given.user, &configured.user);
    let flags = variables.text(&["ansible_become_flags", &format!("{prefix}_flags")])?;
    run_as.flags = strongest(flags, &given.flags, &configured.flags);
    let password = variables.secret(&[
        "ansible_become_password",
        "ansible_become_pass",
        &format!("{prefix}_pass"),
    ])?;
    run_as.password = strongest(password, &given.password, &configured.password);

    if method == BecomeMethod::Sudo {
        let executable = variables.text(&["ansible_become_exe", "ansible_sudo_exe"])?;
        run_as.executable = strongest(executable, &given.executable, &configured.executable);
        let directory = variables.text(&["ansible_sudo_chdir"])?;
        run_as.directory = directory.or_else(|| defaults.sudo_chdir.clone());
        run_as.allow_same_user = defaults.allow_same_user;
    }
    Ok(Some(run_as))
}

fn strongest<T: Clone>(variable: Option<T>, keyword: &Option<T>, default: &Option<T>) -> Option<T> {
    variable.or_else(|| keyword.as_ref().or(default.as_ref()).cloned())
}

fn method(name: &str) -> Result<BecomeMethod, SettingsError> {
    match names::core(&name.trim().to_lowercase()) {
        "runas" => Ok(BecomeMethod::Runas),
        "sudo" => Ok(BecomeMethod::Sudo),
        _ => Err(SettingsError::quoting(
            [
                "the become method ",
                name,
                " is not supported: there are runas and sudo",
            ],
            "set ansible_become_method or --become-method to runas for Windows, or sudo for Linux",
        )),
    }
}
