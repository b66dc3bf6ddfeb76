//! The text that the option `content` stands for.

use serde_json::Value;
use winvoke_conventions::python::JsonStyle;

/// A list or mapping becomes JSON laid out as Ansible's, so that either leaves the other's file alone.
pub(super) fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        other => JsonStyle::DEFAULT.write(other),
    }
}
