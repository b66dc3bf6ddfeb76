//! Where a relative path leads.

use std::path::{Path, PathBuf};

use winvoke_conventions::paths;

use crate::{Error, Result, Scope};

/// The folders in which a task looks for files.
pub(super) struct FileSearch {
    /// `ansible_search_path`, or else the role's folder.
    pub(super) folders: Vec<PathBuf>,
    /// The playbook's folder, or else the current one.
    pub(super) base: PathBuf,
}

impl FileSearch {
    pub(super) fn new(scope: &Scope) -> Self {
        let folder = |name| Some(PathBuf::from(scope.0.get(name)?.as_str()?));
        let listed = scope.0.get("ansible_search_path");
        let folders = match listed.and_then(|listed| listed.as_items()) {
            Some(items) => {
                Vec::from_iter(items.iter().filter_map(|one| one.as_str()).map(Into::into))
            }
            None => Vec::from_iter(folder("role_path")),
        };
        let base = folder("playbook_dir").or_else(|| std::env::current_dir().ok());
        Self {
            folders,
            base: base.unwrap_or_default(),
        }
    }

    /// Looks in each folder's `subfolder`, such as `files`, and then in the folder itself.
    pub(super) fn find(&self, subfolder: &str, name: &str) -> Option<PathBuf> {
        if name.starts_with(['~', '/']) {
            return Some(self.in_base(name)).filter(|path| path.exists());
        }
        let named_already = Path::new(name).starts_with(subfolder);
        let roots = self.folders.iter().chain([&self.base]);
        roots
            .flat_map(|root| {
                [
                    (!named_already).then(|| root.join(subfolder)),
                    Some(root.clone()),
                ]
            })
            .flatten()
            .map(|folder| folder.join(name))
            .find(|path| path.exists())
    }

    pub(super) fn need(&self, subfolder: &str, name: &str) -> Result<PathBuf> {
        self.find(subfolder, name).ok_or_else(|| {
            Error::new(format!("the file '{name}' was not found")).with_hint(format!(
                "put it in '{subfolder}' in the role or beside the playbook, or give its full path"
            ))
        })
    }

    /// The path from the playbook's folder, with `~` expanded.
    pub(super) fn in_base(&self, name: &str) -> PathBuf {
        paths::locate(&self.base, name)
    }
}
