//! CredSSP (MS-CSSP 3.1.5): TLS, a logon inside it, a proof that both ends see the same TLS key,
//! and only then the password.

use secrecy::zeroize::Zeroizing;
use sha2::{Digest, Sha256};
use sspi::credssp::{CredSspMode, NStatusCode, TsRequest, write_ts_credentials};
use sspi::{AuthIdentityBuffers, CredentialsBuffers};

use super::memory_tls::{MemoryTls, TRAILER_LENGTH};
use super::{Sealed, SecurityContext, ntlm};
use crate::{Error, ErrorKind, WinrmSettings, tls};

/// Older ones let a party in between run code as the user (CVE-2018-0886).
const OLDEST_VERSION: u32 = 5;
const CLIENT_BINDING: &[u8] = b"CredSSP Client-To-Server Binding Hash\0";
const SERVER_BINDING: &[u8] = b"CredSSP Server-To-Client Binding Hash\0";
/// The lengths in a message are read as 16 bits.
const LONGEST_MESSAGE: usize = 60_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum CredSspStage {
    Handshake,
    Logon,
    Binding,
    Complete,
}

pub(crate) struct CredSsp {
    tls: MemoryTls,
    inner: Box<dyn SecurityContext>,
    identity: AuthIdentityBuffers,
    oldest_version: u32,
    nonce: [u8; 32],
    stage: CredSspStage,
}

impl CredSsp {
    pub(crate) fn new(
        settings: &WinrmSettings,
        inner: Box<dyn SecurityContext>,
    ) -> Result<Self, Error> {
        let mut nonce = [0; 32];
        (tls::provider().secure_random.fill(&mut nonce))
            .map_err(|error| broken(rustls::Error::from(error)))?;
        Ok(Self {
            tls: MemoryTls::new().map_err(broken)?,
            identity: ntlm::identity(settings),
            oldest_version: settings.credssp.minimum_version.max(OLDEST_VERSION),
            stage: CredSspStage::Handshake,
            inner,
            nonce,
        })
    }

    pub(crate) fn read(&self, message: &[u8]) -> Result<TsRequest, Error> {
        if message.len() > LONGEST_MESSAGE {
            return Err(broken("a message is too long"));
        }
        let answer = TsRequest::from_buffer(message).map_err(broken)?;
        if let Some(status) = answer
            .error_code
            .filter(|status| *status != NStatusCode::SUCCESS)
        {
            let hint = "check ansible_user and ansible_password, and that the account is not locked, disabled or expired";
            let refusal = Error::new(
                ErrorKind::Login,
                format!("the host answered {status}"),
                hint,
            );
            return Err(refusal.refusing_password(self.has_tried_password()));
        }
        if answer.version < self.oldest_version {
            return Err(Error::new(
                ErrorKind::Trust,
                format!(
                    "the host has version {} of CredSSP, and {} is the oldest that may be used",
                    answer.version, self.oldest_version
                ),
                "install the host's Windows updates",
            ));
        }
        Ok(answer)
    }

    fn binding(&self, label: &[u8]) -> Result<Vec<u8>, Error> {
        let key = self
            .tls
            .public_key()
            .ok_or_else(|| broken("the host's certificate cannot be read"))?;
        Ok(Sha256::digest([label, &self.nonce, &key].concat()).to_vec())
    }

    fn seal_inside(&mut self, data: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let sealed = self
            .inner
            .seal(data)
            .ok_or_else(|| broken("the logon inside it cannot encrypt"))?;
        Ok(Some(sealed.bytes))
    }

    fn log_on(&mut self, token: &[u8]) -> Result<TsRequest, Error> {
        let mut request = TsRequest {
            nego_tokens: Some(self.inner.step(token)?).filter(|token| !token.is_empty()),
            ..TsRequest::default()
        };
        self.stage = CredSspStage::Logon;
        if self.inner.is_complete() {
            request.pub_key_auth = self.seal_inside(&self.binding(CLIENT_BINDING)?)?;
            request.client_nonce = Some(self.nonce);
            self.stage = CredSspStage::Binding;
        }
        Ok(request)
    }

    fn hand_over_password(&mut self, proof: Option<Vec<u8>>) -> Result<TsRequest, Error> {
        if proof.and_then(|proof| self.inner.unseal(&proof)) != Some(self.binding(SERVER_BINDING)?)
        {
            return Err(Error::new(
                ErrorKind::Trust,
                "the host did not prove that it holds the key of its CredSSP certificate, so the password was not sent",
                "find out what stands between winvoke and the host",
            ));
        }
        let credentials = CredentialsBuffers::AuthIdentity(self.identity.clone());
        let credentials = Zeroizing::new(
            write_ts_credentials(&credentials, CredSspMode::WithCredentials).map_err(broken)?,
        );
        self.stage = CredSspStage::Complete;
        Ok(TsRequest {
            auth_info: self.seal_inside(&credentials)?,
            ..TsRequest::default()
        })
    }
}

impl SecurityContext for CredSsp {
    fn step(&mut self, token: &[u8]) -> Result<Vec<u8>, Error> {
        let message = self.tls.receive(token).map_err(|error| {
            tls::outdated("the host's CredSSP", &error).unwrap_or_else(|| broken(error))
        })?;
        let request = match self.stage {
            CredSspStage::Handshake if self.tls.is_handshaking() => return Ok(self.tls.send(&[])),
            CredSspStage::Handshake => self.log_on(&[])?,
            CredSspStage::Logon => {
                self.log_on(&self.read(&message)?.nego_tokens.unwrap_or_default())?
            }
            CredSspStage::Binding => self.hand_over_password(self.read(&message)?.pub_key_auth)?,
            CredSspStage::Complete => return self.read(&message).map(|_| Vec::new()),
        };
        let mut encoded = Vec::new();
        request.encode_ts_request(&mut encoded).map_err(broken)?;
        Ok(self.tls.send(&encoded))
    }

    fn is_complete(&self) -> bool {
        self.stage == CredSspStage::Complete
    }

    /// Windows sends no TLS alert here.
    fn explain_refusal(&self) -> Option<Error> {
        (self.stage == CredSspStage::Handshake).then(|| {
            Error::new(
                ErrorKind::Trust,
                "the host broke off the TLS handshake of CredSSP",
                format!("check that the WinRM service can read its certificate's key, and its ciphers: {}", tls::OLD_CIPHERS),
            )
        })
    }

    fn has_tried_password(&self) -> bool {
        self.is_complete() || self.inner.has_tried_password()
    }

    fn seal(&mut self, message: &[u8]) -> Option<Sealed> {
        Some(Sealed {
            bytes: self.tls.send(message),
            overhead: TRAILER_LENGTH,
            padding: 0,
        })
    }

    fn unseal(&mut self, sealed: &[u8]) -> Option<Vec<u8>> {
        self.tls.receive(sealed).ok()
    }
}

fn broken(cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Login,
        format!("the CredSSP exchange failed: {cause}"),
        "check that nothing stands between winvoke and the host",
    )
}
