//! Reads `requirements.yml`.

use std::path::Path;

use winvoke_yaml::{Document, Node, Value};

use crate::error::{Error, Result};
use crate::requirement::Requirement;

const KEYS: [&str; 5] = ["name", "version", "source", "type", "signatures"];
const SHAPE: &str =
    "Write `collections:`, and under it a list of names or of entries with `name` and `version`.";

/// The collections of a requirements file.
#[non_exhaustive]
pub struct RequirementsFile {
    /// In the file's order.
    pub collections: Vec<Requirement>,
    /// What was left out, each with its position.
    pub warnings: Vec<String>,
    /// The position of an entry's `signatures`, if any has some.
    pub signatures: Option<String>,
}

fn fault(node: &Node, cause: impl Into<String>) -> Error {
    Error::new(cause).concerning(node.position())
}

impl RequirementsFile {
    /// Reads the file. Paths in it start from the current folder, as in Ansible.
    pub fn read(path: &Path) -> Result<Self> {
        let Document { root, warnings, .. } = Document::read(path)?;
        let mut file = Self {
            collections: Vec::new(),
            warnings,
            signatures: None,
        };
        let Some(sections) = root.as_mapping() else {
            let found = root.value().kind();
            let cause = format!("expected the key 'collections', but found {found}");
            return Err(fault(&root, cause).with_hint(SHAPE));
        };
        for (key, section) in sections.iter() {
            let is_empty = section.is_null() || section.as_sequence().is_some_and(<[_]>::is_empty);
            match key.as_str() {
                Some("roles" | "collections") if is_empty => {}
                Some("roles") => file.warnings.push(format!(
                    "{}: roles are not installed. Use `ansible-galaxy role install` for them.",
                    key.position()
                )),
                Some("collections") => {
                    let entries = section.as_sequence();
                    for entry in
                        entries.ok_or_else(|| fault(section, "expected a list").with_hint(SHAPE))?
                    {
                        file.add(entry)?;
                    }
                }
                _ => {
                    return Err(
                        fault(key, "expected only 'collections' and 'roles'").with_hint(SHAPE)
                    );
                }
            }
        }
        Ok(file)
    }

    fn add(&mut self, entry: &Node) -> Result<()> {
        let requirement = if let Some(text) = entry.as_str() {
            Requirement::parse(text)
        } else {
            self.review(entry)?;
            let kind = text(entry, "type")?;
            let (name, source) = (text(entry, "name")?, text(entry, "source")?);
            let version = text(entry, "version")?;
            // With another type, `source` is the place and `name` only a label.
            let (what, server) = match (name, source) {
                (Some(name), source)
                    if source.is_none() || kind.as_deref().is_none_or(|it| it == "galaxy") =>
                {
                    (name, source)
                }
                (_, Some(source)) => (source, None),
                _ => return Err(fault(entry, "this entry has no 'name'").with_hint(SHAPE)),
            };
            Requirement::new(
                &what,
                kind.as_deref(),
                version.as_deref(),
                server.as_deref(),
            )
        };
        self.collections
            .push(requirement.map_err(|error| error.concerning(entry.position()))?);
        Ok(())
    }

    fn review(&mut self, entry: &Node) -> Result<()> {
        let Some(fields) = entry.as_mapping() else {
            let cause = format!(
                "expected a name or an entry, but found {}",
                entry.value().kind()
            );
            return Err(fault(entry, cause).with_hint(SHAPE));
        };
        for (key, value) in fields.iter() {
            let name = key.as_str().unwrap_or_default();
            let is_empty = value.is_null() || value.as_sequence().is_some_and(<[_]>::is_empty);
            if name == "signatures" && !is_empty {
                self.signatures = Some(format!("{}: signatures", key.position()));
            } else if !KEYS.contains(&name) {
                // `Version: 1.0.0` would otherwise install the newest.
                if let Some(meant) = KEYS.iter().find(|it| it.eq_ignore_ascii_case(name.trim())) {
                    return Err(fault(key, format!("'{name}' is not a key"))
                        .with_hint(format!("Write `{meant}`.")));
                }
                self.warnings.push(format!(
                    "{}: '{name}' has no effect. The keys are {}.",
                    key.position(),
                    KEYS.join(", ")
                ));
            }
        }
        Ok(())
    }
}

fn text(entry: &Node, key: &str) -> Result<Option<String>> {
    let Some(node) = entry.get(key) else {
        return Ok(None);
    };
    match node.value() {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.trim().to_owned()).filter(|it| !it.is_empty())),
        // YAML has already turned 1.10 into 1.1.
        other => Err(fault(
            node,
            format!("'{key}' must be text, but is {}", other.kind()),
        )
        .with_hint("Put it in quotes.")),
    }
}
