//! Variables, of the play and of the controller's environment.

use super::options::{LookupOptions, each_term};
use crate::call::PluginCall;
use crate::engine::Arguments;
use crate::{Error, Result, Value};

pub(super) fn env(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    let options = LookupOptions::of(call);
    each_term(call, |term| {
        let name = term
            .split_whitespace()
            .next()
            .ok_or_else(|| Error::new("the name is empty"))?;
        Ok(match (std::env::var_os(name), options.get("default")) {
            (Some(value), _) => Value::from(&*value.to_string_lossy()),
            (None, Some(Value::Marker(_))) => {
                Value::undefined(format!("The environment variable '{name}' is not set."))
            }
            (None, default) => default.cloned().unwrap_or_else(|| "".into()),
        })
    })
}

pub(super) fn vars(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    let options = LookupOptions::of(call);
    each_term(call, |name| {
        Ok(
            match (call.context.scope.0.get(name), options.get("default")) {
                (Some(_), _) => call.context.variable(name),
                (None, Some(default)) => default.clone(),
                (None, None) => Value::undefined(format!("No variable named '{name}' was found.")),
            },
        )
    })
}

pub(super) fn varnames(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    let names = Vec::from_iter(call.context.scope.0.names().into_iter().map(Value::from));
    let found = each_term(call, |pattern| {
        let mut found = Vec::new();
        for name in &names {
            let pattern = Arguments::of(&[pattern.into()]);
            if call.context.test("search", name, pattern)? {
                found.push(name.clone());
            }
        }
        Ok(found)
    })?;
    Ok(found.concat())
}
