//! Chooses among the login methods. A password is tried once, since failures lock accounts.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::time::timeout;
use winvoke_conventions::lock;

use super::failure::WsmanError;
use super::gate::FirstLogon;
use super::library::LibraryClient;
use super::own::OwnClient;
use super::probe::{self, Offer};
use super::service::ShellService;
use super::{WinrmAuth, WinrmEncryption, WinrmProxy, WinrmSettings};
use crate::{Error, ErrorKind};

/// Base64 makes this share fill an envelope, with room left for headers.
const CHUNK_PERCENT: usize = 72;
const MOST_CUT_LOGONS: usize = 3;
const OFFER_DEADLINE: Duration = Duration::from_secs(5);
/// What Kerberos allows by default.
const MOST_CLOCK_SKEW: Duration = Duration::from_secs(300);

/// Windows logs on once per TCP connection, so each new logon needs a client of its own.
pub(crate) struct Client {
    pub(crate) service: Box<dyn ShellService>,
    /// Its `auth` holds only the method in use.
    pub(crate) settings: WinrmSettings,
    /// The most input that one Send may carry. It shrinks when the host refuses an envelope.
    pub(crate) chunk_size: AtomicUsize,
    pub(super) first_logon: Mutex<Option<FirstLogon>>,
    cut_logons: AtomicUsize,
}

impl Client {
    /// Fetches what `method` needs beforehand. No credentials go to the host yet.
    async fn prepare(settings: &WinrmSettings, method: WinrmAuth) -> Result<Self, Error> {
        usable(settings, method)?;
        let settings = settings.with_only(method);
        tracing::debug!(
            "logging on to {} as {} with {method}",
            settings.url(),
            settings.user
        );
        let mut pin = None;
        if method == WinrmAuth::Certificate {
            probe::offer(&settings)
                .await?
                .check_client_certificate(&settings)?;
        } else if method == WinrmAuth::Basic && settings.https && !settings.verify_certificate {
            // winrm-rs sends a password only to a certificate that it has checked in some way.
            pin = probe::offer(&settings).await?.fingerprint();
        }
        Ok(Self {
            service: service(&settings, pin.as_deref())?,
            chunk_size: AtomicUsize::new(settings.max_envelope_size as usize / 100 * CHUNK_PERCENT),
            first_logon: Mutex::default(),
            cut_logons: AtomicUsize::new(0),
            settings,
        })
    }

    /// After a cut. A host may hang up on a wrong password, and each try would count against it.
    pub(super) fn may_repeat_logon(&self) -> bool {
        lock(&self.first_logon).is_none()
            || self.cut_logons.fetch_add(1, Ordering::Relaxed) + 1 < MOST_CUT_LOGONS
    }

    /// Lets the logons go ahead that have waited for the host's verdict on this one.
    pub(super) fn note_accepted(&self) {
        if let Some(logon) = lock(&self.first_logon).take() {
            logon.accepted(self.settings.auth[0]);
        }
    }
}

fn service(settings: &WinrmSettings, pin: Option<&str>) -> Result<Box<dyn ShellService>, Error> {
    Ok(match settings.auth[0] {
        WinrmAuth::Kerberos | WinrmAuth::CredSsp => Box::new(OwnClient::new(settings)?),
        _ => Box::new(LibraryClient::new(settings, pin)?),
    })
}

/// Succeeds if at least one method could work. Nothing is sent.
pub(super) fn check(settings: &WinrmSettings) -> Result<(), Error> {
    // Reading the system's certificates costs as much as several tasks.
    let can_fail = settings.ca_bundle.is_some()
        || settings.client_certificate.is_some()
        || matches!(settings.proxy, WinrmProxy::Url(_));
    let buildable = |method| {
        // It stands in for the certificate that `prepare` will pin.
        let pin = (method == WinrmAuth::Basic && settings.https && !settings.verify_certificate)
            .then(|| "0".repeat(64));
        can_fail
            .then(|| service(&settings.with_only(method), pin.as_deref()))
            .transpose()
    };
    let mut failures = Vec::new();
    for method in methods(settings) {
        match usable(settings, method).and_then(|()| buildable(method)) {
            Ok(_) => return Ok(()),
            Err(error) => failures.push((method, error)),
        }
    }
    Err(all_failed(settings, failures))
}

/// A single method is proved by the caller's first request; one of several, by a request here.
/// The one that was `accepted` before goes first.
pub(super) async fn choose(
    settings: &WinrmSettings,
    accepted: Option<WinrmAuth>,
) -> Result<Client, Error> {
    let mut methods = methods(settings);
    if let [method] = methods[..] {
        return Client::prepare(settings, method).await;
    }
    methods.sort_by_key(|&method| Some(method) != accepted);

    let (mut failures, mut is_password_wrong) = (Vec::new(), false);
    for method in methods {
        let needs_password = method != WinrmAuth::Certificate
            && (method != WinrmAuth::Kerberos || settings.kinit.is_some());
        // A domain that has switched NTLM off refuses the right password in the same way.
        let follows_ntlm = method == WinrmAuth::Kerberos
            && failures.iter().any(|(other, _)| *other == WinrmAuth::Ntlm);
        if is_password_wrong && needs_password && !follows_ntlm {
            continue;
        }
        match attempt(settings, method).await {
            Ok(client) => return Ok(client),
            Err(error) if matches!(error.kind(), ErrorKind::Login | ErrorKind::Settings) => {
                let is_judged = error.refuses_password && judges_password(settings, method).await;
                is_password_wrong |= is_judged;
                failures.push((method, error.refusing_password(is_judged)));
            }
            // No other method would reach the host either.
            Err(error) => return Err(error),
        }
    }
    Err(all_failed(settings, failures))
}

