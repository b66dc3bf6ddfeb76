//! Typed reading of variables that have aliases.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value};
use winvoke_connection::SecretString;
use winvoke_conventions::{boolean, paths};

use super::SettingsError;

const LONGEST_SECONDS: u64 = 365 * 24 * 3600;

type Read<T> = Result<Option<T>, SettingsError>;

/// Where variables come from.
pub(super) trait VariableSource {
    fn get(&self, name: &str) -> Read<Value>;
    fn names_starting(&self, prefix: &str) -> Vec<String>;
}

impl VariableSource for Map<String, Value> {
    fn get(&self, name: &str) -> Read<Value> {
        Ok(Map::get(self, name).cloned())
    }

    fn names_starting(&self, prefix: &str) -> Vec<String> {
        let names = self.keys().filter(|name| name.starts_with(prefix));
        names.cloned().collect()
    }
}

/// Each method takes a variable's aliases; as in Ansible, the last one that is set wins.
pub(super) struct VariableReader<'a> {
    all: &'a dyn VariableSource,
    read: HashSet<String>,
    pub(super) warnings: Vec<String>,
}

impl<'a> VariableReader<'a> {
    pub(super) fn new(all: &'a dyn VariableSource) -> Self {
        Self {
            all,
            read: HashSet::new(),
            warnings: Vec::new(),
        }
    }

    pub(super) fn text(&mut self, names: &[&str]) -> Read<String> {
        self.parsed(names, "text", |text| Some(text.to_owned()))
    }

    pub(super) fn secret(&mut self, names: &[&str]) -> Read<SecretString> {
        Ok(self.text(names)?.map(SecretString::from))
    }

    pub(super) fn path(&mut self, names: &[&str]) -> Read<PathBuf> {
        Ok(self.text(names)?.map(paths::expand_home))
    }

    pub(super) fn port(&mut self, names: &[&str]) -> Read<u16> {
        self.parsed(names, "a port from 1 to 65535", |text| {
            text.trim().parse().ok().filter(|&port| port > 0)
        })
    }

    pub(super) fn seconds(&mut self, names: &[&str]) -> Read<Duration> {
        self.parsed(names, "a positive number of seconds", |text| {
            let time = Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()?;
            (!time.is_zero()).then(|| time.min(Duration::from_secs(LONGEST_SECONDS)))
        })
    }

    pub(super) fn choice<T: Copy>(&mut self, names: &[&str], choices: &[(&str, T)]) -> Read<T> {
        let expected = choices
            .iter()
            .map(|(name, _)| *name)
            .collect::<Vec<_>>()
            .join(" or ");
        self.parsed(names, &expected, |text| {
            choices
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(text.trim()))
                .map(|&(_, value)| value)
        })
    }

    /// A boolean, in any of Ansible's spellings.
    pub(super) fn switch(&mut self, names: &[&str]) -> Read<bool> {
        self.parsed(names, "true or false", boolean::parse)
    }

    pub(super) fn number(&mut self, names: &[&str], least: u32) -> Read<u32> {
        self.parsed(names, &format!("a whole number from {least}"), |text| {
            text.trim().parse().ok().filter(|&number| number >= least)
        })
    }

    pub(super) fn is_null(&self, name: &str) -> bool {
        matches!(self.all.get(name), Ok(Some(Value::Null)))
    }

    /// Counts these as read, whatever they hold.
    pub(super) fn accept(&mut self, names: &[&str]) {
        self.read.extend(names.iter().map(|&name| name.to_owned()));
    }

    /// A YAML list, or text with commas. The items are in lower case.
    pub(super) fn list(&mut self, names: &[&str]) -> Read<Vec<String>> {
        let Some((name, value)) = self.find(names)? else {
            return Ok(None);
        };
        let items = value
            .as_array()
            .map_or(std::slice::from_ref(&value), Vec::as_slice);
        let texts = items
            .iter()
            .map(|item| scalar(name, item))
            .collect::<Result<Vec<_>, _>>()?;
        let words = texts
            .iter()
            .flat_map(|text| text.split(','))
            .map(|word| word.trim().to_lowercase());
        Ok(Some(words.filter(|word| !word.is_empty()).collect()))
    }

    /// Warns about each variable with this prefix that nothing has read.
    pub(super) fn warn_about_unread(&mut self, prefix: &str) {
        let names = indexmap::IndexSet::<String>::from_iter(self.all.names_starting(prefix));
        let unread = names
            .iter()
            .filter(|name| !self.read.contains(name.as_str()));
        self.warnings
            .extend(unread.map(|name| format!("{name} has no effect in winvoke")));
    }

    fn parsed<T>(
        &mut self,
        names: &[&str],
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Read<T> {
        let Some((name, value)) = self.find(names)? else {
            return Ok(None);
        };
        let text = scalar(name, &value)?;
        let invalid = || SettingsError::invalid(name, &text, format!("set it to {expected}"));
        parse(&text).map(Some).ok_or_else(invalid)
    }

    /// Weaker aliases are never looked at, so their templates cannot fail.
    fn find<'n>(&mut self, names: &[&'n str]) -> Read<(&'n str, Value)> {
        self.accept(names);
        for &name in names.iter().rev() {
            if let Some(value) = self.all.get(name)?.filter(|value| !value.is_null()) {
                return Ok(Some((name, value)));
            }
        }
        Ok(None)
    }
}

fn scalar(name: &str, value: &Value) -> Result<String, SettingsError> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        Value::Bool(flag) => Ok(if *flag { "True" } else { "False" }.to_owned()),
        Value::Object(fields) if fields.contains_key("__ansible_unsafe") => {
            scalar(name, &fields["__ansible_unsafe"])
        }
        Value::Object(fields) if fields.contains_key("__ansible_vault") => Err(SettingsError::new(
            format!("{name} is vault-encrypted"),
            "decrypt it first",
        )),
        _ => Err(SettingsError::new(
            format!("{name} is a list or a mapping"),
            "give it one value, in quotes",
        )),
    }
}
