//! Carries bytes to a process on a Windows host.
//!
//! A [`Connection`] starts a [`Program`] and hands back a [`Process`]. It knows nothing about
//! what the bytes mean.

mod child;
mod diagnose;
mod error;
mod local;
mod process;
mod psrp;
mod settings;
mod ssh;
mod winrm;

pub use diagnose::{Step, StepStatus};
pub use error::{Error, ErrorKind};
pub use local::LocalSettings;
pub use process::{Event, Link, Process, Program};
pub use psrp::PsrpSettings;
pub use secrecy::SecretString;
pub use settings::Settings;
pub use ssh::SshSettings;
pub use winrm::{
    Kinit, TicketCache, WinrmAuth, WinrmEncryption, WinrmProxy, WinrmSettings, outdate_tickets,
};

/// A way to reach one host.
pub trait Connection: Send + Sync {
    /// Starts `program` under a new logon, with the host's current environment.
    ///
    /// This returns at once; a failure to connect arrives through [`Process::receive`].
    /// It must be called inside a Tokio runtime.
    fn start(&self, program: &Program) -> Process;

    /// Whether it runs [`Program::script`], rather than [`Program::message_script`].
    fn has_pipes(&self) -> bool {
        true
    }

    /// Whether the processes that a program starts end with it, on a host that is not Windows too.
    fn ends_processes(&self) -> bool {
        false
    }

    /// Whether programs run on the controller itself.
    fn is_local(&self) -> bool {
        false
    }
}
