//! What the runners on the controller share.

use std::path::PathBuf;

use serde_json::{Map, Value as Json};
use winvoke_conventions::json_items;
use winvoke_executor::{Task, TaskResult};
use winvoke_template::Value;

pub(super) fn object(values: Json) -> Map<String, Json> {
    serde_json::from_value(values).unwrap_or_default()
}

pub(super) fn result(values: Json) -> TaskResult {
    TaskResult::new(object(values))
}

/// The playbook's, in which relative paths start.
pub(super) fn folder(task: &Task) -> PathBuf {
    task.search_path
        .last()
        .cloned()
        .unwrap_or_else(|| ".".into())
}

/// A list's items, or else the value alone, as Python would print each.
pub(super) fn texts(value: &Json) -> Vec<String> {
    let items = json_items(value);
    let texts = items.iter().map(|item| Value::from_json(item).to_text());
    texts.map(Result::unwrap_or_default).collect()
}
