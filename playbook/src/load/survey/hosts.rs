//! The hosts that a task can come to.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use winvoke_controller::TargetKeywords;
use winvoke_conventions::{DiagnosticKind, names};
use winvoke_template::{Value, Variables};
use winvoke_yaml::Position;

use super::rendering::MOST_RENDERED;
use super::{FindingKind, Survey, SurveyedPlay};
use crate::load::check::literal;
use crate::load::host_kind::HostKind;
use crate::load::other_systems::names_another_system;
use crate::model::{Builtin, Keyword, Level, LevelKind, PlayState, PlayTask};

const ADDED: &str = "a host of add_host";

#[derive(Clone, Default)]
pub(super) struct HostGroups(pub(super) IndexMap<HostKind, Arc<Vec<String>>>);

/// A host over SSH is PowerShell's if a PowerShell module is sure to come to it.
#[derive(Default)]
pub(super) struct SshHosts {
    /// Each list of hosts, with the first place of a task that may be either system's, and whether it got such a module.
    lists: Vec<(Arc<Vec<String>>, Option<Position>, bool)>,
}

/// The hosts that tasks give to later plays.
#[derive(Default)]
pub(super) struct LateHosts {
    regrouped: HostGroups,
    /// Each with the arguments of its `add_host`, as text.
    added: Vec<(HostKind, String)>,
    is_refreshed: bool,
}

impl HostGroups {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `with_powershell` are hosts over SSH that count as Windows.
    pub(super) fn are_windows(&self, with_powershell: &HashSet<String>) -> bool {
        (self.0.iter()).all(|(kind, names)| {
            *kind == HostKind::Windows || names.iter().all(|name| with_powershell.contains(name))
        })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.0.values().flat_map(|names| names.iter())
    }

    fn add(&mut self, kind: HostKind, name: String) {
        Arc::make_mut(self.0.entry(kind).or_default()).push(name);
    }

    fn join(&mut self, others: &Self) {
        for (kind, names) in &others.0 {
            Arc::make_mut(self.0.entry(kind.clone()).or_default()).extend_from_slice(names);
        }
    }
}

impl SshHosts {
    pub(super) fn with_powershell(&self) -> HashSet<String> {
        let lists = self
            .lists
            .iter()
            .filter(|(.., has_powershell)| *has_powershell);
        lists
            .flat_map(|(hosts, ..)| hosts.iter().cloned())
            .collect()
    }

    /// `place` is that of a task that may be either system's.
    pub(super) fn note(
        &mut self,
        hosts: &Arc<Vec<String>>,
        place: Option<&Position>,
        is_powershell: bool,
    ) {
        let known = self
            .lists
            .iter()
            .rposition(|(list, ..)| Arc::ptr_eq(list, hosts) || list == hosts);
        let index = known.unwrap_or_else(|| {
            self.lists.push((Arc::clone(hosts), None, false));
            self.lists.len() - 1
        });
        let (_, first, has_powershell) = &mut self.lists[index];
        *has_powershell |= is_powershell;
        *first = first.take().or_else(|| place.cloned());
    }
}

