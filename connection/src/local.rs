//! The controller's own PowerShell.

use tokio::process::Command;

use crate::{Connection, Error, ErrorKind, Process, Program, child};

/// Settings of the `local` connection.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LocalSettings {
    /// The PowerShell to start: a name on `PATH`, or a path.
    pub interpreter: String,
}

impl Default for LocalSettings {
    fn default() -> Self {
        let interpreter = if cfg!(windows) { "powershell" } else { "pwsh" };
        Self {
            interpreter: interpreter.into(),
        }
    }
}

pub(crate) struct Local(pub(crate) LocalSettings);

impl Connection for Local {
    fn is_local(&self) -> bool {
        true
    }

    fn start(&self, program: &Program) -> Process {
        let interpreter = self.0.interpreter.clone();
        tracing::debug!("starting {interpreter} on the controller");
        let mut command = Command::new(&interpreter);
        command.args(winvoke_shell::launch_args(&program.script));
        Process::spawn(|link| async move {
            child::run(command, &link).await.map_err(|error| {
                Error::new(
                    ErrorKind::Launch,
                    format!("cannot start `{interpreter}` on the controller: {error}"),
                    "install PowerShell, or set ansible_pwsh_interpreter to its path",
                )
            })
        })
    }
}
