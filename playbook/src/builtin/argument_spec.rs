//! `validate_argument_spec`, which also checks a role's arguments.

use winvoke_template::Value;

use super::option_rules::Rules;
use super::{BuiltinArguments, answer, named, resolve, texts};
use crate::attempt::{ActionResult, Attempt};
use crate::value::{self, one_or_many};
use crate::{Error, Result, Vars};

pub(super) fn run(attempt: &Attempt<'_>) -> Result<ActionResult> {
    let args = BuiltinArguments::new(
        attempt,
        &[
            "argument_spec",
            "provided_arguments",
            "validate_args_context",
        ],
    )?;
    if !attempt.args.contains_key("argument_spec") {
        return Err(Error::new("\"argument_spec\" arg is required in args"));
    }
    let spec = args.dict("argument_spec")?;
    let mut values = Vars::new();
    for name in spec.keys() {
        if let Some(value) = attempt.scope.0.get(name) {
            values.insert(name.clone(), resolve(attempt, &value)?);
        }
    }
    values.extend(args.dict("provided_arguments")?);
    values.retain(|_, value| !matches!(value, Value::Omit));
    let mut errors = Vec::new();
    check(&spec, &Rules(&Vars::new()), &values, &[], &mut errors)?;
    let context = (
        "validate_args_context",
        Value::dict(args.dict("validate_args_context")?),
    );
    if errors.is_empty() {
        return Ok(answer([
            ("msg", "The arg spec validation passed".into()),
            context,
        ]));
    }
    Ok(answer([
        ("failed", true.into()),
        (
            "msg",
            format!("Validation of arguments failed:\n{}", errors.join("\n")).into(),
        ),
        ("argument_spec_data", Value::dict(spec)),
        ("argument_errors", errors.into_iter().collect()),
        context,
    ]))
}

/// `path` names the options around these.
fn check(
    spec: &Vars,
    rules: &Rules<'_>,
    values: &Vars,
    path: &[&str],
    errors: &mut Vec<String>,
) -> Result<()> {
    let place = if path.is_empty() {
        String::new()
    } else {
        format!(" found in {}", path.join(" -> "))
    };
    let (mut missing, mut supported) = (Vec::new(), Vec::new());
    let (mut types, mut choices, mut nested) = (Vec::new(), Vec::new(), Vec::new());
    let (mut given, mut settled) = (Vars::new(), Vars::new());
    for (name, option) in spec {
        let option = named(option)?;
        let setting = |key: &str| option.get(key).filter(|value| !value.is_none());
        let flag = |key| setting(key).map_or(Ok(false), |value| value::flag(value, key));
        let names = [vec![name.clone()], texts(setting("aliases"))?].concat();
        let value = names.iter().find_map(|name| values.get(name));
        given.extend(value.map(|value| (name.clone(), value.clone())));
        let value = value.or(setting("default"));
        supported.extend(names);
        let Some(value) = value else {
            missing.extend(flag("required")?.then_some(name.as_str()));
            continue;
        };
        settled.insert(name.clone(), value.clone());
        if value.is_none() && !flag("required")? && setting("default").is_none() {
            continue;
        }
        let kind = setting("type").map_or(Ok("str"), Value::need_str)?;
        let within = path
            .last()
            .map(|parent| format!(" found in '{parent}'"))
            .unwrap_or_default();
        let mismatch = |subject: &str, value: &Value, kind: &str| {
            let found = value.type_name();
            format!(
                "{subject} '{name}'{within} is of type {found} and we were unable to convert to {kind}"
            )
        };
        let Some(converted) = convert(value, kind)? else {
            types.push(mismatch("argument", value, kind));
            continue;
        };
        settled.insert(name.clone(), converted.clone());
        let mut items = if kind == "list" {
            one_or_many(&converted)
        } else {
            vec![converted]
        };
        if let Some(kind) = setting("elements") {
            let kind = kind.need_str()?;
            for item in std::mem::take(&mut items) {
                match convert(&item, kind)? {
                    Some(item) => items.push(item),
                    None => types.push(mismatch("Elements value for option", &item, kind)),
                }
            }
        }
        if let Some(allowed) = setting("choices") {
            let allowed = texts(Some(allowed))?;
            let mut wrong = texts(Some(&items.clone().into()))?;
            wrong.retain(|item| !allowed.contains(item));
            if !wrong.is_empty() {
                let got = if flag("no_log")? {
                    "********".to_owned()
                } else {
                    wrong.join(", ")
                };
                let allowed = allowed.join(", ");
                choices.push(if kind == "list" {
                    format!("value of {name} must be one or more of: {allowed}. Got no match for: {got}{place}")
                } else {
                    format!("value of {name} must be one of: {allowed}, got: {got}{place}")
                });
            }
        }
        if let Some(options) = setting("options") {
            let (options, path) = (named(options)?, [path, &[name.as_str()]].concat());
            for item in items.iter().filter(|item| item.as_map().is_some()) {
                check(&options, &Rules(&option), &named(item)?, &path, &mut nested)?;
            }
        }
    }
    let placed = |breach: String| breach + &place;
    errors.extend(rules.exclusion(&given)?.map(placed));
    if !missing.is_empty() {
        missing.sort_unstable();
        errors.push(format!(
            "missing required arguments: {}{place}",
            missing.join(", ")
        ));
    }
    let unmet = rules.requirements(&settled)?.into_iter().map(placed);
    errors.extend([types, choices, unmet.collect(), nested].concat());
    let unknown = values.keys().filter(|name| !supported.contains(name));
    let mut unknown =
        Vec::from_iter(unknown.map(|name| [path, &[name.as_str()]].concat().join(".")));
    if !unknown.is_empty() {
        unknown.sort_unstable();
        supported.sort_unstable();
        errors.push(format!(
            "{}. Supported parameters include: {}.",
            unknown.join(", "),
            supported.join(", ")
        ));
    }
    Ok(())
}

