//! A connection that has logged on (MS-WSMV 2.2.9.1, RFC 4559).

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::StatusCode;
use hyper::header::CONTENT_TYPE;

use super::multipart::{self, Protocol};
use crate::security::{CredSsp, NtlmContext, SecurityContext};
use crate::winrm::failure::{WsmanError, WsmanFailure};
use crate::winrm::http::{HttpConnection, HttpReply, Route, SOAP_TYPE};
use crate::winrm::probe::MUTUAL_TLS;
use crate::winrm::service::Answer;
use crate::{Error, ErrorKind, WinrmAuth, WinrmEncryption, WinrmSettings, kerberos, tls};

/// CredSSP takes five.
const MOST_TOKENS: usize = 10;
/// Windows allows 16 KiB for all headers together.
const LONG_HEADER: usize = 15_000;

pub(super) struct Channel {
    http: HttpConnection,
    login: ChannelLogin,
    has_served: bool,
}

enum ChannelLogin {
    /// It goes with each request.
    Header(String),
    Sealing(Protocol, Box<dyn SecurityContext>),
    Unsealed,
}

impl Channel {
    pub(super) async fn open(route: &Route, settings: &WinrmSettings) -> Answer<Self> {
        let mut protocol = match settings.auth[0] {
            WinrmAuth::CredSsp => Protocol::CredSsp,
            _ => Protocol::Negotiate,
        };
        loop {
            let mut http = route.connect().await?;
            let binding = http
                .certificate
                .as_deref()
                .filter(|_| settings.send_channel_binding)
                .map(tls::channel_binding);
            let mut context: Box<dyn SecurityContext> = match settings.auth[0] {
                WinrmAuth::Basic => {
                    let pair = format!("{}:{}", settings.user, settings.exposed_password());
                    return Ok(Self::new(
                        http,
                        ChannelLogin::Header(format!("Basic {}", BASE64_STANDARD.encode(pair))),
                    ));
                }
                WinrmAuth::Certificate => {
                    return Ok(Self::new(http, ChannelLogin::Header(MUTUAL_TLS.into())));
                }
                WinrmAuth::Ntlm => Box::new(NtlmContext::new(settings, binding.as_deref())),
                WinrmAuth::Kerberos => Box::new(kerberos::begin(settings, binding).await?),
                WinrmAuth::CredSsp => {
                    Box::new(CredSsp::new(settings, inside_credssp(settings).await?)?)
                }
            };
            let Some(refusal) = exchange_tokens(&mut http, protocol, &mut *context).await? else {
                return Ok(Self::new(
                    http,
                    match settings.encryption {
                        WinrmEncryption::Never => ChannelLogin::Unsealed,
                        _ => ChannelLogin::Sealing(protocol, context),
                    },
                ));
            };
            let offers = |protocol: Protocol| {
                refusal
                    .challenges()
                    .any(|(name, _)| name.eq_ignore_ascii_case(protocol.scheme()))
            };
            if let Some(error) = context.explain_refusal().filter(|_| offers(protocol)) {
                return Err(error.into());
            }
            // Hosts switch Negotiate off to be rid of NTLM.
            if settings.auth[0] != WinrmAuth::Kerberos
                || offers(protocol)
                || !offers(Protocol::Kerberos)
            {
                return Err(WsmanError::refusal(
                    "HTTP 401",
                    context.has_tried_password(),
                ));
            }
            protocol = Protocol::Kerberos;
        }
    }

    fn new(http: HttpConnection, login: ChannelLogin) -> Self {
        Self {
            http,
            login,
            has_served: false,
        }
    }

    pub(super) async fn is_open(&mut self) -> bool {
        self.http.is_open().await
    }

