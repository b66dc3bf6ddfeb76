//! Why a request failed, for either client. A fault's text is localised, so only its subcode
//! decides anything.

use std::error::Error as StdError;
use std::time::Duration;
use std::{fmt, io, iter};

use rustls::AlertDescription as Alert;

use super::{WinrmAuth, WinrmProxy, WinrmSettings};
use crate::{Error, ErrorKind, tls};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WsmanFailure {
    /// No connection to WinRM was made, so nothing was sent.
    NotConnected,
    /// The connection broke: the request may or may not have been acted on.
    Cut,
    /// No answer came in time: the request was probably delivered.
    TimedOut,
    /// The envelope was refused for its size.
    TooLarge,
    /// The shell or its command does not exist.
    Gone,
    /// The host refused the credentials or the user.
    Denied,
    /// Any other fault, such as a busy pipe or a full quota.
    Fault,
}

#[derive(Clone, Debug)]
pub(crate) struct WsmanError {
    pub(crate) kind: WsmanFailure,
    /// The service itself answered, so the login was accepted.
    pub(crate) is_fault: bool,
    cause: String,
    detail: Detail,
}

#[derive(Clone, Debug)]
enum Detail {
    None,
    /// The cause is the HTTP status that came in place of a challenge.
    NoChallenge,
    RefusedPassword,
    /// The host hung up.
    Reset,
    Tls(Box<rustls::Error>),
    /// It needs no further words.
    Explained(Box<Error>),
}

impl WsmanError {
    pub(crate) fn new(kind: WsmanFailure, cause: impl Into<String>) -> Self {
        Self {
            kind,
            is_fault: false,
            cause: cause.into(),
            detail: Detail::None,
        }
    }

    pub(crate) fn timed_out(limit: Duration) -> Self {
        Self::new(
            WsmanFailure::TimedOut,
            format!("timed out after {} s", limit.as_secs()),
        )
    }

    pub(super) fn refusal(cause: impl Into<String>, is_of_password: bool) -> Self {
        let detail = if is_of_password {
            Detail::RefusedPassword
        } else {
            Detail::None
        };
        Self {
            detail,
            ..Self::new(WsmanFailure::Denied, cause)
        }
    }

    /// While the service restarts, Windows itself answers on its port, with 404 or 503.
    pub(super) fn without_challenge(status: impl Into<String>) -> Self {
        Self {
            detail: Detail::NoChallenge,
            ..Self::new(WsmanFailure::NotConnected, status)
        }
    }

    /// `text` may be empty.
    pub(super) fn of_fault(subcode: &str, text: &str) -> Self {
        let name = subcode.rsplit([':', '/']).next().unwrap_or_default();
        let kind = match name {
            "TimedOut" => WsmanFailure::TimedOut,
            "EncodingLimit" => WsmanFailure::TooLarge,
            "InvalidSelectors" | "DestinationUnreachable" => WsmanFailure::Gone,
            "AccessDenied" => WsmanFailure::Denied,
            _ => WsmanFailure::Fault,
        };
        let text = match (text, name) {
            ("", "QuotaLimit") => "a quota of WinRM is used up, such as MaxShellsPerUser",
            ("", "InternalError") => {
                "the service failed, as it does when a quota such as MaxShellsPerUser is used up"
            }
            ("", _) => "the service gave no reason",
            _ => text,
        };
        Self {
            is_fault: true,
            ..Self::new(kind, format!("{text} [{name}]"))
        }
    }

