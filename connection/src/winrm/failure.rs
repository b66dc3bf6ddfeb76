//! Classifies and explains winrm-rs errors. A fault's text is localised, so only its subcode
//! decides anything.

use std::error::Error as _;

use winrm_rs::{SoapError, WinrmError};

use super::{WinrmAuth, WinrmProxy, WinrmSettings};
use crate::{Error, ErrorKind};

/// How winrm-rs begins its report of an HTTP status other than a login challenge.
const NO_CHALLENGE: &str = "expected 401 for NTLM negotiate, got ";
/// The steps of CredSSP at which no credentials have been sent.
const BEFORE_CREDENTIALS: [&str; 2] = ["CredSSP: TLS handshake round", "CredSSP: NTLM negotiate"];
/// How winrm-rs begins its refusal of an address.
const INVALID_HOST: &str = "invalid host ";
/// How it reports a bare 401 to Basic and to a client certificate.
const REFUSALS: [&str; 2] = ["HTTP 401 Unauthorized from", "Certificate auth HTTP 40"];
/// CredSSP has its own HTTP client, whose failures are text. These come before any request.
const UNSENT: [&str; 6] = [
    "CredSSP TCP connect",
    "CredSSP outer TLS",
    "CredSSP: TCP connect",
    "CredSSP: the proxy",
    "CredSSP: proxy",
    "TLS handshake refused",
];
/// Failures of an exchange that say nothing about the credentials.
const BROKEN: [&str; 11] = [
    "HTTP ",
    "Certificate auth HTTP ",
    "CredSSP HTTP ",
    "CredSSP read",
    "CredSSP write",
    "CredSSP flush",
    "CredSSP: connection closed",
    "CredSSP: server closed",
    "Kerberos message encryption",
    "server answered a sealed",
    "the server closes the connection",
];
/// How it begins a failure to get a ticket for the host.
const NO_SERVICE_TICKET: &str = "Kerberos init: ";
/// How rustls begins its report of the peer's refusal.
const TLS_ALERT: &str = "received fatal alert";

/// Whether a TLS alert refuses the client's certificate.
fn is_about_certificate(error: &WinrmError) -> bool {
    let cause = root_cause(error);
    cause.contains("Certificate") || cause.contains("UnknownCA")
}

fn starts_with_any(text: &str, beginnings: &[&str]) -> bool {
    beginnings.iter().any(|start| text.starts_with(start))
}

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

impl WsmanFailure {
    pub(crate) fn of(error: &WinrmError) -> Self {
        match error {
            WinrmError::Http(_)
                if root_cause(error).starts_with(TLS_ALERT) && is_about_certificate(error) =>
            {
                Self::Denied
            }
            WinrmError::Http(http) if http.is_connect() => Self::NotConnected,
            WinrmError::Http(http) if http.is_timeout() => Self::TimedOut,
            WinrmError::Timeout(_) => Self::TimedOut,
            // An answer that cannot be read says nothing about its request.
            WinrmError::Soap(SoapError::ParseError(_)) => Self::Cut,
            WinrmError::Soap(SoapError::Fault { code, .. }) => match code.rsplit([':', '/']).next()
            {
                Some("TimedOut") => Self::TimedOut,
                Some("EncodingLimit") => Self::TooLarge,
                Some("InvalidSelectors" | "DestinationUnreachable") => Self::Gone,
                Some("AccessDenied") => Self::Denied,
                _ => Self::Fault,
            },
            // winrm-rs exposes an HTTP status only in its own, fixed, words.
            _ if error.to_string().contains("HTTP 413") => Self::TooLarge,
            // While the service restarts, Windows itself answers on its port, with 404 or 503.
            WinrmError::AuthFailed(text) if text.starts_with(NO_CHALLENGE) => Self::NotConnected,
            WinrmError::AuthFailed(text)
                if starts_with_any(text, &BEFORE_CREDENTIALS)
                    && text.contains("expected 401, got") =>
            {
                Self::NotConnected
            }
            WinrmError::AuthFailed(text) if starts_with_any(text, &UNSENT) => Self::NotConnected,
            // A refusal must never pass for a broken connection: retrying it locks the account.
            WinrmError::AuthFailed(text)
                if starts_with_any(text, &REFUSALS) || !starts_with_any(text, &BROKEN) =>
            {
                Self::Denied
            }
            WinrmError::CredSsp(_) => Self::Denied,
            _ => Self::Cut,
        }
    }
}

