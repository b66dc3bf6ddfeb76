//! The values of keywords and options, in the forms that users write them.

use std::fmt::Display;

use winvoke_conventions::boolean;
use winvoke_template::Value;

use crate::{Error, Result, Vars};

pub(crate) fn vars<const N: usize>(entries: [(&str, Value); N]) -> Vars {
    entries.map(|(name, value)| (name.to_owned(), value)).into()
}

pub(crate) fn to_dict(vars: &Vars) -> Value {
    Value::dict(
        vars.iter()
            .map(|(name, value)| (name.as_str(), value.clone())),
    )
}

pub(crate) fn to_vars(dict: &Value) -> Result<Vars> {
    let entries = dict.need_map()?;
    entries
        .iter()
        .map(|(name, value)| Ok((name.to_text()?, value.clone())))
        .collect()
}

/// A list's items, or else the value alone.
pub(crate) fn one_or_many(value: &Value) -> Vec<Value> {
    match value.as_items() {
        Some(items) => items.to_vec(),
        None if value.is_none() => Vec::new(),
        None => vec![value.clone()],
    }
}

pub(crate) fn flag(value: &Value, name: impl Display) -> Result<bool> {
    let invalid =
        || Error::new(format!("'{name}' is not a boolean")).with_hint("write true or false");
    boolean::parse(&value.to_text()?).ok_or_else(invalid)
}

pub(crate) fn number(value: &Value, name: impl Display) -> Result<f64> {
    let number = value
        .as_float()
        .or_else(|| value.as_str()?.trim().parse().ok());
    let number = number.filter(|number| number.is_finite());
    number
        .ok_or_else(|| Error::new(format!("'{name}' is not a number")).with_hint("write a number"))
}

/// Nothing for a negative number.
pub(crate) fn seconds(value: &Value, name: impl Display) -> Result<std::time::Duration> {
    const YEAR: f64 = 365.0 * 86_400.0;
    Ok(std::time::Duration::from_secs_f64(
        number(value, name)?.clamp(0.0, YEAR),
    ))
}

pub(crate) fn flat_texts(value: &Value) -> Result<Vec<String>> {
    let items = one_or_many(value);
    let flat = items.iter().flat_map(one_or_many);
    flat.map(|item| item.to_text()).collect()
}

/// A number, with or without a percent sign.
pub(crate) fn amount(value: &Value, keyword: impl Display) -> Result<f64> {
    match value.as_str().and_then(|text| text.strip_suffix('%')) {
        Some(digits) => number(&digits.into(), keyword),
        None => number(value, keyword),
    }
}

/// `hash_behaviour = merge`: dicts are merged at every depth, and anything else is replaced.
pub(crate) fn merged(weaker: &Value, stronger: &Value) -> Value {
    let (Some(weaker), Some(entries)) = (weaker.as_map(), stronger.as_map()) else {
        return stronger.clone();
    };
    let mut result = (*weaker).clone();
    for (key, value) in entries.iter() {
        let value = weaker
            .get(key)
            .map_or_else(|| value.clone(), |old| merged(old, value));
        result.insert(key.clone(), value);
    }
    result.into()
}

/// Puts `stronger` over `vars`. With `merges`, a variable that both have is [`merged`].
pub(crate) fn overlay(vars: &mut Vars, stronger: Vars, merges: bool) {
    for (name, value) in stronger {
        let value = match vars.get(&name).filter(|_| merges) {
            Some(old) => merged(old, &value),
            None => value,
        };
        vars.insert(name, value);
    }
}

pub(crate) fn is_template(text: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|start| text.contains(start))
}
