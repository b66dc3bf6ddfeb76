//! The state of loading one play, or one include.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use winvoke_conventions::DiagnosticKind;
use winvoke_template::Value;
use winvoke_yaml::{Node, Position};

use super::{Loader, fault, wrong_kind};
use crate::model::PlayState;
use crate::model::{Level, Play, PlayTask, Role};
use crate::value::is_template;
use crate::{Error, Result};

/// Imports and role dependencies within each other.
const MAX_NESTING: usize = 64;
/// Tasks, roles and plays in a playbook, once its imports are expanded.
const MAX_ENTRIES: usize = 200_000;

pub(super) struct PlayReader<'a> {
    pub(super) loader: &'a Loader,
    /// The play's folder.
    pub(super) folder: PathBuf,
    /// The running play, for an include.
    state: Option<&'a PlayState>,
    pub(super) errors: Vec<Error>,
    /// Those of the roles that were loaded.
    pub(super) handlers: Vec<Arc<PlayTask>>,
    pub(super) public_roles: Vec<Arc<Role>>,
    /// The files and roles that are being expanded.
    open: Vec<PathBuf>,
    entries: usize,
}

impl<'a> PlayReader<'a> {
    pub(super) fn new(loader: &'a Loader, state: Option<&'a PlayState>) -> Self {
        Self {
            loader,
            folder: state.map_or_else(PathBuf::new, |state| state.play.folder.clone()),
            state,
            errors: Vec::new(),
            handlers: Vec::new(),
            public_roles: Vec::new(),
            open: Vec::new(),
            entries: 0,
        }
    }

    /// Notes an error, so that loading can go on to find the others.
    pub(super) fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }

    pub(super) fn refuse(
        &mut self,
        at: &Position,
        cause: impl Into<String>,
        hint: impl Into<String>,
    ) {
        self.errors.push(fault(at, cause, hint));
    }

    /// The items of a list, where null is an empty one.
    pub(super) fn items<'n>(&mut self, node: Option<&'n Node>, what: &str) -> &'n [Node] {
        let Some(node) = node.filter(|node| !node.is_null()) else {
            return &[];
        };
        let items = node.as_sequence();
        self.keep(items.ok_or_else(|| wrong_kind(node, what, "a list")))
            .unwrap_or_default()
    }

    /// Counts one more entry. False beyond the limit.
    pub(super) fn admit(&mut self, position: &Position) -> bool {
        self.entries += 1;
        if self.entries == MAX_ENTRIES + 1 {
            self.refuse(
                position,
                format!("the playbook expands to more than {MAX_ENTRIES} tasks, roles and plays"),
                "split it, or use includes in place of imports",
            );
        }
        self.entries <= MAX_ENTRIES
    }

    /// Expands a file or role, unless that would never end.
    pub(super) fn within<T>(
        &mut self,
        path: &Path,
        position: &Position,
        expand: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let hint = "imports and dependencies are expanded whatever their conditions say: \
            break the circle, or use include_tasks or include_role with 'when'";
        if let Some(start) = self.open.iter().position(|open| open == path) {
            let circle = self.open[start..]
                .iter()
                .map(PathBuf::as_path)
                .chain([path]);
            let names: Vec<_> = circle.map(Path::to_string_lossy).collect();
            let cause = format!("a recursion loop was detected: {}", names.join(" -> "));
            return Err(fault(position, cause, hint));
        }
        if self.open.len() >= MAX_NESTING {
            let cause = format!("imports and roles are nested more than {MAX_NESTING} deep");
            return Err(fault(position, cause, hint));
        }
        self.open.push(path.to_owned());
        let expanded = expand(self);
        self.open.pop();
        expanded.map_err(|error| error.at(position))
    }

    /// Resolves what an import needs before there is any host.
    pub(super) fn resolve(&self, value: &Value, level: &Arc<Level>) -> Result<Value> {
        match value {
            Value::Str(text) if is_template(text) => {}
            Value::Vault(_) => {}
            _ => return Ok(value.clone()),
        }
        let scope = match self.state {
            Some(state) => self.loader.vars.scope(state, level, None),
            None => {
                let play = Play::without_tasks(&self.folder, level, &self.public_roles);
                self.loader
                    .vars
                    .scope(&PlayState::before_start(&play), level, None)
            }
        }?;
        let resolved = self.loader.vars.templar().resolve(value, &scope);
        resolved.map_err(|error| match error.is_undefined() {
            true => error.with_hint(
                "an import is expanded before there are hosts, so it sees no facts or inventory \
                 variables: define this in vars, vars_files or -e, or use an include",
            ),
            false => error,
        })
    }

    /// The name of a file or role.
    pub(super) fn resolve_name(
        &self,
        value: &Value,
        level: &Arc<Level>,
        what: &str,
    ) -> Result<String> {
        match self.resolve(value, level)? {
            Value::Str(name) if !name.trim().is_empty() => Ok(name.trim().to_owned()),
            Value::Int(number) => Ok(number.to_string()),
            _ => Err(
                Error::new(format!("the name of {what} is missing, or is not text"))
                    .with_hint("give one name")
                    .of_kind(DiagnosticKind::MissingTasks),
            ),
        }
    }
}
