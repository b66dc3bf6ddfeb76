//! YAML text as data. Its strings are never templates.

use crate::call::PluginCall;
use crate::{Error, Result, Value};

pub(super) fn from_yaml(value: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    let Some(text) = value.as_str() else {
        return Ok(value.clone());
    };
    match documents(text)?.as_slice() {
        [] => Ok(Value::None),
        [only] => Ok(only.clone()),
        _ => {
            Err(Error::new("the text holds several YAML documents").with_hint("use from_yaml_all"))
        }
    }
}

pub(super) fn from_yaml_all(value: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    Ok(match value {
        Value::Str(text) => documents(text)?.into(),
        Value::None => Vec::new().into(),
        other => other.clone(),
    })
}

fn documents(text: &str) -> Result<Vec<Value>> {
    let nodes = winvoke_yaml::load_stream(text, "its input")
        .map_err(|error| Error::new(error.to_string()))?;
    Ok(nodes.iter().map(Value::from_untrusted_node).collect())
}
