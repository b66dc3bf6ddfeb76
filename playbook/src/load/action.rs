//! The ways to write a task's action and arguments.

use winvoke_conventions::names::{self, FREE_FORM};
use winvoke_template::{Text, Value};
use winvoke_yaml::Node;

use super::keywords::entries;
use super::pairs::{self, PairsError};
use super::reader::PlayReader;
use super::{fault, wrong_kind};
use crate::Result;
use crate::model::Builtin;
use crate::value::is_template;

/// A task's action and arguments.
pub(super) type Invocation = (Value, Vec<Value>);

/// A piece of a string, which is a template only if the whole is.
fn piece(text: &str, whole: &Node) -> Value {
    match whole.is_unsafe() {
        true => text.into(),
        false => Text::trusted(text, whole.position().clone()).into(),
    }
}

impl PlayReader<'_> {
    /// `module: arguments`.
    pub(super) fn named_action(&self, name: &str, key: &Node, value: &Node) -> Result<Invocation> {
        let args = match value.as_str() {
            Some(line) => self.line_arguments(name, line, value)?,
            None if value.is_null() => Vec::new(),
            None if value.as_mapping().is_some() => vec![Value::from_node(value)],
            None => {
                let what = format!("the arguments of '{name}'");
                return Err(wrong_kind(value, &what, "a mapping or text"));
            }
        };
        Ok((piece(name, key), args))
    }

    /// The value of `action` or `local_action`.
    pub(super) fn keyword_action(&self, value: &Node) -> Result<Invocation> {
        let line = value.get("module").unwrap_or(value);
        let text = line.as_str().map(str::trim_start);
        let Some(text) = text.filter(|text| !text.is_empty()) else {
            let hint = "write `action: MODULE key=value`, or a mapping with `module: MODULE`";
            return Err(fault(value.position(), "the action names no module", hint));
        };
        let (name, rest) = pairs::first_word(text);
        let mut args = self.line_arguments(name, rest, line)?;
        let inline: Vec<_> = entries(value)
            .filter(|(name, ..)| name != "module" && name != "args")
            .map(|(name, _, value)| (name, Value::from_node(value)))
            .collect();
        if !inline.is_empty() {
            args.insert(0, Value::dict(inline));
        }
        match value.get("args") {
            Some(more) if let Some(line) = more.as_str() => {
                args.extend(self.line_arguments(name, line, more)?);
            }
            Some(more) => args.extend(args_keyword(more)?),
            None => {}
        }
        Ok((piece(name, line), args))
    }

    fn line_arguments(&self, action: &str, line: &str, node: &Node) -> Result<Vec<Value>> {
        let (is_command, builtin) = (names::takes_command(action), Builtin::named(action));
        let parsed = match is_command {
            true => pairs::parse_command(line),
            false => pairs::parse_pairs(line),
        };
        let parsed = parsed.map_err(|error| {
            let cause = match error {
                PairsError::Unbalanced => "a quote or a template is never closed",
                PairsError::InvalidEscape(_) => {
                    "a backslash starts an escape that names no character"
                }
            };
            let cause = format!("cannot split the arguments of '{action}': {cause}");
            fault(node.position(), cause, "write the arguments as a mapping")
        })?;
        for warning in &parsed.warnings {
            self.loader.warn(format!("{}: {warning}", node.position()));
        }
        let mut layers = Vec::new();
        let mut named = parsed.pairs;
        match parsed.free_form.filter(|text| !text.trim().is_empty()) {
            // `set_fact` makes a variable of it.
            Some(text)
                if is_command || builtin == Some(Builtin::SetFact) || is_template(action) =>
            {
                named.push((FREE_FORM.into(), text));
            }
            Some(text) if builtin.is_some_and(Builtin::takes_a_name) => {
                named.push((FREE_FORM.into(), text.trim().into()));
            }
            Some(text) if text.trim_start().starts_with('{') && is_template(&text) => {
                layers.push(piece(text.trim(), node));
            }
            // As in Ansible, it fails the task only if that runs.
            Some(_) => layers.push(Text::trusted("stray words", node.position().clone()).into()),
            None => {}
        }
        if !named.is_empty() {
            let named = named
                .into_iter()
                .map(|(key, text)| (piece(&key, node), piece(&text, node)));
            layers.push(Value::dict(named));
        }
        Ok(layers)
    }
}

/// The value of `args`.
pub(super) fn args_keyword(node: &Node) -> Result<Option<Value>> {
    if node.is_null() {
        Ok(None)
    } else if node.as_mapping().is_some() || node.as_str().is_some_and(is_template) {
        Ok(Some(Value::from_node(node)))
    } else {
        Err(wrong_kind(node, "'args'", "a mapping or a template"))
    }
}
