//! Running a task as another user.

mod runas;
mod sudo;

use secrecy::{ExposeSecret, SecretString};

use crate::wrapper::Wrapper;
use crate::{Error, Manifest, Task};

/// How the other user's identity is taken on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BecomeMethod {
    /// A Windows logon.
    Runas,
    /// `sudo`, for PowerShell on Linux.
    Sudo,
}

/// As whom a task runs: Ansible's `become`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Become {
    /// How the identity is taken on.
    pub method: BecomeMethod,
    /// The other user. `runas` needs one, and `sudo` defaults to root.
    pub user: Option<String>,
    /// That user's password for `runas`; the connection user's for `sudo`.
    pub password: Option<SecretString>,
    /// As `ansible_become_flags`.
    pub flags: Option<String>,
    /// The `sudo` program.
    pub executable: Option<String>,
    /// The folder on the host in which `sudo` starts.
    pub directory: Option<String>,
    /// Run `sudo` even if `user` is the one who is logged on.
    pub allow_same_user: bool,
}

impl Become {
    /// Becomes `user`, without a password.
    pub fn new(method: BecomeMethod, user: impl Into<String>) -> Self {
        Self {
            method,
            user: Some(user.into()),
            password: None,
            flags: None,
            executable: None,
            directory: None,
            allow_same_user: false,
        }
    }

    fn wrapper(&self) -> Result<Wrapper, Error> {
        let options = match self.method {
            BecomeMethod::Runas => runas::options(self)?,
            BecomeMethod::Sudo => sudo::options(self)?,
        };
        Ok(Wrapper::new("Winvoke.Become", options))
    }

    /// As in Ansible, an empty password is no password.
    fn given_password(&self) -> Option<&str> {
        Some(self.password.as_ref()?.expose_secret()).filter(|password| !password.is_empty())
    }
}

/// A module with `#AnsibleRequires -Become` runs as SYSTEM, unless its task names someone.
pub(crate) fn identity(task: &Task, manifest: &Manifest) -> Option<Become> {
    let system = || Become::new(BecomeMethod::Runas, "SYSTEM");
    task.run_as.clone().or(manifest.needs_become.then(system))
}

pub(crate) fn wrapper(run_as: Option<&Become>) -> Result<Option<Wrapper>, Error> {
    run_as.map(Become::wrapper).transpose()
}

/// Whether a request as this user leaves a `runas` worker behind.
pub(crate) fn is_runas(run_as: Option<&Become>) -> bool {
    run_as.is_some_and(|run_as| run_as.method == BecomeMethod::Runas)
}
