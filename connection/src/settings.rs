//! Which transport reaches a host.

use std::sync::Arc;

use crate::local::Local;
use crate::ssh::{Ssh, SshSettings};
use crate::winrm::Winrm;
use crate::winrm::left_shell::{self, SharedObserver, ShellName, ShellObserver};
use crate::{Connection, Error, LocalSettings, WinrmSettings};

/// How to reach one host.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "there is one per host")]
pub enum Settings {
    /// A WinRS shell over WS-Management.
    Winrm(WinrmSettings),
    /// A PowerShell runspace pool over WS-Management.
    Psrp(crate::PsrpSettings),
    /// The system's OpenSSH client.
    Ssh(SshSettings),
    /// The controller's own PowerShell.
    Local(LocalSettings),
}

impl Settings {
    /// Checks the settings and builds the connection. Nothing is sent yet.
    pub fn connection(&self) -> Result<Arc<dyn Connection>, Error> {
        Ok(match self {
            Self::Winrm(settings) => Arc::new(Winrm::new(settings.clone())?),
            Self::Psrp(settings) => Arc::new(crate::psrp::Psrp::new(settings.clone())?),
            Self::Ssh(settings) => Arc::new(Ssh::new(settings.clone())?),
            Self::Local(settings) => Arc::new(Local(settings.clone())),
        })
    }

    /// SSH has no shells: its processes end with the connection.
    #[doc(hidden)]
    pub fn observe_shells(&mut self, observer: Arc<dyn ShellObserver>) {
        if let Self::Winrm(endpoint) | Self::Psrp(crate::PsrpSettings { endpoint, .. }) = self {
            endpoint.shell_observer = Some(SharedObserver(observer));
        }
    }

    /// Deletes a shell that another process has opened with these settings.
    #[doc(hidden)]
    pub async fn delete_shell(&self, shell: &ShellName) -> Result<(), Error> {
        match self {
            Self::Winrm(endpoint) | Self::Psrp(crate::PsrpSettings { endpoint, .. }) => {
                left_shell::delete(endpoint, shell).await
            }
            _ => Ok(()),
        }
    }
}
