//! What `python/connection.py` asks on a connection of its own, and is answered: a line of JSON each.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Installed plugins may be older than the program.
pub(crate) const VERSION: u64 = 1;

#[derive(Deserialize)]
pub(crate) struct PluginRequest {
    /// Its name in the inventory.
    pub(crate) host: String,
    /// Its connection's settings, as rendered variables.
    pub(crate) variables: Map<String, Value>,
    pub(crate) no_log: bool,
    /// The task's keyword of that name.
    pub(crate) collections: Vec<String>,
    pub(crate) installation: Installation,
    pub(crate) call: ConnectionCall,
}

/// Where the asking Ansible has its files.
#[derive(Deserialize)]
pub(crate) struct Installation {
    pub(crate) package: PathBuf,
    pub(crate) collections: Vec<PathBuf>,
}

/// The methods of a connection plugin.
#[derive(Deserialize)]
#[serde(tag = "method", rename_all = "snake_case")]
pub(crate) enum ConnectionCall {
    /// Its input, of `input_size` bytes, follows the request's line.
    ExecCommand {
        command: String,
    },
    PutFile {
        local: PathBuf,
        remote: String,
    },
    FetchFile {
        remote: String,
        local: PathBuf,
    },
    Reset,
}

#[derive(Debug, Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub(crate) enum CallOutcome {
    Done {
        rc: i64,
        stdout: String,
        stderr: String,
    },
    /// Nothing was done, and Ansible's own connection is to do it.
    Declined,
    Unreachable {
        message: String,
    },
    Failed {
        message: String,
    },
}

#[derive(Serialize)]
pub(crate) struct PluginAnswer {
    #[serde(flatten)]
    pub(crate) outcome: CallOutcome,
    pub(crate) warnings: Vec<String>,
    /// For `-v`.
    pub(crate) details: Vec<String>,
}

impl CallOutcome {
    pub(crate) fn printed(stdout: String) -> Self {
        Self::Done {
            rc: 0,
            stdout,
            stderr: String::new(),
        }
    }
}
