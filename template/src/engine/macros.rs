//! Macros, and the other parts of a template that can be called.

use std::rc::Rc;
use std::sync::Arc;

use super::calls::Arguments;
use super::frame::ScopeFrame;
use super::output::Output;
use super::syntax::{ForLoop, Macro, Name};
use super::{Context, object};
use crate::value::Object;
use crate::{Error, Result, Value};

/// Code with the names around it. The rendering owns these, since a frame holds its own macros.
#[derive(Clone)]
pub(super) enum Closure {
    Macro(Arc<Macro>, Rc<ScopeFrame>),
    /// With the depth of its next run.
    Loop(Arc<ForLoop>, usize, Rc<ScopeFrame>),
    /// With the number of its definition, counted from the most derived.
    Block(Name, usize, Rc<ScopeFrame>),
}

#[derive(Debug)]
pub(super) struct Callable {
    pub(super) closure: usize,
    pub(super) definition: Option<Arc<Macro>>,
}

impl Object for Callable {
    fn type_name(&self) -> &'static str {
        if self.definition.is_some() {
            "Macro"
        } else {
            "BlockReference"
        }
    }

    fn to_text(&self) -> String {
        match &self.definition {
            Some(definition) => format!("<Macro '{}'>", definition.name),
            None => "<BlockReference>".to_owned(),
        }
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        let definition = self.definition.as_ref()?;
        Some(match name {
            "name" => (*definition.name).into(),
            "arguments" => Value::Tuple(
                definition
                    .parameters
                    .iter()
                    .map(|(name, _)| (**name).into())
                    .collect(),
            ),
            "catch_varargs" => definition.takes_varargs.into(),
            "catch_kwargs" => definition.takes_kwargs.into(),
            "caller" => definition.takes_caller.into(),
            _ => return None,
        })
    }
}

impl Context<'_> {
    pub(super) fn close(&self, closure: Closure) -> usize {
        let mut closures = self.state.closures.borrow_mut();
        closures.push(closure);
        closures.len() - 1
    }

    pub(super) fn define(&self, definition: &Arc<Macro>, frame: &Rc<ScopeFrame>) -> Value {
        object(Callable {
            closure: self.close(Closure::Macro(Arc::clone(definition), Rc::clone(frame))),
            definition: Some(Arc::clone(definition)),
        })
    }

    pub(super) fn call_closure(&self, index: usize, arguments: Arguments) -> Result {
        let closure = self.state.closures.borrow()[index].clone();
        let mut output = Output::default();
        self.nested(|| match closure {
            Closure::Macro(definition, frame) => {
                let inner = frame.child();
                self.bind(&definition, arguments, &inner)?;
                self.run_all(&definition.body, &inner, &mut output)
            }
            Closure::Loop(each, depth, frame) => {
                let [items] = arguments
                    .prepare(self, |value| Ok(value.clone()))?
                    .need(["iterable"])?;
                self.run_loop(&each, &items, depth, &frame, &mut output)
            }
            Closure::Block(name, number, frame) => {
                self.run_definition(&name, number, &frame, &mut output)
            }
        })?;
        output.into_value(self)
    }

    fn bind(&self, definition: &Macro, arguments: Arguments, frame: &Rc<ScopeFrame>) -> Result<()> {
        let Arguments {
            positional,
            mut named,
        } = arguments;
        let mut positional = positional.into_iter();
        let mut defaults = Vec::new();
        for (name, default) in &definition.parameters {
            let value = positional
                .next()
                .or_else(|| named.shift_remove(&**name))
                .unwrap_or_else(|| {
                    defaults.extend(default.as_ref().map(|default| (name, default)));
                    Value::undefined(format!("parameter '{name}' was not provided"))
                });
            frame.set(Arc::clone(name), value);
        }
        let refuse =
            |cause: String| Err(Error::new(format!("macro '{}' {cause}", definition.name)));
        if definition.takes_caller {
            let absent = || Value::undefined("no caller is defined");
            frame.set(
                "caller",
                named.shift_remove("caller").unwrap_or_else(absent),
            );
        }
        if definition.takes_kwargs {
            frame.set("kwargs", Value::dict(named));
        } else if let Some(name) = named.keys().next() {
            return refuse(format!("takes no keyword argument '{name}'"));
        }
        if definition.takes_varargs {
            frame.set("varargs", self.tuple(positional.collect())?);
        } else if positional.len() > 0 {
            return refuse(format!(
                "takes at most {} arguments",
                definition.parameters.len()
            ));
        }
        for (name, default) in defaults {
            frame.set(Arc::clone(name), self.evaluate(default, frame)?);
        }
        Ok(())
    }
}
