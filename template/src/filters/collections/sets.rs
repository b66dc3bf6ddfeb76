//! Lists as sets.

use std::collections::HashSet;

use indexmap::IndexSet;

use crate::call::PluginCall;
use crate::filters::jinja::{Path, flag, fold_case, given, members};
use crate::{Error, Result, Value, python};

/// Keeps the distinct items for which `keep(in the first list, in the second)` holds.
pub(super) fn operate(
    input: &Value,
    call: &mut PluginCall<'_>,
    keep: fn(bool, bool) -> bool,
) -> Result {
    let [other] = call.need(["b"])?;
    let first = IndexSet::<Value>::from_iter(members(input)?);
    let second = IndexSet::<Value>::from_iter(members(&other)?);
    if other.as_items().is_none() {
        first
            .iter()
            .try_for_each(|item| item.hashable().map(drop))?;
    }
    let wanted = |item: &&Value| {
        let (in_first, in_second) = (first.contains(*item), second.contains(*item));
        keep(in_first, in_second)
    };
    let mut kept = Vec::from_iter(first.union(&second).filter(wanted).cloned());
    // Python's sets order strings differently in each run, but small integers by size.
    if first
        .iter()
        .chain(&second)
        .all(|item| item.as_int().is_some())
    {
        kept.sort_by_key(Value::as_int);
    }
    Ok(kept.into())
}

pub(super) fn unique(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [exact, attribute] = call.bind(["case_sensitive", "attribute"], 0)?;
    let (exact, attribute) = (given(exact), given(attribute));
    let needs_hashes = attribute.is_some() || matches!(exact, Some(Value::Bool(false)));
    let (items, path) = (members(input)?, Path::new(attribute));
    let keys = Vec::from_iter(items.iter().map(|item| path.follow(item, call)));
    // With a list or dict among the items, Ansible compares all of them exactly.
    let exact = match keys.iter().find_map(|key| key.hashable().err()) {
        Some(error) if needs_hashes => return Err(Error::new(error.cause())),
        Some(_) => {
            // Comparing the items would meet any undefined member in them.
            keys.iter()
                .try_for_each(|key| python::repr(key).map(drop))?;
            true
        }
        None => flag(exact, false)?,
    };
    let mut seen = HashSet::new();
    let first_seen = |(item, key)| seen.insert(fold_case(key, exact)).then_some(item);
    Ok(items.into_iter().zip(keys).filter_map(first_seen).collect())
}
