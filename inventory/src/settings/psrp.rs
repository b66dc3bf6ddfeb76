//! The variables of Ansible's `psrp` plugin.

use winvoke_connection::{PsrpSettings, WinrmAuth, WinrmProxy, WinrmSettings};

use super::wsman::{self, ENCRYPTIONS, HTTP_PORT, LoginVariables, PASSWORDS, SCHEMES, VALIDATIONS};
use super::{ConnectionDefaults, SettingsError, VariableReader};

/// The least that WS-Management allows (DSP0226 6.2).
const SMALLEST_ENVELOPE: u32 = 32768;
const KEY_PASSWORD: &str = "ansible_psrp_certificate_key_password";

/// `negotiate` is no single method.
const METHODS: [(&str, Option<WinrmAuth>); 6] = [
    ("negotiate", None),
    ("ntlm", Some(WinrmAuth::Ntlm)),
    ("kerberos", Some(WinrmAuth::Kerberos)),
    ("credssp", Some(WinrmAuth::CredSsp)),
    ("certificate", Some(WinrmAuth::Certificate)),
    ("basic", Some(WinrmAuth::Basic)),
];

const LOGIN: LoginVariables = LoginVariables {
    path: "ansible_psrp_path",
    delegation: "ansible_psrp_negotiate_delegate",
    hostname: "ansible_psrp_negotiate_hostname_override",
    service: "ansible_psrp_negotiate_service",
    default_service: "host",
    send_binding: "ansible_psrp_negotiate_send_cbt",
    credssp_mechanism: "ansible_psrp_credssp_auth_mechanism",
    credssp_version: "ansible_psrp_credssp_minimum_version",
    credssp_old_tls: "ansible_psrp_credssp_disable_tlsv1_2",
};

pub(super) fn read(
    name: &str,
    variables: &mut VariableReader<'_>,
    defaults: &ConnectionDefaults,
) -> Result<PsrpSettings, SettingsError> {
    let host = variables.text(&["ansible_ssh_host", "ansible_host", "ansible_psrp_host"])?;
    let user = variables.text(&["ansible_ssh_user", "ansible_user", "ansible_psrp_user"])?;
    let user = user.or_else(|| defaults.user.clone()).unwrap_or_default();
    let mut endpoint = WinrmSettings::new(host.as_deref().unwrap_or(name), user);
    endpoint.password = variables
        .secret(&PASSWORDS)?
        .or_else(|| defaults.password.clone());

    read_route(variables, &mut endpoint)?;
    read_limits(variables, defaults, &mut endpoint)?;
    read_method(variables, &mut endpoint)?;
    LOGIN.read(variables, &mut endpoint)?;

    let mut settings = PsrpSettings::new(endpoint);
    settings.configuration_name = variables
        .text(&["ansible_psrp_configuration_name"])?
        .unwrap_or(settings.configuration_name);
    variables.warn_about_unread("ansible_psrp_");
    Ok(settings)
}

fn read_route(
    variables: &mut VariableReader<'_>,
    settings: &mut WinrmSettings,
) -> Result<(), SettingsError> {
    let port = variables.port(&["ansible_ssh_port", "ansible_port", "ansible_psrp_port"])?;
    settings.https = variables
        .choice(&["ansible_psrp_protocol"], &SCHEMES)?
        .unwrap_or(port != Some(HTTP_PORT));
    settings.port = port.unwrap_or(if settings.https {
        settings.port
    } else {
        HTTP_PORT
    });
    settings.verify_certificate = variables
        .choice(&["ansible_psrp_cert_validation"], &VALIDATIONS)?
        .unwrap_or(true);
    settings.ca_bundle = variables
        .path(&["ansible_psrp_cert_trust_path", "ansible_psrp_ca_cert"])?
        .filter(|path| !path.as_os_str().is_empty())
        .or_else(wsman::bundle_from_environment);
    let proxy = variables
        .text(&["ansible_psrp_proxy"])?
        .filter(|url| !url.is_empty());
    settings.proxy = match (proxy, variables.switch(&["ansible_psrp_ignore_proxy"])?) {
        (Some(url), _) => WinrmProxy::Url(url.into()),
        (None, Some(true)) => WinrmProxy::Direct,
        (None, _) => WinrmProxy::Environment,
    };
    Ok(())
}

fn read_limits(
    variables: &mut VariableReader<'_>,
    defaults: &ConnectionDefaults,
    settings: &mut WinrmSettings,
) -> Result<(), SettingsError> {
    settings.connect_timeout = variables
        .seconds(&["ansible_psrp_connection_timeout"])?
        .or(defaults.timeout)
        .unwrap_or(settings.connect_timeout);
    settings.operation_timeout = variables
        .seconds(&["ansible_psrp_operation_timeout"])?
        .unwrap_or(settings.operation_timeout);
    settings.read_timeout = variables
        .seconds(&["ansible_psrp_read_timeout"])?
        .unwrap_or(settings.read_timeout);
    settings.max_envelope_size = variables
        .number(&["ansible_psrp_max_envelope_size"], SMALLEST_ENVELOPE)?
        .unwrap_or(settings.max_envelope_size);
    Ok(())
}

fn read_method(
    variables: &mut VariableReader<'_>,
    settings: &mut WinrmSettings,
) -> Result<(), SettingsError> {
    settings.client_certificate = variables.path(&["ansible_psrp_certificate_pem"])?;
    settings.client_key = variables.path(&["ansible_psrp_certificate_key_pem"])?;
    settings.encryption = variables
        .choice(&["ansible_psrp_message_encryption"], &ENCRYPTIONS)?
        .unwrap_or(settings.encryption);
    settings.auth = match variables
        .choice(&["ansible_psrp_auth"], &METHODS)?
        .flatten()
    {
        Some(method) => vec![method],
        None if wsman::is_principal(&settings.user) || settings.password.is_none() => {
            vec![WinrmAuth::Kerberos, WinrmAuth::Ntlm]
        }
        None => vec![WinrmAuth::Ntlm],
    };
    if variables.secret(&[KEY_PASSWORD])?.is_some() && settings.auth == [WinrmAuth::Certificate] {
        return Err(wsman::refuse(
            KEY_PASSWORD,
            "an encrypted key cannot be read",
            "decrypt the key with `openssl pkey -in KEY -out NEW`, and remove the variable",
        ));
    }
    Ok(())
}
