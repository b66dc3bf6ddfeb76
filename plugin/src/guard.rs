//! Deletes the shells of a server that was killed.
//!
//! A small `sh` process reads a line for each shell that opens or closes. When that pipe ends, it hands
//! the lines to a new winvoke. They hold passwords, so they never reach a file or a command line.

use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use winvoke_connection::{ShellName, ShellObserver};
use winvoke_conventions::lock;
use winvoke_inventory::{ConnectionDefaults, host_settings};

const WAITING_SCRIPT: &str = r#"lines=$(cat); printf '%s\n' "$lines" | "$PROGRAM" plugin sweep"#;
const DELETE_LIMIT: Duration = Duration::from_secs(60);
const DELETES_AT_ONCE: usize = 200;

#[derive(Serialize, Deserialize)]
enum ShellRecord {
    Opened {
        host: String,
        variables: Map<String, Value>,
        id: String,
        resource: String,
    },
    Closed {
        id: String,
    },
}

pub(crate) struct ShellGuard(Mutex<Child>);

struct HostShells {
    guard: Arc<ShellGuard>,
    host: String,
    variables: Map<String, Value>,
}

impl ShellGuard {
    pub(crate) fn start() -> io::Result<Arc<Self>> {
        let child = Command::new("/bin/sh")
            .args(["-c", WAITING_SCRIPT])
            .env("PROGRAM", std::env::current_exe()?)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()?;
        Ok(Arc::new(Self(child.into())))
    }

    pub(crate) fn observer(
        self: &Arc<Self>,
        host: &str,
        variables: &Map<String, Value>,
    ) -> Arc<dyn ShellObserver> {
        Arc::new(HostShells {
            guard: Arc::clone(self),
            host: host.to_owned(),
            variables: variables.clone(),
        })
    }

    /// For when every shell is closed.
    pub(crate) fn dismiss(&self) {
        let mut child = lock(&self.0);
        child.kill().and_then(|()| child.wait()).ok();
    }

    fn note(&self, record: &ShellRecord) {
        if let (Some(pipe), Ok(line)) = (&mut lock(&self.0).stdin, serde_json::to_string(record)) {
            // Without a guard, a shell is left to its idle timeout.
            pipe.write_all((line + "\n").as_bytes()).ok();
        }
    }
}

impl ShellObserver for HostShells {
    fn opened(&self, ShellName { id, resource }: ShellName) {
        let (host, variables) = (self.host.clone(), self.variables.clone());
        self.guard.note(&ShellRecord::Opened {
            host,
            variables,
            id,
            resource,
        });
    }

    fn closed(&self, id: &str) {
        self.guard.note(&ShellRecord::Closed { id: id.to_owned() });
    }
}

/// Deletes each shell that `lines` open and do not close.
pub async fn delete_left_shells(lines: impl BufRead) {
    let mut left = HashMap::new();
    for record in lines
        .lines()
        .map_while(Result::ok)
        .filter_map(|line| serde_json::from_str(&line).ok())
    {
        match record {
            ShellRecord::Opened {
                host,
                variables,
                id,
                resource,
            } => left.insert(id, (host, variables, resource)),
            ShellRecord::Closed { id } => left.remove(&id),
        };
    }
    let delete = async |(id, (host, variables, resource)): (String, (String, _, String))| {
        if let Ok(settings) = host_settings(&host, &variables, &ConnectionDefaults::default()) {
            let shell = ShellName { id, resource };
            // Nobody is left to tell of a failure.
            tokio::time::timeout(DELETE_LIMIT, settings.connection.delete_shell(&shell))
                .await
                .ok();
        }
    };
    stream::iter(left)
        .for_each_concurrent(DELETES_AT_ONCE, delete)
        .await;
}
