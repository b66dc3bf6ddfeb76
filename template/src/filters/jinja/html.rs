//! Filters for HTML and XML.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{entries, flag, is_space};
use crate::call::PluginCall;
use crate::engine::Arguments;
use crate::{Error, Result, Text, Value};

pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&#34;")
        .replace('\'', "&#39;")
}

fn markup(text: String) -> Value {
    Text::noted(text, |notes| notes.is_markup = true).into()
}

fn escaped_once(value: &Value) -> Result<String> {
    let text = value.to_text()?;
    Ok(if value.is_markup() {
        text
    } else {
        escaped(&text)
    })
}

/// `left + right`, of which one is markup.
pub(crate) fn add_markup(left: &Value, right: &Value) -> Result {
    Ok(markup(escaped_once(left)? + &escaped_once(right)?))
}

pub(super) fn safe(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    Ok(markup(input.to_text()?))
}

pub(super) fn escape(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    Ok(markup(escaped_once(input)?))
}

pub(super) fn forceescape(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    Ok(markup(escaped(&input.to_text()?)))
}

pub(super) fn striptags(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    let text = without(&without(&input.to_text()?, "<!--", "-->"), "<", ">");
    let text = text
        .split(is_space)
        .filter(|word| !word.is_empty())
        .join(" ");
    Ok(htmlize::unescape(text).into_owned().into())
}

/// Removes each span from `open` to `close`.
fn without(mut text: &str, open: &str, close: &str) -> String {
    let mut kept = String::new();
    while let Some(start) = text.find(open)
        && let Some((_, rest)) = text[start..].split_once(close)
    {
        kept += &text[..start];
        text = rest;
    }
    kept + text
}

pub(super) fn xmlattr(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [leading_space] = call.bind(["autospace"], 0)?;
    let mut text = String::new();
    for (name, value) in entries(input)?.iter().filter(|(_, value)| !value.is_none()) {
        if name
            .need_str()?
            .contains([' ', '\t', '\n', '\x0b', '\x0c', '\r', '/', '>', '='])
        {
            return Err(Error::new(
                "an attribute's name contains a space, '/', '>' or '='",
            ));
        }
        text += &format!(" {}=\"{}\"", escaped_once(name)?, escaped_once(value)?);
    }
    Ok(match flag(leading_space, true)? {
        true => text.into(),
        false => text.trim_start_matches(' ').into(),
    })
}

pub(super) fn tojson(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [indent] = call.bind(["indent"], 0)?;
    only_json_types(input)?;
    let options = IndexMap::from([
        ("indent".to_owned(), indent.unwrap_or_default()),
        ("sort_keys".to_owned(), true.into()),
    ]);
    let options = Arguments::with_names(&[], options);
    let mut json = call.context.filter("to_json", input, options)?.to_text()?;
    for special in ['<', '>', '&', '\''] {
        json = json.replace(special, &format!("\\u{:04x}", u32::from(special)));
    }
    Ok(markup(json))
}

/// `to_json` would accept dates and bytes as well.
fn only_json_types(value: &Value) -> Result<()> {
    match value {
        Value::Bytes(_) | Value::Object(_) => Err(value.unexpected("a type that JSON has")),
        Value::Dict(dict) => dict.get().values().try_for_each(only_json_types),
        other => other
            .as_items()
            .unwrap_or_default()
            .iter()
            .try_for_each(only_json_types),
    }
}
