//! Finds `ansible.cfg`, and finds settings in it and in the environment.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use winvoke_conventions::ini::{IniDialect, IniSection};
use winvoke_conventions::paths::expand;
use winvoke_conventions::python::inside_quotes;
use winvoke_conventions::{Diagnostic, DiagnosticKind, text};

use super::value::{Setting, Written};
use crate::Result;

const FILE_NAME: &str = "ansible.cfg";

/// A setting's environment variable, and its `section.key` in the file.
#[derive(Clone, Copy)]
pub(super) struct Key<'a>(pub(super) &'a str, pub(super) &'a str);

#[derive(Clone, Default)]
pub(super) struct ConfigSource {
    pub(super) file: Option<PathBuf>,
    sections: IndexMap<String, IniSection>,
    /// False in tests, which the environment must not change.
    reads_environment: bool,
}

impl ConfigSource {
    pub(super) fn discover(warnings: &mut Vec<String>) -> Result<Self> {
        let mut source = Self {
            file: find_file(warnings),
            reads_environment: true,
            ..Self::default()
        };
        if let Some(path) = &source.file {
            source.sections = read_ini(path, warnings)?;
        }
        Ok(source)
    }

    /// As in Ansible, any of the variables wins over the file.
    pub(super) fn find(&self, keys: &[Key]) -> Option<Written<'_>> {
        let mut variables = keys.iter().filter(|_| self.reads_environment);
        let set = variables.find_map(|Key(name, _)| {
            Some(Written {
                text: variable(name)?,
                origin: (*name).to_owned(),
                base: Path::new(""),
            })
        });
        set.or_else(|| keys.iter().find_map(|Key(_, name)| self.in_file(name)))
    }

    fn in_file(&self, name: &str) -> Option<Written<'_>> {
        let ((section, key), file) = name.rsplit_once('.').zip(self.file.as_deref())?;
        let entry = self.sections.get(section)?.get(key)?;
        let value = entry.value.as_deref().filter(|value| !value.is_empty())?;
        Some(Written {
            text: inside_quotes(value).unwrap_or(value).to_owned(),
            origin: format!("{}:{}: {key}", file.display(), entry.line),
            base: file.parent()?,
        })
    }

    pub(super) fn get<T: Setting>(&self, keys: &[Key]) -> Result<Option<T>> {
        let read = |written: Written| {
            if written.text.contains(char::REPLACEMENT_CHARACTER) {
                let cause = format!("{} is not valid UTF-8", written.origin);
                return Err(invalid(cause, "Save the file as UTF-8."));
            }
            T::read(&written).ok_or_else(|| {
                let Written { origin, text, .. } = &written;
                let hint = format!("Set it to {}.", T::expected());
                invalid(format!("{origin} has the invalid value '{text}'"), hint)
            })
        };
        self.find(keys).map(read).transpose()
    }
}

pub(super) fn invalid(cause: String, hint: impl Into<String>) -> Diagnostic {
    Diagnostic::new(cause)
        .with_hint(hint)
        .of_kind(DiagnosticKind::Setting)
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|text| !text.is_empty())
}

fn find_file(warnings: &mut Vec<String>) -> Option<PathBuf> {
    if let Some(named) = variable("ANSIBLE_CONFIG") {
        let path = expand(&named);
        let path = if path.is_dir() {
            path.join(FILE_NAME)
        } else {
            path
        };
        if path.exists() {
            return std::path::absolute(path).ok();
        }
        warnings.push(format!(
            "Ignoring ANSIBLE_CONFIG: {} does not exist",
            path.display()
        ));
    }
    if let Some(folder) = std::env::current_dir()
        .ok()
        .filter(|dir| dir.join(FILE_NAME).is_file())
    {
        if !is_world_writable(&folder) {
            return Some(folder.join(FILE_NAME));
        }
        warnings.push(format!(
            "Ignoring {FILE_NAME} in {}, a world writable directory. \
             To use it, run `chmod o-w` on the directory or set ANSIBLE_CONFIG.",
            folder.display()
        ));
    }
    [expand("~/.ansible.cfg"), "/etc/ansible/ansible.cfg".into()]
        .into_iter()
        .find(|path| path.is_file())
}

#[cfg(unix)]
fn is_world_writable(folder: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    folder
        .metadata()
        .is_ok_and(|metadata| metadata.permissions().mode() & 0o002 != 0)
}

#[cfg(not(unix))]
fn is_world_writable(_: &Path) -> bool {
    false
}

fn read_ini(path: &Path, warnings: &mut Vec<String>) -> Result<IndexMap<String, IniSection>> {
    let file = path.display();
    let decoded = text::read(path, text::MIB).map_err(|error| {
        let hint = "Correct the file, or name another in ANSIBLE_CONFIG.";
        invalid(format!("Cannot read {file}: {error}"), hint)
    })?;
    let dialect = IniDialect {
        is_config: true,
        ..IniDialect::default()
    };
    let sections = dialect.parse(&decoded.text).map_err(|error| {
        let hint = "Each setting is one `key = value` line under a heading such as [defaults].";
        invalid(format!("{file}:{}: {}", error.line, error.problem), hint)
    })?;
    for entry in sections.values().flat_map(IniSection::values) {
        let (value, line) = (entry.value.as_deref().unwrap_or_default(), entry.line);
        if !value.starts_with(['"', '\'']) && [" #", "\t#"].iter().any(|it| value.contains(it)) {
            warnings.push(format!(
                "{file}:{line}: the `#` and what follows are part of the value. After a value, start a comment with `;`."
            ));
        }
    }
    Ok(sections)
}
