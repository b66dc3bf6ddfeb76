//! `extends_documentation_fragment`: text that several modules share.

use std::path::PathBuf;

use serde_json::{Map, Value};
use winvoke_conventions::json_list;

use super::{EXTENSIONS, Sections, credit_versions};
use crate::Error;
use crate::library::{SearchPaths, lookup};

pub(super) fn extend(
    paths: &SearchPaths,
    doc: &mut Map<String, Value>,
    warnings: &mut Vec<String>,
) -> Result<(), Error> {
    let names = doc.remove("extends_documentation_fragment");
    for name in names.into_iter().flat_map(json_list) {
        let name = name.as_str().unwrap_or_default().trim();
        match load(paths, name)? {
            // An option's or attribute's own keys are the last level that is merged.
            Some(fragment) => add_missing(doc, fragment, 2),
            None => warnings.push(format!(
                "The documentation fragment `{name}` was not found, so its part is missing. \
                 Install the collection, or the Ansible, that has it."
            )),
        }
    }
    Ok(())
}

/// A name is `[namespace.collection.]file[.section]`.
fn load(paths: &SearchPaths, name: &str) -> Result<Option<Map<String, Value>>, Error> {
    if !lookup::is_dotted_name(name) {
        return Ok(None);
    }
    let parts: Vec<_> = name.split('.').collect();
    let (home, rest) = match parts[..] {
        [namespace, collection, _, ..] => ((namespace, collection), &parts[2..]),
        _ => (("ansible", "builtin"), &parts[..]),
    };
    let readings = [(rest, "DOCUMENTATION")]
        .into_iter()
        .chain(rest.split_last().map(|(section, file)| (file, *section)));
    for (file, section) in readings {
        if let Some(file) = find_file(paths, home, &file.join("/")) {
            let mut fragment = Sections::read(&file)?.mapping(&section.to_uppercase())?;
            if let Some(fragment) = &mut fragment {
                credit_versions(fragment, &format!("{}.{}", home.0, home.1));
            }
            return Ok(fragment);
        }
    }
    Ok(None)
}

fn find_file(paths: &SearchPaths, home: (&str, &str), stem: &str) -> Option<PathBuf> {
    let packages: Vec<PathBuf> = match home {
        // Ansible itself is a neighbour of the `ansible_collections` among Python's packages.
        ("ansible", "builtin" | "legacy") => {
            let roots = paths.collections.iter();
            roots.map(|root| root.join("ansible")).collect()
        }
        (namespace, name) => paths.collection(namespace, name).into_iter().collect(),
    };
    packages
        .iter()
        .flat_map(|package| {
            EXTENSIONS
                .map(|extension| package.join(format!("plugins/doc_fragments/{stem}.{extension}")))
        })
        .find(|file| file.is_file())
}

/// What the module says itself wins. Top-level lists, such as `notes`, are joined.
fn add_missing(own: &mut Map<String, Value>, fragment: Map<String, Value>, levels: u8) {
    for (key, shared) in fragment {
        match (own.get_mut(&key), shared) {
            (None | Some(Value::Null), shared) => drop(own.insert(key, shared)),
            (Some(Value::Object(own)), Value::Object(shared)) if levels > 0 => {
                add_missing(own, shared, levels - 1);
            }
            (Some(own), Value::Array(shared)) if levels == 2 => {
                let mut joined = json_list(own.take());
                joined.extend(shared);
                *own = joined.into();
            }
            _ => {}
        }
    }
}
