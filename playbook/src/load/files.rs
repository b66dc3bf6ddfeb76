//! Finds files, and parses each once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use winvoke_conventions::lock;
use winvoke_conventions::paths::locate;
use winvoke_yaml::Node;

use super::Loader;
use crate::Result;
use crate::model::{Level, LevelKind};
use crate::modules::in_collection;

pub(super) const NOT_FOUND: &str = "Could not find or access";

/// A task may rewrite a file between two includes of it.
type Stamp = Option<(u64, SystemTime)>;

/// Each file's root, and the stamp that the file had when it was parsed.
pub(super) type ParsedFiles = Mutex<HashMap<PathBuf, (Stamp, Node)>>;

impl Loader {
    pub(super) fn parse(&self, path: &Path) -> Result<Node> {
        let metadata = path.metadata().ok();
        let stamp = metadata.and_then(|file| Some((file.len(), file.modified().ok()?)));
        if let Some((known, root)) = lock(&self.files).get(path)
            && *known == stamp
        {
            return Ok(root.clone());
        }
        let root = self.vars.read_file(path)?;
        lock(&self.files).insert(path.to_owned(), (stamp, root.clone()));
        Ok(root)
    }
}

/// Where a task at `level` looks for a file that belongs in a folder named `kind`, in order.
pub(super) fn folders(play_folder: &Path, level: &Level, kind: &str) -> Vec<PathBuf> {
    let in_role = level
        .outwards()
        .take_while(|level| !matches!(level.kind, LevelKind::Role | LevelKind::Play));
    let mut folders = indexmap::IndexSet::new();
    folders.extend(
        in_role.filter_map(|level| Some(Path::new(level.position.origin()).parent()?.to_owned())),
    );
    if let Some(role) = level.current_role() {
        let folder = &role.folder;
        folders.extend([folder.join(kind), folder.join("tasks"), folder.clone()]);
    }
    folders.extend([play_folder.to_owned(), play_folder.join(kind)]);
    folders.into_iter().collect()
}

/// The file of `namespace.collection.playbook`. As in Ansible, the name may end in its extension.
pub fn playbook_in_collection(roots: &[PathBuf], full_name: &str) -> Option<PathBuf> {
    ["yml", "yaml"].into_iter().find_map(|extension| {
        let stem = full_name.strip_suffix(&format!(".{extension}"));
        let (_, path) = in_collection(roots, stem.unwrap_or(full_name), "playbooks")?;
        Some(path.with_extension(extension)).filter(|path| path.is_file())
    })
}

pub(super) fn first_file(folders: &[PathBuf], name: &str) -> Option<PathBuf> {
    let mut paths = folders.iter().map(|folder| locate(folder, name));
    paths.find(|path| path.is_file())
}

pub(super) fn listed(folders: &[PathBuf]) -> String {
    let names: Vec<_> = folders.iter().map(|path| path.to_string_lossy()).collect();
    names.join(", ")
}
