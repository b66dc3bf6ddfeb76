//! The TLS inside CredSSP, whose records travel in HTTP's headers and bodies.

use std::io::{ErrorKind::WouldBlock, Read, Write};
use std::sync::Arc;

use rustls::client::Resumption;
use rustls::pki_types::ServerName;
use rustls::{CipherSuite, ClientConfig, ClientConnection, version};
use x509_cert::Certificate;
use x509_cert::der::Decode;

use crate::tls::{self, HostVerifier};

/// The tag of AES-GCM, which is the only AEAD cipher that Windows has for TLS 1.2.
pub(super) const TRAILER_LENGTH: usize = 16;
const SUITES: [CipherSuite; 4] = [
    CipherSuite::TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
    CipherSuite::TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
    CipherSuite::TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
    CipherSuite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
];

pub(super) struct MemoryTls(ClientConnection);

impl MemoryTls {
    /// Any certificate passes, since the logon inside proves who holds its key (MS-CSSP 3.1.5).
    pub(super) fn new() -> Result<Self, rustls::Error> {
        let mut provider = tls::provider();
        provider
            .cipher_suites
            .retain(|suite| SUITES.contains(&suite.suite()));
        let mut config = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&[&version::TLS12])?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(HostVerifier::trusting(None)))
            .with_no_client_auth();
        config.resumption = Resumption::disabled();
        let unnamed = ServerName::IpAddress(std::net::Ipv4Addr::UNSPECIFIED.into());
        let mut connection = ClientConnection::new(config.into(), unnamed)?;
        connection.set_buffer_limit(None);
        Ok(Self(connection))
    }

    pub(super) fn is_handshaking(&self) -> bool {
        self.0.is_handshaking()
    }

    /// The `SubjectPublicKey` of the host's certificate.
    pub(super) fn public_key(&self) -> Option<Vec<u8>> {
        let certificate = Certificate::from_der(self.0.peer_certificates()?.first()?).ok()?;
        let key = &certificate
            .tbs_certificate()
            .subject_public_key_info()
            .subject_public_key;
        Some(key.raw_bytes().to_vec())
    }

    /// Gives the data that the records hold.
    pub(super) fn receive(&mut self, mut records: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        let mut data = Vec::new();
        while !records.is_empty() {
            let count = self.0.read_tls(&mut records).unwrap_or(0);
            self.0.process_new_packets()?;
            let is_open = self
                .0
                .reader()
                .read_to_end(&mut data)
                .is_err_and(|error| error.kind() == WouldBlock);
            if count == 0 || !is_open {
                return Err(rustls::Error::General("the host has ended it".into()));
            }
        }
        Ok(data)
    }

    /// Gives the records that are due, with `data` in the last.
    pub(super) fn send(&mut self, data: &[u8]) -> Vec<u8> {
        let mut records = Vec::new();
        // Neither writes anywhere but to memory.
        self.0.writer().write_all(data).ok();
        while self.0.wants_write() && self.0.write_tls(&mut records).is_ok() {}
        records
    }
}
