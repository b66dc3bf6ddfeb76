//! Filters that compare items with each other.

use std::cmp::Ordering;

use super::{Path, entries, flag, fold_case, members};
use crate::call::PluginCall;
use crate::{Error, Result, Value, python};

pub(super) fn sort(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [reverse, exact, attribute] = call.bind(["reverse", "case_sensitive", "attribute"], 0)?;
    let exact = flag(exact, false)?;
    let paths = match &attribute {
        Some(Value::Str(names)) => {
            Vec::from_iter(names.split(',').map(|name| Path::new(Some(name.into()))))
        }
        _ => vec![Path::new(attribute)],
    };
    // Within a tuple, equal keys need no order: a list of nones can be sorted.
    let keyed = members(input)?.into_iter().map(|item| {
        let keys = paths
            .iter()
            .map(|path| fold_case(path.follow(&item, call), exact));
        (Value::Tuple(keys.collect()), item)
    });
    Ok(python::sort(keyed.collect(), flag(reverse, false)?)?.into())
}

pub(super) fn dictsort(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [exact, by, reverse] = call.bind(["case_sensitive", "by", "reverse"], 0)?;
    let exact = flag(exact, false)?;
    let by_value = match by.as_ref().map(Value::as_str) {
        None | Some(Some("key")) => false,
        Some(Some("value")) => true,
        _ => return Err(Error::new("'by' must be 'key' or 'value'")),
    };
    let keyed = entries(input)?.into_iter().map(|(key, value)| {
        let subject = if by_value { &value } else { &key };
        (fold_case(subject.clone(), exact), Value::pair(key, value))
    });
    Ok(python::sort(keyed.collect(), flag(reverse, false)?)?.into())
}

pub(super) fn groupby(input: &Value, call: &mut PluginCall<'_>) -> Result {
    // Ansible accepts `default`, but fails on a missing attribute all the same.
    let [attribute, _, exact] = call.bind(["attribute", "default", "case_sensitive"], 1)?;
    let (path, exact) = (Path::new(attribute), flag(exact, false)?);
    let key = |item: &Value| fold_case(path.follow(item, call), exact);
    let keyed = members(input)?.into_iter().map(|item| (key(&item), item));
    let sorted = python::sort(keyed.collect(), false)?;
    let groups = sorted.chunk_by(|left, right| key(left) == key(right));
    Ok(groups
        .map(|group| Value::pair(path.follow(&group[0], call), group.to_vec().into()))
        .collect())
}

/// `min` and `max`. The first of equals wins.
pub(super) fn extreme(input: &Value, call: &mut PluginCall<'_>, better: Ordering) -> Result {
    let [exact, attribute] = call.bind(["case_sensitive", "attribute"], 0)?;
    let (path, exact) = (Path::new(attribute), flag(exact, false)?);
    let mut best: Option<(Value, Value)> = None;
    for item in members(input)? {
        let key = fold_case(path.follow(&item, call), exact);
        match &best {
            Some((best, _)) if python::compare(&key, best)? != Some(better) => {}
            _ => best = Some((key, item)),
        }
    }
    Ok(best.map_or_else(super::sequences::no_item, |(_, item)| item))
}
