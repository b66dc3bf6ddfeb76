//! The keywords and names that scheduling depends on.

use std::sync::Arc;

use winvoke_template::{Scope, Value};

use super::VariableManager;
use crate::Result;
use crate::model::{Builtin, Keyword, Level, PlayState, PlayTask};
use crate::value::{flag, flat_texts};

/// A level of a play, as one host sees it, or as the play does without a host.
pub(crate) struct Viewpoint<'a> {
    vars: &'a Arc<VariableManager>,
    state: &'a PlayState,
    pub(super) level: &'a Arc<Level>,
    host: Option<&'a str>,
}

impl Viewpoint<'_> {
    pub(crate) fn scope(&self) -> Result<Scope> {
        self.vars.scope(self.state, self.level, self.host)
    }

    /// Builds a scope only for a value that may need one.
    pub(crate) fn resolve(&self, value: &Value) -> Result<Value> {
        match value {
            Value::Bool(_) | Value::Int(_) => Ok(value.clone()),
            _ if value.as_str().is_some_and(|text| !text.contains('{')) => Ok(value.clone()),
            _ => self.vars.templar().resolve(value, &self.scope()?),
        }
    }

    /// The innermost value of a keyword that is not `omit`.
    pub(crate) fn setting(&self, keyword: Keyword) -> Result<Option<Value>> {
        for written in self.level.inherited(keyword) {
            let value = self.resolve(written);
            match value.map_err(|error| error.at(&self.level.position))? {
                Value::Omit | Value::None => {}
                value => return Ok(Some(value)),
            }
        }
        Ok(None)
    }

    pub(crate) fn flag(&self, keyword: Keyword) -> Result<Option<bool>> {
        let value = self.setting(keyword)?;
        let flag = value.map(|value| flag(&value, keyword)).transpose();
        flag.map_err(|error| error.at(&self.level.position))
    }

    /// The level's own `name`. One whose template fails is shown as written.
    pub(crate) fn name(&self) -> Option<String> {
        let written = self.level.own(Keyword::Name)?;
        let name = self.resolve(written).and_then(|name| name.to_text());
        Some(name.or_else(|_| written.to_text()).unwrap_or_default())
    }
}

impl VariableManager {
    pub(crate) fn at<'a>(
        self: &'a Arc<Self>,
        state: &'a PlayState,
        level: &'a Arc<Level>,
        host: Option<&'a str>,
    ) -> Viewpoint<'a> {
        Viewpoint {
            vars: self,
            state,
            level,
            host,
        }
    }

    pub(crate) fn at_play<'a>(self: &'a Arc<Self>, state: &'a PlayState) -> Viewpoint<'a> {
        self.at(state, &state.play.level, None)
    }

    /// The play's `hosts`, as one pattern.
    pub(crate) fn host_pattern(self: &Arc<Self>, state: &PlayState) -> Result<String> {
        let pattern = self.at_play(state).setting(Keyword::Hosts)?;
        Ok(flat_texts(&pattern.unwrap_or_default())?.join(","))
    }

    /// Without its role.
    pub(crate) fn task_name(
        self: &Arc<Self>,
        state: &PlayState,
        task: &PlayTask,
        host: &str,
    ) -> String {
        let name = self.at(state, &task.level, Some(host)).name();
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

pub(crate) fn with_role(task: &PlayTask, name: &str) -> String {
    match task.level.current_role() {
        Some(role) if !name.starts_with("include_role : ") => format!("{} : {name}", role.name),
        _ => name.to_owned(),
    }
}
