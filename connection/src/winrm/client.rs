//! Builds the winrm-rs client from our settings.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;

use secrecy::ExposeSecret;
use winrm_rs::{AuthMethod, EncryptionMode, WinrmClient, WinrmConfig, WinrmCredentials};

use super::{WinrmAuth, WinrmEncryption, WinrmProxy, WinrmSettings, kerberos, login, probe};
use crate::{Error, ErrorKind};

/// Base64 makes this share fill an envelope, with room left for headers.
const CHUNK_PERCENT: usize = 72;
/// The host reaps a shell whose controller vanished. A pending Receive keeps a live one busy.
const SHELL_IDLE_SECONDS: u64 = 600;

pub(crate) struct Client {
    pub(crate) inner: WinrmClient,
    pub(crate) host: String,
    /// Its `auth` holds only the method in use.
    pub(crate) settings: WinrmSettings,
    /// The most input that one Send may carry. It shrinks when the host refuses an envelope.
    pub(crate) chunk_size: AtomicUsize,
}

impl Client {
    /// Refuses settings that cannot work. Nothing is sent.
    pub(crate) fn check(settings: &WinrmSettings) -> Result<(), Error> {
        login::check(settings)
    }

    /// Windows logs on once per TCP connection, so each new logon needs a client of its own.
    pub(crate) async fn connect(settings: &WinrmSettings) -> Result<Self, Error> {
        login::choose(settings).await
    }

    /// Fetches what `method` needs beforehand. No credentials go to the host yet.
    pub(super) async fn prepare(
        settings: &WinrmSettings,
        method: WinrmAuth,
    ) -> Result<Self, Error> {
        tracing::debug!(
            "logging on to {} as {} with {method:?}",
            settings.url(),
            settings.user
        );
        if method == WinrmAuth::Kerberos {
            kerberos::obtain_ticket(settings).await?;
        }
        let pin = match needs_pin(settings, method) {
            true => probe::offer(settings).await?.fingerprint(),
            false => None,
        };
        Self::new(settings, method, pin.as_deref())
    }

    pub(super) fn new(
        settings: &WinrmSettings,
        method: WinrmAuth,
        pin: Option<&str>,
    ) -> Result<Self, Error> {
        let verifies = settings.https && settings.verify_certificate;
        let mut builder = WinrmClient::builder(config(settings, method))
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
        let inner = builder
            .credentials(credentials(settings, method))
            .build()
            .map_err(|error| {
                let names = settings.variables;
                Error::new(
                    ErrorKind::Settings,
                    super::failure::root_cause(&error),
                    format!(
                        "check {}, {}, {} and {}",
                        names.ca_bundle, names.certificate, names.key, names.proxy
                    ),
                )
            })?;
        Ok(Self {
            inner,
            host: settings.url_host(),
            settings: settings.with_only(method),
            chunk_size: AtomicUsize::new(settings.max_envelope_size as usize / 100 * CHUNK_PERCENT),
        })
    }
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

/// winrm-rs sends a password only to a verified certificate, so an ignored one is pinned.
fn needs_pin(settings: &WinrmSettings, method: WinrmAuth) -> bool {
    let sends_password = matches!(method, WinrmAuth::Basic | WinrmAuth::CredSsp);
    sends_password && settings.https && !settings.verify_certificate
}

fn config(settings: &WinrmSettings, method: WinrmAuth) -> WinrmConfig {
    let text = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
    WinrmConfig {
        port: Some(settings.port),
        use_tls: settings.https,
        accept_invalid_certs: settings.https
            && !settings.verify_certificate
            && !needs_pin(settings, method),
        connect_timeout_secs: settings.connect_timeout.as_secs().max(1),
        operation_timeout_secs: settings.operation_timeout.as_secs().max(1),
        auth_method: match method {
            WinrmAuth::Ntlm => AuthMethod::Ntlm,
            WinrmAuth::Kerberos => AuthMethod::Kerberos,
            WinrmAuth::CredSsp => AuthMethod::CredSsp,
            WinrmAuth::Basic => AuthMethod::Basic,
            WinrmAuth::Certificate => AuthMethod::Certificate,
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
    let password = settings.password.as_ref();
    WinrmCredentials::new(
        user,
        password.map_or("", ExposeSecret::expose_secret),
        domain,
    )
}