    /// A failure of the network or of TLS, in the words of its innermost cause.
    pub(super) fn caused(kind: WsmanFailure, error: &(dyn StdError + 'static)) -> Self {
        // An `io::Error` leaves what it wraps out of its sources.
        let chain = iter::successors(Some(error), |&error| {
            match error.downcast_ref::<io::Error>() {
                Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
                None => error.source(),
            }
        });
        let mut caused = Self::new(kind, "");
        for cause in chain {
            caused.cause = cause.to_string();
            let io_kind = cause.downcast_ref::<io::Error>().map(io::Error::kind);
            if let Some(io::ErrorKind::ConnectionReset | io::ErrorKind::UnexpectedEof) = io_kind {
                caused.detail = Detail::Reset;
            }
            if let Some(tls) = cause.downcast_ref::<rustls::Error>() {
                if refuses_client_certificate(tls) {
                    caused.kind = WsmanFailure::Denied;
                }
                caused.detail = Detail::Tls(tls.clone().into());
                break;
            }
        }
        caused
    }

    pub(super) fn refuses_password(&self) -> bool {
        match &self.detail {
            Detail::Explained(error) => error.refuses_password,
            detail => matches!(detail, Detail::RefusedPassword),
        }
    }

    pub(crate) fn explain(&self, settings: &WinrmSettings) -> Error {
        let (url, cause, names) = (settings.url(), &self.cause, settings.variables);
        if let Detail::Tls(error) = &self.detail
            && let Some(outdated) = tls::outdated(&format!("the TLS of {url}"), error)
        {
            return outdated;
        }
        let (kind, cause, hint) = match (self.kind, &self.detail) {
            (_, Detail::Explained(error)) if error.kind() != ErrorKind::Login => return (**error).clone(),
            (_, Detail::Explained(error)) => return error.clone().retold(|cause| format!("{} failed at {url}: {cause}", login(settings))),
            (WsmanFailure::Denied, _) => return refusal(settings, cause).refusing_password(self.refuses_password()),
            (_, Detail::NoChallenge) => (
                ErrorKind::Network,
                format!("{url} answered HTTP {cause} instead of asking for a login"),
                "check that ansible_port is WinRM's, that its service runs, and that no proxy is in the way".into(),
            ),
            (_, Detail::Tls(error)) if matches!(**error, rustls::Error::InvalidCertificate(_)) => (
                ErrorKind::Trust,
                format!("the certificate of {url} is not trusted: {cause}"),
                format!("set {} to its authority, or {}=ignore", names.ca_bundle, names.validation),
            ),
            // Windows hangs up without an alert.
            (WsmanFailure::NotConnected, Detail::Reset) if settings.https => (
                ErrorKind::Network,
                format!("cannot connect to {url}, which hung up in the TLS handshake: {cause}"),
                format!("check that {} matches this port, that the listener has a certificate, and its ciphers: {}", names.scheme, tls::OLD_CIPHERS),
            ),
            (WsmanFailure::NotConnected, _) => (
                ErrorKind::Network,
                format!("cannot connect to {url}: {cause}"),
                format!("check ansible_host, ansible_port and {}{}, and that WinRM listens there (`winrm quickconfig`)", names.scheme, proxy_hint(settings)),
            ),
            (WsmanFailure::Cut | WsmanFailure::TimedOut, _) => (
                ErrorKind::Network,
                format!("{url} stopped answering: {cause}"),
                format!("check that the host is up, and that {} matches this port", names.scheme),
            ),
            (WsmanFailure::TooLarge | WsmanFailure::Gone | WsmanFailure::Fault, _) => (
                ErrorKind::Launch,
                format!("{url} refused the request: {cause}"),
                "check the limits that `winrm get winrm/config` shows on the host".into(),
            ),
        };
        Error::new(kind, cause, hint)
    }
}

/// Such a failure ends a logon, and is not tried again unless the KDC was away.
impl From<Error> for WsmanError {
    fn from(error: Error) -> Self {
        let kind = match error.lacks_kdc {
            true => WsmanFailure::NotConnected,
            false => WsmanFailure::Denied,
        };
        let refusal = Self::new(kind, error.to_string());
        Self {
            detail: Detail::Explained(error.into()),
            ..refusal
        }
    }
}

impl fmt::Display for WsmanError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

fn refuses_client_certificate(error: &rustls::Error) -> bool {
    matches!(
        error,
        rustls::Error::AlertReceived(
            Alert::UnknownCA
                | Alert::BadCertificate
                | Alert::UnsupportedCertificate
                | Alert::CertificateRevoked
                | Alert::CertificateExpired
                | Alert::CertificateUnknown
                | Alert::CertificateRequired
        )
    )
}

pub(super) fn invalid_host(settings: &WinrmSettings) -> Error {
    Error::new(
        ErrorKind::Settings,
        format!("`{}` is not a host name or an address", settings.host),
        "set ansible_host to a bare name or address; the port and scheme have their own variables",
    )
}

fn proxy_hint(settings: &WinrmSettings) -> String {
    let scheme = if settings.https {
        "HTTPS_PROXY"
    } else {
        "HTTP_PROXY"
    };
    let is_set = |name: &&str| {
        std::env::var_os(name)
            .or_else(|| std::env::var_os(name.to_lowercase()))
            .is_some()
    };
    let source = match settings.proxy {
        WinrmProxy::Url(_) => Some(settings.variables.proxy),
        WinrmProxy::Environment => [scheme, "ALL_PROXY"].into_iter().find(is_set),
        WinrmProxy::Direct => None,
    };
    source.map_or_else(String::new, |name| format!(", the proxy in {name}"))
}

fn refusal(settings: &WinrmSettings, cause: &str) -> Error {
    let names = settings.variables;
    let method = settings.auth.first().copied().unwrap_or(WinrmAuth::Ntlm);
    let likely = match method {
        WinrmAuth::Ntlm => "check ansible_user and ansible_password, that Negotiate is offered".to_owned(),
        WinrmAuth::Kerberos => format!("check both clocks, that {} belongs to the host's own account (`setspn -Q`)", settings.service_name()),
        WinrmAuth::CredSsp => "check ansible_user and ansible_password, that CredSSP is offered (`Enable-WSManCredSSP -Role Server`)".to_owned(),
        WinrmAuth::Basic => format!(
            "Basic is off by default, takes only local accounts, and over HTTP needs AllowUnencrypted: try {}=ntlm, or check ansible_user and ansible_password",
            names.auth
        ),
        WinrmAuth::Certificate => format!(
            "check that the host trusts {} and maps it to a local account (`dir WSMan:\\localhost\\ClientCertificate`)",
            names.certificate
        ),
    };
    Error::new(
        ErrorKind::Login,
        format!(
            "{} refused {}: {}",
            settings.url(),
            login(settings),
            cause.trim_end_matches([':', ' '])
        ),
        format!(
            "{likely}, and that the user is an administrator or is allowed in `winrm configSDDL default`"
        ),
    )
}

fn login(settings: &WinrmSettings) -> String {
    match (
        settings.auth.first().unwrap_or(&WinrmAuth::Ntlm),
        settings.user.as_str(),
    ) {
        (method @ WinrmAuth::Certificate, _) | (method, "") => format!("the {method} login"),
        (method, user) => format!("the {method} login of `{user}`"),
    }
}
