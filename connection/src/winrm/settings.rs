//! Settings of a WS-Management endpoint.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};

use super::names::{self, Names};

/// A way to log on to WinRM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WinrmAuth {
    /// NTLM, with sealed messages.
    Ntlm,
    /// Kerberos. It needs the system's MIT Kerberos library.
    Kerberos,
    /// CredSSP, which hands the password to the host.
    CredSsp,
    /// Basic, for local accounts.
    Basic,
    /// A client certificate, over HTTPS.
    Certificate,
}

impl WinrmAuth {
    /// The challenges that a method can answer. The first is also its name in WinRM's configuration.
    pub(crate) fn schemes(self) -> &'static [&'static str] {
        match self {
            Self::Ntlm => &["Negotiate", "NTLM"],
            Self::Kerberos => &["Kerberos", "Negotiate"],
            Self::CredSsp => &["CredSSP"],
            Self::Basic => &["Basic"],
            Self::Certificate => &["Certificate"],
        }
    }
}

impl fmt::Display for WinrmAuth {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ntlm => "NTLM",
            Self::Kerberos => "Kerberos",
            Self::CredSsp => "CredSSP",
            Self::Basic => "Basic",
            Self::Certificate => "Certificate",
        })
    }
}

/// When the login method seals messages itself, apart from TLS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WinrmEncryption {
    /// At least wherever verified TLS does not protect them.
    Auto,
    /// Always; a method that cannot seal is refused.
    Always,
    /// Never. Over HTTP, messages and a Basic password are readable on the network.
    Never,
}

/// The way to the listener.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum WinrmProxy {
    /// As `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY` say.
    Environment,
    /// No proxy.
    Direct,
    /// An HTTP or SOCKS proxy. Its URL may hold a password.
    Url(SecretString),
}

/// Which service a Kerberos ticket is for, and what it lets the host do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KerberosSettings {
    /// The first part of the service's name, such as `HTTP` or `host`.
    pub service: String,
    /// The second part, if that is not the address.
    pub hostname: Option<String>,
    /// Whether the host gets a ticket with which it can act as the user elsewhere.
    pub delegate: bool,
}

/// How CredSSP logs on.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CredSspSettings {
    /// NTLM or Kerberos. `None` is NTLM, after Kerberos for `user@REALM`.
    pub mechanism: Option<WinrmAuth>,
    /// The oldest version of the protocol that the host may have. Below 5, none is accepted.
    pub minimum_version: u32,
}

/// The command that turns a password into a Kerberos ticket. The default runs no program: the
/// Kerberos library does the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Kinit {
    /// The program, which reads the password from its standard input.
    pub program: PathBuf,
    /// Arguments that go before the principal.
    pub arguments: Vec<String>,
}

impl Default for Kinit {
    fn default() -> Self {
        Self {
            program: "kinit".into(),
            arguments: Vec::new(),
        }
    }
}

/// Settings of the `winrm` connection.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WinrmSettings {
    /// A host name or an IP address.
    pub host: String,
    /// The listener's port.
    pub port: u16,
    /// HTTPS rather than HTTP.
    pub https: bool,
    /// `user`, `DOMAIN\user` or `user@domain`.
    pub user: String,
    /// The user's password.
    pub password: Option<SecretString>,
    /// The login methods to try, in order.
    pub auth: Vec<WinrmAuth>,
    /// Whether the listener's certificate must be trusted.
    pub verify_certificate: bool,
    /// A PEM file of authorities to trust.
    pub ca_bundle: Option<PathBuf>,
    /// A PEM file with the client certificate.
    pub client_certificate: Option<PathBuf>,
    /// A PEM file with its unencrypted key, unless the certificate's file holds it.
    pub client_key: Option<PathBuf>,
    /// When messages are sealed.
    pub encryption: WinrmEncryption,
    /// Whether Basic may send the password over HTTP.
    pub allow_plaintext: bool,
    /// The way to the listener.
    pub proxy: WinrmProxy,
    /// How Kerberos uses the password. With `None`, or without a password, it uses
    /// the user's own ticket cache.
    pub kinit: Option<Kinit>,
    /// The service's name, and delegation.
    pub kerberos: KerberosSettings,
    /// The logon inside CredSSP.
    pub credssp: CredSspSettings,
    /// Whether Kerberos ties its logon to the listener's certificate. NTLM always does.
    pub send_channel_binding: bool,
    /// The most bytes in one message.
    pub max_envelope_size: u32,
    /// How long connecting may take.
    pub connect_timeout: Duration,
    /// How long the host may hold one request.
    pub operation_timeout: Duration,
    /// How long the host may fail to answer before it counts as unreachable.
    pub read_timeout: Duration,
    /// The PowerShell to start on the host.
    pub interpreter: String,
    pub(crate) variables: &'static Names,
    pub(crate) shell_observer: Option<super::left_shell::SharedObserver>,
}

impl WinrmSettings {
    /// NTLM over verified HTTPS on port 5986, with Ansible's timeouts.
    pub fn new(host: impl Into<String>, user: impl Into<String>) -> Self {
        Self {
            host: host.into(),
            port: 5986,
            https: true,
            user: user.into(),
            password: None,
            auth: vec![WinrmAuth::Ntlm],
            verify_certificate: true,
            ca_bundle: None,
            client_certificate: None,
            client_key: None,
            encryption: WinrmEncryption::Auto,
            allow_plaintext: false,
            proxy: WinrmProxy::Environment,
            kinit: Some(Kinit::default()),
            kerberos: KerberosSettings {
                service: "HTTP".into(),
                hostname: None,
                delegate: false,
            },
            credssp: CredSspSettings::default(),
            send_channel_binding: true,
            // The default `MaxEnvelopeSizekb` since Windows Server 2012.
            max_envelope_size: 500 * 1024,
            connect_timeout: Duration::from_secs(30),
            operation_timeout: Duration::from_secs(20),
            read_timeout: Duration::from_secs(30),
            interpreter: "powershell".into(),
            shell_observer: None,
            variables: &names::WINRM,
        }
    }

    pub(super) fn with_only(&self, method: WinrmAuth) -> Self {
        Self {
            auth: vec![method],
            ..self.clone()
        }
    }

    pub(crate) fn exposed_password(&self) -> &str {
        self.password
            .as_ref()
            .map_or("", ExposeSecret::expose_secret)
    }

    /// Such as `HTTP/web1.example.com`.
    pub(crate) fn service_name(&self) -> String {
        let KerberosSettings {
            service, hostname, ..
        } = &self.kerberos;
        format!("{service}/{}", hostname.as_ref().unwrap_or(&self.host))
    }

    /// How long a logon may wait for the user's ticket and the service's.
    pub(super) fn kdc_allowance(&self) -> Duration {
        match self.auth[..] {
            [WinrmAuth::Kerberos | WinrmAuth::CredSsp] => self.connect_timeout * 2,
            _ => Duration::ZERO,
        }
    }

    /// The host as a URL writes it.
    pub(crate) fn url_host(&self) -> String {
        match self.host.parse::<std::net::Ipv6Addr>() {
            Ok(address) => format!("[{address}]"),
            Err(_) => self.host.clone(),
        }
    }

    pub(crate) fn url(&self) -> String {
        let scheme = if self.https { "https" } else { "http" };
        format!("{scheme}://{}:{}/wsman", self.url_host(), self.port)
    }
}
