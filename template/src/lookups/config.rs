//! `config`: the settings that winvoke reads.

use super::options::{LookupOptions, each_term};
use crate::call::PluginCall;
use crate::{Error, Result, Value};

pub(super) fn config(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    let options = LookupOptions::of(call);
    let names_plugin = ["plugin_type", "plugin_name"].map(|name| options.get(name).is_some());
    if names_plugin.contains(&true) || options.flag("show_origin", false)? {
        return Err(
            Error::new("plugin_type, plugin_name and show_origin are not supported")
                .with_hint("read the plugin's variable instead, such as ansible_user"),
        );
    }
    let on_missing = options.text_or("on_missing", "error")?;
    if !["error", "warn", "skip"].contains(&on_missing.as_str()) {
        return Err(Error::new("on_missing must be error, warn or skip"));
    }
    let found = each_term(call, |name| {
        let setting = call.context.templar.setting(name).cloned();
        let missing = || format!("No config definition exists for '{name}' in winvoke.");
        match (&setting, on_missing.as_str()) {
            (None, "error") => {
                return Err(Error::new(missing()).with_hint(
                    "use the name that `ansible-config list` gives; winvoke has only the settings that it obeys",
                ));
            }
            (None, "warn") => call.context.warn(missing()),
            _ => {}
        }
        Ok(setting)
    })?;
    Ok(found.into_iter().flatten().collect())
}
