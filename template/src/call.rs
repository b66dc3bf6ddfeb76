//! The arguments of a filter, test, lookup, function or method.

use indexmap::IndexMap;

use crate::engine::Context;
use crate::{Error, Result, Value, python};

/// Its input is its first argument.
pub(crate) type Filter = fn(&Value, &mut PluginCall<'_>) -> Result;
/// What Jinja calls a test.
pub(crate) type Predicate = fn(&Value, &mut PluginCall<'_>) -> Result<bool>;
/// Its terms are the positional arguments.
pub(crate) type Lookup = fn(&mut PluginCall<'_>) -> Result<Vec<Value>>;
pub(crate) type Function = fn(&mut PluginCall<'_>) -> Result;

/// The arguments of one call, with every template in them resolved. A container may hold markers.
pub struct PluginCall<'a> {
    pub(crate) positional: Vec<Value>,
    pub(crate) named: IndexMap<String, Value>,
    pub(crate) context: &'a Context<'a>,
}

impl PluginCall<'_> {
    /// Matches the arguments to parameters as Python does, and refuses any others. The first
    /// `required` must be given; the rest are `None` if they were not.
    pub(crate) fn bind<const N: usize>(
        &mut self,
        names: [&str; N],
        required: usize,
    ) -> Result<[Option<Value>; N]> {
        let bound = self.bind_some(names, required)?;
        if !self.positional.is_empty() {
            return Err(Error::new(format!("it takes at most {N} arguments")));
        }
        match self.named.keys().next() {
            Some(name) => Err(unexpected_keyword(name)),
            None => Ok(bound),
        }
    }

    /// As [`bind`](Self::bind), but leaves further arguments in `positional` and `named`.
    pub(crate) fn bind_some<const N: usize>(
        &mut self,
        names: [&str; N],
        required: usize,
    ) -> Result<[Option<Value>; N]> {
        let mut given = self.positional.drain(..N.min(self.positional.len()));
        let mut bound = names.map(|_| given.next());
        for (index, (slot, name)) in bound.iter_mut().zip(names).enumerate() {
            if let Some(value) = self.named.shift_remove(name)
                && slot.replace(value).is_some()
            {
                return Err(Error::new(format!(
                    "it got multiple values for argument '{name}'"
                )));
            }
            if slot.is_none() && index < required {
                return Err(Error::new(format!(
                    "it is missing the required argument '{name}'"
                )));
            }
        }
        Ok(bound)
    }

    /// For a call whose parameters are all required.
    pub(crate) fn need<const N: usize>(&mut self, names: [&str; N]) -> Result<[Value; N]> {
        Ok(self.bind(names, N)?.map(Option::unwrap_or_default))
    }

    /// Python's `value.name(*positional)`, for a string or bytes.
    pub(crate) fn method(&self, value: &Value, name: &str, positional: Vec<Value>) -> Result {
        let mut call = PluginCall {
            positional,
            named: IndexMap::new(),
            context: self.context,
        };
        python::call_method(value, name, &mut call)
            .unwrap_or_else(|| Err(value.unexpected("a string")))
    }
}

pub(crate) fn unexpected_keyword(name: &str) -> Error {
    Error::new(format!("it got an unexpected keyword argument '{name}'"))
}
