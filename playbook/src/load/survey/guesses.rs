//! The files that a name with a template in it could stand for.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::{paths, pattern};

/// Folders below the one in which a name is looked for.
pub(super) const MOST_DEPTH: usize = 4;

static PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{%.*%\}|\{\{.*?\}\}"));

/// Matches the end of a path.
pub(super) struct NamePattern {
    ending: Option<Regex>,
    names_folder: bool,
}

impl NamePattern {
    pub(super) fn of(name: &str) -> Self {
        // What leads to the file is covered by the folders that are searched.
        let name = name
            .rsplit("../")
            .next()
            .unwrap_or(name)
            .trim()
            .trim_start_matches("./");
        let parts = Vec::from_iter(PART.split(name));
        let escaped = Vec::from_iter(parts.iter().map(|part| regex::escape(part)));
        Self {
            ending: Regex::new(&format!("(^|/){}$", escaped.join(".*"))).ok(),
            names_folder: parts.iter().any(|part| part.contains('/')),
        }
    }

    pub(super) fn matches(&self, path: &Path) -> bool {
        (self.ending.as_ref()).is_none_or(|ending| ending.is_match(&path.to_string_lossy()))
    }

    /// Below `roots`, such as a project's or a role's own folder, only a name with a folder in it leads.
    pub(super) fn files(&self, folders: &[PathBuf], roots: &[&Path]) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for folder in folders {
            let is_flat = roots.contains(&folder.as_path()) && !self.names_folder;
            walk(folder, if is_flat { 0 } else { MOST_DEPTH }, &mut files);
        }
        files.retain(|file| self.matches(file));
        files.sort();
        files.dedup();
        files
    }
}

pub(super) fn walk(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) {
    for (name, path) in paths::children(folder).filter(|(name, _)| !name.starts_with('.')) {
        let is_foreign = name == "ansible_collections" || path.join("pyvenv.cfg").exists();
        match path.is_dir() {
            true if depth > 0 && !is_foreign => walk(&path, depth - 1, files),
            true => {}
            false => files.push(path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::NamePattern;

    #[test]
    fn a_template_stands_for_any_text() {
        for (name, path, fits) in [
            ("setup-{{ os }}.yml", "/r/tasks/setup-a.yml", true),
            ("setup-{{ os }}.yml", "/r/tasks/my-setup-a.yml", false),
            ("{{ role_path }}/tasks/a.yml", "/r/tasks/a.yml", true),
            (
                "{{ playbook_dir }}/../shared/{{ x }}.yml",
                "/shared/b.yml",
                true,
            ),
            ("{% if x %}a{% else %}b{% endif %}.yml", "/r/b.yml", true),
            ("{{ x }}.yml", "/r/axyml", false),
        ] {
            assert_eq!(
                NamePattern::of(name).matches(path.as_ref()),
                fits,
                "{name} {path}"
            );
        }
    }
}
