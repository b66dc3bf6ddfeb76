//! What went wrong on the way to a host, and what to do about it.

use std::time::Duration;

/// How long a refused password is not tried again. By then, Windows's default policy has forgotten it.
pub(crate) const REFUSAL_LIFETIME: Duration = Duration::from_secs(30 * 60);

/// The layer at which a connection failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The settings cannot work; nothing was sent.
    Settings,
    /// The name, the port or the network.
    Network,
    /// The host's certificate or key was not trusted.
    Trust,
    /// The host refused the credentials.
    Login,
    /// The host would not start or keep the process.
    Launch,
}

/// A connection failure. It names the address, never a secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    kind: ErrorKind,
    cause: String,
    hint: String,
    pub(crate) ssh: Option<SshRefusal>,
    /// Another attempt with the same password would count towards locking the account.
    pub(crate) refuses_password: bool,
    /// No KDC answered, which may pass.
    pub(crate) lacks_kdc: bool,
}

/// What `doctor` needs to know about why ssh gave up.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SshRefusal {
    HostKeyChanged,
    /// The login methods that the host itself, and no jump host, has listed.
    Offers(String),
}

impl Error {
    /// An error with its cause and the likely remedy.
    pub fn new(kind: ErrorKind, cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            kind,
            cause: cause.into(),
            hint: hint.into(),
            ssh: None,
            refuses_password: false,
            lacks_kdc: false,
        }
    }

    pub(crate) fn with_refusal(self, ssh: Option<SshRefusal>) -> Self {
        Self { ssh, ..self }
    }

    pub(crate) fn refusing_password(self, refuses_password: bool) -> Self {
        Self {
            refuses_password,
            ..self
        }
    }

    pub(crate) fn retold(self, tell: impl FnOnce(&str) -> String) -> Self {
        Self {
            cause: tell(&self.cause),
            ..self
        }
    }

    /// The layer that failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What to do about it.
    pub fn hint(&self) -> &str {
        &self.hint
    }
}
