//! Classifies the errors of winrm-rs, which tells many of them apart only by its own, fixed, words.

use winrm_rs::{SoapError, WinrmError};

use crate::WinrmSettings;
use crate::winrm::failure::{WsmanError, WsmanFailure, invalid_host};
use crate::winrm::own::reply::without_markup;

/// How it begins its report of an HTTP status other than a login challenge.
const NO_CHALLENGE: &str = "expected 401 for NTLM negotiate, got ";
const INVALID_HOST: &str = "invalid host ";
/// What it gives as the reason of a fault in which it finds none.
const NO_REASON: &str = "SOAP fault";
/// How it reports a bare 401 to Basic and to a client certificate.
const REFUSALS: [&str; 2] = ["HTTP 401 Unauthorized from", "Certificate auth HTTP 40"];
/// Failures of an exchange that say nothing about the credentials.
const BROKEN: [&str; 4] = [
    "HTTP ",
    "Certificate auth HTTP ",
    "server answered a sealed",
    "the server closes the connection",
];

pub(super) fn classify(error: &WinrmError, settings: &WinrmSettings) -> WsmanError {
    let kind = match error {
        WinrmError::Http(http) if http.is_connect() => {
            return WsmanError::caused(WsmanFailure::NotConnected, http);
        }
        WinrmError::Http(http) if http.is_timeout() => {
            return WsmanError::caused(WsmanFailure::TimedOut, http);
        }
        WinrmError::Http(http) => return WsmanError::caused(WsmanFailure::Cut, http),
        WinrmError::Soap(SoapError::Fault { code, reason }) if reason == NO_REASON => {
            return WsmanError::of_fault(code, "");
        }
        WinrmError::Soap(SoapError::Fault { code, reason }) => {
            return WsmanError::of_fault(code, &without_markup(reason));
        }
        WinrmError::Timeout(_) => WsmanFailure::TimedOut,
        WinrmError::Soap(_) => WsmanFailure::Cut,
        _ if error.to_string().contains("HTTP 413") => WsmanFailure::TooLarge,
        WinrmError::AuthFailed(text) => return failed_login(text, settings),
        _ => WsmanFailure::Cut,
    };
    WsmanError::new(kind, error.to_string())
}

fn failed_login(text: &str, settings: &WinrmSettings) -> WsmanError {
    let starts_with_any =
        |beginnings: &[&str]| beginnings.iter().any(|start| text.starts_with(start));
    match text.strip_prefix(NO_CHALLENGE) {
        Some(status) => WsmanError::without_challenge(status),
        None if text.starts_with(INVALID_HOST) => invalid_host(settings).into(),
        // A refusal must never pass for a broken connection: retrying it locks the account.
        None if starts_with_any(&REFUSALS) || !starts_with_any(&BROKEN) => {
            WsmanError::refusal(text, settings.auth != [crate::WinrmAuth::Certificate])
        }
        None => WsmanError::new(WsmanFailure::Cut, text),
    }
}

pub(super) fn deleted() -> WsmanError {
    WsmanError::new(WsmanFailure::Gone, "the shell has been deleted")
}
