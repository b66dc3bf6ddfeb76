//! Jinja's own filters.

mod attributes;
pub(super) mod html;
mod layout;
mod links;
mod numbers;
mod ordering;
mod selection;
mod sequences;
mod strings;
mod wrap;

pub(super) use self::attributes::{Path, fold_case};
pub(super) use self::numbers::{to_float, to_int};
use crate::call::{Filter, PluginCall};
use crate::python::unicode::is_space;
use crate::{Error, Result, Value};

pub(super) fn find(name: &str) -> Option<Filter> {
    Some(match name {
        "abs" => numbers::abs,
        "attr" => attributes::attr,
        "batch" => sequences::batch,
        "capitalize" => |input, call| strings::by_method(input, "capitalize", call),
        "center" => strings::center,
        "count" | "length" => sequences::length,
        "d" | "default" => default,
        "dictsort" => ordering::dictsort,
        "e" | "escape" => html::escape,
        "filesizeformat" => numbers::filesizeformat,
        "first" => |input, call| sequences::end(input, call, <[Value]>::first),
        "float" => numbers::float,
        "forceescape" => html::forceescape,
        "format" => strings::format,
        "groupby" => ordering::groupby,
        "indent" => layout::indent,
        "int" => numbers::int,
        "items" => sequences::items,
        "join" => sequences::join,
        "last" => |input, call| sequences::end(input, call, <[Value]>::last),
        "list" => sequences::list,
        "lower" => |input, call| strings::by_method(input, "lower", call),
        "map" => selection::map,
        "max" => |input, call| ordering::extreme(input, call, std::cmp::Ordering::Greater),
        "min" => |input, call| ordering::extreme(input, call, std::cmp::Ordering::Less),
        "pprint" => layout::pprint,
        "reject" => |input, call| selection::select(input, call, false),
        "rejectattr" => |input, call| selection::select_by_attribute(input, call, false),
        "replace" => strings::replace,
        "reverse" => sequences::reverse,
        "round" => numbers::round,
        "safe" => html::safe,
        "select" => |input, call| selection::select(input, call, true),
        "selectattr" => |input, call| selection::select_by_attribute(input, call, true),
        "slice" => sequences::slice,
        "sort" => ordering::sort,
        "string" => strings::string,
        "striptags" => html::striptags,
        "sum" => numbers::sum,
        "title" => strings::title,
        "tojson" => html::tojson,
        "trim" => strings::trim,
        "truncate" => layout::truncate,
        "upper" => |input, call| strings::by_method(input, "upper", call),
        "urlencode" => links::urlencode,
        "urlize" => links::urlize,
        "wordcount" => strings::wordcount,
        "wordwrap" => wrap::wordwrap,
        "xmlattr" => html::xmlattr,
        _ => return None,
    })
}

fn default(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [fallback, boolean] = call.bind(["default_value", "boolean"], 0)?;
    let replaced = input.is_undefined() || (flag(boolean, false)? && !input.is_true()?);
    Ok(match replaced {
        true => fallback.unwrap_or_else(|| "".into()),
        false => input.clone(),
    })
}

/// The truth of an optional argument.
pub(super) fn flag(argument: Option<Value>, default: bool) -> Result<bool> {
    argument.map_or(Ok(default), |value| value.is_true())
}

/// An optional argument for which `none` means that it was left out.
pub(super) fn given(argument: Option<Value>) -> Option<Value> {
    argument.filter(|value| !value.is_none())
}

/// An optional argument for which whatever is false means that it was left out.
pub(super) fn if_true(argument: Option<Value>) -> Result<Option<Value>> {
    match argument {
        Some(value) if value.is_true()? => Ok(Some(value)),
        _ => Ok(None),
    }
}

/// The items of an iterable, of which none may be undefined.
pub(super) fn members(value: &Value) -> Result<Vec<Value>> {
    let items = value.iterate()?;
    items.iter().map(|item| item.defined().cloned()).collect()
}

/// The entries of a dict, of which none may be undefined.
pub(super) fn entries(value: &Value) -> Result<Vec<(Value, Value)>> {
    let entry = |(key, item): (&Value, &Value)| Ok((key.clone(), item.defined()?.clone()));
    value.need_map()?.iter().map(entry).collect()
}

/// Joins text, within the limit on size.
fn join_checked<T: AsRef<str>>(parts: &[T], separator: &str) -> Result<String> {
    crate::engine::check_size(parts.len() as u128 * separator.len() as u128)?;
    Ok(Vec::from_iter(parts.iter().map(AsRef::as_ref)).join(separator))
}

fn at_least(argument: &Value, minimum: usize, name: &str) -> Result<usize> {
    match argument.need_int()? {
        number if number < minimum as i128 => {
            Err(Error::new(format!("'{name}' must be at least {minimum}")))
        }
        number => Ok(usize::try_from(number).unwrap_or(usize::MAX)),
    }
}
