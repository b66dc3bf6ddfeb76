//! A task that names every option, to paste into a playbook.

use serde_json::Value;
use winvoke_conventions::names;

use super::markup::paragraphs;
use super::{sorted, wrap};

const COMMENT_COLUMN: usize = 29;

pub(super) fn render(module: &Value, width: usize) -> String {
    let doc = &module["doc"];
    let summary = paragraphs(&doc["short_description"]).join(" ");
    let name = doc["plugin_name"].as_str().unwrap_or_default();
    let name = names::legacy(name);
    let mut task = format!("- name: {}\n  {name}:\n", as_scalar(summary));
    for (option, details) in sorted(&doc["options"]) {
        let mut comment = paragraphs(&details["description"]);
        if details["required"] == true {
            comment.insert(0, "(required)".into());
        }
        let [first, rest] = [format!("    {option}: "), String::new()]
            .map(|start| format!("{start:COMMENT_COLUMN$}# "));
        task += &wrap(&comment.join(" "), width, &first, &rest);
    }
    task
}

/// Quotes text that YAML would otherwise read as something else.
fn as_scalar(text: String) -> String {
    match winvoke_yaml::load_str(&text, "") {
        Ok(read) if read.as_str() == Some(&text) => text,
        _ => Value::String(text).to_string(),
    }
}
