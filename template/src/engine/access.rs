//! Variables, attributes and subscripts.

use std::rc::Rc;
use std::sync::Arc;

use super::calls::Method;
use super::frame::ScopeFrame;
use super::lazy::peek;
use super::syntax::Name;
use super::{Context, globals, object, undefined_variable};
use crate::{Result, Value, python};

impl Context<'_> {
    pub(super) fn look_up(&self, name: &Name, frame: &Rc<ScopeFrame>) -> Value {
        let from_scope = || {
            let shared = &frame.source.shared;
            if let Some(value) = shared.variables.borrow().get(name) {
                return Some(value.clone());
            }
            let value = self.fetch(name, shared.private)?;
            shared
                .variables
                .borrow_mut()
                .insert(Arc::clone(name), value.clone());
            Some(value)
        };
        frame
            .get(name)
            .map(|local| self.touch(local))
            .or_else(|| frame.sees_scope.then(from_scope).flatten())
            .or_else(|| globals::find(self, name, frame))
            .unwrap_or_else(|| Value::Marker(undefined_variable(name)))
    }

    /// `owner.name`, where a method hides a key.
    pub(super) fn attribute(&self, owner: &Value, name: &Value) -> Value {
        let text = name.as_str().unwrap_or_default();
        let found = self
            .own_attribute(owner, text)
            .or_else(|| Self::member(owner, name));
        match found {
            Some(member) => self.touch(member),
            None => missing(owner, &format!("attribute '{text}'")),
        }
    }

    /// `owner[key]`, where a key hides a method.
    pub(super) fn subscript(&self, owner: &Value, key: &Value) -> Result {
        if let Value::Marker(_) = owner {
            return Ok(owner.clone());
        }
        let key = self.force(key)?;
        let found = Self::member(owner, key.defined()?)
            .or_else(|| self.own_attribute(owner, key.as_str()?));
        Ok(match found {
            Some(member) => self.touch(member),
            None => missing(owner, &self.describe_key(&key)),
        })
    }

    fn own_attribute(&self, owner: &Value, name: &str) -> Option<Value> {
        let has_method = match peek(owner) {
            Value::Marker(_) => return Some(owner.clone()),
            Value::Scope(_) => matches!(name, "get" | "keys" | "values" | "items"),
            Value::Object(object) if let Some(attribute) = object.attribute(name) => {
                return Some(attribute);
            }
            // What `groupby` gives.
            Value::Tuple(pair) if pair.len() == 2 && matches!(name, "grouper" | "list") => {
                return Some(pair[usize::from(name == "list")].clone());
            }
            other => python::has_method(other, name),
        };
        has_method.then(|| {
            object(Method {
                owner: owner.clone(),
                name: name.into(),
            })
        })
    }

    /// The `newline_sequence` of the template that is running.
    pub(crate) fn newline(&self) -> &'static str {
        let current = self.state.current.borrow();
        current
            .as_ref()
            .map_or("\n", |template| template.options.newline)
    }

    /// A key could be a secret, unless the template itself spells it out.
    fn describe_key(&self, key: &Value) -> String {
        let current = self.state.current.borrow();
        let is_written = |text: &str| {
            current
                .as_ref()
                .is_some_and(|template| template.spells_out(text))
        };
        match key {
            Value::Str(name) if is_written(name) => format!("attribute '{}'", &**name),
            Value::Int(index) if is_written(&index.to_string()) => format!("element {index}"),
            other => format!("such key (of type '{}')", other.type_name()),
        }
    }
}

fn missing(owner: &Value, what: &str) -> Value {
    Value::undefined(format!(
        "object of type '{}' has no {what}",
        owner.type_name()
    ))
}
