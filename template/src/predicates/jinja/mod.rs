//! Jinja's own tests.

use std::cmp::Ordering;

use winvoke_conventions::names;

use crate::call::{PluginCall, Predicate};
use crate::{Result, Value, filters, python};

/// A test without arguments.
macro_rules! is {
    ($pattern:pat $(if $guard:expr)?) => {
        |input, call| call.need([]).map(|_| matches!(input, $pattern $(if $guard)?))
    };
}

pub(super) fn find(name: &str) -> Option<Predicate> {
    Some(match name {
        "defined" => is_defined,
        "undefined" => |input, call| Ok(!is_defined(input, call)?),
        "none" => is!(Value::None),
        "boolean" => is!(Value::Bool(_)),
        "true" => is!(Value::Bool(true)),
        "false" => is!(Value::Bool(false)),
        "integer" => is!(Value::Int(_)),
        "float" => is!(Value::Float(_)),
        "number" => is!(Value::Bool(_) | Value::Int(_) | Value::Float(_)),
        "string" => is!(Value::Str(_)),
        "escaped" => is!(value if value.is_markup()),
        "mapping" => is!(Value::Dict(_) | Value::Scope(_)),
        "sequence" | "iterable" => is!(value if python::length(value).is_ok()),
        "callable" => is!(Value::Object(object) if CALLABLE.contains(&object.type_name())),
        "lower" => |input, call| has_case(input, "islower", call),
        "upper" => |input, call| has_case(input, "isupper", call),
        "odd" => |input, call| call.need([]).and_then(|_| leaves(input, &2.into(), 1)),
        "even" => |input, call| call.need([]).and_then(|_| leaves(input, &2.into(), 0)),
        "divisibleby" => |input, call| leaves(input, &call.need(["num"])?[0], 0),
        "filter" => |input, call| Ok(filters::find(plugin_name(input, call)?).is_some()),
        "test" => |input, call| Ok(super::find(plugin_name(input, call)?).is_some()),
        "sameas" => |input, call| Ok(is_same(input, &call.need(["other"])?[0])),
        "in" => |input, call| python::contains(&call.need(["seq"])?[0], input),
        "==" | "eq" | "equalto" => |input, call| python::equals(input, &call.need(["b"])?[0]),
        "!=" | "ne" => |input, call| Ok(!python::equals(input, &call.need(["b"])?[0])?),
        "<" | "lt" | "lessthan" => |input, call| ordered(input, call, Ordering::is_lt),
        "<=" | "le" => |input, call| ordered(input, call, Ordering::is_le),
        ">" | "gt" | "greaterthan" => |input, call| ordered(input, call, Ordering::is_gt),
        ">=" | "ge" => |input, call| ordered(input, call, Ordering::is_ge),
        _ => return None,
    })
}

const CALLABLE: [&str; 7] = [
    "function",
    "builtin_function_or_method",
    "method",
    "type",
    "Macro",
    "Joiner",
    "LoopContext",
];

/// A value whose template failed for another reason is neither defined nor undefined.
fn is_defined(input: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    call.need([])?;
    match input {
        Value::Marker(error) if error.is_undefined() => Ok(false),
        other => other.defined().map(|_| true),
    }
}

fn has_case(input: &Value, method: &str, call: &mut PluginCall<'_>) -> Result<bool> {
    let answer = python::call_method(&input.to_text()?.into(), method, call);
    answer.transpose()?.unwrap_or_default().is_true()
}

fn leaves(input: &Value, divisor: &Value, remainder: i32) -> Result<bool> {
    Ok(python::operate(input, "%", divisor)? == remainder.into())
}

fn ordered(
    input: &Value,
    call: &mut PluginCall<'_>,
    accepts: fn(Ordering) -> bool,
) -> Result<bool> {
    let [other] = call.need(["b"])?;
    Ok(python::compare(input, &other)?.is_some_and(accepts))
}

fn plugin_name<'a>(input: &'a Value, call: &mut PluginCall<'_>) -> Result<&'a str> {
    call.need([])?;
    input.need_str().map(names::core)
}

/// Python's `is`. Equal values that cannot change count as the same.
fn is_same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::List(left), Value::List(right)) => left.identity() == right.identity(),
        (Value::Dict(left), Value::Dict(right)) => left.identity() == right.identity(),
        _ => left.type_name() == right.type_name() && left == right,
    }
}
