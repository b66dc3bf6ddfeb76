//! The `attribute` argument that many filters take.

use crate::call::PluginCall;
use crate::{Result, Value, python};

/// The keys that lead from an item to one of its members, as in `disks.0.size`.
pub(in crate::filters) struct Path {
    keys: Vec<Value>,
    default: Option<Value>,
}

impl Path {
    /// Without an attribute, it leads to the item itself.
    pub(in crate::filters) fn new(attribute: Option<Value>) -> Self {
        let key = |part: &str| match part.parse::<i128>() {
            Ok(index) if !part.starts_with(['+', '-']) => index.into(),
            _ => part.into(),
        };
        let keys = match attribute {
            None | Some(Value::None) => Vec::new(),
            Some(Value::Str(text)) => text.split('.').map(key).collect(),
            Some(other) => vec![other],
        };
        Self {
            keys,
            default: None,
        }
    }

    /// `default` stands in for each step that is undefined, unless it is `none`.
    pub(super) fn or(self, default: Option<Value>) -> Self {
        let default = super::given(default);
        Self { default, ..self }
    }

    /// The member, or a marker.
    pub(in crate::filters) fn follow(&self, item: &Value, call: &PluginCall<'_>) -> Value {
        self.keys.iter().fold(item.clone(), |item, key| {
            match (call.context.item(&item, key), &self.default) {
                (member, Some(default)) if member.is_undefined() => default.clone(),
                (member, _) => member,
            }
        })
    }
}

/// What a value is compared by.
pub(in crate::filters) fn fold_case(value: Value, case_sensitive: bool) -> Value {
    match value {
        Value::Str(text) if !case_sensitive => text.to_lowercase().into(),
        other => other,
    }
}

pub(super) fn attr(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [name] = call.need(["name"])?;
    let text = name.need_str()?;
    if input.as_map().is_some() && !python::has_method(input, text) {
        let cause = "a dict's keys are not attributes; write dict[key] instead of 'attr'";
        return Ok(Value::undefined(cause));
    }
    Ok(call.context.item(input, &name))
}
