//! Modules that are missing, or that cannot run where their task does.

use std::collections::HashSet;
use std::sync::Arc;

use winvoke_controller::RunsOn;
use winvoke_conventions::names;
use winvoke_template::Variables;

use super::certainty::{Certainty, collect};
use super::{Checker, literal};
use crate::Error;
use crate::load::{Included, fault};
use crate::model::PlayState;
use crate::model::{Keyword, Level, LevelKind, PlayTask};
use crate::modules::{ModuleIndex, is_unknown_to_ansible};

/// A task whose module is looked for last, since any role may bring it.
pub(super) struct ModuleUse {
    pub(super) task: Arc<PlayTask>,
    pub(super) certainty: Certainty,
    /// Whether Ansible is sure to read the task's file.
    pub(super) is_loaded: bool,
    pub(super) hosts: PlayHosts,
    /// An include that could not be followed comes before it.
    pub(super) may_have_modules: bool,
}

/// What is known about a play's hosts before it starts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PlayHosts {
    /// There are none yet, or the pattern cannot be resolved yet.
    Unknown,
    Windows,
    Any,
}

impl Checker<'_> {
    pub(super) fn play_hosts(&self, state: &PlayState) -> PlayHosts {
        let vars = &self.loader.vars;
        let hosts = vars
            .host_pattern(state)
            .map(|pattern| vars.inventory.preview(&pattern));
        let (hosts, inventory) = (hosts.unwrap_or_default(), vars.inventory.read());
        let is_windows = |host: &String| {
            let own = inventory.variables(host);
            let get = |name| {
                let extra = vars.options.extra_vars.get(name).cloned();
                extra.or_else(|| own.as_ref()?.get(name))?.to_text().ok()
            };
            let connection = get("ansible_connection");
            match names::core(connection.as_deref().unwrap_or(&vars.config().transport)) {
                "winrm" | "psrp" => true,
                "ssh" => matches!(
                    get("ansible_shell_type").as_deref(),
                    Some("cmd" | "powershell")
                ),
                _ => false,
            }
        };
        match hosts.iter().all(is_windows) {
            true if hosts.is_empty() => PlayHosts::Unknown,
            true => PlayHosts::Windows,
            false => PlayHosts::Any,
        }
    }

    pub(super) fn modules(&mut self) {
        let mut warned = HashSet::new();
        for call in std::mem::take(&mut self.calls) {
            let Some((name, verdict)) = verdict(&self.loader.modules, &call.task) else {
                continue;
            };
            let (error, is_refused) = match verdict {
                Ok(RunsOn::Controller) if call.stays_on_windows() => {
                    let error = fault(
                        call.task.level.place_of(&call.task.action),
                        format!(
                            "`{name}` is a Python module, and this play has only Windows hosts"
                        ),
                        "use its win_ counterpart, or add `delegate_to: localhost`",
                    );
                    (
                        error,
                        call.certainty.stops_the_host() && !self.may_reconnect,
                    )
                }
                Ok(_) => continue,
                Err(error) if call.may_yet_find(&name) => (error, false),
                Err(error) if stops_loading(&call.task, &name, &error) => (error, call.is_loaded),
                Err(error) if is_unknown_to_ansible(&name, &error) => {
                    (error, call.certainty.stops_the_host())
                }
                Err(error) => (error, call.certainty.is_reached),
            };
            // A role for several systems may have hundreds of tasks for the others.
            if is_refused || warned.insert(name) {
                self.report(error, is_refused);
            }
        }
    }
}

impl ModuleUse {
    fn may_yet_find(&self, name: &str) -> bool {
        let level = &self.task.level;
        let is_read_late = level
            .outwards()
            .any(|level| level.kind == LevelKind::Include);
        self.may_have_modules
            && !name.contains('.')
            && (is_read_late || level.own(Keyword::Action).is_some())
    }

    fn stays_on_windows(&self) -> bool {
        let moves = |level: &Level| {
            level
                .own(Keyword::DelegateTo)
                .or(level.own(Keyword::Connection))
                .is_some()
                || level.vars.contains_key("ansible_connection")
        };
        self.hosts == PlayHosts::Windows && !self.task.level.outwards().any(moves)
    }
}

fn verdict(modules: &ModuleIndex, task: &PlayTask) -> Option<(String, crate::Result<RunsOn>)> {
    let action = literal(&task.action).filter(|_| task.builtin.is_none())?;
    let (_, name) = modules.find_module(&task.level, action);
    let verdict = modules.check_module(&name);
    let position = task.level.place_of(&task.action);
    Some((name, verdict.map_err(|error| error.at(position))))
}

/// Ansible looks for a module as it reads the task, unless `action` names it.
fn stops_loading(task: &PlayTask, name: &str, error: &Error) -> bool {
    task.level.own(Keyword::Action).is_none() && is_unknown_to_ansible(name, error)
}

pub(in crate::load) fn first_unknown_module(
    modules: &ModuleIndex,
    included: &Included,
) -> Option<Error> {
    let mut tasks = Vec::new();
    collect(&included.steps, Certainty::CERTAIN, &mut tasks);
    let mut tasks = tasks.iter().map(|(task, _)| task).chain(&included.handlers);
    tasks.find_map(|task| {
        let (name, verdict) = verdict(modules, task)?;
        verdict
            .err()
            .filter(|error| stops_loading(task, &name, error))
    })
}
