//! The `group_vars` and `host_vars` folders beside an inventory or a playbook.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use winvoke_conventions::hosts::LOCALHOST_NAMES;
use winvoke_yaml::Vault;

use crate::graph::{GroupGraph, vars_of};
use crate::variable::Vars;
use crate::{Error, folder, yaml};

/// For each name, only the first of these that exists is read.
const ENDINGS: [&str; 4] = ["", ".yml", ".yaml", ".json"];

#[derive(Clone)]
pub(crate) struct VarsDir {
    pub(crate) groups: VarsFolder,
    pub(crate) hosts: VarsFolder,
}

impl VarsDir {
    /// Reads the files of the groups and hosts that `graph` has, and no others.
    pub(crate) fn read(
        folder: &Path,
        graph: &mut GroupGraph,
        vault: &Vault,
    ) -> Result<Self, Error> {
        let mut groups = VarsFolder::list(folder.join("group_vars"))?;
        for name in graph.groups.keys() {
            groups.load(name, vault, &mut graph.warnings)?;
        }
        let mut hosts = VarsFolder::list(folder.join("host_vars"))?;
        for name in graph
            .hosts
            .keys()
            .map(String::as_str)
            .chain(LOCALHOST_NAMES)
        {
            hosts.load(name, vault, &mut graph.warnings)?;
        }
        Ok(Self { groups, hosts })
    }
}

/// One of the two folders, and what has been read from it.
#[derive(Clone)]
pub(crate) struct VarsFolder {
    path: PathBuf,
    /// Looking names up in the listing also keeps a host named `../x` inside the folder.
    present: Arc<HashSet<String>>,
    /// Files stay apart, since `hash_behaviour = merge` needs every definition.
    loaded: HashMap<String, Vec<Arc<Vars>>>,
}

impl VarsFolder {
    fn list(path: PathBuf) -> Result<Self, Error> {
        let names = if path.is_dir() {
            folder::names_in(&path)?
        } else {
            Vec::new()
        };
        Ok(Self {
            path,
            present: Arc::new(names.into_iter().collect()),
            loaded: HashMap::new(),
        })
    }

    pub(crate) fn get(&self, name: &str) -> &[Arc<Vars>] {
        self.loaded.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn load(
        &mut self,
        name: &str,
        vault: &Vault,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        let mut candidates = ENDINGS
            .iter()
            .map(|ending| format!("{name}{ending}"))
            .filter(|file| self.present.contains(file))
            .map(|file| self.path.join(file));
        let Some(path) = candidates
            .next()
            .filter(|_| !self.loaded.contains_key(name))
        else {
            return Ok(());
        };
        for ignored in candidates {
            warnings.push(format!(
                "{}: ignored, because {} exists",
                ignored.display(),
                path.display()
            ));
        }
        let files = if path.is_dir() {
            folder::files_below(&path, &holds_vars)?
        } else {
            vec![path]
        };
        let mut vars = Vec::new();
        for file in files {
            vars.push(Arc::new(read_file(&file, vault, warnings)?));
        }
        self.loaded.insert(name.to_owned(), vars);
        Ok(())
    }
}

fn holds_vars(name: &str, is_folder: bool) -> bool {
    let ending = name.rfind('.').map_or("", |dot| &name[dot..]);
    !name.ends_with('~') && (ending.is_empty() || (!is_folder && ENDINGS.contains(&ending)))
}

fn read_file(path: &Path, vault: &Vault, warnings: &mut Vec<String>) -> Result<Vars, Error> {
    let document = vault.load(path)?;
    warnings.extend(document.warnings);
    let root = document.root;
    match root.as_mapping() {
        Some(mapping) => vars_of(mapping),
        None if root.is_null() || root.as_sequence().is_some_and(<[_]>::is_empty) => {
            Ok(Vars::new())
        }
        None => Err(yaml::wrong_kind(
            &root,
            "a mapping of variables",
            "this file is YAML: write each variable as `name: value`",
        )),
    }
}