impl Survey<'_> {
    pub(super) fn play_hosts(&mut self, state: &PlayState) -> HostGroups {
        let vars = &self.loader.vars;
        let pattern = vars.templar().dry_run(|| vars.host_pattern(state));
        let pattern = pattern.unwrap_or_else(|_| "all,localhost".into());
        let names = vars.inventory.preview(&pattern);
        if self.checks_logins {
            names.iter().for_each(|name| self.login(state, name));
        }
        let mut hosts = self.grouped(state, &state.play.level, names);
        let names_late_group = vars
            .inventory
            .read()
            .select(&pattern, None)
            .is_ok_and(|it| it.hosts.is_empty() || !it.mismatches.is_empty());
        let late = &self.late_hosts;
        // Such as `os_Debian`, after a `group_by` on facts.
        let stays_empty =
            names_another_system(&pattern) && late.regrouped.are_windows(&self.with_powershell);
        if names_late_group && !stays_empty {
            hosts.join(&late.regrouped);
        }
        let is_named_in = |arguments: &str| {
            pattern
                .split([',', ':', '&'])
                .any(|word| word == "all" || arguments.contains(word.trim()))
        };
        for (kind, _) in
            (late.added.iter()).filter(|(_, arguments)| names_late_group || is_named_in(arguments))
        {
            hosts.add(kind.clone(), ADDED.into());
        }
        if names_late_group && late.is_refreshed {
            hosts.add(HostKind::Unknown, "a host of refresh_inventory".into());
        }
        hosts
    }

    fn grouped(&mut self, state: &PlayState, level: &Arc<Level>, names: Vec<String>) -> HostGroups {
        let mut hosts = HostGroups::default();
        for name in names {
            self.host_variables(&name);
            hosts.add(HostKind::of(&self.loader.vars, state, level, &name), name);
        }
        hosts
    }

    pub(super) fn host_variables(&mut self, host: &str) {
        let variables = self
            .seen_hosts
            .insert(host.to_owned())
            .then(|| self.loader.vars.inventory.read().variables(host));
        let Some(variables) = variables.flatten() else {
            return;
        };
        let folders = self.play_folders.clone();
        for name in variables.names() {
            self.variable(&name, &variables.get(&name).unwrap_or_default(), &folders);
        }
    }

    pub(super) fn all_hosts(&self) -> Vec<String> {
        let all = self.loader.vars.inventory.read().select("all", None);
        all.map(|found| found.hosts).unwrap_or_default()
    }

    /// After `delegate_to`, and a connection of the task's own. False if they are only a guess.
    pub(super) fn task_hosts(
        &mut self,
        play: &SurveyedPlay,
        level: &Arc<Level>,
    ) -> (HostGroups, bool) {
        let reconnects = |level: &Level| {
            level.own(Keyword::Connection).is_some()
                || level.vars.contains_key("ansible_connection")
        };
        let mut below_play = level
            .outwards()
            .take_while(|level| level.kind != LevelKind::Play);
        let delegate = level.inherited(Keyword::DelegateTo).next();
        let names = match delegate.filter(|it| it.as_str() != Some("")) {
            None if !below_play.any(reconnects) => return (play.hosts.clone(), true),
            None => play
                .hosts
                .0
                .values()
                .flat_map(|names| names.iter().take(MOST_RENDERED))
                .cloned()
                .collect(),
            Some(delegate) => {
                let rendered = literal(delegate)
                    .map(|name| vec![name.to_owned()])
                    .or_else(|| self.present_texts(play, level, delegate));
                // Among more hosts than were asked, a delegate that differs from host to host may be any.
                let is_complete = |names: &Vec<String>| {
                    play.hosts.names().count() <= MOST_RENDERED
                        || names.len() == 1
                        || self.certain_texts(play, level, delegate).is_some()
                };
                let Some(mut names) = rendered.filter(is_complete) else {
                    let any = [self.all_hosts(), vec!["localhost".into()]].concat();
                    return (self.grouped(&play.state, level, any), false);
                };
                if names.iter().any(String::is_empty) {
                    names.retain(|name| !name.is_empty());
                    names.extend(play.hosts.names().cloned());
                }
                names
            }
        };
        (self.grouped(&play.state, level, names), true)
    }

    pub(super) fn changes_of_hosts(&mut self, play: &SurveyedPlay, task: &PlayTask) {
        let text = |name| task.argument(name).and_then(|value| value.to_text().ok());
        let (connection, late) = (text("ansible_connection"), &mut self.late_hosts);
        match (task.builtin, connection) {
            (Some(Builtin::GroupBy), _) => late.regrouped.join(&play.hosts),
            (Some(Builtin::Meta), _) => {
                late.is_refreshed |= text(names::FREE_FORM).as_deref() == Some("refresh_inventory")
            }
            (Some(Builtin::AddHost), connection) => {
                let kind = connection
                    .map(|it| HostKind::named(&it, text("ansible_shell_type").as_deref()));
                let arguments = task
                    .args
                    .iter()
                    .filter_map(|layer| layer.to_text().ok())
                    .collect();
                late.added.push((kind.unwrap_or(HostKind::Ssh), arguments));
            }
            (Some(Builtin::SetFact), Some(connection)) => {
                self.late_connection(&connection, &task.level.position)
            }
            _ => {}
        }
    }

    pub(super) fn late_connection(&mut self, connection: &str, place: &Position) {
        if let HostKind::Other(name) = HostKind::named(connection, None) {
            self.note(FindingKind::Connection, name, Some(place), false);
        }
    }

    pub(super) fn ssh_hosts(&mut self) {
        let (with_powershell, vars) = (self.ssh.with_powershell(), &self.loader.vars);
        let names_powershell = |host: &str| {
            vars.inventory
                .read()
                .variables(host)
                .is_some_and(|it| it.get("ansible_pwsh_interpreter").is_some())
        };
        for (hosts, place, _) in std::mem::take(&mut self.ssh.lists)
            .iter()
            .filter(|(_, place, _)| place.is_some())
        {
            for host in hosts
                .iter()
                .filter(|host| !with_powershell.contains(*host) && !names_powershell(host))
            {
                self.note(FindingKind::Host, host, place.as_ref(), false);
            }
        }
    }

    pub(super) fn become_method(&mut self, method: &Value) {
        if let Some(name) = literal(method)
            .filter(|name| !matches!(names::core(&name.to_lowercase()), "runas" | "sudo"))
        {
            let place = match method {
                Value::Str(text) => text.origin(),
                _ => None,
            };
            self.note(FindingKind::Become, name, place, false);
        }
    }

    fn login(&mut self, state: &PlayState, host: &str) {
        let (vars, level) = (&self.loader.vars, &state.play.level);
        if HostKind::of(vars, state, level, host) != HostKind::Windows
            || !self.seen_logins.insert(host.to_owned())
        {
            return;
        }
        let text = |keyword| {
            level
                .own(keyword)
                .and_then(Value::as_str)
                .map(str::to_owned)
        };
        let keywords = TargetKeywords {
            connection: text(Keyword::Connection),
            remote_user: text(Keyword::RemoteUser),
            ..TargetKeywords::default()
        };
        let connect = || {
            vars.controller
                .target(vars.host_variables(state, level, host)?, &keywords)?
                .connection()
        };
        // A variable may yet be set, and a plugin that is missing has a finding of its own.
        let is_final = |error: &crate::Error| {
            !matches!(
                error.kind(),
                DiagnosticKind::Undefined(_) | DiagnosticKind::MissingPlugin { .. }
            )
        };
        if let Some(error) = vars.templar().dry_run(connect).err().filter(is_final) {
            let hint = error
                .hint()
                .map(|hint| format!("; {hint}"))
                .unwrap_or_default();
            self.note(
                FindingKind::Login,
                format!("{host}: {}{hint}", error.cause()),
                None,
                false,
            );
        }
    }
}
