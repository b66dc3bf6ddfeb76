//! The tests for regular expressions.

use crate::call::{PluginCall, Predicate};
use crate::filters::regex::prepare;
use crate::python::re::RegexAnchor;
use crate::{Error, Result, Value};

const OPTIONS: [&str; 3] = ["pattern", "ignorecase", "multiline"];

pub(super) fn find(name: &str) -> Option<Predicate> {
    Some(match name {
        "match" => |input, call| matches(input, call.bind(OPTIONS, 0)?, RegexAnchor::Start),
        "search" => |input, call| matches(input, call.bind(OPTIONS, 0)?, RegexAnchor::Nowhere),
        "regex" => regex,
        _ => return None,
    })
}

fn regex(input: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    let options = call.bind_some(OPTIONS, 0)?;
    let [kind] = call.bind(["match_type"], 0)?;
    let anchor = match kind.as_ref().map_or(Ok("search"), Value::need_str)? {
        "search" => RegexAnchor::Nowhere,
        "match" => RegexAnchor::Start,
        "fullmatch" => RegexAnchor::Both,
        _ => {
            return Err(Error::new("Invalid match_type specified.")
                .with_hint("use search, match or fullmatch"));
        }
    };
    matches(input, options, anchor)
}

fn matches(input: &Value, options: [Option<Value>; 3], anchor: RegexAnchor) -> Result<bool> {
    let (text, pattern) = prepare(input, options)?;
    Ok(pattern.find(&text, anchor)?.is_some())
}
