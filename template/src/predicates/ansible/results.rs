//! Tests of a task's result.

use crate::call::PluginCall;
use crate::{Error, Result, Value};

/// Whether the result's field is true, if it has that field.
fn field(result: &Value, name: &str) -> Result<Option<bool>> {
    result.need_map()?.get(name).map(Value::is_true).transpose()
}

pub(super) fn has(result: &Value, call: &mut PluginCall<'_>, name: &str) -> Result<bool> {
    call.need([])?;
    Ok(field(result, name)? == Some(true))
}

/// A task that is not asynchronous has both started and finished.
pub(super) fn reached(result: &Value, call: &mut PluginCall<'_>, stage: &str) -> Result<bool> {
    call.need([])?;
    Ok(field(result, stage)?.unwrap_or_else(|| {
        call.context.warn(format!(
            "the '{stage}' test expects an async task's result, and is true for any other"
        ));
        true
    }))
}

pub(super) fn changed(result: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    call.need([])?;
    if let Some(changed) = field(result, "changed")? {
        return Ok(changed);
    }
    let fields = result.need_map()?;
    let items = fields.get("results").map(Value::defined).transpose()?;
    let Some(items) = items.and_then(Value::as_items) else {
        return Ok(false);
    };
    let first = items.first();
    let first = first.ok_or_else(|| Error::new("the result has no 'changed' and no items"))?;
    if first.defined()?.as_map().is_some() {
        for item in items.iter() {
            if field(item, "changed")? == Some(true) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

pub(super) fn timedout(result: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    call.need([])?;
    match result.need_map()?.get("timedout") {
        Some(details) if details.is_true()? => Ok(field(details, "period")? == Some(true)),
        _ => Ok(false),
    }
}
