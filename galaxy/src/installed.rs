//! Finds the collections in an `ansible_collections` folder.

use std::path::{Path, PathBuf};

use winvoke_conventions::paths;

use crate::error::Result;
use crate::metadata::{self, Metadata};
use crate::name::Name;
use crate::version;

/// A collection's folder.
pub struct Installed {
    pub(crate) metadata: Metadata,
    /// Why its version is unknown.
    pub warning: Option<String>,
    pub(crate) is_damaged: bool,
    pub(crate) folder: PathBuf,
}

impl Installed {
    /// The name that its folders spell, by which plays find it.
    pub fn name(&self) -> &Name {
        &self.metadata.name
    }

    /// Its version, or `*`.
    pub fn version(&self) -> String {
        version::shown(self.metadata.version.as_ref())
    }

    fn read(name: Name, folder: PathBuf) -> Self {
        let mut metadata = Metadata {
            name,
            version: None,
            dependencies: Vec::new(),
        };
        let found = describe(&folder, &mut metadata);
        let shown = folder.display();
        let warning = match &found {
            Ok(true) => None,
            Ok(false) => Some(format!(
                "Collection at '{shown}' does not have a MANIFEST.json file, nor has it galaxy.yml: cannot detect version."
            )),
            Err(cause) => Some(format!("Collection at '{shown}' cannot be read: {cause}")),
        };
        Self {
            metadata,
            warning,
            is_damaged: found.is_err(),
            folder,
        }
    }
}

fn describe(folder: &Path, metadata: &mut Metadata) -> Result<bool> {
    let Some(info) = metadata::info_in(folder)? else {
        return Ok(false);
    };
    metadata.version = metadata::version_in(&info)?;
    // One that names a repository was met when this was installed.
    metadata.dependencies = metadata::dependencies(&info["dependencies"]).unwrap_or_default();
    Ok(true)
}

/// The collections in `root`, by name.
pub fn installed_in(root: &Path) -> Vec<Installed> {
    let mut found = Vec::new();
    for (namespace, parent) in folders_in(root) {
        for (collection, folder) in folders_in(&parent) {
            if let Ok(name) = format!("{namespace}.{collection}").parse() {
                found.push(Installed::read(name, folder));
            }
        }
    }
    found
}

pub(crate) fn folders_in(parent: &Path) -> Vec<(String, PathBuf)> {
    let mut folders = Vec::from_iter(paths::children(parent));
    folders.retain(|(name, path)| name != "__pycache__" && path.is_dir());
    folders.sort();
    folders
}
