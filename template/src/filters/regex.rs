//! The filters for regular expressions.

use std::sync::Arc;

use crate::call::{Filter, PluginCall};
use crate::python::re::{self, Captures, Flags, Pattern, RegexAnchor, Replacement, subject};
use crate::{Error, Result, Value};

pub(super) fn find(name: &str) -> Option<Filter> {
    Some(match name {
        "regex_escape" => escape,
        "regex_findall" => find_all,
        "regex_replace" => replace,
        "regex_search" => search,
        _ => return None,
    })
}

/// The text to search, and the pattern that the options `pattern`, `ignorecase` and `multiline` give.
pub(crate) fn prepare(
    input: &Value,
    options: [Option<Value>; 3],
) -> Result<(String, Arc<Pattern>)> {
    let [source, ignore_case, multiline] = options;
    let text = subject(input)?;
    let flags = Flags::from_options(ignore_case, multiline)?;
    let source = source.as_ref().map_or(Ok(""), Value::need_str)?;
    let pattern = Pattern::new(source, flags, &text)?;
    Ok((text, pattern))
}

fn escape(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [dialect] = call.bind(["re_type"], 0)?;
    let text = subject(input)?;
    let refusal = |cause: &str| Error::new(cause).with_hint("use python or posix_basic");
    match dialect.as_ref().map_or(Ok("python"), Value::need_str)? {
        "python" => Ok(re::escape(&text).into()),
        "posix_basic" => Ok(re::escape_these(&text, r"$*.[\]^").into()),
        "posix_extended" => Err(refusal("Regex type (posix_extended) not yet implemented")),
        other => Err(refusal(&format!("Invalid regex type ({other})"))),
    }
}

fn find_all(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [source, multiline, ignore_case] = call.bind(["regex", "multiline", "ignorecase"], 1)?;
    let (text, pattern) = prepare(input, [source, ignore_case, multiline])?;
    let item = |found: Captures<'_>| {
        let part = |group| Value::from(found.get(group).map_or("", |part| part.as_str()));
        match pattern.groups() {
            only @ (0 | 1) => part(only),
            groups => Value::Tuple((1..=groups).map(part).collect()),
        }
    };
    pattern
        .find_all(&text)
        .map(|found| found.map(item))
        .collect()
}

fn replace(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let names = [
        "pattern",
        "replacement",
        "ignorecase",
        "multiline",
        "count",
        "mandatory_count",
    ];
    let [source, template, ignore_case, multiline, most, required] = call.bind(names, 0)?;
    let (text, pattern) = prepare(input, [source, ignore_case, multiline])?;
    let template = template.as_ref().map_or(Ok(""), Value::need_str)?;
    let most = match most.map_or(Ok(0), |most| most.need_int())? {
        0 => usize::MAX,
        most => most.clamp(0, usize::MAX as i128) as usize,
    };
    let (replaced, count) = Replacement::new(&pattern, template)?.apply(&text, most)?;
    let required = required.unwrap_or_default();
    if required.is_true()? && required != count.into() {
        return Err(Error::new(format!(
            "the pattern should match mandatory_count times, but matches {count} times"
        )));
    }
    Ok(replaced.into())
}

/// Like Ansible's, it ignores options that it does not know.
fn search(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [source] = call.bind_some(["regex"], 1)?;
    let mut option = |name| call.named.shift_remove(name);
    let flags = Flags::from_options(option("ignorecase"), option("multiline"))?;
    let text = subject(input)?;
    let pattern = Pattern::new(source.unwrap_or_default().need_str()?, flags, &text)?;
    let groups = call
        .positional
        .iter()
        .map(|reference| group_of(&pattern, reference));
    let groups = groups.collect::<Result<Vec<_>>>()?;
    let Some(found) = pattern.find(&text, RegexAnchor::Nowhere)? else {
        return Ok(Value::None);
    };
    let part = |group| Value::from(found.get(group).map(|part| part.as_str()));
    if groups.is_empty() {
        return Ok(part(0));
    }
    let absent = || Error::new("the pattern has no such group");
    groups
        .into_iter()
        .map(|group| group.map(part).ok_or_else(absent))
        .collect()
}

/// Reads `\1` or `\g<name>`. A group that the pattern lacks is only an error once it matches.
fn group_of(pattern: &Pattern, reference: &Value) -> Result<Option<usize>> {
    let unknown = || Error::new(r"a group must be given as \1 or \g<name>");
    let text = reference
        .need_str()?
        .strip_prefix('\\')
        .ok_or_else(unknown)?;
    if let Some(named) = text.strip_prefix("g<") {
        let (name, _) = named.rsplit_once('>').ok_or_else(unknown)?;
        return Ok(pattern.group_named(name));
    }
    let digits = text.split(|one: char| !one.is_ascii_digit()).next();
    let number: usize = digits
        .and_then(|digits| digits.parse().ok())
        .ok_or_else(unknown)?;
    Ok((number <= pattern.groups()).then_some(number))
}
