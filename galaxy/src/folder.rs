//! A collection's folder: its source with galaxy.yml, or a built one with MANIFEST.json.

use std::path::{Path, PathBuf};

use glob::Pattern;
use serde_json::{Value, json};
use walkdir::WalkDir;
use winvoke_conventions::json_list;

use crate::error::{Error, Result, cannot};
use crate::install::{InstallEvent, Report};
use crate::installed::folders_in;
use crate::metadata::{self, FILES, GALAXY_YML, MANIFEST, Metadata};
use crate::tree::{Inside, Tree};
use crate::version;

const NEVER_BUILT: [&str; 6] = [
    GALAXY_YML,
    "galaxy.yaml",
    "*.pyc",
    "*.retry",
    "tests/output",
    FILES,
];
const TOOL_FOLDERS: [&str; 7] = [".git", ".hg", ".svn", ".bzr", "CVS", ".tox", "__pycache__"];

pub(crate) struct Folder {
    /// With no links in it.
    pub(crate) path: PathBuf,
    pub(crate) metadata: Metadata,
    info: Value,
}

impl Folder {
    /// The collection in `path`, or else those one level below it.
    pub(crate) fn find(path: &Path) -> Result<Vec<Self>> {
        if let Some(folder) = Self::open(path)? {
            return Ok(vec![folder]);
        }
        let below = folders_in(path).into_iter();
        let found: Vec<Self> = below
            .filter_map(|(_, path)| Self::open(&path).transpose())
            .collect::<Result<_>>()?;
        if found.is_empty() {
            return Err(Error::new(format!(
                "there is no {GALAXY_YML} or {MANIFEST} in it, or one level below"
            ))
            .with_hint("Name the collection's own folder."));
        }
        Ok(found)
    }

    fn open(path: &Path) -> Result<Option<Self>> {
        let path = path.canonicalize().map_err(cannot("read", path))?;
        let Some(info) = metadata::info_in(&path)? else {
            return Ok(None);
        };
        if !info["manifest"].is_null() {
            return Err(Error::new(format!(
                "the `manifest` key of {GALAXY_YML} is not supported"
            ))
            .with_hint("Run `ansible-galaxy collection build`, and install the archive."));
        }
        let metadata = Metadata::new(&info)?;
        Ok(Some(Self {
            path,
            metadata,
            info,
        }))
    }

    /// `top` must not exist. `root`, where collections are installed, may lie within this folder.
    pub(crate) fn copy(&self, top: &Path, root: &Path, report: Report<'_>) -> Result<()> {
        let is_built = self.path.join(MANIFEST).is_file();
        let ignored = if is_built { Vec::new() } else { self.ignored() };
        let root = root.canonicalize().map_err(cannot("read", root))?;
        let (mut tree, mut files) = (Tree::create(top)?, vec![listing(".", None)]);
        let walk = WalkDir::new(&self.path)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        for entry in walk.filter_entry(|entry| {
            let name = self.relative(entry.path()).unwrap_or_default();
            entry.path() != root
                && !TOOL_FOLDERS.iter().any(|it| entry.file_name() == *it)
                && !ignored.iter().any(|pattern| pattern.matches(&name))
        }) {
            let entry = entry.map_err(|error| Error::new(error.to_string()))?;
            let name = Inside::new(&self.relative(entry.path()).unwrap_or_default())?;
            let real = entry.path().canonicalize().ok();
            let inner = real.and_then(|real| self.relative(&real));
            if entry.file_type().is_dir() {
                tree.folder(&name)?;
                files.push(listing(name.as_str(), None));
            } else if let Some(inner) = inner.filter(|_| entry.path().is_dir()) {
                tree.link(&name, &("../".repeat(name.depth()) + "./" + &inner))?;
                files.push(listing(name.as_str(), None));
            } else if entry.path().is_file()
                && (!entry.path_is_symlink() || self.holds(entry.path()))
            {
                files.push(listing(
                    name.as_str(),
                    Some(tree.copy(&name, entry.path())?),
                ));
            } else {
                report(InstallEvent::Warning(format!(
                    "Skipping '{}' of {}: it is no file or folder within the collection.",
                    name.as_str(),
                    self.metadata.name
                )));
            }
        }
        if !is_built {
            let sum = write_json(&mut tree, FILES, &json!({"files": files, "format": 1}))?;
            let manifest = json!({
                "collection_info": self.collection_info(),
                "file_manifest_file": listing(FILES, Some(sum)),
                "format": 1,
            });
            write_json(&mut tree, MANIFEST, &manifest)?;
        }
        tree.finish().map(drop)
    }

    fn holds(&self, link: &Path) -> bool {
        link.canonicalize()
            .is_ok_and(|real| real.starts_with(&self.path))
    }

    fn relative(&self, path: &Path) -> Option<String> {
        let parts = path.strip_prefix(&self.path).ok()?.iter();
        Some(Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/"))
    }

    /// As with Python's `fnmatch`, `*` also matches `/`, and what is no pattern matches itself.
    fn ignored(&self) -> Vec<Pattern> {
        let name = &self.metadata.name;
        let archives = format!("{}-{}-*.tar.gz", name.namespace, name.collection);
        let own = json_list(self.info["build_ignore"].clone());
        let texts = own
            .iter()
            .filter_map(Value::as_str)
            .chain(NEVER_BUILT)
            .chain([archives.as_str()]);
        let compile = |text: &str| {
            let mut characters = Vec::from_iter(text.chars());
            characters.dedup_by(|next, last| (*next, *last) == ('*', '*'));
            Pattern::new(&String::from_iter(characters))
                .or_else(|_| Pattern::new(&Pattern::escape(text)))
                .ok()
        };
        texts.filter_map(compile).collect()
    }

    fn collection_info(&self) -> Value {
        let info = &self.info;
        json!({
            "namespace": info["namespace"],
            "name": info["name"],
            "version": version::shown(self.metadata.version.as_ref()),
            "authors": json_list(info["authors"].clone()),
            "readme": info["readme"],
            "tags": json_list(info["tags"].clone()),
            "description": info["description"],
            "license": json_list(info["license"].clone()),
            "license_file": info["license_file"],
            "dependencies": info["dependencies"].as_object().cloned().unwrap_or_default(),
            "repository": info["repository"],
            "documentation": info["documentation"],
            "homepage": info["homepage"],
            "issues": info["issues"],
        })
    }
}

/// An entry of FILES.json. A folder has no checksum.
fn listing(name: &str, sha256: Option<String>) -> Value {
    json!({
        "name": name,
        "ftype": if sha256.is_some() { "file" } else { "dir" },
        "chksum_type": sha256.as_ref().map(|_| "sha256"),
        "chksum_sha256": sha256,
        "format": 1,
    })
}

fn write_json(tree: &mut Tree, name: &str, value: &Value) -> Result<String> {
    let text = format!("{value:#}\n");
    tree.file(
        &Inside::new(name)?,
        &mut text.as_bytes(),
        text.len() as u64,
        false,
    )
}
