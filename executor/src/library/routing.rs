//! A collection's `meta/runtime.yml`: redirects, deprecations and removals.

use std::path::Path;

use serde_json::Value;

use crate::Error;

/// What a collection says about one module name.
#[derive(Default)]
pub(super) struct ModuleRouting {
    pub(super) redirect: Option<String>,
    pub(super) deprecation: Option<String>,
    pub(super) tombstone: Option<String>,
    pub(super) has_action: bool,
}

pub(super) fn route(collection: &Path, module: &str) -> Result<ModuleRouting, Error> {
    let path = collection.join("meta").join("runtime.yml");
    if !path.is_file() {
        return Ok(ModuleRouting::default());
    }
    let runtime = winvoke_yaml::load_file(&path)
        .and_then(|node| node.to_json())
        .map_err(|error| {
            Error::module(
                error.to_string(),
                "fix the file, or reinstall the collection",
            )
        })?;
    let routing = &runtime["plugin_routing"];
    let entry = &routing["modules"][module];
    let redirect = entry["redirect"].as_str().map(str::to_owned);
    let has_action = entry["action_plugin"].is_string()
        || (redirect.is_none() && routing["action"][module]["redirect"].is_string());
    Ok(ModuleRouting {
        redirect,
        deprecation: notice(&entry["deprecation"]),
        tombstone: notice(&entry["tombstone"]),
        has_action,
    })
}

fn notice(entry: &Value) -> Option<String> {
    entry.is_object().then(|| {
        entry["warning_text"]
            .as_str()
            .unwrap_or_default()
            .trim()
            .to_owned()
    })
}
