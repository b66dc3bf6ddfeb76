//! Files of variables, and a play's `vars_files`.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use winvoke_conventions::lock;
use winvoke_conventions::paths::expand_home;
use winvoke_template::{Scope, Value};
use winvoke_yaml::Node;

use super::VariableManager;
use crate::model::Play;
use crate::value::{one_or_many, to_vars};
use crate::{Error, Result, Vars};

/// Those of `vars_files` that were read, by the play's folder and the name as given.
pub(super) type VarsFiles = Mutex<HashMap<(PathBuf, String), Arc<Vars>>>;

impl VariableManager {
    /// A YAML file, which may be encrypted. Its warnings are shown.
    pub(crate) fn read_file(&self, path: &Path) -> Result<Node> {
        let document = self.controller.vault.load(path)?;
        for warning in document.warnings {
            self.events.warn_once(warning);
        }
        Ok(document.root)
    }

    /// A file of variables, which may be encrypted or empty.
    pub(crate) fn read_vars(&self, path: &Path) -> Result<Vars> {
        let root = self.read_file(path)?;
        if root.is_null() {
            return Ok(Vars::new());
        }
        to_vars(&Value::from_node(&root)).map_err(|_| {
            Error::new(format!(
                "{} must be stored as a dictionary/hash",
                path.display()
            ))
            .with_hint("write it as `name: value` lines")
        })
    }

    /// One entry of `vars_files`. `None` while its name depends on what is not known yet.
    pub(super) fn vars_file(
        &self,
        play: &Play,
        entry: &Value,
        scope: &Scope,
        host: Option<&str>,
        has_facts: bool,
    ) -> Result<Option<Arc<Vars>>> {
        let mut tried = Vec::new();
        for choice in one_or_many(entry) {
            let names = match self.controller.templar.resolve(&choice, scope) {
                Err(error) if error.is_undefined() && !has_facts => {
                    if host.is_some() {
                        self.events.warn_once(format!(
                            "skipping vars_files item due to an undefined variable: {error}"
                        ));
                    }
                    return Ok(None);
                }
                other => other?,
            };
            for name in one_or_many(&names) {
                let name = name
                    .need_str()
                    .map_err(|error| error.at(&play.level.position))?;
                let key = (play.folder.clone(), name.to_owned());
                if let Some(vars) = lock(&self.files).get(&key) {
                    return Ok(Some(Arc::clone(vars)));
                }
                let paths = [play.folder.join("vars"), play.folder.clone()]
                    .map(|folder| folder.join(expand_home(name)));
                if let Some(path) = paths.iter().find(|path| path.is_file()) {
                    let vars = self
                        .read_vars(path)
                        .map_err(|error| error.at(&play.level.position))?;
                    let vars = Arc::new(vars);
                    lock(&self.files).insert(key, Arc::clone(&vars));
                    return Ok(Some(vars));
                }
                tried.push(self.controller.vault.redact(name));
            }
        }
        if let (Some(_), Some(first)) = (host, one_or_many(entry).first()) {
            self.warn_of_missing_vars_file(play, first, &tried);
        }
        Ok(None)
    }

    /// Ansible goes on without the file, which a task may yet create.
    pub(crate) fn warn_of_missing_vars_file(
        &self,
        play: &Play,
        entry: &Value,
        names: &[impl Borrow<str>],
    ) {
        let position = play.level.place_of(entry);
        self.events.warn_once(format!(
            "{position}: vars file {} was not found beside the playbook or in vars/, and is left out",
            names.join(", ")
        ));
    }
}
