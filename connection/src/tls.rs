//! Whom to trust over TLS, and what to say about a host whose TLS is too old.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, Weak};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    AlertDescription, CertificateError, DigitallySignedStruct, OtherError, SignatureScheme,
};
use rustls_platform_verifier::Verifier;
use sha2::{Digest, Sha256, Sha384, Sha512};
use winvoke_conventions::lock;
use x509_cert::Certificate;
use x509_cert::der::Decode;

use crate::{Error, ErrorKind};

const RSA: &str = "1.2.840.113549.1.1.1";
const PSS: &str = "1.2.840.113549.1.1.10";
/// 2.16.840.1.101.3.4.2, under which SHA-384 is 2 and SHA-512 is 3.
const SHA2: &[u8] = b"\x60\x86\x48\x01\x65\x03\x04\x02";
/// A modulus of 2,048 bits, without its encoding.
const SHORTEST_RSA_KEY: usize = 256;

#[derive(Debug, thiserror::Error)]
#[error("its RSA key has fewer than 2,048 bits")]
struct ShortKey;

#[allow(
    deprecated,
    reason = "winrm-rs uses ring, and both clients must see the same"
)]
pub(crate) fn provider() -> CryptoProvider {
    crypto::ring::default_provider()
}

/// The system's authorities and those in `bundle`. Hosts share them, as they take long to load.
pub(crate) fn authorities(
    bundle: Option<&PathBuf>,
) -> Result<Arc<Verifier>, Box<dyn std::error::Error>> {
    static LOADED: LazyLock<Mutex<HashMap<Option<PathBuf>, Weak<Verifier>>>> =
        LazyLock::new(Mutex::default);
    let mut loaded = lock(&LOADED);
    if let Some(verifier) = loaded.get(&bundle.cloned()).and_then(Weak::upgrade) {
        return Ok(verifier);
    }
    let roots = match bundle {
        Some(path) => CertificateDer::pem_file_iter(path)?.collect::<Result<_, _>>()?,
        None => Vec::new(),
    };
    let verifier = Arc::new(Verifier::new_with_extra_roots(roots, provider().into())?);
    loaded.insert(bundle.cloned(), Arc::downgrade(&verifier));
    Ok(verifier)
}

/// Explains a handshake that no retry, and no setting of ours, can mend.
pub(crate) fn outdated(subject: &str, error: &rustls::Error) -> Option<Error> {
    use AlertDescription::{HandshakeFailure, InsufficientSecurity, ProtocolVersion};
    let (cause, hint) = match error {
        rustls::Error::InvalidCertificate(CertificateError::Other(cause))
            if cause.0.is::<ShortKey>() =>
        {
            (
                ShortKey.to_string(),
                "give it a certificate with a key of 2,048 bits or more",
            )
        }
        rustls::Error::AlertReceived(HandshakeFailure | InsufficientSecurity | ProtocolVersion)
        | rustls::Error::PeerIncompatible(_) => (
            format!("it shares no TLS version or cipher with winvoke ({error})"),
            OLD_CIPHERS,
        ),
        _ => return None,
    };
    Some(Error::new(
        ErrorKind::Trust,
        format!("{subject} is too old: {cause}"),
        hint,
    ))
}

pub(crate) const OLD_CIPHERS: &str = "winvoke needs TLS 1.2 with ECDHE and AES-GCM, which Server 2012 R2 has only with an ECDSA certificate; \
    over HTTP on port 5985, NTLM and Kerberos encrypt by themselves";

/// `tls-server-end-point` (RFC 5929 4.1), which ties a logon to this certificate.
pub(crate) fn channel_binding(der: &[u8]) -> Vec<u8> {
    let algorithm = Certificate::from_der(der).map(|it| it.signature_algorithm().clone());
    let name = algorithm.as_ref().map(|it| it.oid.to_string());
    // RSASSA-PSS names its hash first among its parameters.
    let parameters = algorithm
        .as_ref()
        .ok()
        .and_then(|it| it.parameters.as_ref());
    let sha2 = parameters.and_then(|it| it.value().get(6..)?.strip_prefix(SHA2)?.first());
    // With RSA, and with ECDSA.
    let hash = match (name.as_deref(), sha2) {
        (Ok("1.2.840.113549.1.1.12" | "1.2.840.10045.4.3.3"), _) | (Ok(PSS), Some(2)) => {
            Sha384::digest(der).to_vec()
        }
        (Ok("1.2.840.113549.1.1.13" | "1.2.840.10045.4.3.4"), _) | (Ok(PSS), Some(3)) => {
            Sha512::digest(der).to_vec()
        }
        _ => Sha256::digest(der).to_vec(),
    };
    [&b"tls-server-end-point:"[..], &hash].concat()
}

#[derive(Debug)]
pub(crate) struct HostVerifier {
    authorities: Option<Arc<Verifier>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl HostVerifier {
    /// `None` accepts any certificate. The host must still hold its key.
    pub(crate) fn trusting(authorities: Option<Arc<Verifier>>) -> Self {
        Self {
            authorities,
            algorithms: provider().signature_verification_algorithms,
        }
    }
}

fn has_short_key(der: &[u8]) -> bool {
    Certificate::from_der(der).is_ok_and(|certificate| {
        let key = certificate.tbs_certificate().subject_public_key_info();
        key.algorithm.oid.to_string() == RSA
            && key.subject_public_key.raw_bytes().len() < SHORTEST_RSA_KEY
    })
}

impl ServerCertVerifier for HostVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match &self.authorities {
            _ if has_short_key(certificate) => {
                Err(CertificateError::Other(OtherError(Arc::new(ShortKey))).into())
            }
            Some(authorities) => {
                authorities.verify_server_cert(certificate, intermediates, name, ocsp, now)
            }
            None => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
