//! What Ansible pipes to PowerShell for a task. Whatever is not known here makes the whole unknown.

mod before_2_19;
mod since_2_19;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use serde_json::{Map, Value};
use winvoke_executor::{Become, BecomeMethod, SourceKind};

use crate::command_line::Chore;

const SEPARATOR: &[u8] = b"\0\0\0\0";

pub(crate) struct Payload {
    pub(crate) work: Work,
    pub(crate) environment: Map<String, Value>,
    pub(crate) run_as: Option<Become>,
    pub(crate) job: Option<JobRequest>,
    /// The PowerShell that it must run in.
    pub(crate) interpreter: Option<String>,
    pub(crate) is_before_2_19: bool,
}

pub(crate) enum Work {
    Module {
        code: ModuleCode,
        args: Map<String, Value>,
    },
    /// A line, in base64, that calls a file which is already on the host.
    Script(String),
    Chore(Chore),
}

pub(crate) struct JobRequest {
    pub(crate) seconds: u64,
    pub(crate) folder: String,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct ModuleCode {
    /// Before 2.19, it has no path, and the name that the task gave it.
    pub(crate) module: PayloadFile,
    pub(crate) utils: Vec<PayloadFile>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct PayloadFile {
    pub(crate) name: String,
    pub(crate) kind: SourceKind,
    pub(crate) path: Option<PathBuf>,
    pub(crate) base64: String,
}

impl Payload {
    pub(crate) fn read(input: &[u8]) -> Option<Self> {
        let at = input.iter().position(|&byte| byte == 0)?;
        let (head, rest) = input.split_at(at);
        let manifest = rest.strip_prefix(SEPARATOR)?;
        match head.starts_with(b"{") {
            true => since_2_19::read(head, manifest),
            false => before_2_19::read(manifest),
        }
    }
}

fn runas(user: Option<String>, password: Option<String>, flags: Option<String>) -> Option<Become> {
    let mut run_as = Become::new(BecomeMethod::Runas, user?);
    (run_as.password, run_as.flags) = (password.map(Into::into), flags);
    Some(run_as)
}
