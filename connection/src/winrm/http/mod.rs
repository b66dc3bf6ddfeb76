//! One HTTP connection to a listener. Windows ties a logon to it, which a pool of them would hide.

mod route;

use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Bytes;
use hyper::client::conn::http1;
use hyper::header::{
    AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HOST, HeaderValue, PROXY_AUTHORIZATION,
    USER_AGENT, WWW_AUTHENTICATE,
};
use hyper::{HeaderMap, Request, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::route::{Route, proxy_for};
use super::failure::{WsmanError, WsmanFailure};

pub(crate) const SOAP_TYPE: &str = "application/soap+xml;charset=UTF-8";

pub(crate) struct HttpConnection {
    /// The listener's, in DER.
    pub(crate) certificate: Option<Vec<u8>>,
    /// Whether the handshake asked for a client certificate.
    pub(crate) asks_for_certificate: bool,
    sender: http1::SendRequest<Full<Bytes>>,
    target: String,
    headers: HeaderMap,
    limits: ReplyLimits,
    _driver: AbortOnDropHandle<()>,
}

#[derive(Clone, Copy)]
struct ReplyLimits {
    bytes: usize,
    time: Duration,
}

pub(crate) struct HttpReply {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

impl Route {
    pub(crate) async fn connect(&self) -> Result<HttpConnection, WsmanError> {
        let late =
            |_| WsmanError::new(WsmanFailure::NotConnected, "no connection was made in time");
        let opened = timeout(self.connect_timeout, self.open())
            .await
            .map_err(late)??;
        let handshake = http1::Builder::new()
            .title_case_headers(true)
            .handshake(TokioIo::new(opened.stream));
        let (sender, driver) = handshake
            .await
            .map_err(|error| WsmanError::caused(WsmanFailure::NotConnected, &error))?;

        let mut headers = HeaderMap::new();
        let authority = self
            .url
            .authority()
            .and_then(|it| HeaderValue::from_str(it.as_str()).ok());
        headers.extend(authority.map(|it| (HOST, it)));
        headers.insert(USER_AGENT, HeaderValue::from_static("winvoke"));
        let forwarder = self.forwarding_proxy();
        headers.extend(
            forwarder.and_then(|proxy| Some((PROXY_AUTHORIZATION, proxy.basic_auth()?.clone()))),
        );
        Ok(HttpConnection {
            certificate: opened.certificate,
            asks_for_certificate: opened.asks_for_certificate,
            target: forwarder.map_or(self.url.path().to_owned(), |_| self.url.to_string()),
            limits: self.limits,
            _driver: AbortOnDropHandle::new(tokio::spawn(async { drop(driver.await) })),
            sender,
            headers,
        })
    }
}

impl HttpConnection {
    /// Waits for the last exchange to be over. A host may have answered it and stopped reading.
    pub(crate) async fn is_open(&mut self) -> bool {
        let ready = tokio::time::timeout(std::time::Duration::from_secs(1), self.sender.ready());
        matches!(ready.await, Ok(Ok(())))
    }

    pub(crate) async fn post(
        &mut self,
        authorization: Option<&str>,
        content_type: &str,
        body: Vec<u8>,
    ) -> Result<HttpReply, WsmanError> {
        let cut = |error: &(dyn std::error::Error + 'static)| {
            WsmanError::caused(WsmanFailure::Cut, error)
        };
        // Windows refuses a POST that has no length.
        let mut request = Request::post(&self.target)
            .header(CONTENT_TYPE, content_type)
            .header(CONTENT_LENGTH, body.len());
        if let Some(value) = authorization {
            request = request.header(AUTHORIZATION, value);
        }
        let mut request = request
            .body(Full::from(body))
            .map_err(|error| cut(&error))?;
        request.headers_mut().extend(self.headers.clone());
        let limits = self.limits;
        let exchange = async {
            self.sender.ready().await.map_err(|error| cut(&error))?;
            let (head, body) = self
                .sender
                .send_request(request)
                .await
                .map_err(|error| cut(&error))?
                .into_parts();
            let body = Limited::new(body, limits.bytes)
                .collect()
                .await
                .map_err(|error| cut(&*error))?;
            Ok(HttpReply {
                status: head.status,
                headers: head.headers,
                body: body.to_bytes(),
            })
        };
        timeout(limits.time, exchange)
            .await
            .unwrap_or_else(|_| Err(WsmanError::timed_out(limits.time)))
    }
}

impl HttpReply {
    /// Each login that the listener offers, with whatever follows its name.
    pub(crate) fn challenges(&self) -> impl Iterator<Item = (&str, &str)> {
        let values = self.headers.get_all(WWW_AUTHENTICATE).iter();
        let challenges = values
            .filter_map(|value| value.to_str().ok())
            .flat_map(|value| value.split(','));
        challenges.map(|it| it.trim().split_once(' ').unwrap_or((it.trim(), "")))
    }
}
