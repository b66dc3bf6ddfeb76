//! Templates with wrong syntax, or that need a Python plugin.

use std::path::PathBuf;
use std::sync::Arc;

use winvoke_conventions::DiagnosticKind;
use winvoke_template::{Text, Value};
use winvoke_yaml::Position;

use super::Checker;
use crate::load::certainty::{Certainty, has_condition};
use crate::load::fault;
use crate::model::{Keyword, Level, LevelKind};
use crate::value::one_or_many;
use crate::{Error, Vars};

impl Checker<'_> {
    /// The keywords and variables of a level, and of those around it. `arrival` holds before any
    /// condition is tested, and `running` once the task runs.
    pub(super) fn levels(
        &mut self,
        innermost: &Arc<Level>,
        arrival: Certainty,
        running: Certainty,
    ) {
        for level in std::iter::successors(Some(innermost), |level| level.parent.as_ref()) {
            let key = (Arc::as_ptr(level), arrival);
            if self.levels.insert(key, Arc::clone(level)).is_some() {
                break;
            }
            for (keyword, value) in &level.keywords {
                let certainty = match keyword {
                    Keyword::When => {
                        arrival.only_if(!level.parent.as_deref().is_some_and(has_condition))
                    }
                    Keyword::Loop | Keyword::LoopWith => arrival.only_if(!has_condition(level)),
                    Keyword::Hosts => arrival,
                    // A name may stay as it is, and a task may not need what it inherits.
                    Keyword::Name | Keyword::ModuleDefaults | Keyword::Notify => Certainty::UNKNOWN,
                    _ => running.only_if(level.kind == LevelKind::Task),
                };
                self.keyword(*keyword, value, level, certainty);
            }
            self.variables(&level.vars);
            if let Some(role) = &level.role {
                for vars in [&role.parameters, &role.defaults, &role.vars] {
                    self.variables(vars);
                }
            }
        }
    }

    fn keyword(&mut self, keyword: Keyword, value: &Value, level: &Level, certainty: Certainty) {
        match keyword {
            Keyword::When | Keyword::ChangedWhen | Keyword::FailedWhen | Keyword::Until => {
                for (index, condition) in one_or_many(value).iter().enumerate() {
                    self.value(condition, true, certainty.only_if(index == 0));
                }
            }
            Keyword::LoopControl => {
                for (key, value) in value.as_map().unwrap_or_default().iter() {
                    self.value(value, key.as_str() == Some("break_when"), certainty);
                }
            }
            Keyword::LoopWith => {
                let position = level.place_of(value);
                let call = format!("lookup({:?})", value.as_str().unwrap_or_default());
                let call = Text::trusted(call, position.clone());
                for error in self.loader.vars.templar().check(&call, true) {
                    let hint = error.hint().unwrap_or("use 'loop'");
                    self.template_fault(
                        fault(position, error.cause(), hint).of_kind(error.kind().clone()),
                        "",
                        certainty,
                    );
                }
            }
            _ => self.value(value, false, certainty),
        }
    }

    /// A variable may never be used.
    pub(super) fn variables(&mut self, vars: &Vars) {
        self.may_reconnect |= vars.contains_key("ansible_connection");
        for value in vars.values() {
            self.value(value, false, Certainty::UNKNOWN);
        }
    }

    pub(super) fn variables_file(&mut self, path: PathBuf) {
        // One that cannot be read is reported by whatever reads it.
        if self.files.insert((path.clone(), Certainty::UNKNOWN))
            && let Ok(root) = self.loader.parse(&path)
        {
            self.may_reconnect |= root.get("ansible_connection").is_some();
            self.value(&Value::from_node(&root), false, Certainty::UNKNOWN);
        }
    }

    pub(super) fn template_file(&mut self, path: PathBuf, certainty: Certainty) {
        if self.files.insert((path.clone(), certainty))
            && let Ok(source) = self.loader.vars.controller.vault.read_text(&path)
            && !source.starts_with("#jinja2:")
        {
            let text = Text::trusted(source, Position::new(&path.to_string_lossy(), 1, 1));
            for error in self.loader.vars.templar().check(&text, false) {
                // A file's syntax differs a little from that of a value.
                if missing_plugin(&error).is_some() {
                    self.template_fault(error, &text, certainty);
                }
            }
        }
    }

    pub(super) fn value(&mut self, value: &Value, is_expression: bool, certainty: Certainty) {
        if let Value::Str(text) = value {
            if is_expression && text.trim().is_empty() {
                return;
            }
            for mut error in self.loader.vars.templar().check(text, is_expression) {
                if error.hint().is_none() {
                    error = error.with_hint("correct the template, or tag plain text !unsafe");
                }
                self.template_fault(error, text, certainty);
            }
        } else if let Some(items) = value.as_items() {
            for item in items.iter() {
                self.value(item, is_expression, certainty);
            }
        } else if let Some(map) = value.as_map() {
            map.values()
                .for_each(|item| self.value(item, false, certainty));
        }
    }

    fn template_fault(&mut self, error: Error, source: &str, certainty: Certainty) {
        let is_refused = match missing_plugin(&error) {
            None => certainty.stops_the_host(),
            Some(_) if has_branch(source) => false,
            // With a plugin that Ansible has, `rescue` would run here and not there.
            Some((kind, name)) if certainty.is_reached && certainty.is_excused => {
                name.contains('.') || !self.loader.modules.plugins(kind).is_empty()
            }
            Some(_) => certainty.is_reached,
        };
        self.report(error, is_refused);
    }
}

/// Its kind and name.
fn missing_plugin(error: &Error) -> Option<(&str, &str)> {
    match error.kind() {
        DiagnosticKind::MissingPlugin { sort, name } => Some((sort, name)),
        _ => None,
    }
}

/// Whether a part of the template may go unused.
fn has_branch(source: &str) -> bool {
    let mut words = source.split(|one: char| !one.is_alphanumeric() && one != '_');
    words.any(|word| matches!(word, "if" | "and" | "or" | "endfor" | "endmacro"))
}