pub(crate) fn explain(settings: &WinrmSettings, error: &WinrmError) -> Error {
    let url = settings.url();
    let cause = root_cause(error);
    let names = settings.variables;
    if let Some(status) = cause.strip_prefix(NO_CHALLENGE) {
        return Error::new(
            ErrorKind::Network,
            format!("{url} answered HTTP {status} instead of asking for a login"),
            "check that ansible_port is WinRM's, that its service runs, and that no proxy is in the way",
        );
    }
    match WsmanFailure::of(error) {
        WsmanFailure::Denied if cause.starts_with(INVALID_HOST) => Error::new(
            ErrorKind::Settings,
            format!("`{}` is not a host name or an address", settings.host),
            "set ansible_host to a bare name or address; the port and scheme have their own variables",
        ),
        WsmanFailure::NotConnected if cause.contains("certificate") => Error::new(
            ErrorKind::Trust,
            format!("the certificate of {url} is not trusted: {cause}"),
            format!(
                "set {} to its authority, or {}=ignore",
                names.ca_bundle, names.validation
            ),
        ),
        WsmanFailure::NotConnected => Error::new(
            ErrorKind::Network,
            format!("cannot connect to {url}: {cause}"),
            format!(
                "check ansible_host, ansible_port and {}{}, and that WinRM listens there (`winrm quickconfig`)",
                names.scheme,
                proxy_hint(settings)
            ),
        ),
        WsmanFailure::Cut | WsmanFailure::TimedOut => Error::new(
            ErrorKind::Network,
            format!("{url} stopped answering: {cause}"),
            format!(
                "check that the host is up, and that {} matches this port",
                names.scheme
            ),
        ),
        WsmanFailure::Denied => refusal(settings, &cause),
        WsmanFailure::TooLarge | WsmanFailure::Gone | WsmanFailure::Fault => Error::new(
            ErrorKind::Launch,
            format!("{url} refused the request: {cause}"),
            "check the limits that `winrm get winrm/config` shows on the host",
        ),
    }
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
    if let Some(cause) = cause.strip_prefix(NO_SERVICE_TICKET) {
        return Error::new(
            ErrorKind::Login,
            format!(
                "cannot get a Kerberos ticket for the service HTTP/{}: {cause}",
                settings.host
            ),
            "set ansible_host to the host's full name in the domain, not an address or an alias; `setspn -L HOST` lists its names",
        );
    }
    let method = settings.auth.first().copied().unwrap_or(WinrmAuth::Ntlm);
    let likely = match method {
        WinrmAuth::Ntlm => "check ansible_user and ansible_password, that Negotiate is offered".to_owned(),
        WinrmAuth::Kerberos => "check both clocks, that HTTP/HOST belongs to the host's own account (`setspn -Q`)".to_owned(),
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
    let whose = match (method, settings.user.as_str()) {
        (WinrmAuth::Certificate, _) | (_, "") => String::new(),
        (_, user) => format!(" of `{user}`"),
    };
    Error::new(
        ErrorKind::Login,
        format!(
            "{} refused the {method} login{whose}: {}",
            settings.url(),
            cause.trim_end_matches([':', ' '])
        ),
        format!(
            "{likely}, and that the user is an administrator or is allowed in `winrm configSDDL default`"
        ),
    )
}

pub(super) fn root_cause(error: &WinrmError) -> String {
    match error {
        WinrmError::Http(http) => std::iter::successors(http.source(), |&cause| cause.source())
            .last()
            .map_or_else(|| http.to_string(), ToString::to_string),
        WinrmError::AuthFailed(text) => text.clone(),
        WinrmError::Soap(fault) => fault.to_string(),
        other => other.to_string(),
    }
}
