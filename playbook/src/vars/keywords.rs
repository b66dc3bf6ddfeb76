//! The keywords and names that scheduling depends on.

use std::sync::Arc;

use winvoke_template::Value;

use super::VariableManager;
use crate::Result;
use crate::model::{Builtin, Keyword, Level, PlayState, Task};
use crate::value::{flag, flat_texts};

impl VariableManager {
    /// Builds a scope only for a value that may need one.
    pub(crate) fn resolved_at(
        self: &Arc<Self>,
        state: &PlayState,
        level: &Arc<Level>,
        host: Option<&str>,
        value: &Value,
    ) -> Result<Value> {
        match value {
            Value::Bool(_) | Value::Int(_) => Ok(value.clone()),
            _ if value.as_str().is_some_and(|text| !text.contains('{')) => Ok(value.clone()),
            _ => self
                .templar()
                .resolve(value, &self.scope(state, level, host)?),
        }
    }

    /// The innermost value of a keyword that is not `omit`.
    pub(crate) fn setting(
        self: &Arc<Self>,
        state: &PlayState,
        level: &Arc<Level>,
        host: Option<&str>,
        keyword: Keyword,
    ) -> Result<Option<Value>> {
        for written in level.inherited(keyword) {
            let value = self.resolved_at(state, level, host, written);
            match value.map_err(|error| error.at(&level.position))? {
                Value::Omit | Value::None => {}
                value => return Ok(Some(value)),
            }
        }
        Ok(None)
    }

    pub(crate) fn flag(
        self: &Arc<Self>,
        state: &PlayState,
        level: &Arc<Level>,
        host: Option<&str>,
        keyword: Keyword,
    ) -> Result<Option<bool>> {
        let value = self.setting(state, level, host, keyword)?;
        let flag = value.map(|value| flag(&value, keyword)).transpose();
        flag.map_err(|error| error.at(&level.position))
    }

    pub(crate) fn play_setting(
        self: &Arc<Self>,
        state: &PlayState,
        keyword: Keyword,
    ) -> Result<Option<Value>> {
        self.setting(state, &state.play.level, None, keyword)
    }

    /// The play's `hosts`, as one pattern.
    pub(crate) fn host_pattern(self: &Arc<Self>, state: &PlayState) -> Result<String> {
        let pattern = self.play_setting(state, Keyword::Hosts)?;
        Ok(flat_texts(&pattern.unwrap_or_default())?.join(","))
    }

    /// A name whose template fails is shown as written.
    pub(crate) fn shown_name(
        self: &Arc<Self>,
        state: &PlayState,
        level: &Arc<Level>,
        host: Option<&str>,
        name: &Value,
    ) -> String {
        self.resolved_at(state, level, host, name)
            .and_then(|name| name.to_text())
            .or_else(|_| name.to_text())
            .unwrap_or_default()
    }

    /// Without its role.
    pub(crate) fn task_name(
        self: &Arc<Self>,
        state: &PlayState,
        task: &Task,
        host: &str,
    ) -> String {
        let written = task.level.own(Keyword::Name);
        let name = written.map(|name| self.shown_name(state, &task.level, Some(host), name));
        name.filter(|name| !name.is_empty()).unwrap_or_else(|| {
            let action = task.action.to_text().unwrap_or_default();
            let role = task.argument("name").or_else(|| task.argument("role"));
            match role.filter(|_| task.builtin == Some(Builtin::IncludeRole)) {
                Some(role) => format!("{action} : {}", role.to_text().unwrap_or_default()),
                None => action,
            }
        })
    }
}

pub(crate) fn with_role(task: &Task, name: &str) -> String {
    match task.level.current_role() {
        Some(role) if !name.starts_with("include_role : ") => format!("{} : {name}", role.name),
        _ => name.to_owned(),
    }
}
