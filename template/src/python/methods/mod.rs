//! The methods of Python's basic types.

mod bytes;
mod case;
mod containers;
mod numbers;
mod split;
mod strings;

use crate::call::PluginCall;
use crate::{Error, Result, Value};

pub(super) type Method<T> = fn(&T, &mut PluginCall<'_>) -> Result;
type Bound<'a> = Box<dyn FnOnce(&mut PluginCall<'_>) -> Result + 'a>;

fn find<'a>(value: &'a Value, name: &'a str) -> Option<Bound<'a>> {
    fn bind<'a, T: ?Sized>(owner: &'a T, method: Option<Method<T>>) -> Option<Bound<'a>> {
        let method = method?;
        Some(Box::new(move |call| method(owner, call)))
    }
    match value {
        Value::Str(text) => bind(&**text, strings::find(name)),
        Value::Bytes(bytes) => bytes::find(bytes, name),
        Value::List(list) => bind(list, containers::of_list(name))
            .or_else(|| bind(value, containers::of_sequence(name))),
        Value::Tuple(_) => bind(value, containers::of_sequence(name)),
        Value::Dict(dict) => bind(dict, containers::of_dict(name)),
        Value::Bool(_) | Value::Int(_) => bind(value, numbers::of_integer(name)),
        Value::Float(number) => bind(number, numbers::of_float(name)),
        _ => None,
    }
}

/// Whether `value.name` is a method, which hides a dict's key of that name.
pub(crate) fn has_method(value: &Value, name: &str) -> bool {
    find(value, name).is_some()
}

/// `value.name(...)`; `None` if there is no such method.
pub(crate) fn call_method(value: &Value, name: &str, call: &mut PluginCall<'_>) -> Option<Result> {
    let outcome = match value {
        Value::Object(object) => object.call_method(name, call)?,
        _ => find(value, name)?(call),
    };
    Some(outcome.map_err(|error| {
        if error.is_undefined() || error.position().is_some() {
            return error;
        }
        let named = Error::new(format!("{}.{name}(): {}", value.type_name(), error.cause()));
        error.hint().into_iter().fold(named, Error::with_hint)
    }))
}

/// `value.name`, where that is not a method.
pub(crate) fn attribute(value: &Value, name: &str) -> Option<Value> {
    match (value, name) {
        (Value::Object(object), _) => object.attribute(name),
        (Value::Float(_), "real") => Some(value.clone()),
        (Value::Float(_), "imag") => Some(0.0.into()),
        (_, "real" | "numerator") => value.as_int().map(Value::Int),
        (_, "imag") => value.as_int().map(|_| 0.into()),
        (_, "denominator") => value.as_int().map(|_| 1.into()),
        _ => None,
    }
}

/// Most methods take their arguments by position only.
fn optional<const N: usize>(
    call: &mut PluginCall<'_>,
    required: usize,
) -> Result<[Option<Value>; N]> {
    if !call.named.is_empty() {
        return Err(Error::new("it takes no keyword arguments"));
    }
    if call.positional.len() < required {
        return Err(Error::new(format!(
            "it takes at least {required} arguments"
        )));
    }
    call.bind([""; N], required)
}

fn exactly<const N: usize>(call: &mut PluginCall<'_>) -> Result<[Value; N]> {
    Ok(optional(call, N)?.map(Option::unwrap_or_default))
}

/// The result of a method that takes no arguments.
pub(super) fn plain(call: &mut PluginCall<'_>, outcome: impl Into<Value>) -> Result {
    call.need([]).map(|[]| outcome.into())
}

pub(super) fn tuple<const N: usize>(items: [impl Into<Value>; N]) -> Value {
    Value::Tuple(items.map(Into::into).into())
}

fn int_or(value: Option<Value>, default: i128) -> Result<i128> {
    value.map_or(Ok(default), |value| value.need_int())
}

fn str_or<'a>(value: Option<&'a Value>, default: &'a str) -> Result<&'a str> {
    value.map_or(Ok(default), Value::need_str)
}

/// A negative count means no limit.
fn limit(count: Option<Value>) -> Result<usize> {
    Ok(usize::try_from(int_or(count, -1)?).unwrap_or(usize::MAX))
}
