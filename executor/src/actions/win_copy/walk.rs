//! Lists a tree on the controller.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::names::{self, Taken};
use super::source::{CopySource, unreadable};
use crate::Error;

/// Links can make a small tree unfold without bound.
const MOST_ENTRIES: usize = 500_000;

/// A file or folder to be copied.
pub(super) struct Item {
    /// Where it goes below `dest`, with `/` between names.
    pub(super) relative: String,
    /// Nothing for a folder.
    pub(super) source: Option<CopySource>,
}

/// A folder of the controller, and how to read it.
pub(super) struct SourceTree {
    pub(super) root: PathBuf,
    /// Copy the folder itself, and not only what is in it.
    pub(super) with_root: bool,
    pub(super) follow_links: bool,
    pub(super) decrypt_for: Option<crate::Task>,
}

impl SourceTree {
    /// Each folder comes before its contents. Links that loop, or are not followed, are left out.
    pub(super) fn items(&self) -> Result<Vec<Item>, Error> {
        let base = self.root.parent().filter(|_| self.with_root);
        let base = base.unwrap_or(&self.root);
        let walk = WalkDir::new(&self.root).follow_links(self.follow_links);
        let walk = walk.sort_by_file_name().into_iter();
        let wanted = |entry: &DirEntry| {
            entry.depth() == 0
                || !entry.path_is_symlink()
                || (self.follow_links && !leads_upwards(entry.path()))
        };
        let (mut items, mut taken) = (Vec::new(), Taken::default());
        for entry in walk.filter_entry(wanted) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => match error.io_error() {
                    Some(why) => return Err(unreadable(error.path().unwrap_or(&self.root), why)),
                    None => continue,
                },
            };
            let path = entry.path();
            let relative = path.strip_prefix(base).unwrap_or(path);
            if relative.as_os_str().is_empty() {
                continue;
            }
            if items.len() == MOST_ENTRIES {
                let root = self.root.display();
                return Err(Error::task(
                    format!("'{root}' holds over {MOST_ENTRIES} files and folders"),
                    "copy it in parts, or as an archive",
                ));
            }
            stored_name(path)?;
            let names: Vec<_> = relative.iter().map(|name| name.to_string_lossy()).collect();
            let relative = names.join("/");
            taken.claim(&relative)?;
            let source =
                (!path.is_dir()).then(|| CopySource::open(path, self.decrypt_for.as_ref()));
            let source = source.transpose()?;
            items.push(Item { relative, source });
        }
        // Ansible makes nothing for a source that is wholly empty.
        if self.with_root && items.len() == 1 {
            items.clear();
        }
        Ok(items)
    }
}

/// Whether a link leads to a folder that holds it, which may be above the tree's root.
fn leads_upwards(link: &Path) -> bool {
    match (link.canonicalize(), link.parent().map(Path::canonicalize)) {
        (Ok(target), Some(Ok(folder))) => folder.starts_with(target),
        _ => false,
    }
}

fn stored_name(path: &Path) -> Result<(), Error> {
    let shown = path.to_string_lossy();
    let name = path.file_name().unwrap_or_default().to_str();
    let name = name.ok_or_else(|| {
        Error::task(
            format!("Windows cannot hold '{shown}': its name is not UTF-8"),
            "rename it; nothing was copied",
        )
    })?;
    names::check(name, &shown)
}
