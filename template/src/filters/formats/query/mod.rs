//! `json_query`. The jmespath crate parses; its own evaluator would sort every dict's keys.

mod functions;

use jmespath::ast::{Ast, Comparator};

use super::json_reader;
use crate::call::PluginCall;
use crate::engine::check_size;
use crate::{Error, Map, Result, Value, python};

/// Parsing and evaluation recurse once for each.
const MAX_OPERATORS: usize = 200;

pub(super) fn json_query(value: &Value, call: &mut PluginCall<'_>) -> Result {
    let [expression] = call.need(["expr"])?;
    let (text, literals) = number_literals(expression.need_str()?)?;
    let tree = jmespath::parse(&text).map_err(|_| invalid())?;
    // As in Ansible, `default` does not catch an undefined member that the query meets.
    JsonQuery { literals }
        .evaluate(&tree, value)
        .map_err(|error| {
            if error.is_undefined() {
                Error::new(error.to_string())
            } else {
                error
            }
        })
}

fn invalid() -> Error {
    Error::new("the query is not valid JMESPath")
}

/// Replaces each literal in backticks with its index. Python's JMESPath takes one that is not JSON
/// for a string, and playbooks rely on that.
fn number_literals(mut rest: &str) -> Result<(String, Vec<Value>)> {
    let (mut text, mut literals, mut operators) = (String::new(), Vec::new(), 0);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if "`'\"".contains(first) {
            let mut escaped = true;
            let end = rest.find(|one| {
                let closes = one == first && !escaped;
                escaped = one == '\\' && !escaped;
                closes
            });
            length = end.ok_or_else(invalid)? + 1;
        }
        let token;
        (token, rest) = rest.split_at(length);
        operators += usize::from("([{!&|.<>=*".contains(first));
        if first == '`' {
            let json = token[1..length - 1].replace("\\`", "`");
            text += &format!("`{}`", literals.len());
            let as_string = |_| json_reader::parse(&format!("\"{}\"", json.trim_start()), true);
            literals.push(json_reader::parse(&json, true).or_else(as_string)?);
        } else {
            text += token;
        }
    }
    if operators > MAX_OPERATORS {
        return Err(Error::new(format!(
            "the query has more than {MAX_OPERATORS} operators"
        )));
    }
    Ok((text, literals))
}

struct JsonQuery {
    literals: Vec<Value>,
}

impl JsonQuery {
    fn evaluate(&self, tree: &Ast, current: &Value) -> Result {
        let here = |tree: &Ast| self.evaluate(tree, current);
        let value = match tree {
            Ast::Identity { .. } => current.clone(),
            Ast::Field { name, .. } => current
                .as_map()
                .and_then(|map| map.get(name.as_str()).cloned())
                .into(),
            Ast::Literal { value, .. } => match value.as_number() {
                Some(index) => self.literals.get(index as usize).cloned().into(),
                None => value.as_string().cloned().into(),
            },
            Ast::Subexpr { lhs, rhs, .. } => self.evaluate(rhs, &here(lhs)?)?,
            Ast::Index { .. } | Ast::Slice { .. } if !matches!(current, Value::List(_)) => {
                Value::None
            }
            Ast::Index { idx, .. } => python::item(current, &(*idx).into()).into(),
            Ast::Slice {
                start, stop, step, ..
            } => python::slice(current, &(*start).into(), &(*stop).into(), &(*step).into())?,
            Ast::Projection { lhs, rhs, .. } => self.project(&here(lhs)?, rhs)?,
            Ast::Flatten { node, .. } => flatten(&here(node)?)?,
            Ast::ObjectValues { node, .. } => here(node)?
                .as_map()
                .map(|map| Value::from_iter(map.values().cloned()))
                .into(),
            Ast::Condition {
                predicate, then, ..
            } if is_true(&here(predicate)?) => here(then)?,
            Ast::Condition { .. } => Value::None,
            Ast::Not { node, .. } => (!is_true(&here(node)?)).into(),
            Ast::And { lhs, rhs, .. } | Ast::Or { lhs, rhs, .. } => match here(lhs)? {
                left if is_true(&left) == matches!(tree, Ast::Or { .. }) => left,
                _ => here(rhs)?,
            },
            Ast::Comparison {
                comparator,
                lhs,
                rhs,
                ..
            } => compare(&here(lhs)?, comparator, &here(rhs)?)?,
            Ast::MultiList { .. } | Ast::MultiHash { .. } if current.is_none() => Value::None,
            Ast::MultiList { elements, .. } => elements.iter().map(here).collect::<Result>()?,
            Ast::MultiHash { elements, .. } => {
                let entries = elements
                    .iter()
                    .map(|pair| Ok((pair.key.as_str().into(), here(&pair.value)?)));
                entries.collect::<Result<Map>>()?.into()
            }
            Ast::Function { name, args, .. } => self.call(name, args, current)?,
            Ast::Expref { .. } => return Err(Error::new("this function takes no &expression")),
        };
        value.defined()?;
        Ok(value)
    }

    fn project(&self, list: &Value, tree: &Ast) -> Result {
        let Value::List(list) = list else {
            return Ok(Value::None);
        };
        let items = list.get();
        let results = items
            .iter()
            .map(|item| self.evaluate(tree, item.defined()?));
        results
            .filter(|result| !matches!(result, Ok(Value::None)))
            .collect()
    }
}

fn flatten(list: &Value) -> Result {
    let Value::List(list) = list else {
        return Ok(Value::None);
    };
    let mut flat = Vec::new();
    for item in list.get().iter() {
        match item {
            Value::List(inner) => flat.extend(inner.get().iter().cloned()),
            other => flat.push(other.clone()),
        }
        check_size(flat.len() as u128)?;
    }
    Ok(flat.into())
}

/// Unlike in Python, zero is true.
fn is_true(value: &Value) -> bool {
    is_number(value) || value.is_true().unwrap_or(false)
}

fn is_number(value: &Value) -> bool {
    matches!(value, Value::Int(_) | Value::Float(_))
}

fn compare(left: &Value, comparator: &Comparator, right: &Value) -> Result {
    let equals =
        || Ok::<_, Error>(is_number(left) == is_number(right) && python::equals(left, right)?);
    let has_order = |value: &Value| is_number(value) || value.as_str().is_some();
    let accepts = match comparator {
        Comparator::Equal => return Ok(equals()?.into()),
        Comparator::NotEqual => return Ok((!equals()?).into()),
        _ if !has_order(left) || !has_order(right) => return Ok(Value::None),
        Comparator::LessThan => std::cmp::Ordering::is_lt,
        Comparator::LessThanEqual => std::cmp::Ordering::is_le,
        Comparator::GreaterThan => std::cmp::Ordering::is_gt,
        Comparator::GreaterThanEqual => std::cmp::Ordering::is_ge,
    };
    Ok(python::compare(left, right)?.is_some_and(accepts).into())
}
