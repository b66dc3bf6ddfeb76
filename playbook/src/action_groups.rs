//! The `group/` names of `module_defaults`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::Value as Json;
use winvoke_conventions::{lock, paths};

use crate::{Error, Result};

/// Whether a collection's `action_groups` put the action in the group.
pub(crate) fn is_in_group(roots: &[PathBuf], action: &str, group: &str) -> Result<bool> {
    let [namespace, owner, name] = group.splitn(3, '.').collect::<Vec<_>>()[..] else {
        return Err(Error::new(format!(
            "could not resolve the module_defaults group {group}"
        ))
        .with_hint("write it in full: group/NAMESPACE.COLLECTION.NAME"));
    };
    let (mut pending, mut seen) = (
        vec![(namespace.to_owned(), owner.to_owned(), name.to_owned())],
        Vec::new(),
    );

    while let Some(next) = pending.pop() {
        if seen.contains(&next) {
            continue;
        }
        let (namespace, owner, name) = &next;
        let folder = paths::find_collection(roots, namespace, owner);
        let runtime = (folder.map(|folder| folder.join("meta/runtime.yml")))
            .filter(|file| file.is_file())
            .map(|file| runtime(&file))
            .transpose()?;
        let runtime = runtime.unwrap_or_default();
        let Some(members) = runtime["action_groups"][name].as_array() else {
            return Err(Error::new(format!(
                "could not resolve the module_defaults group {group}"
            ))
            .with_hint("install its collection, and see action_groups in meta/runtime.yml"));
        };
        let full = |name: &str| {
            if name.contains('.') {
                name.to_owned()
            } else {
                format!("{namespace}.{owner}.{name}")
            }
        };
        for member in members {
            if member
                .as_str()
                .is_some_and(|member| member == action || full(member) == action)
            {
                return Ok(true);
            }
            let extended = &member["metadata"]["extend_group"];
            let extended = extended
                .as_array()
                .map_or(std::slice::from_ref(extended), |all| all);
            for other in extended.iter().filter_map(|other| other.as_str()) {
                if let [namespace, owner, name] = full(other).splitn(3, '.').collect::<Vec<_>>()[..]
                {
                    pending.push((namespace.into(), owner.into(), name.into()));
                }
            }
        }
        seen.push(next);
    }
    Ok(false)
}

fn runtime(file: &Path) -> Result<Arc<Json>> {
    static READ: LazyLock<Mutex<HashMap<PathBuf, Arc<Json>>>> = LazyLock::new(Mutex::default);
    if let Some(known) = lock(&READ).get(file) {
        return Ok(Arc::clone(known));
    }
    let content = Arc::new(winvoke_yaml::load_file(file)?.to_json_lossy());
    lock(&READ).insert(file.to_owned(), Arc::clone(&content));
    Ok(content)
}
