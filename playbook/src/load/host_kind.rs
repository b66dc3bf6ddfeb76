//! What can be told about a host's system before it is touched.

use std::sync::Arc;

use winvoke_conventions::names;
use winvoke_template::Value;

use crate::model::{Keyword, Level, PlayState};
use crate::vars::VariableManager;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum HostKind {
    Windows,
    /// The controller, which is not Windows.
    Local,
    /// Ansible takes it for Linux, and winvoke can still start PowerShell there.
    Ssh,
    /// A connection that winvoke lacks.
    Other(String),
    /// Its connection is a template that only the run can render.
    Unknown,
}

impl HostKind {
    pub(super) fn of(
        vars: &Arc<VariableManager>,
        state: &PlayState,
        level: &Arc<Level>,
        host: &str,
    ) -> Self {
        let templar = vars.templar();
        let read = || {
            let scopes = vars.host_variables(state, level, host).ok()?;
            let text = |written: Option<Value>| match templar
                .resolve(&written.unwrap_or_default(), &scopes.all)
                .ok()?
            {
                Value::None | Value::Omit => Some(None),
                value => value.to_text().ok().map(Some),
            };
            let keyword = level.inherited(Keyword::Connection).next().cloned();
            let connection = text(scopes.defined.0.get("ansible_connection").or(keyword))?;
            let shell = text(scopes.defined.0.get("ansible_shell_type")).flatten();
            Some(Self::named(
                connection.as_deref().unwrap_or(&vars.config().transport),
                shell.as_deref(),
            ))
        };
        templar.dry_run(read).unwrap_or(Self::Unknown)
    }

    pub(super) fn named(connection: &str, shell_type: Option<&str>) -> Self {
        match (names::core(&connection.to_lowercase()), shell_type) {
            ("winrm" | "psrp", _) | ("ssh" | "smart" | "local", Some("cmd" | "powershell")) => {
                Self::Windows
            }
            ("ssh" | "smart", _) => Self::Ssh,
            ("local", _) => Self::Local,
            (template, _) if crate::value::is_template(template) => Self::Unknown,
            _ => Self::Other(connection.to_owned()),
        }
    }
}