/// A method that is switched off is refused too, and so is Basic for any account of a domain.
async fn judges_password(settings: &WinrmSettings, method: WinrmAuth) -> bool {
    match method {
        WinrmAuth::Kerberos => true,
        WinrmAuth::Basic if settings.user.contains(['\\', '@']) => false,
        _ => offer_in_time(settings)
            .await
            .is_none_or(|offer| offer.has(method)),
    }
}

async fn offer_in_time(settings: &WinrmSettings) -> Option<Offer> {
    let offer = timeout(OFFER_DEADLINE, probe::offer(settings)).await;
    offer.ok()?.ok().filter(|offer| offer.status == 401)
}

/// Adds what the listener shows to anyone.
pub(super) async fn diagnosed(settings: &WinrmSettings, error: Error) -> Error {
    if error.kind() == ErrorKind::Trust {
        // winrm-rs takes a short key for a bad signature.
        let mut unverified = settings.clone();
        unverified.verify_certificate = false;
        let outdated = timeout(OFFER_DEADLINE, probe::offer(&unverified))
            .await
            .ok()
            .and_then(Result::err);
        return outdated
            .filter(|error| error.kind() == ErrorKind::Trust)
            .unwrap_or(error);
    }
    let offer = match error.kind() {
        ErrorKind::Login => offer_in_time(settings).await,
        _ => None,
    };
    let Some(offer) = offer else { return error };
    let mut facts = match offer.schemes.join(", ") {
        none if none.is_empty() => "the listener offers no method".to_owned(),
        some => format!("the listener offers {some}"),
    };
    if offer.clock_skew > MOST_CLOCK_SKEW && settings.auth.contains(&WinrmAuth::Kerberos) {
        let minutes = offer.clock_skew.as_secs() / 60;
        facts += &format!(
            "; the host's clock is {minutes} minutes from the controller's, a skew that Kerberos refuses"
        );
    }
    error.retold(|cause| format!("{cause}; {facts}"))
}

fn methods(settings: &WinrmSettings) -> Vec<WinrmAuth> {
    let mut methods = Vec::new();
    for &method in &settings.auth {
        if !methods.contains(&method) {
            methods.push(method);
        }
    }
    methods
}

async fn attempt(settings: &WinrmSettings, method: WinrmAuth) -> Result<Client, Error> {
    let client = Client::prepare(settings, method).await?;
    let limit = settings.read_timeout + client.settings.kdc_allowance();
    let answer = timeout(limit, client.service.delete_no_shell()).await;
    match answer.unwrap_or(Err(WsmanError::timed_out(limit))) {
        Err(error) if !error.is_fault => Err(error.explain(&client.settings)),
        _ => Ok(client),
    }
}

fn usable(settings: &WinrmSettings, method: WinrmAuth) -> Result<(), Error> {
    use WinrmAuth::{Basic, Certificate, CredSsp, Ntlm};
    let names = settings.variables;
    let needs_password = matches!(method, Ntlm | Basic | CredSsp);
    let plaintext_allowed =
        settings.allow_plaintext || settings.encryption == WinrmEncryption::Never;
    let (cause, hint) = match method {
        _ if needs_password && settings.user.is_empty() => (
            "no user is set".to_owned(),
            "set ansible_user, or pass -u".to_owned(),
        ),
        _ if needs_password && settings.password.is_none() => (
            format!("no password is set for `{}`", settings.user),
            "set ansible_password, or pass -k".to_owned(),
        ),
        Certificate if !settings.https => (
            format!("the {method} login works only over HTTPS"),
            format!("use port 5986, or set {}=https", names.scheme),
        ),
        Basic | Certificate if settings.encryption == WinrmEncryption::Always => (
            format!(
                "{} is `always`, but only NTLM, Kerberos and CredSSP can seal messages",
                names.encryption
            ),
            "set it to auto, and use HTTPS".to_owned(),
        ),
        Basic if !settings.https && !plaintext_allowed => (
            "the Basic login over HTTP would send the password unencrypted".to_owned(),
            format!(
                "set {}=ntlm, or use HTTPS; to accept the risk, set {}=never",
                names.auth, names.encryption
            ),
        ),
        Certificate if settings.client_certificate.is_none() => (
            "no client certificate is set".to_owned(),
            format!("set {} and {}", names.certificate, names.key),
        ),
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Settings, cause, hint))
}

fn all_failed(settings: &WinrmSettings, failures: Vec<(WinrmAuth, Error)>) -> Error {
    match &failures[..] {
        [] => Error::new(
            ErrorKind::Settings,
            "no login method is set",
            format!("set {}, for example to ntlm", settings.variables.auth),
        ),
        [(_, error)] => error.clone(),
        _ => {
            let refused = failures
                .iter()
                .any(|(_, error)| error.kind() == ErrorKind::Login);
            let list = |part: fn(&Error) -> String| {
                let parts = failures
                    .iter()
                    .map(|(method, error)| format!("[{method}] {}", part(error)));
                parts.collect::<Vec<_>>().join("; ")
            };
            Error::new(
                if refused {
                    ErrorKind::Login
                } else {
                    ErrorKind::Settings
                },
                format!("every login method failed: {}", list(Error::to_string)),
                list(|error| error.hint().to_owned()),
            )
            .refusing_password(failures.iter().any(|(_, error)| error.refuses_password))
        }
    }
}
