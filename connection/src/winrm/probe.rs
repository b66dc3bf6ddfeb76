//! Asks a listener what it offers, without any credentials.

use std::time::{Duration, SystemTime};

use hyper::header::DATE;
use sha2::{Digest, Sha256};

use super::http::{Route, SOAP_TYPE};
use super::{WinrmAuth, WinrmSettings};
use crate::{Error, ErrorKind};

/// How a listener offers client certificates (MS-WSMV 2.2.9.1, DSP0226 annex C.3.5).
pub(super) const MUTUAL_TLS: &str =
    "http://schemas.dmtf.org/wbem/wsman/1/wsman/secprofile/https/mutual";
const MOST_SCHEMES: usize = 16;

/// The answer to a request that carries no login.
#[derive(Clone, Debug)]
pub(crate) struct Offer {
    /// 401 from a WinRM listener.
    pub(crate) status: u16,
    /// Such as `Negotiate`, `Kerberos`, `Basic`, `CredSSP` and `Certificate`.
    pub(crate) schemes: Vec<String>,
    /// The listener's certificate in DER, over HTTPS.
    pub(crate) certificate: Option<Vec<u8>>,
    /// How far the host's clock is from ours.
    pub(super) clock_skew: Duration,
    asks_for_certificate: bool,
}

impl Offer {
    /// The certificate's SHA-256, in hexadecimal.
    pub(crate) fn fingerprint(&self) -> Option<String> {
        let digest = Sha256::digest(self.certificate.as_ref()?);
        Some(digest.iter().map(|byte| format!("{byte:02X}")).collect())
    }

    pub(crate) fn has(&self, method: WinrmAuth) -> bool {
        let is_offered = |ours: &&str| {
            self.schemes
                .iter()
                .any(|scheme| scheme.eq_ignore_ascii_case(ours))
        };
        method.schemes().iter().any(is_offered)
    }

    /// By default Windows asks only after the handshake, which rustls cannot answer.
    pub(crate) fn check_client_certificate(&self, settings: &WinrmSettings) -> Result<(), Error> {
        if self.asks_for_certificate || !self.has(WinrmAuth::Certificate) {
            return Ok(());
        }
        let binding = format!("ipport=0.0.0.0:{}", settings.port);
        Err(Error::new(
            ErrorKind::Settings,
            format!(
                "{} does not ask for a client certificate in its first TLS handshake, and winvoke cannot send one later",
                settings.url()
            ),
            format!(
                "run on the host, with the hash and the application id that `netsh http show sslcert {binding}` gives:\n  \
                 netsh http update sslcert {binding} certhash=HASH appid=\"{{ID}}\" clientcertnegotiation=enable"
            ),
        ))
    }
}

/// Makes one request, through the proxy and with the certificate checks of `settings`.
pub(crate) async fn offer(settings: &WinrmSettings) -> Result<Offer, Error> {
    let mut anonymous = settings.clone();
    anonymous.client_certificate = None;
    let route = Route::new(&anonymous)?;
    let asking = async {
        let mut connection = route.connect().await?;
        Ok((
            connection.post(None, SOAP_TYPE, Vec::new()).await?,
            connection,
        ))
    };
    let limit = settings.connect_timeout.max(settings.read_timeout);
    let answer = tokio::time::timeout(limit, asking)
        .await
        .unwrap_or(Err(super::WsmanError::timed_out(limit)));
    let (reply, connection) = answer.map_err(|error| error.explain(settings))?;
    let time = reply
        .headers
        .get(DATE)
        .and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
    let skew = time.map(|time| {
        SystemTime::now()
            .duration_since(time)
            .unwrap_or_else(|ahead| ahead.duration())
    });
    Ok(Offer {
        status: reply.status.as_u16(),
        schemes: reply
            .challenges()
            .filter_map(|(name, _)| scheme(name))
            .take(MOST_SCHEMES)
            .collect(),
        clock_skew: skew.unwrap_or_default(),
        asks_for_certificate: connection.asks_for_certificate,
        certificate: connection.certificate,
    })
}

fn scheme(name: &str) -> Option<String> {
    let is_word = (1..=32).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric());
    match name {
        MUTUAL_TLS => Some("Certificate".to_owned()),
        _ => is_word.then(|| name.to_owned()),
    }
}
