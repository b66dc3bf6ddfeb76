//! Builds the winrm-rs client from our settings.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use winrm_rs::{AuthMethod, EncryptionMode, WinrmClient, WinrmConfig, WinrmCredentials};

use crate::winrm::service::SHELL_IDLE_SECONDS;
use crate::{Error, ErrorKind, WinrmAuth, WinrmEncryption, WinrmProxy, WinrmSettings};

pub(super) fn build(settings: &WinrmSettings, pin: Option<&str>) -> Result<WinrmClient, Error> {
    let method = settings.auth[0];
    let verifies = settings.https && settings.verify_certificate;
    let mut builder = WinrmClient::builder(config(settings, method, pin.is_some()))
        .platform_roots(verifies)
        // Otherwise every host's client would hold its own copy of the system's certificates.
        .danger_accept_invalid_proxy_certs(never_uses_tls(settings))
        .use_env_proxy(matches!(settings.proxy, WinrmProxy::Environment));
    if let Some(bundle) = settings.ca_bundle.as_ref().filter(|_| verifies) {
        builder = builder.add_root_certificates_pem(bundle);
    }
    if let Some(pin) = pin {
        builder = builder.pin_server_certificate_sha256(pin);
    }
    builder
        .credentials(credentials(settings, method))
        .build()
        .map_err(|error| {
            let names = settings.variables;
            Error::new(
                ErrorKind::Settings,
                super::errors::classify(&error, settings).to_string(),
                format!(
                    "check {}, {}, {} and {}",
                    names.ca_bundle, names.certificate, names.key, names.proxy
                ),
            )
        })
}

/// Neither to the host, nor to a proxy.
fn never_uses_tls(settings: &WinrmSettings) -> bool {
    const VARIABLES: [&str; 4] = ["ALL_PROXY", "all_proxy", "HTTP_PROXY", "http_proxy"];
    let is_plain =
        |proxy: OsString| proxy.is_empty() || proxy.to_string_lossy().starts_with("http://");
    !settings.https
        && match settings.proxy {
            WinrmProxy::Direct => true,
            WinrmProxy::Environment => VARIABLES.into_iter().filter_map(env::var_os).all(is_plain),
            WinrmProxy::Url(_) => false,
        }
}

fn config(settings: &WinrmSettings, method: WinrmAuth, is_pinned: bool) -> WinrmConfig {
    let text = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
    WinrmConfig {
        port: Some(settings.port),
        use_tls: settings.https,
        accept_invalid_certs: settings.https && !settings.verify_certificate && !is_pinned,
        connect_timeout_secs: settings.connect_timeout.as_secs().max(1),
        operation_timeout_secs: settings.operation_timeout.as_secs().max(1),
        auth_method: match method {
            WinrmAuth::Basic => AuthMethod::Basic,
            WinrmAuth::Certificate => AuthMethod::Certificate,
            _ => AuthMethod::Ntlm,
        },
        encryption: match (settings.encryption, method) {
            (WinrmEncryption::Never, _) => EncryptionMode::Never,
            (_, WinrmAuth::Basic) if settings.allow_plaintext => EncryptionMode::Never,
            // Unsealed, NTLM would repeat its handshake on every request.
            (WinrmEncryption::Always, _) | (_, WinrmAuth::Ntlm) => EncryptionMode::Always,
            (WinrmEncryption::Auto, _) => EncryptionMode::Auto,
        },
        client_cert_pem: text(&settings.client_certificate),
        client_key_pem: text(&settings.client_key).or(text(&settings.client_certificate)),
        proxy: match &settings.proxy {
            WinrmProxy::Url(url) => Some(url.clone()),
            WinrmProxy::Environment | WinrmProxy::Direct => None,
        },
        max_envelope_size: settings.max_envelope_size,
        idle_timeout_secs: Some(SHELL_IDLE_SECONDS),
        ..WinrmConfig::default()
    }
}

fn credentials(settings: &WinrmSettings, method: WinrmAuth) -> WinrmCredentials {
    let (domain, user) = match settings.user.split_once('\\') {
        // Basic has no field for a domain, so the name travels as it was typed.
        Some(parts) if method != WinrmAuth::Basic => parts,
        _ => ("", settings.user.as_str()),
    };
    WinrmCredentials::new(user, settings.exposed_password(), domain)
}
