//! Calls of functions, methods and macros.

use std::rc::Rc;

use indexmap::IndexMap;

use super::frame::ScopeFrame;
use super::globals::Global;
use super::lazy::peek;
use super::loops::Loop;
use super::macros::Callable;
use super::syntax::{Argument, Expression, ExpressionKind, Name};
use super::{Context, catch_undefined};
use crate::call::PluginCall;
use crate::value::Object;
use crate::{Error, Result, Value, python};

/// These look at nothing inside the members of their list or dict.
const SHALLOW_METHODS: [&str; 13] = [
    "append",
    "clear",
    "copy",
    "extend",
    "insert",
    "items",
    "keys",
    "pop",
    "popitem",
    "reverse",
    "setdefault",
    "update",
    "values",
];

/// A method that has not been called yet.
#[derive(Debug)]
pub(super) struct Method {
    pub(super) owner: Value,
    pub(super) name: Name,
}

impl Object for Method {
    fn type_name(&self) -> &'static str {
        "method"
    }

    fn to_text(&self) -> String {
        format!(
            "<built-in method {} of {} object>",
            self.name,
            self.owner.type_name()
        )
    }
}

#[derive(Default)]
pub(crate) struct Arguments {
    pub(super) positional: Vec<Value>,
    pub(super) named: IndexMap<String, Value>,
}

impl Arguments {
    pub(crate) fn of(positional: &[Value]) -> Self {
        Self::with_names(positional, IndexMap::new())
    }

    pub(crate) fn with_names(positional: &[Value], named: IndexMap<String, Value>) -> Self {
        let positional = positional.to_vec();
        Self { positional, named }
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.named.values())
    }

    pub(super) fn first_marker(&self) -> Option<Value> {
        self.values()
            .find(|value| matches!(value, Value::Marker(_)))
            .cloned()
    }

    pub(super) fn prepare<'a>(
        mut self,
        context: &'a Context<'a>,
        prepare: impl Fn(&Value) -> Result,
    ) -> Result<PluginCall<'a>> {
        for value in self.positional.iter_mut().chain(self.named.values_mut()) {
            *value = prepare(value)?;
        }
        let Self { positional, named } = self;
        Ok(PluginCall {
            positional,
            named,
            context,
        })
    }

    fn name(&mut self, name: &str, value: Value) -> Result<()> {
        match self.named.insert(name.to_owned(), value) {
            Some(_) => Err(Error::new("a keyword argument is given twice")),
            None => Ok(()),
        }
    }
}

impl Context<'_> {
    pub(super) fn arguments(
        &self,
        written: &[Argument],
        frame: &Rc<ScopeFrame>,
    ) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        for argument in written {
            match argument {
                Argument::Positional(value) => {
                    arguments.positional.push(self.evaluate(value, frame)?)
                }
                Argument::Named(name, value) => {
                    arguments.name(name, self.evaluate(value, frame)?)?
                }
                Argument::Spread(items) => {
                    let items = self.open(&self.evaluate(items, frame)?)?.iterate()?;
                    arguments
                        .positional
                        .extend(items.iter().map(|item| self.touch(item.clone())));
                }
                Argument::SpreadNamed(entries) => {
                    for (name, value) in &*self.open(&self.evaluate(entries, frame)?)?.need_map()? {
                        arguments.name(name.need_str()?, self.touch(value.clone()))?;
                    }
                }
            }
        }
        Ok(arguments)
    }

    pub(super) fn evaluate_call(
        &self,
        function: &Expression,
        written: &[Argument],
        caller: Option<Value>,
        frame: &Rc<ScopeFrame>,
    ) -> Result {
        let (function, method) = match &*function.kind {
            ExpressionKind::Attribute(owner, name) => {
                let owner = self.evaluate(owner, frame)?;
                (
                    self.attribute(&owner, name),
                    name.as_str().map(|name| (owner, name)),
                )
            }
            _ => (self.evaluate(function, frame)?, None),
        };
        let mut arguments = self.arguments(written, frame)?;
        if let Some(caller) = caller {
            arguments.name("caller", caller)?;
        }
        catch_undefined(match (&function, method) {
            // An object need not list its methods.
            (Value::Marker(_), Some((owner, name))) if matches!(peek(&owner), Value::Object(_)) => {
                self.call_method(&owner, name, arguments)
            }
            _ => self.call(&function, arguments),
        })
    }

    fn call(&self, function: &Value, arguments: Arguments) -> Result {
        if let Some(callable) = function.defined()?.as_object::<Callable>() {
            self.call_closure(callable.closure, arguments)
        } else if let Some(method) = function.as_object::<Method>() {
            self.call_method(&method.owner, &method.name, arguments)
        } else if let Some(global) = function.as_object::<Global>() {
            global.call(self, arguments)
        } else if let Some(round) = function.as_object::<Loop>() {
            let not_recursive =
                || Error::new("only a loop that is marked `recursive` can be called");
            self.call_closure(round.closure().ok_or_else(not_recursive)?, arguments)
        } else {
            let mut call = arguments.prepare(self, |value| self.force(value))?;
            let called = match function {
                Value::Object(object) => object.call_method("__call__", &mut call),
                _ => None,
            };
            called.unwrap_or_else(|| {
                Err(Error::new(format!(
                    "'{}' object is not callable",
                    function.type_name()
                )))
            })
        }
    }

    pub(super) fn call_method(&self, owner: &Value, name: &str, arguments: Arguments) -> Result {
        if let Some(marker) = arguments.first_marker() {
            return Ok(marker);
        }
        let is_mapping = matches!(peek(owner), Value::Dict(_) | Value::Scope(_));
        if is_mapping && name == "get" && arguments.named.is_empty() {
            let [key, default] = arguments
                .prepare(self, |value| Ok(value.clone()))?
                .bind(["key", "default"], 1)?;
            let key = self.force(&key.unwrap_or_default())?;
            return Ok(self.touch(
                Self::member(owner, key.hashable()?)
                    .or(default)
                    .unwrap_or_default(),
            ));
        }
        let is_shallow = (is_mapping || matches!(peek(owner), Value::List(_)))
            && SHALLOW_METHODS.contains(&name);
        // Ansible fails these on a variable with an undefined member, but not on a literal.
        let reads_members = matches!(name, "items" | "values") && owner.as_map().is_none();
        let owner = if is_shallow {
            self.open(owner)?
        } else {
            self.force(owner)?
        };
        if reads_members && let Some(entries) = owner.as_map() {
            for member in entries.values() {
                self.touch(member.clone()).defined()?;
            }
        }
        let mut call = arguments.prepare(self, |value| match (name, peek(value)) {
            ("append" | "insert", _) if is_shallow => Ok(value.clone()),
            ("extend", _) | ("update" | "setdefault", Value::Dict(_)) if is_shallow => {
                self.open(value)
            }
            _ => self.force(value),
        })?;
        let own = match &owner {
            Value::Object(object) => object.call_method(name, &mut call),
            _ => None,
        };
        let result = own
            .or_else(|| python::call_method(&owner, name, &mut call))
            .ok_or_else(|| {
                Error::undefined(format!(
                    "object of type '{}' has no attribute '{name}'",
                    owner.type_name()
                ))
            })?;
        Ok(self.touch(result.map_err(|error| error.during("method", name))?))
    }
}
