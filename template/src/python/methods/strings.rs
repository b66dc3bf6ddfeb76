//! The methods of `str`.

use super::{Method, case, exactly, int_or, limit, optional, plain, split, str_or};
use crate::call::PluginCall;
use crate::engine::check_size;
use crate::python::format::braces;
use crate::python::sequence::clamped;
use crate::python::{encode, item, unicode};
use crate::{Error, Map, Result, Value};

pub(super) fn find(name: &str) -> Option<Method<str>> {
    Some(match name {
        "lower" => |text, call| plain(call, text.to_lowercase()),
        "upper" => |text, call| plain(call, text.to_uppercase()),
        "capitalize" => |text, call| plain(call, case::capitalize(text)),
        "title" => |text, call| plain(call, case::title(text)),
        "swapcase" => |text, call| plain(call, case::swap(text)),
        "casefold" => |text, call| plain(call, case::fold(text)),
        "islower" => |text, call| plain(call, case::all_cased(text, char::is_lowercase)),
        "isupper" => |text, call| plain(call, case::all_cased(text, char::is_uppercase)),
        "istitle" => |text, call| plain(call, case::is_titled(text)),
        "isalpha" => |text, call| consists(text, call, unicode::is_alpha),
        "isalnum" => |text, call| {
            consists(text, call, |one| {
                unicode::is_alpha(one) || unicode::is_numeric(one)
            })
        },
        "isdecimal" => |text, call| consists(text, call, unicode::is_decimal),
        "isdigit" => |text, call| consists(text, call, unicode::is_digit),
        "isnumeric" => |text, call| consists(text, call, unicode::is_numeric),
        "isspace" => |text, call| consists(text, call, unicode::is_space),
        "isascii" => |text, call| plain(call, text.is_ascii()),
        "isprintable" => |text, call| plain(call, text.chars().all(unicode::is_printable)),
        "isidentifier" => |text, call| plain(call, unicode::is_identifier(text)),
        "strip" => |text, call| strip(text, call, true, true),
        "lstrip" => |text, call| strip(text, call, true, false),
        "rstrip" => |text, call| strip(text, call, false, true),
        "removeprefix" => |text, call| {
            let [prefix] = exactly(call)?;
            Ok(text.strip_prefix(prefix.need_str()?).unwrap_or(text).into())
        },
        "removesuffix" => |text, call| {
            let [suffix] = exactly(call)?;
            Ok(text.strip_suffix(suffix.need_str()?).unwrap_or(text).into())
        },
        "split" => |text, call| split::split(text, call, false),
        "rsplit" => |text, call| split::split(text, call, true),
        "splitlines" => split::lines,
        "partition" => |text, call| split::partition(text, call, false),
        "rpartition" => |text, call| split::partition(text, call, true),
        "startswith" => |text, call| has_affix(text, call, |part, affix| part.starts_with(affix)),
        "endswith" => |text, call| has_affix(text, call, |part, affix| part.ends_with(affix)),
        "find" => |text, call| Ok(locate(text, call, false)?.unwrap_or(Value::Int(-1))),
        "rfind" => |text, call| Ok(locate(text, call, true)?.unwrap_or(Value::Int(-1))),
        "index" => |text, call| locate(text, call, false)?.ok_or_else(not_found),
        "rindex" => |text, call| locate(text, call, true)?.ok_or_else(not_found),
        "count" => |text, call| {
            let (wanted, window) = window(text, call)?;
            let wanted = wanted.need_str()?;
            Ok(window
                .map_or(0, |(_, part)| part.matches(wanted).count())
                .into())
        },
        "ljust" => |text, call| justify(text, call, |_, _| 0),
        "rjust" => |text, call| justify(text, call, |missing, _| missing),
        // An odd space goes to the left if the width is odd.
        "center" => |text, call| justify(text, call, |missing, width| (missing + width % 2) / 2),
        "zfill" => zero_fill,
        "expandtabs" => expand_tabs,
        "replace" => replace,
        "join" => join,
        "maketrans" => make_table,
        "translate" => translate,
        "format" => |text, call| {
            let named = call
                .named
                .drain(..)
                .map(|(name, value)| (name.into(), value));
            braces(text, &call.positional, &named.collect()).map(Value::from)
        },
        "format_map" => |text, call| {
            let [named] = exactly(call)?;
            braces(text, &[], &named.as_map().unwrap_or_default()).map(Value::from)
        },
        "encode" => |text, call| {
            let [encoding, errors] = call.bind(["encoding", "errors"], 0)?;
            let encoding = str_or(encoding.as_ref(), "utf-8")?;
            let bytes = encode(text, encoding, str_or(errors.as_ref(), "strict")?)?;
            Ok(Value::Bytes(bytes.into()))
        },
        _ => return None,
    })
}

fn not_found() -> Error {
    Error::new("substring not found")
}

fn consists(text: &str, call: &mut PluginCall<'_>, test: fn(char) -> bool) -> Result {
    plain(call, !text.is_empty() && text.chars().all(test))
}

fn strip(mut text: &str, call: &mut PluginCall<'_>, start: bool, end: bool) -> Result {
    let [set] = optional(call, 0)?;
    let set = set.filter(|set| !set.is_none());
    let set = set.as_ref().map(Value::need_str).transpose()?;
    let goes = |one| set.map_or_else(|| unicode::is_space(one), |set| set.contains(one));
    if start {
        text = text.trim_start_matches(goes);
    }
    if end {
        text = text.trim_end_matches(goes);
    }
    Ok(text.into())
}

