//! The functions of the JMESPath specification.

use jmespath::ast::Ast;

use super::{JsonQuery, is_number};
use crate::engine::check_size;
use crate::filters::formats::json_writer;
use crate::{Error, Map, Result, Value, python};

impl JsonQuery {
    pub(super) fn call(&self, name: &str, arguments: &[Ast], current: &Value) -> Result {
        let (list, key) = match (name, arguments) {
            ("map", [Ast::Expref { ast, .. }, list])
            | ("sort_by" | "min_by" | "max_by", [list, Ast::Expref { ast, .. }]) => (list, ast),
            _ => {
                let values = arguments.iter().map(|tree| self.evaluate(tree, current));
                return apply(name, &values.collect::<Result<Vec<_>>>()?);
            }
        };
        let Value::List(list) = self.evaluate(list, current)? else {
            return Err(misuse(name));
        };
        let items = list.get();
        let keys = items.iter().map(|item| self.evaluate(key, item));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        if name == "map" {
            Ok(keys.into())
        } else {
            order(name, &keys, &items)
        }
    }
}

fn apply(name: &str, arguments: &[Value]) -> Result {
    use Value::{Dict, Float, Int, List, Str};
    Ok(match (name, arguments) {
        ("abs", [Float(number)]) => number.abs().into(),
        ("abs", [Int(number)]) if *number < 0 => python::negate(&Int(*number))?,
        ("abs" | "ceil" | "floor", [same @ Int(_)])
        | ("to_array", [same @ List(_)])
        | ("to_number", [same @ (Int(_) | Float(_))])
        | ("to_string", [same @ Str(_)]) => same.clone(),
        ("ceil", [Float(number)]) if number.abs() < 1e38 => Int(number.ceil() as i128),
        ("floor", [Float(number)]) if number.abs() < 1e38 => Int(number.floor() as i128),
        ("sum" | "avg", [List(list)]) if list.get().iter().all(is_number) => {
            let items = list.get();
            let sum = items
                .iter()
                .try_fold(Int(0), |sum, item| python::operate(&sum, "+", item))?;
            match (name, items.len()) {
                ("sum", _) => sum,
                (_, 0) => Value::None,
                (_, count) => python::operate(&sum, "/", &count.into())?,
            }
        }
        ("contains", [whole @ (List(_) | Str(_)), part]) => python::contains(whole, part)?.into(),
        ("starts_with", [Str(text), Str(start)]) => text.starts_with(&**start).into(),
        ("ends_with", [Str(text), Str(end)]) => text.ends_with(&**end).into(),
        ("join", [Str(glue), List(list)]) => {
            let items = list.get();
            let parts = items
                .iter()
                .map(Value::need_str)
                .collect::<Result<Vec<_>>>()?;
            check_size(
                parts
                    .iter()
                    .map(|part| (part.len() + glue.len()) as u128)
                    .sum(),
            )?;
            parts.join(&**glue).into()
        }
        ("keys", [Dict(dict)]) => dict.get().keys().cloned().collect(),
        ("values", [Dict(dict)]) => dict.get().values().cloned().collect(),
        ("length", [sized @ (Str(_) | List(_) | Dict(_))]) => python::length(sized)?.into(),
        ("sort" | "min" | "max", [List(list)]) => order(name, &list.get(), &list.get())?,
        ("merge", [_, ..]) => {
            let mut merged = Map::new();
            for dict in arguments {
                merged.extend(Map::clone(&*dict.need_map()?));
            }
            merged.into()
        }
        ("not_null", [_, ..]) => arguments.iter().find(|one| !one.is_none()).cloned().into(),
        ("reverse", [Str(text)]) => String::from_iter(text.chars().rev()).into(),
        ("reverse", [List(list)]) => list.get().iter().rev().cloned().collect(),
        ("to_array", [_]) => arguments.to_vec().into(),
        ("to_string", [value]) => json_writer::compact(value)?,
        ("to_number", [Str(text)]) => {
            python::parse_int(text, 10).map_or_else(|| python::parse_float(text).into(), Int)
        }
        ("to_number", [_]) => Value::None,
        ("type", [value]) => match value {
            Value::None => "null".into(),
            Value::Bool(_) => "boolean".into(),
            Int(_) | Float(_) => "number".into(),
            Str(_) => "string".into(),
            List(_) => "array".into(),
            Dict(_) => "object".into(),
            _ => Value::None,
        },
        _ => return Err(misuse(name)),
    })
}

/// `sort`, `min`, `max` and their `_by` forms.
fn order(name: &str, keys: &[Value], items: &[Value]) -> Result {
    if !keys.iter().all(is_number) && !keys.iter().all(|key| key.as_str().is_some()) {
        return Err(Error::new(format!(
            "{name}() needs only numbers or only strings"
        )));
    }
    let pairs = keys.iter().cloned().zip(items.iter().cloned());
    let sorted = python::sort(pairs.collect(), name.starts_with("max"))?;
    Ok(if name.starts_with("sort") {
        sorted.into()
    } else {
        sorted.into_iter().next().into()
    })
}

fn misuse(name: &str) -> Error {
    Error::new(format!(
        "JMESPath has no function {name}() for arguments of this number and type"
    ))
}
