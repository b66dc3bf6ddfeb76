//! Filters that treat their input as text.

use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::pattern;

use super::{given, is_space};
use crate::call::PluginCall;
use crate::{Error, Result, Value, python};

fn text(value: &Value) -> Result {
    match value {
        Value::Str(_) => Ok(value.clone()),
        other => Ok(other.to_text()?.into()),
    }
}

pub(super) fn string(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    if input.is_markup() {
        return Ok(input.clone());
    }
    text(input)
}

pub(super) fn by_method(input: &Value, name: &str, call: &mut PluginCall<'_>) -> Result {
    let text = string(input, call)?;
    call.method(&text, name, Vec::new())
}

pub(super) fn center(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [width] = call.bind(["width"], 0)?;
    call.method(&text(input)?, "center", vec![width.unwrap_or(80.into())])
}

pub(super) fn trim(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [characters] = call.bind(["chars"], 0)?;
    call.method(&text(input)?, "strip", Vec::from_iter(characters))
}

pub(super) fn replace(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [old, new, count] = call.bind(["old", "new", "count"], 2)?;
    let mut arguments = vec![
        text(&old.unwrap_or_default())?,
        text(&new.unwrap_or_default())?,
    ];
    arguments.extend(given(count));
    call.method(&text(input)?, "replace", arguments)
}

pub(super) fn format(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let arguments = match (call.positional.is_empty(), call.named.is_empty()) {
        (_, true) => Value::Tuple(call.positional.drain(..).collect()),
        (true, false) => Value::dict(call.named.drain(..)),
        _ => {
            return Err(Error::new(
                "it takes positional or keyword arguments, but not both",
            ));
        }
    };
    python::operate(&text(input)?, "%", &arguments)
}

/// Unlike Python's method, this starts a word only after a space, a hyphen or a bracket.
pub(super) fn title(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    let mut titled = String::new();
    for word in input
        .to_text()?
        .split_inclusive(|one| is_space(one) || "-({[<".contains(one))
    {
        let mut rest = word.chars();
        titled.extend(rest.next().into_iter().flat_map(char::to_uppercase));
        titled += &rest.as_str().to_lowercase();
    }
    Ok(titled.into())
}

pub(super) fn wordcount(input: &Value, call: &mut PluginCall<'_>) -> Result {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\pL\pN_]+"));
    call.need([])?;
    Ok(WORD.find_iter(&input.to_text()?).count().into())
}
