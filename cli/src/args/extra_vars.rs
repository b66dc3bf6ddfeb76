//! `-e`: `key=value` pairs, inline YAML or JSON, or `@file`.

use indexmap::IndexMap;
use winvoke_yaml::{Document, Node, Position, Vault};

use super::{FREE_FORM, pairs, pairs_failure};
use crate::failure::{Failure, Result};
use winvoke_conventions::paths;

#[derive(Debug, Default)]
pub(crate) struct ExtraVars {
    pub(crate) values: IndexMap<String, Node>,
    pub(crate) warnings: Vec<String>,
    merges_hashes: bool,
}

/// Merges every `-e`. A later one replaces whole variables, unless `merges_hashes`.
pub(crate) fn extra_vars(
    options: &[String],
    vault: &Vault,
    merges_hashes: bool,
) -> Result<ExtraVars> {
    let mut merged = ExtraVars {
        merges_hashes,
        ..ExtraVars::default()
    };
    for option in options {
        if let Some(file) = option.strip_prefix('@') {
            merged.add(vault.load(&paths::expand(file)), file)?;
        } else if option.trim_start().starts_with(['{', '[']) {
            merged.add(Document::parse(option, "-e"), "-e")?;
        } else {
            let parsed = pairs::parse_pairs(option).map_err(|error| pairs_failure("-e", error))?;
            let mut values = IndexMap::<_, _>::from_iter(parsed.pairs);
            let stray = parsed.free_form.or(values.shift_remove(FREE_FORM));
            if stray.is_some_and(|text| !text.trim().is_empty()) {
                if option.starts_with(['/', '.']) {
                    return Err(Failure::usage("-e was given what looks like a path")
                        .hint("To read variables from a file, write -e @FILE."));
                }
                merged.warnings.push(
                    "Ignoring words of -e that are not key=value. \
                     Quote a value that has spaces, and put @ before a file's name."
                        .into(),
                );
            }
            for (name, text) in values {
                let text = winvoke_yaml::Value::String(text.into());
                merged
                    .values
                    .insert(name, Node::new(text, Position::new("-e", 1, 1)));
            }
            merged.warnings.extend(parsed.warnings);
        }
    }
    Ok(merged)
}

/// `None` unless both are mappings.
fn merged_mappings(weaker: &Node, stronger: &Node) -> Option<Node> {
    let mut result = weaker.as_mapping()?.clone();
    for (key, value) in stronger.as_mapping()?.iter() {
        let earlier = result.insert(key.clone(), value.clone()).ok()?;
        if let Some(both) = earlier.and_then(|earlier| merged_mappings(&earlier, value)) {
            result.insert(key.clone(), both).ok()?;
        }
    }
    Some(Node::new(
        winvoke_yaml::Value::Mapping(result.into()),
        stronger.position().clone(),
    ))
}

impl ExtraVars {
    fn add(&mut self, loaded: Result<Document, winvoke_yaml::Error>, origin: &str) -> Result<()> {
        let document = loaded.map_err(|error| {
            Failure::error(format!("Cannot read extra variables: {error}"))
                .hint_if_any(error.hint())
        })?;
        let variables = document.root.as_mapping().ok_or_else(|| {
            Failure::usage(format!("{origin}: extra variables must be a mapping"),
            )
            .hint(match document.root.as_str() {
 Some(text) if text.contains("$ANSIBLE_VAULT;") => "An encrypted file must start with $ANSIBLE_VAULT: remove whatever is before it.",
 _ => "Write them as `name: value` or as a JSON object.",
})
        })?;
        for (name, value) in variables.iter() {
            let name = name.to_key();
            let earlier = self.values.get(&name).filter(|_| self.merges_hashes);
            let value = earlier
                .and_then(|earlier| merged_mappings(earlier, value))
                .unwrap_or_else(|| value.clone());
            self.values.insert(name, value);
        }
        self.warnings.extend(document.warnings);
        Ok(())
    }
}
