//! Playbooks and their plays.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use winvoke_conventions::{names, paths};
use winvoke_template::Value;
use winvoke_yaml::{Node, Position};

use super::keywords::entries;
use super::reader::PlayReader;
use super::tasks::flatten;
use super::{Loader, fault, files, wrong_kind};
use crate::model::{Keyword, Level, LevelKind, Play, PlayTask};
use crate::{Error, Result};

/// The plays that could be read, and the faults in the rest.
pub(super) fn read(loader: &Loader, path: &Path) -> (Vec<Arc<Play>>, Vec<Error>) {
    let mut reader = PlayReader::new(loader, None);
    let path = reader.find_playbook(Path::new("."), path);
    let start = Position::new(&path.to_string_lossy(), 1, 1);
    let plays = match loader.parse(&path) {
        Ok(_) => reader.playbook(&path, &start, None),
        Err(error) => Err(error),
    };
    (reader.keep(plays).unwrap_or_default(), reader.errors)
}

impl PlayReader<'_> {
    /// A path, or the full name of a playbook in a collection.
    fn find_playbook(&self, folder: &Path, name: &Path) -> PathBuf {
        let path = paths::locate(folder, name);
        if path.exists() {
            return path;
        }
        let roots = self.loader.modules.module_paths().collections;
        files::playbook_in_collection(&roots, &name.to_string_lossy()).unwrap_or(path)
    }

    fn playbook(
        &mut self,
        path: &Path,
        from: &Position,
        parent: Option<&Arc<Level>>,
    ) -> Result<Vec<Arc<Play>>> {
        self.within(path, from, |reader| {
            let root = reader.loader.parse(path)?;
            let nodes = match root.as_sequence() {
                Some(nodes) if !nodes.is_empty() => nodes,
                None if !root.is_null() => {
                    return Err(wrong_kind(&root, "a playbook", "a list of plays"));
                }
                _ => {
                    return Err(fault(
                        from,
                        format!("the playbook {} is empty", path.display()),
                        "add a play to it",
                    ));
                }
            };
            let folder = path.parent().unwrap_or(path);
            reader.loader.modules.add_playbook_folder(folder);
            let mut plays = Vec::new();
            for node in nodes {
                if !reader.admit(node.position()) {
                    break;
                }
                reader.folder = folder.to_owned();
                let import =
                    entries(node).find(|(name, ..)| names::core(name) == "import_playbook");
                let read = match import {
                    Some((.., name)) => reader.import_playbook(node, name, parent),
                    None => reader.play(node, parent).map(|play| vec![play]),
                };
                plays.extend(reader.keep(read).unwrap_or_default());
            }
            Ok(plays)
        })
    }

    fn import_playbook(
        &mut self,
        node: &Node,
        name: &Node,
        parent: Option<&Arc<Level>>,
    ) -> Result<Vec<Arc<Play>>> {
        let names = Keyword::PLAYBOOK_IMPORT;
        let mut level = Level::new(LevelKind::PlaybookImport, node.position(), parent);
        for (other, key, _) in self.fill(&mut level, node, names) {
            if names::core(&other) != "import_playbook" {
                self.errors.push(names.unknown(
                    &other,
                    "keyword for import_playbook",
                    key.position(),
                ));
            }
        }
        level.keywords.retain(|keyword, _| {
            if !matches!(keyword, Keyword::Name | Keyword::Tags | Keyword::When) {
                self.loader.warn(format!(
                    "{}: '{keyword}' has no effect on import_playbook, as in Ansible",
                    node.position()
                ));
            }
            matches!(keyword, Keyword::Tags | Keyword::When)
        });
        let level = Arc::new(level);
        let file = self.resolve_name(&Value::from_node(name), &level, "the playbook");
        let file = file.map_err(|error| error.at(name.position()))?;
        let path = self.find_playbook(&self.folder, Path::new(&file));
        self.playbook(&path, name.position(), Some(&level))
    }

    fn play(&mut self, node: &Node, parent: Option<&Arc<Level>>) -> Result<Arc<Play>> {
        if node.as_mapping().is_none() {
            return Err(wrong_kind(node, "a play", "a mapping"));
        }
        let mut level = Level::new(LevelKind::Play, node.position(), parent);
        self.fill_strictly(&mut level, node, Keyword::PLAY, "a play");
        let hosts = level.own_items(Keyword::Hosts);
        if hosts.is_empty()
            || hosts
                .iter()
                .any(|host| host.is_none() || host.as_str() == Some(""))
        {
            let cause = "the field 'hosts' is required, and cannot be empty";
            self.refuse(
                node.position(),
                cause,
                "name hosts or groups, such as `hosts: all`",
            );
        }
        // A playbook within a collection finds its roles and modules by their short names.
        if let Some(own) = paths::collection_around(&self.folder) {
            let named = level.own_items(Keyword::Collections);
            let all = std::iter::once(Value::from(own)).chain(named);
            level.keywords.insert(Keyword::Collections, all.collect());
        }
        let level = Arc::new(level);

        // Every role's variables are known before any import is expanded.
        let mut uses = Vec::new();
        for entry in self.items(node.get("roles"), "'roles'") {
            let used = self.role_entry(entry, &level, None);
            uses.extend(self.keep(used));
        }
        if self.loader.vars.config().private_role_vars != Some(true) {
            self.public_roles = uses.iter().map(|used| Arc::clone(&used.role)).collect();
        }
        let mut main = Vec::new();
        for used in uses {
            main.extend(self.role_steps(used, &level));
        }
        flatten(
            &self.steps(node.get("handlers"), &level, true),
            &mut self.handlers,
        );
        let before = self.steps(node.get("pre_tasks"), &level, false);
        main.extend(self.steps(node.get("tasks"), &level, false));
        let after = self.steps(node.get("post_tasks"), &level, false);
        Ok(Arc::new(Play {
            folder: self.folder.clone(),
            gather: PlayTask::gather(&level),
            level,
            sections: [before, main, after],
            handlers: std::mem::take(&mut self.handlers),
            roles: std::mem::take(&mut self.public_roles),
        }))
    }
}
