//! The way to a listener: TCP, a proxy and TLS.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hyper::Uri;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use rustls::client::{ResolvesClientCert, Resumption};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::CertifiedKey;
use rustls::{ClientConfig, SignatureScheme};
use secrecy::ExposeSecret;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tower_service::Service;

use super::ReplyLimits;
use crate::tls::{self, HostVerifier};
use crate::winrm::failure::{WsmanError, WsmanFailure, invalid_host};
use crate::{Error, ErrorKind, WinrmAuth, WinrmProxy, WinrmSettings};

/// How much longer than the operation timeout a reply may take.
const REPLY_MARGIN: Duration = Duration::from_secs(10);
const SOCKS_PORT: u16 = 1080;

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(crate) struct Route {
    pub(super) url: Uri,
    pub(super) connect_timeout: Duration,
    pub(super) limits: ReplyLimits,
    proxy: Option<Intercept>,
    /// An `https://` proxy's certificate is always verified.
    connector: HttpsConnector<HttpConnector>,
    /// `None` for HTTP.
    tls: Option<(ClientConfig, ServerName<'static>)>,
    client_key: Option<Arc<CertifiedKey>>,
}

pub(super) struct OpenedStream {
    pub(super) stream: Box<dyn Stream>,
    pub(super) certificate: Option<Vec<u8>>,
    pub(super) asks_for_certificate: bool,
}

pub(crate) fn proxy_for(settings: &WinrmSettings) -> Option<Intercept> {
    let matcher = match &settings.proxy {
        WinrmProxy::Direct => return None,
        WinrmProxy::Environment => Matcher::from_system(),
        WinrmProxy::Url(url) => Matcher::builder()
            .all(url.expose_secret().to_owned())
            .build(),
    };
    matcher.intercept(&settings.url().parse().ok()?)
}

impl Route {
    /// The client certificate is offered only if that is the one login in `settings`.
    pub(crate) fn new(settings: &WinrmSettings) -> Result<Self, Error> {
        let (names, proxy) = (settings.variables, proxy_for(settings));
        let name = ServerName::try_from(settings.host.trim_matches(['[', ']']).to_owned());
        let (Ok(url), Ok(name)) = (settings.url().parse(), name) else {
            return Err(invalid_host(settings));
        };
        if proxy.is_none() && matches!(settings.proxy, WinrmProxy::Url(_)) {
            let cause = format!("{} is not the URL of a proxy", names.proxy);
            return Err(Error::new(
                ErrorKind::Settings,
                cause,
                "write it as http://HOST:PORT or socks5://HOST:PORT",
            ));
        }
        let config = |verifies: bool| {
            tls_config(verifies, settings).map_err(|error| {
                let hint = format!("set {} to a PEM file of certificates", names.ca_bundle);
                Error::new(
                    ErrorKind::Settings,
                    format!("cannot load the trusted authorities: {error}"),
                    hint,
                )
            })
        };
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let is_proxy_secure = proxy
            .as_ref()
            .is_some_and(|it| it.uri().scheme_str() == Some("https"));
        let certificate = settings
            .client_certificate
            .as_deref()
            .filter(|_| settings.auth == [WinrmAuth::Certificate]);
        let client_key = certificate
            .map(|file| client_key(file, settings.client_key.as_deref().unwrap_or(file)));
        Ok(Self {
            connector: (tcp, config(is_proxy_secure)?).into(),
            tls: settings
                .https
                .then(|| config(settings.verify_certificate))
                .transpose()?
                .map(|config| (config, name)),
            client_key: client_key.transpose().map_err(|error| {
                let hint = format!("check {} and {}", names.certificate, names.key);
                Error::new(
                    ErrorKind::Settings,
                    format!("cannot load the client certificate: {error}"),
                    hint,
                )
            })?,
            connect_timeout: settings.connect_timeout,
            limits: ReplyLimits {
                // Sealing adds to an envelope.
                bytes: settings.max_envelope_size as usize * 2,
                time: settings.operation_timeout + REPLY_MARGIN,
            },
            url,
            proxy,
        })
    }

    /// The proxy, if it is given each request rather than a tunnel.
    pub(super) fn forwarding_proxy(&self) -> Option<&Intercept> {
        let is_http =
            |proxy: &&Intercept| matches!(proxy.uri().scheme_str(), Some("http" | "https"));
        self.proxy
            .as_ref()
            .filter(|proxy| self.tls.is_none() && is_http(proxy))
    }

    pub(super) async fn open(&self) -> Result<OpenedStream, WsmanError> {
        let stream = (self.dial().await)
            .map_err(|error| WsmanError::caused(WsmanFailure::NotConnected, &*error))?;
        let Some((mut config, name)) = self.tls.clone() else {
            return Ok(OpenedStream {
                stream,
                certificate: None,
                asks_for_certificate: false,
            });
        };
        let client = Arc::new(ClientCertificate {
            key: self.client_key.clone(),
            was_asked: false.into(),
        });
        config.client_auth_cert_resolver = client.clone();
        let stream = TlsConnector::from(Arc::new(config))
            .connect(name, stream)
            .await;
        let stream =
            stream.map_err(|error| WsmanError::caused(WsmanFailure::NotConnected, &error))?;
        let chain = stream.get_ref().1.peer_certificates();
        Ok(OpenedStream {
            certificate: chain.and_then(<[_]>::first).map(|it| it.to_vec()),
            asks_for_certificate: client.was_asked.load(Ordering::Relaxed),
            stream: Box::new(stream),
        })
    }

    async fn dial(&self) -> Result<Box<dyn Stream>, BoxedError> {
        let connector = self.connector.clone();
        let Some(proxy) = &self.proxy else {
            return through(connector, plain(&self.url, 0)?).await;
        };
        let (address, url) = (proxy.uri().clone(), self.url.clone());
        match address.scheme_str().unwrap_or_default() {
            scheme @ ("socks4" | "socks4a") => {
                through(
                    SocksV4::new(plain(&address, SOCKS_PORT)?, connector)
                        .local_dns(scheme == "socks4"),
                    url,
                )
                .await
            }
            scheme @ ("socks5" | "socks5h") => {
                let mut socks = SocksV5::new(plain(&address, SOCKS_PORT)?, connector)
                    .local_dns(scheme == "socks5");
                if let Some((user, password)) = proxy.raw_auth() {
                    socks = socks.with_auth(user.into(), password.into());
                }
                through(socks, url).await
            }
            _ if self.forwarding_proxy().is_some() => through(connector, address).await,
            _ => {
                let mut tunnel = Tunnel::new(address, connector);
                if let Some(login) = proxy.basic_auth() {
                    tunnel = tunnel.with_auth(login.clone());
                }
                through(tunnel, url).await
            }
        }
    }
}

/// The same address, in a form for which the connector starts no TLS.
fn plain(url: &Uri, default_port: u16) -> Result<Uri, BoxedError> {
    let (host, port) = (
        url.host().unwrap_or_default(),
        url.port_u16().unwrap_or(default_port),
    );
    Ok(format!("http://{host}:{port}").parse()?)
}

async fn through<C>(mut connector: C, url: Uri) -> Result<Box<dyn Stream>, BoxedError>
where
    C: Service<Uri, Error: Into<BoxedError>>,
    C::Response: hyper::rt::Read + hyper::rt::Write + Send + Unpin + 'static,
{
    std::future::poll_fn(|context| connector.poll_ready(context))
        .await
        .map_err(Into::into)?;
    Ok(Box::new(TokioIo::new(
        connector.call(url).await.map_err(Into::into)?,
    )))
}

fn tls_config(
    verifies: bool,
    settings: &WinrmSettings,
) -> Result<ClientConfig, Box<dyn std::error::Error>> {
    let authorities = verifies
        .then(|| tls::authorities(settings.ca_bundle.as_ref()))
        .transpose()?;
    let mut config = ClientConfig::builder_with_provider(tls::provider().into())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(HostVerifier::trusting(authorities)))
        .with_no_client_auth();
    // Its store of sessions would take more memory than the rest of a host.
    config.resumption = Resumption::disabled();
    Ok(config)
}

fn client_key(certificate: &Path, key: &Path) -> Result<Arc<CertifiedKey>, BoxedError> {
    let chain = CertificateDer::pem_file_iter(certificate)?.collect::<Result<_, _>>()?;
    Ok(CertifiedKey::from_der(chain, PrivateKeyDer::from_pem_file(key)?, &tls::provider())?.into())
}

#[derive(Debug)]
struct ClientCertificate {
    key: Option<Arc<CertifiedKey>>,
    was_asked: AtomicBool,
}

impl ResolvesClientCert for ClientCertificate {
    fn resolve(&self, _: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        self.was_asked.store(true, Ordering::Relaxed);
        self.key.clone()
    }

    fn has_certs(&self) -> bool {
        true
    }
}
