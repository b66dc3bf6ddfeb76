//! Filters on truth, definedness and type.

use winvoke_conventions::DiagnosticKind;

use crate::call::PluginCall;
use crate::filters::jinja::given;
use crate::{Error, Result, Value};

pub(super) fn to_bool(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    let word = match input {
        Value::Str(text) => text.to_lowercase(),
        Value::Bool(_) | Value::Int(_) => input.need_int()?.to_string(),
        _ => String::new(),
    };
    Ok(Value::Bool(match word.as_str() {
        "yes" | "on" | "true" | "1" => true,
        "no" | "off" | "false" | "0" => false,
        _ => {
            let truth = input.as_float() == Some(1.0);
            call.context.warn(format!(
                "the 'bool' filter took an unrecognized '{}' for {truth}, which Ansible deprecates",
                input.type_name()
            ));
            truth
        }
    }))
}

pub(super) fn ternary(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [if_true, if_false, if_none] = call.bind(["true_val", "false_val", "none_val"], 2)?;
    let chosen = match given(if_none) {
        Some(value) if input.is_none() => Some(value),
        _ if input.is_true()? => if_true,
        _ => if_false,
    };
    Ok(chosen.unwrap_or_default())
}

pub(super) fn mandatory(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [message] = call.bind(["msg"], 0)?;
    match (input, given(message)) {
        (_, Some(message)) if input.is_undefined() => Err(Error::new(message.to_text()?)),
        (Value::Marker(error), _) if error.is_undefined() => Err(Error::new(match error.kind() {
            DiagnosticKind::Undefined(Some(name)) => {
                format!("Mandatory variable '{name}' not defined.")
            }
            _ => format!("Mandatory variable not defined: {}", error.cause()),
        })),
        _ => Ok(input.clone()),
    }
}

/// The value as a variable would store it.
pub(super) fn finalize(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    call.context.finish(input)
}

pub(super) fn type_debug(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    Ok(input.type_name().into())
}
