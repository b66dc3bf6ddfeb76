//! The variables of Ansible's `ssh` plugin.

use winvoke_connection::SshSettings;

use super::{ConnectionDefaults, SettingsError, VariableReader};

const BOOLEANS: [(&str, bool); 12] = [
    ("true", true),
    ("false", false),
    ("yes", true),
    ("no", false),
    ("on", true),
    ("off", false),
    ("1", true),
    ("0", false),
    ("y", true),
    ("n", false),
    ("t", true),
    ("f", false),
];

/// They tune how Ansible uploads modules, shares connections and runs sudo. No result depends on them.
const NOT_NEEDED: [&str; 3] = [
    "ansible_ssh_pipelining",
    "ansible_ssh_use_tty",
    "ansible_ssh_transfer_method",
];

/// Values for the `ssh` connection from flags and configuration.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SshDefaults {
    /// `remote_port`.
    pub port: Option<u16>,
    /// `host_key_checking`.
    pub host_key_checking: Option<bool>,
    /// `ssh_executable`.
    pub executable: Option<String>,
    /// `ssh_args`.
    pub args: Option<String>,
    /// `--ssh-common-args`.
    pub common_args: Option<String>,
    /// `--ssh-extra-args`.
    pub extra_args: Option<String>,
    /// `ANSIBLE_PRIVATE_KEY`.
    pub private_key: Option<winvoke_connection::SecretString>,
    /// `ANSIBLE_PRIVATE_KEY_PASSPHRASE`.
    pub private_key_passphrase: Option<winvoke_connection::SecretString>,
    /// `password_mechanism`.
    pub password_mechanism: Option<String>,
    /// `sshpass_prompt`.
    pub password_prompt: Option<String>,
    /// `pkcs11_provider`.
    pub pkcs11_provider: Option<String>,
    /// `retries`.
    pub retries: Option<u32>,
    /// `timeout` under `[ssh_connection]`, which wins over the general one.
    pub timeout: Option<std::time::Duration>,
}

pub(super) fn read(
    name: &str,
    variables: &mut VariableReader<'_>,
    defaults: &ConnectionDefaults,
) -> Result<SshSettings, SettingsError> {
    let ssh = &defaults.ssh;
    let host = text(variables, &["ansible_host", "ansible_ssh_host"], &None)?;
    let mut settings = SshSettings::new(host.as_deref().unwrap_or(name));
    settings.port = variables
        .port(&["ansible_port", "ansible_ssh_port"])?
        .or(ssh.port);
    settings.user = text(
        variables,
        &["ansible_user", "ansible_ssh_user"],
        &defaults.user,
    )?;
    read_login(&mut settings, variables, defaults)?;

    let checking = ["ansible_host_key_checking", "ansible_ssh_host_key_checking"];
    settings.host_key_checking = variables
        .choice(&checking, &BOOLEANS)?
        .or(ssh.host_key_checking)
        .unwrap_or(true);
    settings.executable = (variables.path(&["ansible_ssh_executable"])?)
        .or_else(|| ssh.executable.clone().map(Into::into))
        .unwrap_or(settings.executable);
    settings.leading_args = words(variables, "ansible_ssh_args", &ssh.args)?;
    settings.trailing_args = [
        words(variables, "ansible_ssh_common_args", &ssh.common_args)?,
        words(variables, "ansible_ssh_extra_args", &ssh.extra_args)?,
    ]
    .concat();
    settings.connect_timeout = (variables.seconds(&["ansible_ssh_timeout"])?)
        .or(ssh.timeout)
        .or(defaults.timeout)
        .unwrap_or(settings.connect_timeout);
    settings.retries = match variables.text(&["ansible_ssh_retries"])? {
        None => ssh.retries.unwrap_or(0),
        Some(count) => count.trim().parse().map_err(|_| {
            SettingsError::invalid("ansible_ssh_retries", &count, "set it to a whole number")
        })?,
    };

    variables.accept(&NOT_NEEDED);
    for prefix in [
        "ansible_ssh_",
        "ansible_scp_",
        "ansible_sftp_",
        "ansible_control_path",
    ] {
        variables.warn_about_unread(prefix);
    }
    Ok(settings)
}

fn read_login(
    settings: &mut SshSettings,
    variables: &mut VariableReader<'_>,
    defaults: &ConnectionDefaults,
) -> Result<(), SettingsError> {
    let ssh = &defaults.ssh;
    let mut secret = |names: &[&str], default: &Option<_>| {
        Ok::<_, SettingsError>(match variables.text(names)? {
            Some(text) => (!text.is_empty()).then(|| text.into()),
            None => default.clone(),
        })
    };
    settings.password = secret(
        &[
            "ansible_password",
            "ansible_ssh_pass",
            "ansible_ssh_password",
        ],
        &defaults.password,
    )?;
    settings.private_key = secret(
        &["ansible_private_key", "ansible_ssh_private_key"],
        &ssh.private_key,
    )?;
    settings.private_key_passphrase = secret(
        &[
            "ansible_private_key_passphrase",
            "ansible_ssh_private_key_passphrase",
        ],
        &ssh.private_key_passphrase,
    )?;
    settings.private_key_file = variables
        .path(&["ansible_private_key_file", "ansible_ssh_private_key_file"])?
        .or_else(|| defaults.private_key.clone())
        .filter(|path| !path.as_os_str().is_empty());
    settings.password_prompt = text(variables, &["ansible_sshpass_prompt"], &ssh.password_prompt)?;
    settings.pkcs11_provider = text(
        variables,
        &["ansible_ssh_pkcs11_provider"],
        &ssh.pkcs11_provider,
    )?;

    let mechanism = text(
        variables,
        &["ansible_ssh_password_mechanism"],
        &ssh.password_mechanism,
    )?;
    match mechanism.map(|name| name.trim().to_lowercase()).as_deref() {
        None | Some("ssh_askpass" | "sshpass") => {}
        Some("disable") => settings.password = None,
        Some(other) => {
            return Err(SettingsError::invalid(
                "ansible_ssh_password_mechanism",
                other,
                "set it to ssh_askpass, sshpass or disable",
            ));
        }
    }
    Ok(())
}

/// An empty variable switches the default off.
fn text(
    variables: &mut VariableReader<'_>,
    names: &[&str],
    default: &Option<String>,
) -> Result<Option<String>, SettingsError> {
    let text = variables.text(names)?.or_else(|| default.clone());
    Ok(text.filter(|text| !text.is_empty()))
}

fn words(
    variables: &mut VariableReader<'_>,
    name: &str,
    default: &Option<String>,
) -> Result<Vec<String>, SettingsError> {
    let line = text(variables, &[name], default)?.unwrap_or_default();
    shlex::split(&line).ok_or_else(|| {
        SettingsError::new(
            format!("{name}, or the flag or setting that stands for it, has an unclosed quote"),
            "quote it as for a POSIX shell",
        )
    })
}
