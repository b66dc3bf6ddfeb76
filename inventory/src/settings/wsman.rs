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
/// The newest CredSSP version that the client insists on.
const CREDSSP_VERSION: u32 = 5;

/// One plugin's names for the variables that ask for something that winrm-rs fixes.
pub(super) struct Fixed {
    pub(super) path: &'static str,
    pub(super) delegation: &'static str,
    pub(super) hostname: &'static str,
    pub(super) service: &'static str,
    pub(super) send_binding: &'static str,
    pub(super) credssp_mechanism: &'static str,
    pub(super) credssp_version: &'static str,
    pub(super) credssp_old_tls: &'static str,
}

impl Fixed {
    /// Whatever decides who is trusted or what is handed over is an error; the rest is a warning.
    pub(super) fn check(
        &self,
        variables: &mut VariableReader<'_>,
        settings: &WinrmSettings,
    ) -> Result<(), SettingsError> {
        let path = variables.text(&[self.path])?;
        if path.is_some_and(|path| !path.trim_matches('/').eq_ignore_ascii_case("wsman")) {
            return Err(refuse(self.path, "the path is always /wsman", "remove it"));
        }
        if variables.switch(&[self.send_binding])? == Some(false) {
            warn(
                variables,
                self.send_binding,
                "channel binding is always sent",
            );
        }
        if variables.switch(&[self.credssp_old_tls])? == Some(true) {
            warn(
                variables,
                self.credssp_old_tls,
                "CredSSP always uses TLS 1.2",
            );
        }
        self.check_kerberos(variables, settings)?;
        self.check_credssp(variables, settings)
    }

    fn check_kerberos(
        &self,
        variables: &mut VariableReader<'_>,
        settings: &WinrmSettings,
    ) -> Result<(), SettingsError> {
        let delegation = variables.switch(&[self.delegation])?;
        let hostname = variables.text(&[self.hostname])?;
        let service = variables.text(&[self.service])?;
        if !settings.auth.contains(&WinrmAuth::Kerberos) {
            return Ok(());
        }
        if delegation == Some(true) {
            let instead = "remove it; for a second hop, use CredSSP";
            return Err(refuse(
                self.delegation,
                "tickets are never delegated",
                instead,
            ));
        }
        let spn = format!("the service is always HTTP/{}", settings.host);
        if hostname.is_some_and(|name| !name.eq_ignore_ascii_case(&settings.host)) {
            return Err(refuse(self.hostname, &spn, "put that name in ansible_host"));
        }
        match service.map(|name| name.to_lowercase()).as_deref() {
            None | Some("http") => {}
            // In Active Directory these name the same account.
            Some("host" | "wsman") => warn(variables, self.service, &spn),
            Some(_) => return Err(refuse(self.service, &spn, "remove it")),
        }
        Ok(())
    }

    fn check_credssp(
        &self,
        variables: &mut VariableReader<'_>,
        settings: &WinrmSettings,
    ) -> Result<(), SettingsError> {
        let mechanisms = [("auto", false), ("ntlm", false), ("kerberos", true)];
        let needs_kerberos = variables.choice(&[self.credssp_mechanism], &mechanisms)?;
        let version = variables.number(&[self.credssp_version], 0)?;
        if !settings.auth.contains(&WinrmAuth::CredSsp) {
            return Ok(());
        }
        if needs_kerberos == Some(true) {
            let why = "CredSSP always uses NTLM inside";
            return Err(refuse(
                self.credssp_mechanism,
                why,
                "set it to auto or ntlm",
            ));
        }
        if version.is_some_and(|version| version > CREDSSP_VERSION) {
            let why = format!("every host with version {CREDSSP_VERSION} or newer is accepted");
            return Err(refuse(self.credssp_version, &why, "lower it"));
        }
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
