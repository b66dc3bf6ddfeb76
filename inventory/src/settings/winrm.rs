//! The variables of Ansible's `winrm` plugin.

use std::time::Duration;

use winvoke_connection::{Kinit, WinrmAuth, WinrmEncryption, WinrmProxy, WinrmSettings};

use super::wsman::{self, ENCRYPTIONS, HTTP_PORT, LoginVariables, PASSWORDS, SCHEMES, VALIDATIONS};
use super::{ConnectionDefaults, SettingsError, VariableReader};

/// How much longer than `ansible_winrm_connection_timeout` an answer may take.
const READ_MARGIN: Duration = Duration::from_secs(10);
/// pywinrm's value for "as the environment says".
const FROM_ENVIRONMENT: &str = "legacy_requests";

const LOGIN: LoginVariables = LoginVariables {
    path: "ansible_winrm_path",
    delegation: "ansible_winrm_kerberos_delegation",
    hostname: "ansible_winrm_kerberos_hostname_override",
    service: "ansible_winrm_service",
    default_service: "HTTP",
    send_binding: "ansible_winrm_send_cbt",
    credssp_mechanism: "ansible_winrm_credssp_auth_mechanism",
    credssp_version: "ansible_winrm_credssp_minimum_version",
    credssp_old_tls: "ansible_winrm_credssp_disable_tlsv1_2",
};

pub(super) fn read(
    name: &str,
    variables: &mut VariableReader<'_>,
    defaults: &ConnectionDefaults,
) -> Result<WinrmSettings, SettingsError> {
    let host = variables.text(&["ansible_ssh_host", "ansible_host", "ansible_winrm_host"])?;
    let user = variables.text(&["ansible_ssh_user", "ansible_user", "ansible_winrm_user"])?;
    let user = user.or_else(|| defaults.user.clone()).unwrap_or_default();
    let mut settings = WinrmSettings::new(host.as_deref().unwrap_or(name), user);
    settings.password = variables
        .secret(&PASSWORDS)?
        .or_else(|| defaults.password.clone());

    read_route(variables, &mut settings)?;
    read_timeouts(variables, defaults, &mut settings)?;
    read_methods(variables, &mut settings)?;
    settings.kinit = read_kinit(variables)?;
    LOGIN.read(variables, &mut settings)?;
    variables.warn_about_unread("ansible_winrm_");
    Ok(settings)
}

fn read_route(
    variables: &mut VariableReader<'_>,
    settings: &mut WinrmSettings,
) -> Result<(), SettingsError> {
    settings.port = variables
        .port(&["ansible_ssh_port", "ansible_port", "ansible_winrm_port"])?
        .unwrap_or(settings.port);
    settings.https = variables
        .choice(&["ansible_winrm_scheme"], &SCHEMES)?
        .unwrap_or(settings.port != HTTP_PORT);
    settings.verify_certificate = variables
        .choice(&["ansible_winrm_server_cert_validation"], &VALIDATIONS)?
        .unwrap_or(true);
    settings.ca_bundle = variables
        .path(&["ansible_winrm_ca_trust_path"])?
        .filter(|path| !matches!(path.to_str(), Some("" | FROM_ENVIRONMENT)))
        .or_else(wsman::bundle_from_environment);
    settings.proxy = match variables.text(&["ansible_winrm_proxy"])?.as_deref() {
        None if variables.is_null("ansible_winrm_proxy") => WinrmProxy::Direct,
        None | Some(FROM_ENVIRONMENT) => WinrmProxy::Environment,
        Some(url) if url.is_empty() || url.eq_ignore_ascii_case("none") => WinrmProxy::Direct,
        Some(url) => WinrmProxy::Url(url.into()),
    };
    Ok(())
}

fn read_timeouts(
    variables: &mut VariableReader<'_>,
    defaults: &ConnectionDefaults,
    settings: &mut WinrmSettings,
) -> Result<(), SettingsError> {
    let both = variables.seconds(&["ansible_winrm_connection_timeout"])?;
    let operation = variables.seconds(&["ansible_winrm_operation_timeout_sec"])?;
    let read = variables.seconds(&["ansible_winrm_read_timeout_sec"])?;
    let read = read.or(both.map(|time| time + READ_MARGIN));
    settings.operation_timeout = operation.or(both).unwrap_or(settings.operation_timeout);
    settings.read_timeout = read.unwrap_or(settings.read_timeout);
    settings.connect_timeout = both.or(defaults.timeout).unwrap_or(settings.read_timeout);
    Ok(())
}

fn read_methods(
    variables: &mut VariableReader<'_>,
    settings: &mut WinrmSettings,
) -> Result<(), SettingsError> {
    settings.client_certificate = variables.path(&["ansible_winrm_cert_pem"])?;
    settings.client_key = variables.path(&["ansible_winrm_cert_key_pem"])?;
    settings.encryption = variables
        .choice(&["ansible_winrm_message_encryption"], &ENCRYPTIONS)?
        .unwrap_or(settings.encryption);

    let named = variables
        .list(&["ansible_winrm_transport"])?
        .unwrap_or_default();
    settings.auth = match &named[..] {
        [] if wsman::is_principal(&settings.user) => vec![WinrmAuth::Kerberos],
        [] if settings.https => vec![method("ssl", settings)?],
        // Ansible's Basic would send the password as it is.
        [] => vec![WinrmAuth::Ntlm],
        _ => named
            .iter()
            .map(|name| method(name, settings))
            .collect::<Result<_, _>>()?,
    };
    // Naming the method is consent, which `ssl` is not.
    settings.allow_plaintext = named
        .iter()
        .any(|name| name == "basic" || name == "plaintext");
    if settings.allow_plaintext && !settings.https && settings.encryption == WinrmEncryption::Auto {
        variables.warnings.push(
            "ansible_winrm_transport names Basic over HTTP, which sends the password unencrypted. \
             Use ntlm or HTTPS, or accept it with ansible_winrm_message_encryption=never"
                .to_owned(),
        );
    }
    Ok(())
}

fn method(name: &str, settings: &WinrmSettings) -> Result<WinrmAuth, SettingsError> {
    Ok(match name {
        "ntlm" => WinrmAuth::Ntlm,
        "kerberos" => WinrmAuth::Kerberos,
        "credssp" => WinrmAuth::CredSsp,
        "certificate" => WinrmAuth::Certificate,
        "ssl" if settings.client_certificate.is_some() => WinrmAuth::Certificate,
        "basic" | "plaintext" | "ssl" => WinrmAuth::Basic,
        _ => {
            return Err(SettingsError::invalid(
                "ansible_winrm_transport",
                name,
                "set it to one or more of ntlm, kerberos, credssp, certificate, basic, ssl and plaintext",
            ));
        }
    })
}

fn read_kinit(variables: &mut VariableReader<'_>) -> Result<Option<Kinit>, SettingsError> {
    let mut kinit = Kinit::default();
    kinit.program = variables
        .path(&["ansible_winrm_kinit_cmd"])?
        .unwrap_or(kinit.program);
    let arguments = variables
        .text(&["ansible_winrm_kinit_args"])?
        .unwrap_or_default();
    kinit.arguments = shlex::split(&arguments).ok_or_else(|| {
        SettingsError::new("ansible_winrm_kinit_args has an open quote", "close it")
    })?;
    // kinit gets the whole environment, which includes these.
    variables.accept(&["ansible_winrm_kinit_env_vars"]);
    let modes = [("managed", true), ("manual", false)];
    let managed = variables.choice(&["ansible_winrm_kinit_mode"], &modes)?;
    Ok(managed.unwrap_or(true).then_some(kinit))
}
