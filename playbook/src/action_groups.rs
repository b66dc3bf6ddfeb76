//! The `group/` names of `module_defaults`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::Value as Json;
use winvoke_conventions::{json_items, lock, paths};

use crate::{Error, Result};

/// Whether a collection's `action_groups` put the action in the group.
pub(crate) fn is_in_group(roots: &[PathBuf], action: &str, group: &str) -> Result<bool> {
    let unresolved = |hint| {
        let cause = format!("could not resolve the module_defaults group {group}");
        Error::new(cause).with_hint(hint)
    };
    if group.matches('.').count() < 2 {
        return Err(unresolved(
            "write it in full: group/NAMESPACE.COLLECTION.NAME",
        ));
    }
    let (mut pending, mut seen) = (vec![group.to_owned()], HashSet::new());
    while let Some(next) = pending.pop() {
        let [namespace, owner, name] = next.splitn(3, '.').collect::<Vec<_>>()[..] else {
            continue;
        };
        if !seen.insert(next.clone()) {
            continue;
        }
        let folder = paths::find_collection(roots, namespace, owner);
        let runtime = (folder.map(|folder| folder.join("meta/runtime.yml")))
            .filter(|file| file.is_file())
            .map(|file| runtime(&file))
            .transpose()?;
        let runtime = runtime.unwrap_or_default();
        let members = runtime["action_groups"][name].as_array().ok_or_else(|| {
            unresolved("install its collection, and see action_groups in meta/runtime.yml")
        })?;
        let full = |name: &str| match name.contains('.') {
            true => name.to_owned(),
            false => format!("{namespace}.{owner}.{name}"),
        };
        for member in members {
            if member
                .as_str()
                .is_some_and(|member| member == action || full(member) == action)
            {
                return Ok(true);
            }
            let extended = json_items(&member["metadata"]["extend_group"]);
            pending.extend(extended.iter().filter_map(Json::as_str).map(full));
        }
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
