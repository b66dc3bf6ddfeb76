//! Filters that apply another filter or a test to each item.

use std::sync::Arc;

use super::Path;
use crate::call::PluginCall;
use crate::engine::Arguments;
use crate::{Result, Value};

/// Whatever is false counts as empty here, even `none`. Undefined items are passed on.
fn items(input: &Value) -> Result<Arc<Vec<Value>>> {
    match input.is_true()? {
        true => input.iterate(),
        false => Ok(Arc::default()),
    }
}

pub(super) fn map(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let items = items(input)?;
    if items.is_empty() {
        return Ok(Vec::new().into());
    }
    if call.positional.is_empty() {
        let [attribute, default] = call.bind(["attribute", "default"], 1)?;
        attribute.as_ref().map(Value::defined).transpose()?;
        let path = Path::new(attribute).or(default);
        return Ok(items.iter().map(|item| path.follow(item, call)).collect());
    }
    let name = call.positional.remove(0);
    let name = name.need_str()?;
    let apply = |item| {
        let arguments = Arguments::with_names(&call.positional, call.named.clone());
        call.context.filter(name, item, arguments)
    };
    items.iter().map(apply).collect()
}

pub(super) fn select(input: &Value, call: &mut PluginCall<'_>, wanted: bool) -> Result {
    keep(&items(input)?, &Path::new(None), call, wanted)
}

pub(super) fn select_by_attribute(
    input: &Value,
    call: &mut PluginCall<'_>,
    wanted: bool,
) -> Result {
    let items = items(input)?;
    let [attribute] = call.bind_some(["attribute"], usize::from(!items.is_empty()))?;
    keep(&items, &Path::new(attribute), call, wanted)
}

fn keep(items: &[Value], path: &Path, call: &PluginCall<'_>, wanted: bool) -> Result {
    let mut kept = Vec::new();
    for item in items {
        let subject = path.follow(item, call);
        let passed = match call.positional.split_first() {
            Some((test, arguments)) => {
                let arguments = Arguments::with_names(arguments, call.named.clone());
                call.context.test(test.need_str()?, &subject, arguments)?
            }
            None => subject.is_true()?,
        };
        if passed == wanted {
            kept.push(item.clone());
        }
    }
    Ok(kept.into())
}