/// Reads the arguments `wanted, start, end`. The window is its first index and its text.
fn window<'a>(
    text: &'a str,
    call: &mut PluginCall<'_>,
) -> Result<(Value, Option<(usize, &'a str)>)> {
    let [wanted, start, end] = optional(call, 1)?.map(|given| given.filter(|one| !one.is_none()));
    let length = text.chars().count();
    let (start, end) = (int_or(start, 0)?, int_or(end, i128::MAX)?);
    let (first, last) = (clamped(start, length), clamped(end, length));
    let byte = |index| {
        text.char_indices()
            .nth(index)
            .map_or(text.len(), |(at, _)| at)
    };
    let exists = start <= length as i128 && first <= last;
    let window = exists.then(|| (first, &text[byte(first)..byte(last)]));
    Ok((wanted.unwrap_or_default(), window))
}

fn has_affix(text: &str, call: &mut PluginCall<'_>, test: fn(&str, &str) -> bool) -> Result {
    let (wanted, window) = window(text, call)?;
    let choices = match &wanted {
        Value::Tuple(choices) => choices,
        single => std::slice::from_ref(single),
    };
    for choice in choices {
        let choice = choice.need_str()?;
        if window.is_some_and(|(_, part)| test(part, choice)) {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn locate(text: &str, call: &mut PluginCall<'_>, last: bool) -> Result<Option<Value>> {
    let (wanted, window) = window(text, call)?;
    let wanted = wanted.need_str()?;
    Ok(window.and_then(|(first, part)| {
        let at = if last {
            part.rfind(wanted)
        } else {
            part.find(wanted)
        }?;
        Some((first + part[..at].chars().count()).into())
    }))
}

fn size(value: Option<Value>, default: i128) -> Result<usize> {
    check_size(int_or(value, default)?.max(0).unsigned_abs())
}

fn justify(text: &str, call: &mut PluginCall<'_>, on_left: fn(usize, usize) -> usize) -> Result {
    let [width, fill] = optional(call, 1)?;
    let (width, fill) = (size(width, 0)?, str_or(fill.as_ref(), " ")?);
    if fill.chars().count() != 1 {
        return Err(Error::new("the fill must be exactly one character"));
    }
    let missing = width.saturating_sub(text.chars().count());
    let left = on_left(missing, width);
    Ok([&fill.repeat(left), text, &fill.repeat(missing - left)]
        .concat()
        .into())
}

fn zero_fill(text: &str, call: &mut PluginCall<'_>) -> Result {
    let [width] = optional(call, 1)?;
    let zeros = "0".repeat(size(width, 0)?.saturating_sub(text.chars().count()));
    let (sign, digits) = text.split_at(text.starts_with(['+', '-']).into());
    Ok([sign, &zeros, digits].concat().into())
}

fn expand_tabs(text: &str, call: &mut PluginCall<'_>) -> Result {
    let [stop] = call.bind(["tabsize"], 0)?;
    let stop = size(stop, 8)?;
    let (mut out, mut column) = (String::new(), 0_usize);
    for one in text.chars() {
        if one == '\t' {
            let spaces = stop - column.checked_rem(stop).unwrap_or(0);
            check_size((out.len() + spaces) as u128)?;
            out.push_str(&" ".repeat(spaces));
        } else {
            out.push(one);
        }
        column = if "\t\r\n".contains(one) {
            0
        } else {
            column + 1
        };
    }
    Ok(out.into())
}

fn replace(text: &str, call: &mut PluginCall<'_>) -> Result {
    let [old, new, count] = optional(call, 2)?;
    let (old, new) = (str_or(old.as_ref(), "")?, str_or(new.as_ref(), "")?);
    let count = text.matches(old).take(limit(count)?).count();
    check_size(count as u128 * new.len() as u128)?;
    Ok(text.replacen(old, new, count).into())
}

fn join(text: &str, call: &mut PluginCall<'_>) -> Result {
    let [items] = exactly(call)?;
    let items = items.iterate()?;
    let pieces = items
        .iter()
        .map(Value::need_str)
        .collect::<Result<Vec<_>>>()?;
    check_size(
        pieces
            .iter()
            .map(|piece| (piece.len() + text.len()) as u128)
            .sum(),
    )?;
    Ok(pieces.join(text).into())
}

fn code(one: char) -> Value {
    Value::Int(u32::from(one).into())
}

fn make_table(_: &str, call: &mut PluginCall<'_>) -> Result {
    let [from, to, removed] = optional(call, 1)?;
    let from = from.unwrap_or_default();
    let Some(to) = to else {
        let entry = |(key, value): (&Value, &Value)| {
            let key = match key.as_str().and_then(|key| key.parse().ok()) {
                Some(one) => code(one),
                None => key.need_int()?.into(),
            };
            Ok((key, value.clone()))
        };
        return from
            .need_map()?
            .iter()
            .map(entry)
            .collect::<Result<Map>>()
            .map(Value::from);
    };
    let (from, to) = (from.need_str()?.chars(), to.need_str()?.chars());
    if from.clone().count() != to.clone().count() {
        return Err(Error::new("the first two arguments must have equal length"));
    }
    let removed = str_or(removed.as_ref(), "")?.chars();
    let changed = from.map(code).zip(to.map(code));
    Ok(Value::dict(
        changed.chain(removed.map(|one| (code(one), Value::None))),
    ))
}

fn translate(text: &str, call: &mut PluginCall<'_>) -> Result {
    let [table] = exactly(call)?;
    let mut out = String::new();
    for one in text.chars() {
        crate::python::length(&table)?;
        match item(&table, &code(one)) {
            None => out.push(one),
            Some(Value::None) => {}
            Some(Value::Str(new)) => out.push_str(&new),
            Some(new) => out.push(unicode::character(new.need_int()?)?),
        }
        check_size(out.len() as u128)?;
    }
    Ok(out.into())
}
