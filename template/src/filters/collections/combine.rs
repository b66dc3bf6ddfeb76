//! `combine`, which merges dicts.

use std::collections::HashSet;

use super::reshape::flatten_into;
use crate::call::PluginCall;
use crate::filters::jinja::{entries, flag};
use crate::{Error, Map, Result, Value};

const LIST_MERGES: [&str; 6] = [
    "replace",
    "keep",
    "append",
    "prepend",
    "append_rp",
    "prepend_rp",
];

struct Merger<'a> {
    recursive: bool,
    lists: &'a str,
}

pub(super) fn combine(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let mut terms = std::mem::take(&mut call.positional);
    terms.insert(0, input.clone());
    let [recursive, lists] = call.bind(["recursive", "list_merge"], 0).map_err(|_| {
        Error::new("'recursive' and 'list_merge' are the only valid keyword arguments")
    })?;
    let mut dicts = Vec::new();
    flatten_into(&mut dicts, &terms, 1, true)?;
    if let [only] = dicts.as_slice() {
        return Ok(only.clone());
    }
    let lists = lists.as_ref().map_or(Ok("replace"), Value::need_str)?;
    if !dicts.is_empty() && !LIST_MERGES.contains(&lists) {
        let known = LIST_MERGES.join(", ");
        return Err(Error::new(format!("'list_merge' must be one of {known}")));
    }
    if let Some(other) = dicts.iter().find(|dict| dict.as_map().is_none()) {
        let kind = other.type_name();
        return Err(Error::new(format!(
            "failed to combine variables, expected dicts but got a '{kind}'"
        )));
    }
    let recursive = flag(recursive, false)?;
    Merger { recursive, lists }.dicts(&dicts)
}

impl Merger<'_> {
    /// Later dicts win. A dict that equals all the later ones together adds nothing, not even to lists.
    fn dicts(&self, dicts: &[Value]) -> Result {
        let mut merged = Map::new();
        let mut orders = Vec::new();
        for dict in dicts.iter().rev() {
            let earlier = Map::from_iter(entries(dict)?);
            if earlier == merged {
                continue;
            }
            for (key, old) in &earlier {
                let value = merged
                    .get(key)
                    .map_or_else(|| Ok(old.clone()), |new| self.values(old, new))?;
                merged.insert(key.clone(), value);
            }
            orders.push(earlier);
        }
        let keys = orders.iter().rev().flat_map(Map::keys);
        Ok(Value::dict(
            keys.filter_map(|key| merged.swap_remove_entry(key)),
        ))
    }

    fn values(&self, old: &Value, new: &Value) -> Result {
        match (old, new) {
            (Value::Dict(_), Value::Dict(_)) if self.recursive => {
                self.dicts(&[old.clone(), new.clone()])
            }
            (Value::List(_), Value::List(_)) if self.lists == "keep" => Ok(old.clone()),
            (Value::List(old), Value::List(new)) if self.lists != "replace" => {
                let (mut old, new) = (old.get().to_vec(), new.get().to_vec());
                if self.lists.ends_with("_rp") {
                    let present = HashSet::<&Value>::from_iter(&new);
                    old.retain(|item| !present.contains(item));
                }
                let parts = if self.lists.starts_with("append") {
                    [old, new]
                } else {
                    [new, old]
                };
                Ok(parts.into_iter().flatten().collect())
            }
            _ => Ok(new.clone()),
        }
    }
}