/// `None` if the value cannot be taken as that type.
fn convert(value: &Value, kind: &str) -> Result<Option<Value>> {
    let number = || {
        value
            .as_float()
            .or_else(|| value.as_str()?.trim().parse().ok())
    };
    let is_container = value.as_items().is_some() || value.as_map().is_some();
    Ok(match (kind, value) {
        ("raw", _) | ("dict", Value::Dict(_)) | ("list", Value::List(_) | Value::Tuple(_)) => {
            Some(value.clone())
        }
        ("str" | "path", Value::None) => Some("".into()),
        ("str" | "path", _) => Some(value.to_text()?.into()),
        ("bool", _) => value::flag(value, kind).ok().map(Value::from),
        ("int", _) => number()
            .filter(|number| number.fract() == 0.0)
            .map(|number| Value::Int(number as i128)),
        ("float", _) => number().map(Value::from),
        ("list", Value::Str(text)) => Some(text.split(',').collect()),
        ("list", Value::Int(_) | Value::Float(_) | Value::Bool(_)) => {
            Some(Value::from_iter([value.to_text()?]))
        }
        ("dict", Value::Str(text)) if text.starts_with('{') => serde_json::from_str(text)
            .ok()
            .map(|json| Value::from_json(&json)),
        ("dict", Value::Str(text)) if text.contains('=') => {
            let pairs = text
                .split([',', ' '])
                .filter_map(|pair| pair.split_once('='));
            Some(Value::dict(pairs.map(|(key, value)| (key, value.into()))))
        }
        ("list" | "dict", _) => None,
        ("json" | "jsonarg", _) => {
            (is_container || value.as_str().is_some()).then(|| value.clone())
        }
        ("bytes" | "bits", _) => {
            let size = value.to_text()?;
            let digits = size.trim_end_matches(char::is_alphabetic).trim();
            digits.parse::<f64>().is_ok().then(|| value.clone())
        }
        _ => {
            return Err(
                Error::new(format!("the argument spec names the unknown type '{kind}'")).with_hint(
                    "use str, path, bool, int, float, list, dict, raw, json, bytes or bits",
                ),
            );
        }
    })
}
