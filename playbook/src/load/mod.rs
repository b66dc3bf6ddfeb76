//! From files to the model.

mod action;
mod ad_hoc;
mod certainty;
mod check;
mod files;
mod hidden;
mod host_kind;
mod include;
mod keywords;
mod listing;
mod other_systems;
pub mod pairs;
mod plays;
mod reader;
mod role_files;
mod roles;
mod survey;
mod tasks;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use winvoke_conventions::DiagnosticKind;
use winvoke_yaml::{Node, Position};

pub use self::ad_hoc::AdHocTask;
use self::files::ParsedFiles;
pub use self::files::playbook_in_collection;
use self::hidden::HiddenLines;
pub use self::listing::{Listing, listing};
use self::reader::PlayReader;
pub use self::survey::{Finding, FindingKind};
use crate::model::{PlayState, PlayStep, PlayTask, Role};
use crate::modules::ModuleIndex;
use crate::outcome::Include;
use crate::vars::VariableManager;
use crate::{Error, Playbook, Result};

pub struct Loader {
    vars: Arc<VariableManager>,
    modules: Arc<ModuleIndex>,
    files: ParsedFiles,
    hidden: HiddenLines,
}

/// What an include adds to a play.
pub(crate) struct Included {
    /// For [`Event::Included`](crate::Event).
    pub(crate) what: String,
    pub(crate) steps: Arc<[PlayStep]>,
    pub(crate) handlers: Vec<Arc<PlayTask>>,
    /// Roles whose variables the rest of the play sees.
    pub(crate) public_roles: Vec<Arc<Role>>,
}

impl Loader {
    pub(crate) fn new(vars: Arc<VariableManager>, modules: Arc<ModuleIndex>) -> Self {
        Self {
            files: ParsedFiles::default(),
            hidden: HiddenLines::new(vars.config().no_log),
            vars,
            modules,
        }
    }

    /// Loads a playbook, or gives everything visible in it that cannot run.
    pub fn load(&self, path: &Path) -> std::result::Result<Playbook, Vec<Error>> {
        let (plays, mut errors) = plays::read(self, path);
        errors.extend(check::plays(self, &plays));
        if errors.is_empty() {
            let path = path.to_owned();
            return Ok(Playbook { path, plays });
        }
        // A file that is used twice has its faults found twice.
        let mut seen = HashSet::new();
        errors.retain(|error| seen.insert(error.to_string()));
        errors.sort_by_cached_key(|error| {
            let place = error.position()?;
            Some((place.origin().to_owned(), place.line(), place.column()))
        });
        let hide = |error| self.hidden.apply(error);
        Err(errors.into_iter().map(hide).collect())
    }

    /// A playbook of one task.
    pub fn ad_hoc(&self, pattern: &str, task: AdHocTask) -> Result<Playbook> {
        let mut reader = PlayReader::new(self, None);
        let play = reader.ad_hoc_play(pattern, task)?;
        let (path, plays) = (reader.folder, vec![play]);
        (reader.errors.into_iter().next()).map_or(Ok(Playbook { path, plays }), Err)
    }

    /// Loads what an `include_tasks` or `include_role` names.
    pub(crate) fn include(
        &self,
        state: &PlayState,
        task: &PlayTask,
        include: &Include,
    ) -> Result<Included> {
        let mut reader = PlayReader::new(self, Some(state));
        let included = reader.include(task, &include.args, &include.vars);
        let included = included.map_err(|error| self.hidden.apply(error))?;
        let first = reader.errors.into_iter().next();
        match first.or_else(|| check::first_unknown_module(&self.modules, &included)) {
            Some(error) => Err(self.hidden.apply(error)),
            None => Ok(included),
        }
    }

    fn warn(&self, warning: String) {
        self.vars.events.warn_once(warning);
    }
}

/// Whether the failure to load an include is a fault in what it holds. Any other, such as a missing
/// file, only fails the task.
pub(crate) fn ends_run(error: &Error) -> bool {
    use DiagnosticKind::{MissingRole, MissingTasks, Undefined};
    !matches!(error.kind(), Undefined(_) | MissingRole | MissingTasks)
}

fn fault(position: &Position, cause: impl Into<String>, hint: impl Into<String>) -> Error {
    Error::new(cause).with_hint(hint).at(position)
}

fn wrong_kind(node: &Node, what: &str, wanted: &str) -> Error {
    fault(
        node.position(),
        format!("{what} must be {wanted}, but is {}", node.value().kind()),
        "check the indentation, the dashes, and the space after each colon",
    )
}
