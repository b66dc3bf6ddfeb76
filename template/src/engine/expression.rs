//! Evaluates expressions. A result is touched, but its members may be lazy.

use std::rc::Rc;
use std::sync::Arc;

use super::frame::ScopeFrame;
use super::lazy::peek;
use super::limits::with_stack;
use super::syntax::{Expression, ExpressionKind, Mode};
use super::{Context, check_size, object};
use crate::value::Object;
use crate::{Error, Map, Result, Text, Value, python};

/// The name under which a filtered block finds its output. No template can spell it.
pub(super) const CAPTURED: &str = "";

/// The result of `a if b` when `b` is false. Unlike a marker, it prints as nothing.
#[derive(Debug)]
pub(super) struct Absent;

impl Object for Absent {
    fn type_name(&self) -> &'static str {
        "Undefined"
    }

    fn to_text(&self) -> String {
        String::new()
    }

    fn repr(&self) -> String {
        self.type_name().to_owned()
    }

    fn is_true(&self) -> bool {
        false
    }
}

impl Context<'_> {
    pub(super) fn evaluate(&self, expression: &Expression, frame: &Rc<ScopeFrame>) -> Result {
        let locate = |error| frame.source.locate(error, expression.offset);
        match with_stack(|| self.evaluate_kind(expression, frame)) {
            Ok(Value::Marker(error)) => Ok(Value::Marker(locate(error))),
            outcome => outcome.map_err(locate),
        }
    }

    pub(super) fn holds(&self, condition: &Expression, frame: &Rc<ScopeFrame>) -> Result<bool> {
        is_true(&self.evaluate(condition, frame)?)
    }

    fn evaluate_kind(&self, expression: &Expression, frame: &Rc<ScopeFrame>) -> Result {
        let evaluate = |inner| self.evaluate(inner, frame);
        let forced = |inner| self.force(&evaluate(inner)?);
        match &*expression.kind {
            ExpressionKind::Constant(value) => Ok(value.clone()),
            ExpressionKind::Embedded(text) => {
                let origin = frame
                    .source
                    .template
                    .position(&frame.source.origin, expression.offset);
                self.render_text(&Text::trusted(Arc::clone(text), origin), Mode::Inline)
            }
            ExpressionKind::Variable(name) => Ok(self.look_up(name, frame)),
            ExpressionKind::Captured => Ok(frame.get(CAPTURED).unwrap_or_default()),
            ExpressionKind::List(items) => items.iter().map(evaluate).collect(),
            ExpressionKind::Tuple(items) => {
                self.tuple(items.iter().map(evaluate).collect::<Result<_>>()?)
            }
            ExpressionKind::Dict(entries) => {
                let entry = |(key, value): &'_ (Expression, Expression)| {
                    let key = self.force(&self.evaluate(key, frame)?)?;
                    Ok((key.hashable()?.clone(), self.evaluate(value, frame)?))
                };
                entries
                    .iter()
                    .map(entry)
                    .collect::<Result<Map>>()
                    .map(Value::from)
            }
            ExpressionKind::Attribute(owner, name) => Ok(self.attribute(&evaluate(owner)?, name)),
            ExpressionKind::Item(owner, key) => self.subscript(&evaluate(owner)?, &evaluate(key)?),
            ExpressionKind::Slice(owner, bounds) => self.slice(&evaluate(owner)?, bounds, frame),
            ExpressionKind::Not(operand) => Ok(Value::Bool(!self.holds(operand, frame)?)),
            ExpressionKind::Negative(operand) => python::negate(forced(operand)?.defined()?),
            ExpressionKind::Positive(operand) => positive(&evaluate(operand)?),
            ExpressionKind::And(left, right) | ExpressionKind::Or(left, right) => {
                let left = evaluate(left)?;
                let decides = is_true(&left)? == matches!(*expression.kind, ExpressionKind::Or(..));
                if decides { Ok(left) } else { evaluate(right) }
            }
            ExpressionKind::Concat(left, right) => concatenate(&forced(left)?, &forced(right)?),
            ExpressionKind::Arithmetic(left, operator, right) => {
                self.operate(&evaluate(left)?, operator, &evaluate(right)?)
            }
            ExpressionKind::Compare(first, links) => {
                self.compare_all(evaluate(first)?, links, frame)
            }
            ExpressionKind::Choice(condition, chosen, otherwise) => {
                match (self.holds(condition, frame)?, otherwise) {
                    (true, _) => evaluate(chosen),
                    (false, Some(otherwise)) => evaluate(otherwise),
                    (false, None) => Ok(object(Absent)),
                }
            }
            ExpressionKind::Filter(name, input, arguments) => {
                self.apply_filter(name, &evaluate(input)?, self.arguments(arguments, frame)?)
            }
            ExpressionKind::Test(name, input, arguments) => {
                self.apply_test(name, &evaluate(input)?, self.arguments(arguments, frame)?)
            }
            ExpressionKind::Call(function, arguments) => {
                self.evaluate_call(function, arguments, None, frame)
            }
        }
    }

    /// Nothing else stops a loop from nesting tuples too deeply to be freed.
    pub(super) fn tuple(&self, items: Arc<[Value]>) -> Result {
        let tuple = Value::Tuple(items);
        if tuple_depth_exceeds(&tuple, 2) {
            self.force(&tuple)
        } else {
            Ok(tuple)
        }
    }

    fn slice(
        &self,
        owner: &Value,
        bounds: &[Option<Expression>; 3],
        frame: &Rc<ScopeFrame>,
    ) -> Result {
        let bound = |index: usize| {
            bounds[index]
                .as_ref()
                .map_or(Ok(Value::None), |bound| self.evaluate(bound, frame))
        };
        let (start, stop, step) = (bound(0)?, bound(1)?, bound(2)?);
        match self.open(owner)? {
            marker @ Value::Marker(_) => Ok(marker),
            owner => python::slice(&owner, start.defined()?, stop.defined()?, step.defined()?),
        }
    }

    fn operate(&self, left: &Value, operator: &str, right: &Value) -> Result {
        let prepare = |operand: &Value| match operator {
            "+" | "*" => self.open(operand),
            _ => self.force(operand),
        };
        let left = prepare(left.defined()?)?;
        // A format string need not use its argument.
        let right = prepare(if operator == "%" && left.as_str().is_some() {
            right
        } else {
            right.defined()?
        })?;
        python::operate(&left, operator, &right)
    }

    fn compare_all(
        &self,
        mut left: Value,
        links: &[(&str, Expression)],
        frame: &Rc<ScopeFrame>,
    ) -> Result {
        for (operator, right) in links {
            let right = self.evaluate(right, frame)?;
            if !self.compare(&left, operator, &right)? {
                return Ok(Value::Bool(false));
            }
            left = right;
        }
        Ok(Value::Bool(true))
    }

    fn compare(&self, left: &Value, operator: &str, right: &Value) -> Result<bool> {
        let left = self.force(left)?;
        if let "in" | "not in" = operator {
            return Ok(self.contains(right, &left)? == (operator == "in"));
        }
        let right = self.force(right)?;
        let (left, right) = (left.defined()?, right.defined()?);
        if let "==" | "!=" = operator {
            return Ok(python::equals(left, right)? == (operator == "=="));
        }
        Ok(
            python::compare(left, right)?.is_some_and(|order| match operator {
                "<" => order.is_lt(),
                "<=" => order.is_le(),
                ">" => order.is_gt(),
                _ => order.is_ge(),
            }),
        )
    }

    fn contains(&self, container: &Value, item: &Value) -> Result<bool> {
        match peek(container).defined()? {
            Value::Scope(_) => Ok(Self::member(container, item.hashable()?).is_some()),
            dict @ Value::Dict(_) => python::contains(dict, item),
            other if other.as_object::<Absent>().is_some() => Ok(false),
            _ => python::contains(&self.force(container)?, item),
        }
    }
}

pub(super) fn is_true(value: &Value) -> Result<bool> {
    match peek(value) {
        Value::Scope(scope) => Ok(!scope.0.names().is_empty()),
        other => other.is_true(),
    }
}

fn tuple_depth_exceeds(value: &Value, depth: usize) -> bool {
    matches!(value, Value::Tuple(items) if depth == 0 || items.iter().any(|item| tuple_depth_exceeds(item, depth - 1)))
}

fn positive(value: &Value) -> Result {
    match value {
        Value::Float(_) => Ok(value.clone()),
        _ if value.type_name() == "timedelta" => Ok(value.clone()),
        _ => value.as_int().map(Value::Int).ok_or_else(|| match value {
            Value::Marker(error) => error.clone(),
            _ => Error::new(format!(
                "bad operand type for unary +: '{}'",
                value.type_name()
            )),
        }),
    }
}

fn concatenate(left: &Value, right: &Value) -> Result {
    let (left, right) = (left.defined()?.to_text()?, right.defined()?.to_text()?);
    check_size((left.len() + right.len()) as u128)?;
    Ok((left + &right).into())
}
