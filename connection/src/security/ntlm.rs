//! NTLM (MS-NLMP), on sspi.

use sspi::{
    AuthIdentityBuffers, BufferType, ClientRequestFlags, DataRepresentation, EncryptionFlags, Ntlm,
    SecurityBuffer, SecurityBufferRef, SecurityStatus, Sspi, SspiImpl,
};

use super::{Sealed, SecurityContext};
use crate::{Error, ErrorKind, WinrmSettings};

const SIGNATURE_LENGTH: usize = 16;

pub(crate) struct NtlmContext {
    ntlm: Ntlm,
    identity: Option<AuthIdentityBuffers>,
    service: String,
    is_complete: bool,
}

impl NtlmContext {
    pub(crate) fn new(settings: &WinrmSettings, channel_binding: Option<&[u8]>) -> Self {
        let mut ntlm = Ntlm::new();
        if let Some(data) = channel_binding {
            ntlm.set_channel_bindings(data);
        }
        Self {
            ntlm,
            identity: Some(identity(settings)),
            service: format!("HTTP/{}", settings.host),
            is_complete: false,
        }
    }
}

pub(super) fn identity(settings: &WinrmSettings) -> AuthIdentityBuffers {
    let (domain, user) = settings
        .user
        .split_once('\\')
        .unwrap_or(("", &settings.user));
    AuthIdentityBuffers::from_utf8(user, domain, settings.exposed_password())
}

impl SecurityContext for NtlmContext {
    fn step(&mut self, token: &[u8]) -> Result<Vec<u8>, Error> {
        let mut input = [SecurityBuffer::new(token.to_vec(), BufferType::Token)];
        let mut output = [SecurityBuffer::new(Vec::new(), BufferType::Token)];
        let mut request = (self.ntlm.initialize_security_context())
            .with_credentials_handle(&mut self.identity)
            .with_context_requirements(
                ClientRequestFlags::CONFIDENTIALITY | ClientRequestFlags::INTEGRITY,
            )
            .with_target_data_representation(DataRepresentation::Native)
            .with_target_name(&self.service)
            .with_input(&mut input)
            .with_output(&mut output);
        let stepped = self
            .ntlm
            .initialize_security_context_impl(&mut request)
            .and_then(|mut step| step.resolve_to_result());
        let stepped = stepped.map_err(|error| {
            let cause = format!("the host's NTLM challenge cannot be used: {error}");
            Error::new(
                ErrorKind::Login,
                cause,
                "check that nothing stands between winvoke and the host",
            )
        })?;
        self.is_complete = stepped.status == SecurityStatus::Ok;
        Ok(std::mem::take(&mut output[0].buffer))
    }

    fn is_complete(&self) -> bool {
        self.is_complete
    }

    fn has_tried_password(&self) -> bool {
        self.is_complete
    }

    fn seal(&mut self, message: &[u8]) -> Option<Sealed> {
        let mut bytes = [&[0; SIGNATURE_LENGTH], message].concat();
        let (signature, data) = bytes.split_at_mut(SIGNATURE_LENGTH);
        let mut parts = [
            SecurityBufferRef::token_buf(signature),
            SecurityBufferRef::data_buf(data),
        ];
        self.ntlm
            .encrypt_message(EncryptionFlags::empty(), &mut parts)
            .ok()?;
        Some(Sealed {
            bytes,
            overhead: SIGNATURE_LENGTH,
            padding: 0,
        })
    }

    fn unseal(&mut self, sealed: &[u8]) -> Option<Vec<u8>> {
        let mut bytes = sealed.to_vec();
        let (signature, data) = bytes.split_at_mut_checked(SIGNATURE_LENGTH)?;
        let mut parts = [
            SecurityBufferRef::data_buf(data),
            SecurityBufferRef::token_buf(signature),
        ];
        self.ntlm.decrypt_message(&mut parts).ok()?;
        Some(parts[0].data().to_vec())
    }
}
