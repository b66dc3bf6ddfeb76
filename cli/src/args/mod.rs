//! The text of `-a` and `-e`.

mod extra_vars;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};
use winvoke_conventions::names::{self, FREE_FORM};
use winvoke_playbook::Vars;
use winvoke_playbook::pairs::{self, PairsError};

use crate::failure::{Exit, Failure, Result};
pub(crate) use extra_vars::extra_vars;

#[derive(Debug)]
pub(crate) struct ModuleArguments {
    pub(crate) values: Map<String, Value>,
    pub(crate) warnings: Vec<String>,
}

/// Reads `-a`: a JSON object, `key=value` pairs or, for a command module, free-form text.
pub(crate) fn module_arguments(module: &str, text: &str) -> Result<ModuleArguments> {
    let is_command = names::takes_command(module);
    let trimmed = text.trim();
    Ok(
        if trimmed.starts_with('{') && (trimmed.ends_with('}') || !is_command) {
            from_json(trimmed)?
        } else {
            let parse = if is_command {
                pairs::parse_command
            } else {
                pairs::parse_pairs
            };
            from_pairs(parse(text).map_err(|error| pairs_failure("-a", error))?)
        },
    )
}

/// The values as templates, unless they are marked `__ansible_unsafe` or `__ansible_vault`.
pub(crate) fn templates(values: &Map<String, Value>) -> Result<Vars> {
    let template = |(name, value): (&String, &Value)| {
        let node = winvoke_yaml::load_str(&value.to_string(), "-a")
            .map_err(|error| Failure::usage(error.to_string()).hint_if_any(error.hint()))?;
        Ok((name.clone(), winvoke_template::Value::from_node(&node)))
    };
    values.iter().map(template).collect()
}

fn from_json(text: &str) -> Result<ModuleArguments> {
    let values = serde_json::from_str(text).map_err(|error| {
        Failure::usage(format!(
            "-a starts with '{{' but is not valid JSON: {error}"
        ))
        .hint("Put names and strings in double quotes, and double each backslash.")
    })?;
    Ok(ModuleArguments {
        values,
        warnings: Vec::new(),
    })
}

fn from_pairs(parsed: pairs::Pairs) -> ModuleArguments {
    let free_form = parsed.free_form.map(|text| (FREE_FORM.to_owned(), text));
    let values = parsed.pairs.into_iter().chain(free_form);
    ModuleArguments {
        values: values
            .map(|(key, value)| (key, Value::String(value)))
            .collect(),
        warnings: parsed.warnings,
    }
}

fn pairs_failure(flag: &str, error: PairsError) -> Failure {
    match error {
        PairsError::Unbalanced => Failure::new(
            Exit::Parse,
            format!("Cannot split the text of {flag}: a quote or a template is never closed"),
        )
        .hint("A quote after a backslash closes nothing. Drop that backslash, or use JSON."),
        PairsError::InvalidEscape(escape) => Failure::new(
            Exit::Parse,
            format!("The text of {flag} holds {escape}, an escape that winvoke cannot decode"),
        )
        .hint("Type the character itself or, to keep the backslash, double it."),
    }
}