    /// After an error, the channel must not be used again.
    pub(super) async fn exchange(&mut self, envelope: String) -> Answer<Vec<u8>> {
        let cut = |cause| WsmanError::new(WsmanFailure::Cut, cause);
        let reply = match &mut self.login {
            ChannelLogin::Header(value) => {
                self.http
                    .post(Some(value), SOAP_TYPE, envelope.into())
                    .await?
            }
            ChannelLogin::Unsealed => self.http.post(None, SOAP_TYPE, envelope.into()).await?,
            ChannelLogin::Sealing(protocol, context) => {
                let sealed = multipart::seal(*protocol, envelope.as_bytes(), &mut **context);
                let (content_type, body) =
                    sealed.ok_or_else(|| cut("the request could not be encrypted"))?;
                self.http.post(None, &content_type, body).await?
            }
        };
        let had_served = std::mem::replace(&mut self.has_served, true);
        match reply.status {
            StatusCode::OK | StatusCode::INTERNAL_SERVER_ERROR => {}
            StatusCode::PAYLOAD_TOO_LARGE => {
                return Err(WsmanError::new(WsmanFailure::TooLarge, "HTTP 413"));
            }
            // Later on, it means that the logon has expired.
            StatusCode::UNAUTHORIZED if !had_served => {
                return Err(WsmanError::refusal("HTTP 401 after the logon", false));
            }
            other => return Err(cut(&format!("HTTP {other}"))),
        }
        let ChannelLogin::Sealing(_, context) = &mut self.login else {
            return Ok(reply.body.into());
        };
        let is_sealed = reply
            .headers
            .get(CONTENT_TYPE)
            .is_some_and(|it| it.as_bytes().starts_with(b"multipart/"));
        let answer = is_sealed
            .then(|| multipart::unseal(&reply.body, &mut **context))
            .flatten();
        answer.ok_or_else(|| cut("its answer was not encrypted with the logon's key"))
    }
}

/// Unless one is named, Kerberos goes first for `user@REALM`.
async fn inside_credssp(settings: &WinrmSettings) -> Result<Box<dyn SecurityContext>, Error> {
    let named = settings.credssp.mechanism;
    if named.map_or(settings.user.contains('@'), |named| {
        named == WinrmAuth::Kerberos
    }) {
        let mut settings = settings.clone();
        // The host gets the password anyway.
        settings.kerberos.delegate = false;
        settings.kinit.get_or_insert_default();
        match kerberos::begin(&settings, None).await {
            Ok(context) => return Ok(Box::new(context)),
            Err(error) if named.is_some() || error.refuses_password => return Err(error),
            Err(error) => tracing::debug!("CredSSP will use NTLM: {error}"),
        }
    }
    Ok(Box::new(NtlmContext::new(settings, None)))
}

/// sspi would trace the password to any subscriber that a program has.
fn step(context: &mut dyn SecurityContext, token: &[u8]) -> Result<Vec<u8>, Error> {
    tracing::dispatcher::with_default(&tracing::Dispatch::none(), || context.step(token))
}

/// Returns the host's refusal, if it gave one without a reason.
async fn exchange_tokens(
    http: &mut HttpConnection,
    protocol: Protocol,
    context: &mut dyn SecurityContext,
) -> Answer<Option<HttpReply>> {
    let scheme = protocol.scheme();
    let mut ours = step(context, &[])?;
    for _ in 0..MOST_TOKENS {
        let header = format!("{scheme} {}", BASE64_STANDARD.encode(&ours));
        let reply = http.post(Some(&header), SOAP_TYPE, Vec::new()).await?;
        let theirs = reply
            .challenges()
            .find(|(name, token)| name.eq_ignore_ascii_case(scheme) && !token.is_empty());
        let theirs = theirs.and_then(|(_, token)| BASE64_STANDARD.decode(token.trim()).ok());
        match (reply.status, theirs) {
            (StatusCode::UNAUTHORIZED, Some(token)) if !context.is_complete() => {
                ours = step(context, &token)?
            }
            (StatusCode::UNAUTHORIZED, _) => return Ok(Some(reply)),
            (StatusCode::OK, token) => {
                if let Some(token) = token.filter(|_| !context.is_complete()) {
                    step(context, &token)?;
                }
                return match context.is_complete() {
                    true => Ok(None),
                    false => Err(WsmanError::refusal(
                        "the host did not prove who it is",
                        false,
                    )),
                };
            }
            // The password may have been judged, so it must not pass for a passing fault.
            (StatusCode::FORBIDDEN | StatusCode::INTERNAL_SERVER_ERROR, _)
                if context.has_tried_password() =>
            {
                return Err(WsmanError::refusal(format!("HTTP {}", reply.status), true));
            }
            (StatusCode::BAD_REQUEST | StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, _)
                if header.len() > LONG_HEADER =>
            {
                return Err(Error::new(
                    ErrorKind::Login,
                    format!("its ticket of {} bytes is too large for the host", ours.len()),
                    r"raise MaxFieldLength and MaxRequestBytes under HKLM\SYSTEM\CurrentControlSet\Services\HTTP\Parameters, or take the user out of some groups",
                ).into());
            }
            (status, _) => return Err(WsmanError::without_challenge(status.to_string())),
        }
    }
    Err(WsmanError::refusal(
        "the logon did not come to an end",
        context.has_tried_password(),
    ))
}
