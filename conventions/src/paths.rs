//! Paths on the controller: `~`, `$NAME`, `..` and the folders of collections.

use std::fs::DirEntry;
use std::path::{Component, Path, PathBuf};

const COLLECTIONS: &str = "ansible_collections";

/// Expands `~` and `~user`, as Python's `expanduser` does.
pub fn expand_home_text(path: &str) -> String {
    let Some(named) = path.strip_prefix('~') else {
        return path.to_owned();
    };
    let (user, rest) = named.split_at(named.find(std::path::is_separator).unwrap_or(named.len()));
    let home = match user {
        "" => std::env::home_dir(),
        user => homedir::home(user).ok().flatten(),
    };
    match home.map(|home| home.to_string_lossy().trim_end_matches('/').to_owned() + rest) {
        None => path.to_owned(),
        Some(expanded) if expanded.is_empty() => "/".to_owned(),
        Some(expanded) => expanded,
    }
}

pub fn expand_home(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    path.to_str()
        .map_or_else(|| path.to_owned(), |text| expand_home_text(text).into())
}

/// Also expands `$NAME`, for which `own` comes before the environment. An unset one stays as typed.
pub fn expand_text(typed: &str, own: &[(String, String)]) -> String {
    let find = |name: &str| {
        let own = own.iter().find(|(key, _)| key == name);
        own.map(|(_, value)| value.clone())
            .or_else(|| std::env::var(name).ok())
    };
    shellexpand::env_with_context_no_errors(&expand_home_text(typed), find).into_owned()
}

/// A path from a flag or a setting.
pub fn expand(typed: &str) -> PathBuf {
    expand_text(typed, &[]).into()
}

/// The folders of lists such as `PATH`.
pub fn expand_lists(lists: &[String]) -> Vec<PathBuf> {
    let folders = lists.iter().flat_map(std::env::split_paths);
    folders
        .map(|folder| expand(&folder.to_string_lossy()))
        .collect()
}

/// Starts from the current folder, if there is one.
pub fn absolute(path: impl AsRef<Path>) -> PathBuf {
    std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().to_owned())
}

/// Removes `.` and `..` without following links.
pub fn normalise(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir || !(plain.pop() || plain.has_root()) {
            plain.push(part);
        }
    }
    plain
}

/// `name` as seen from `folder`: absolute, with `~` expanded, and without `.` or `..`.
pub fn locate(folder: &Path, name: impl AsRef<Path>) -> PathBuf {
    normalise(&absolute(folder.join(expand_home(name))))
}

/// What a folder holds, as far as it can be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

/// The names and paths of those entries whose name is Unicode.
pub fn children(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    entries(folder).filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())))
}

/// The `ansible_collections` folder. People name either that or the folder that holds it.
pub fn collections_in(folder: &Path) -> PathBuf {
    match folder.ends_with(COLLECTIONS) {
        true => folder.to_owned(),
        false => folder.join(COLLECTIONS),
    }
}

/// The first installed copy of a collection, which hides all others.
pub fn find_collection(folders: &[PathBuf], namespace: &str, name: &str) -> Option<PathBuf> {
    let roots = folders.iter().map(|folder| collections_in(folder));
    roots
        .map(|root| root.join(namespace).join(name))
        .find(|folder| folder.is_dir())
}

/// The full name of the collection in which a path lies.
pub fn collection_around(path: &Path) -> Option<String> {
    let parts = Vec::from_iter(path.iter().map(|part| part.to_string_lossy()));
    let root = parts.iter().rposition(|part| part == COLLECTIONS)?;
    Some(parts.get(root + 1..root + 3)?.join("."))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_tilde_counts_only_at_the_start_and_for_a_known_user() {
        let home = std::env::home_dir().unwrap();
        assert_eq!(expand_home("~"), home);
        assert_eq!(expand_home("~/a"), home.join("a"));
        let root = homedir::home("root").unwrap().unwrap();
        assert_eq!(expand_home("~root/a"), root.join("a"));
        for kept in ["a/~/b", "~no-such-user/a", "$NO_SUCH_VARIABLE/a"] {
            assert_eq!(expand(kept), Path::new(kept));
        }
        assert_eq!(expand_text("$A/b", &[("A".into(), "~".into())]), "~/b");
    }
}
