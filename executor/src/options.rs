//! An action's own arguments.

use serde_json::{Map, Value};
use winvoke_conventions::boolean;

use crate::arguments::python_text;
use crate::{Error, Task};

/// Reads the arguments of a task in an [`Action`](crate::Action), in the forms that users write
/// them. Null counts as absent.
#[derive(Clone, Copy)]
pub struct Options<'a>(&'a Map<String, Value>);

impl<'a> Options<'a> {
    /// The options of `task`.
    pub fn of(task: &'a Task) -> Self {
        Self(&task.args)
    }

    /// The value as it was given.
    pub fn get(self, name: &str) -> Option<&'a Value> {
        self.0.get(name).filter(|value| !value.is_null())
    }

    /// Any value, as Python would print it.
    pub fn text(self, name: &str) -> Option<String> {
        self.get(name).map(python_text)
    }

    /// A boolean, also written as `yes`, `on`, `1` or their opposites.
    pub fn flag(self, name: &str) -> Result<Option<bool>, Error> {
        self.convert(name, "true or false", boolean::parse)
    }

    /// A finite number, also written as text.
    pub fn number(self, name: &str) -> Result<Option<f64>, Error> {
        self.convert(name, "a number", |text| {
            text.parse().ok().filter(|number: &f64| number.is_finite())
        })
    }

    /// The names that are not among `known`, sorted.
    pub fn unknown(self, known: &[&str]) -> Vec<&'a str> {
        let names = self.0.keys().map(String::as_str);
        let mut names: Vec<_> = names.filter(|name| !known.contains(name)).collect();
        names.sort_unstable();
        names
    }

    fn convert<T>(
        self,
        name: &str,
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        // The value is left out, as it may be a secret.
        let invalid = || {
            Error::task(
                format!("the option '{name}' has an invalid value"),
                format!("write {wanted}"),
            )
        };
        let text = self.text(name);
        text.map(|text| parse(text.trim()).ok_or_else(invalid))
            .transpose()
    }
}
