//! Running a task as another user.

mod runas;
mod sudo;

use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, json};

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
        let (method, specific) = match self.method {
            BecomeMethod::Runas => ("runas", runas::options(self)?),
            BecomeMethod::Sudo => ("sudo", sudo::options(self)?),
        };
        let password = self.password.as_ref().map(ExposeSecret::expose_secret);
        let mut options = Map::new();
        options.insert("method".into(), json!(method));
        options.insert("user".into(), json!(self.user));
        options.insert("password".into(), json!(password));
        options.extend(specific);
        Ok(Wrapper::new("Winvoke.Become", options.into()))
    }
}

/// A module with `#AnsibleRequires -Become` runs as SYSTEM, unless its task names someone.
pub(crate) fn wrapper(task: &Task, manifest: &Manifest) -> Result<Option<Wrapper>, Error> {
    let required = manifest
        .needs_become
        .then(|| Become::new(BecomeMethod::Runas, "SYSTEM"));
    let wanted = task.run_as.as_ref().or(required.as_ref());
    wanted.map(Become::wrapper).transpose()
}

/// For a request without a module.
pub(crate) fn wrapper_of(task: &Task) -> Result<Option<Wrapper>, Error> {
    task.run_as.as_ref().map(Become::wrapper).transpose()
}

pub(crate) fn asks_for_runas(task: &Task) -> bool {
    let run_as = task.run_as.as_ref();
    run_as.is_some_and(|run_as| run_as.method == BecomeMethod::Runas)
}

/// Whether the task leaves a `runas` worker behind.
pub(crate) fn uses_runas(task: &Task, manifest: &Manifest) -> bool {
    asks_for_runas(task) || (task.run_as.is_none() && manifest.needs_become)
}
