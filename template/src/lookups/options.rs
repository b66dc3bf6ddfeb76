//! A lookup's options. As in Ansible, they are converted to their types, `none` stands for the
//! default, and unknown keyword arguments are ignored.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use winvoke_conventions::python::inside_quotes;
use winvoke_conventions::{boolean, pattern};

use crate::call::PluginCall;
use crate::{Error, Result, Value, python};

#[derive(Clone)]
pub(super) struct LookupOptions(pub(super) IndexMap<String, Value>);

impl LookupOptions {
    pub(super) fn of(call: &PluginCall<'_>) -> Self {
        Self(call.named.clone())
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name).filter(|value| !value.is_none())
    }

    pub(super) fn flag(&self, name: &str, default: bool) -> Result<bool> {
        self.get(name).map_or(Ok(default), is_yes)
    }

    pub(super) fn integer(&self, name: &str) -> Result<Option<i128>> {
        let whole = |number: f64| (number.fract() == 0.0).then_some(number as i128);
        let convert = |value: &Value| {
            let number = match value.defined()? {
                Value::Str(text) => {
                    python::parse_int(text, 10).or_else(|| whole(python::parse_float(text)?))
                }
                Value::Float(number) => whole(*number),
                other => other.as_int(),
            };
            let number = number.filter(|&number| i64::try_from(number).is_ok());
            number.ok_or_else(|| Error::new(format!("the option '{name}' must be an integer")))
        };
        self.get(name).map(convert).transpose()
    }

    pub(super) fn text(&self, name: &str) -> Result<Option<String>> {
        let convert = |value: &Value| match value {
            Value::List(_) | Value::Tuple(_) | Value::Dict(_) => {
                Err(Error::new(format!("the option '{name}' must be a string")))
            }
            other => other.to_text(),
        };
        self.get(name).map(convert).transpose()
    }

    pub(super) fn text_or(&self, name: &str, default: &str) -> Result<String> {
        Ok(self.text(name)?.unwrap_or_else(|| default.into()))
    }

    /// A list, or a string with commas.
    pub(super) fn list(&self, name: &str) -> Result<Option<Vec<Value>>> {
        let convert = |value: &Value| match value {
            Value::Str(text) => Ok(text.split(',').map(|part| part.trim().into()).collect()),
            other => other
                .as_items()
                .map(|items| items.to_vec())
                .ok_or_else(|| other.unexpected("a list")),
        };
        self.get(name).map(convert).transpose()
    }

    pub(super) fn set(&mut self, name: &str, value: &str, known: &[&str]) -> Result<()> {
        if !known.contains(&name) {
            let hint = format!("the options are {}", known.join(", "));
            return Err(Error::new("a term has an unknown option before an =").with_hint(hint));
        }
        self.0.insert(name.into(), value.into());
        Ok(())
    }

    /// Takes the `name=value` words of a term, and returns the others.
    pub(super) fn take_from<'t>(&mut self, term: &'t str, known: &[&str]) -> Result<Vec<&'t str>> {
        let mut others = Vec::new();
        for word in WORD.find_iter(term).map(|word| word.as_str()) {
            match word.split_once('=').filter(|(name, _)| !name.is_empty()) {
                Some((name, value)) => {
                    self.set(name, inside_quotes(value).unwrap_or(value), known)?
                }
                None => others.push(word),
            }
        }
        Ok(others)
    }
}

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:"[^"]*"|'[^']*'|[^ \n])+"#));

pub(super) fn is_yes(value: &Value) -> Result<bool> {
    Ok(match value.defined()? {
        Value::Str(text) => boolean::parse(text) == Some(true),
        other => other.as_float() == Some(1.0),
    })
}

/// Applies `look_up` to each term, which must be a string.
pub(super) fn each_term<T>(
    call: &PluginCall<'_>,
    mut look_up: impl FnMut(&str) -> Result<T>,
) -> Result<Vec<T>> {
    call.positional
        .iter()
        .map(|term| look_up(term.need_str()?))
        .collect()
}
