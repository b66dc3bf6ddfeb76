//! What the variables of `winrm` and `psrp` have in common.

use std::path::PathBuf;

use winvoke_connection::{WinrmAuth, WinrmEncryption, WinrmSettings};

use super::{SettingsError, VariableReader};

pub(super) const HTTP_PORT: u16 = 5985;
pub(super) const SCHEMES: [(&str, bool); 2] = [("http", false), ("https", true)];
pub(super) const VALIDATIONS: [(&str, bool); 2] = [("validate", true), ("ignore", false)];
pub(super) const ENCRYPTIONS: [(&str, WinrmEncryption); 3] = [
    ("auto", WinrmEncryption::Auto),
    ("always", WinrmEncryption::Always),
    ("never", WinrmEncryption::Never),
];
pub(super) const PASSWORDS: [&str; 4] = [
    "ansible_ssh_pass",
    "ansible_password",
    "ansible_winrm_pass",
    "ansible_winrm_password",
];
/// Under Ansible, the `requests` library reads these.
const BUNDLE_VARIABLES: [&str; 2] = ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

/// One plugin's names for the variables that both plugins have.
pub(super) struct LoginVariables {
    pub(super) path: &'static str,
    pub(super) delegation: &'static str,
    pub(super) hostname: &'static str,
    pub(super) service: &'static str,
    pub(super) default_service: &'static str,
    pub(super) send_binding: &'static str,
    pub(super) credssp_mechanism: &'static str,
    pub(super) credssp_version: &'static str,
    pub(super) credssp_old_tls: &'static str,
}

impl LoginVariables {
    /// The login methods must have been read.
    pub(super) fn read(
        &self,
        variables: &mut VariableReader<'_>,
        settings: &mut WinrmSettings,
    ) -> Result<(), SettingsError> {
        let path = variables.text(&[self.path])?;
        if path.is_some_and(|path| !path.trim_matches('/').eq_ignore_ascii_case("wsman")) {
            return Err(refuse(self.path, "the path is always /wsman", "remove it"));
        }
        settings.send_channel_binding = variables.switch(&[self.send_binding])?.unwrap_or(true);
        if !settings.send_channel_binding && settings.auth.contains(&WinrmAuth::Ntlm) {
            warn(
                variables,
                self.send_binding,
                "NTLM always sends a channel binding",
            );
        }
        if variables.switch(&[self.credssp_old_tls])? == Some(true) {
            warn(
                variables,
                self.credssp_old_tls,
                "CredSSP always uses TLS 1.2",
            );
        }

        let mut name = |variable| {
            variables
                .text(&[variable])
                .map(|name| name.filter(|name| !name.is_empty()))
        };
        settings.kerberos.hostname = name(self.hostname)?;
        settings.kerberos.service = name(self.service)?.unwrap_or(self.default_service.into());
        settings.kerberos.delegate = variables.switch(&[self.delegation])?.unwrap_or(false);

        let mechanisms = [
            ("auto", None),
            ("ntlm", Some(WinrmAuth::Ntlm)),
            ("kerberos", Some(WinrmAuth::Kerberos)),
        ];
        settings.credssp.mechanism = variables
            .choice(&[self.credssp_mechanism], &mechanisms)?
            .flatten();
        settings.credssp.minimum_version =
            variables.number(&[self.credssp_version], 0)?.unwrap_or(0);
        Ok(())
    }
}

pub(super) fn refuse(name: &str, why: &str, instead: &str) -> SettingsError {
    SettingsError::new(format!("{name} cannot be honoured: {why}"), instead)
}

fn warn(variables: &mut VariableReader<'_>, name: &str, why: &str) {
    let warning = format!("{name} has no effect in winvoke: {why}");
    variables.warnings.push(warning);
}

pub(super) fn bundle_from_environment() -> Option<PathBuf> {
    let mut values = BUNDLE_VARIABLES.into_iter().filter_map(std::env::var_os);
    values.find(|path| !path.is_empty()).map(PathBuf::from)
}

/// Ansible takes a name of the form `user@domain` for a Kerberos principal.
pub(super) fn is_principal(user: &str) -> bool {
    user.contains('@')
}
