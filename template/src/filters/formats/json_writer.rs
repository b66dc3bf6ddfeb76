//! JSON as Python's `json.dumps` writes it.

use indexmap::IndexMap;
use winvoke_conventions::python::{JsonStyle, JsonWriter};

use super::deeper;
use crate::call::{PluginCall, unexpected_keyword};
use crate::engine::check_size;
use crate::{Error, Map, Result, Value, python};

pub(super) fn to_json(value: &Value, call: &mut PluginCall<'_>) -> Result {
    let [profile] = call.bind_some(["profile"], 0)?;
    if profile.is_some() && call.named.contains_key("vault_to_text") {
        return Err(Error::new("it takes either profile or vault_to_text"));
    }
    if profile.is_some_and(|name| !name.is_none() && name.as_str() != Some("tagless")) {
        return Err(Error::new("the only profile is 'tagless'"));
    }
    dump(value, call)
}

pub(super) fn to_nice_json(value: &Value, call: &mut PluginCall<'_>) -> Result {
    let [indent, sort_keys] = call.bind_some(["indent", "sort_keys"], 0)?;
    call.named.extend([
        ("indent".into(), indent.unwrap_or(4.into())),
        ("sort_keys".into(), sort_keys.unwrap_or(true.into())),
        ("separators".into(), Value::from_iter([",", ": "])),
    ]);
    to_json(value, call)
}

/// Without spaces, as JMESPath's `to_string` gives it.
pub(super) fn compact(value: &Value) -> Result {
    let style = JsonStyle {
        comma: ",",
        colon: ":",
        ..JsonStyle::DEFAULT
    };
    JsonDump::text(value, style, true)
}

fn dump(value: &Value, call: &mut PluginCall<'_>) -> Result {
    if !call.positional.is_empty() {
        return Err(Error::new("its options must be given by name"));
    }
    let (mut style, mut allow_nan) = (JsonStyle::DEFAULT, true);
    let (mut indent, mut separators) = (None, None);
    for (name, option) in &call.named {
        match name.as_str() {
            "indent" => {
                indent = match option {
                    Value::None => None,
                    Value::Str(text) => Some(text.to_string()),
                    width => Some(" ".repeat(check_size(width.need_int()?.max(0) as u128)?)),
                }
            }
            "separators" if !option.is_none() => separators = Some(option.iterate()?),
            "sort_keys" => style.sort_keys = option.is_true()?,
            "ensure_ascii" => style.ensure_ascii = option.is_true()?,
            "allow_nan" => allow_nan = option.is_true()?,
            // Ansible accepts these, and they change nothing.
            "separators" | "skipkeys" | "check_circular" | "vault_to_text"
            | "preprocess_unsafe" => {}
            _ => return Err(unexpected_keyword(name)),
        }
    }
    style.indent = indent.as_deref();
    (style.comma, style.colon) = match separators.as_deref().map(Vec::as_slice) {
        Some([comma, colon]) => (comma.need_str()?, colon.need_str()?),
        Some(_) => return Err(Error::new("'separators' must be two strings")),
        None if indent.is_some() => (",", ": "),
        None => (", ", ": "),
    };
    JsonDump::text(value, style, allow_nan)
}

struct JsonDump<'a> {
    json: JsonWriter<'a>,
    allow_nan: bool,
}

impl<'a> JsonDump<'a> {
    fn text(value: &Value, style: JsonStyle<'a>, allow_nan: bool) -> Result {
        let json = JsonWriter::new(style);
        let mut dump = Self { json, allow_nan };
        dump.value(value, 0)?;
        Ok(dump.json.text.into())
    }

    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        match value {
            Value::Str(text) => self.json.string(text),
            Value::List(_) | Value::Tuple(_) => {
                let items = value.iterate()?;
                self.members(['[', ']'], items.iter().map(|item| (None, item)), depth)?;
            }
            Value::Dict(dict) => self.object(&dict.get(), depth)?,
            Value::Object(object) => {
                let data = object.to_data().ok_or_else(|| refusal(value))?;
                self.value(&data, deeper(depth)?)?;
            }
            other => self.json.text += &self.scalar(other)?,
        }
        Ok(())
    }

    fn object(&mut self, entries: &Map, depth: usize) -> Result<()> {
        let mut named = IndexMap::new();
        for (key, item) in entries {
            named.insert(self.scalar(key)?, item);
        }
        if self.json.style.sort_keys {
            named.sort_keys();
        }
        let members = named.iter().map(|(key, item)| (Some(key.as_str()), *item));
        self.members(['{', '}'], members, depth)
    }

    fn members<'v>(
        &mut self,
        [open, close]: [char; 2],
        members: impl Iterator<Item = (Option<&'v str>, &'v Value)>,
        depth: usize,
    ) -> Result<()> {
        let inner = deeper(depth)?;
        let margin = self.json.style.indent.map_or(0, str::len) as u128 * inner as u128;
        self.json.open(open);
        for (key, item) in members {
            check_size(self.json.text.len() as u128 + margin)?;
            self.json.next(key);
            self.value(item, inner)?;
        }
        self.json.close(close);
        Ok(())
    }

    /// Without quotes.
    fn scalar(&self, value: &Value) -> Result<String> {
        Ok(match value.defined()? {
            Value::None => "null".into(),
            Value::Bool(flag) => flag.to_string(),
            Value::Float(number) if !number.is_finite() && !self.allow_nan => {
                return Err(Error::new("NaN and infinity need allow_nan"));
            }
            Value::Float(number) if number.is_nan() => "NaN".into(),
            Value::Float(f64::INFINITY) => "Infinity".into(),
            Value::Float(f64::NEG_INFINITY) => "-Infinity".into(),
            Value::Int(_) | Value::Float(_) | Value::Str(_) => python::to_text(value)?,
            other => return Err(refusal(other)),
        })
    }
}

fn refusal(value: &Value) -> Error {
    Error::new(format!(
        "JSON cannot hold a value or key of type '{}'",
        value.type_name()
    ))
}
