//! Logons that take several tokens, and then seal messages. Only Kerberos does any I/O.

mod credssp;
mod memory_tls;
mod ntlm;

pub(crate) use self::credssp::CredSsp;
pub(crate) use self::ntlm::NtlmContext;
use crate::Error;

pub(crate) trait SecurityContext: Send {
    /// Takes the host's token, which is empty at first, and gives the next one for the host, if any.
    fn step(&mut self, token: &[u8]) -> Result<Vec<u8>, Error>;

    /// Whether it needs no further token.
    fn is_complete(&self) -> bool;

    /// Whether the host has been given something by which to judge the password.
    fn has_tried_password(&self) -> bool {
        false
    }

    fn seal(&mut self, message: &[u8]) -> Option<Sealed>;

    /// `None` unless the host sealed it, as its next message.
    fn unseal(&mut self, sealed: &[u8]) -> Option<Vec<u8>>;

    /// The same for a part of a WinRM message, which states its [`Sealed::overhead`].
    fn unseal_part(&mut self, sealed: &[u8], _overhead: usize) -> Option<Vec<u8>> {
        self.unseal(sealed)
    }

    /// Why the host has broken off the logon without a word, if the stage tells.
    fn explain_refusal(&self) -> Option<Error> {
        None
    }
}

pub(crate) struct Sealed {
    pub(crate) bytes: Vec<u8>,
    /// The length of the signature, or for CredSSP of the trailer.
    pub(crate) overhead: usize,
    /// How much was added to the message before it was encrypted.
    pub(crate) padding: usize,
}
