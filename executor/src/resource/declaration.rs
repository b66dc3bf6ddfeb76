//! Finds `$Resource` and the functions in a file, and checks them.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use winvoke_conventions::pattern;

use super::attribute::{AttributeKind, DeclaredAttribute};
use super::literal::{Form, Literal, Result, mistake};
use super::{FORMAT, FileResource, OPTIONS};

const MAX_ATTRIBUTES: usize = 200;
const FUNCTIONS: [&str; 4] = ["Get", "New", "Set", "Remove"];
const ATTRIBUTE_KEYS: &str =
    "Type, Key, Required, Default, Choices, ReadOnly, Secret, ForcesReplacement and Help";
/// What Terraform, Pulumi, Puppet or our front ends mean by these names.
const RESERVED: &str = "host host_vars become id urn timeouts count for_each provider depends_on lifecycle \
    connection provisioner ensure title alias audit before consume export loglevel noop notify require schedule \
    stage subscribe tag";

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?imR)^#[ \t]*WinvokeResource\b[ \t]*(\S*)"));
static NOT_CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?smR)^[ \t]*#.*?$|<#.*?#>|@'[ \t]*$.*?^'@|@"[ \t]*$.*?^"@"#));
static START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?imR)^([ \t]*)(\[\w+\]\s*)?\$(script:|global:)?Resource\s*="));
static FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?imR)^\s*function\s+(?:script:|global:)?(\w+)-Resource([\s({]|$)"));
static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[a-z][a-z0-9]{0,30}(_[a-z][a-z0-9]{0,30}){0,7}$"));

/// `None` for any other module.
pub(super) fn read(text: &str, file_stem: &str) -> Result<Option<FileResource>> {
    let Some(marker) = MARKER.captures(text) else {
        return Ok(None);
    };
    let top = marker.get_match().start();
    if marker[1] != FORMAT.to_string() {
        let cause = format!("this winvoke reads only `#WinvokeResource {FORMAT}`");
        return Err(mistake(
            top,
            cause,
            "correct the number, or upgrade winvoke",
        ));
    }
    let code = NOT_CODE.replace_all(text, |found: &Captures| " ".repeat(found[0].len()));
    // A function's own variable of that name is indented further.
    let start = START.captures_iter(&code).min_by_key(|it| it[1].len());
    let start = start.map(|it| it.get_match()).ok_or_else(|| {
        mistake(
            top,
            "the resource has no declaration",
            "add `$Resource = @{ Attributes = @{ ... } }`",
        )
    })?;
    let verbs = Vec::from_iter(FUNCTION.captures_iter(&code).map(|it| it[1].to_lowercase()));
    let has = |verb: &str| verbs.contains(&verb.to_lowercase());

    let declared = Literal::read(text, start.end())?;
    let mut resource = FileResource {
        name: file_stem.to_lowercase(),
        lists: has("Find"),
        ..FileResource::default()
    };
    let mut name_at = declared.at;
    for (key, value) in entries(&declared)? {
        match key.to_lowercase().as_str() {
            "name" => (resource.name, name_at) = (text_of(key, value)?, value.at),
            "help" => resource.help = Some(text_of(key, value)?),
            "attributes" => {
                let each = entries(value)?.iter().map(|(name, it)| attribute(name, it));
                resource.attributes = each.collect::<Result<_>>()?;
            }
            _ => return Err(unknown(key, value, "Name, Help and Attributes")),
        }
    }
    check_name(&resource.name, name_at, "playbook")?;
    if resource.attributes.len() > MAX_ATTRIBUTES {
        let cause = format!("a resource has at most {MAX_ATTRIBUTES} attributes");
        return Err(mistake(declared.at, cause, "split it, or use a map"));
    }
    if !resource.attributes.iter().any(|it| it.key) {
        let hint = "give `Key = $true` to those that tell one instance from another";
        return Err(mistake(declared.at, "no attribute is a key", hint));
    }
    if let Some(verb) = FUNCTIONS.into_iter().find(|verb| !has(verb)) {
        let hint = format!("add `function {verb}-Resource` at the start of a line");
        return Err(mistake(
            top,
            format!("the resource has no {verb}-Resource"),
            hint,
        ));
    }
    Ok(Some(resource))
}

fn attribute(name: &str, declared: &Literal) -> Result<DeclaredAttribute> {
    check_name(
        name,
        declared.at,
        &format!("{RESERVED} {}", OPTIONS.join(" ")),
    )?;
    let mut it = DeclaredAttribute {
        name: name.into(),
        ..DeclaredAttribute::default()
    };
    let (mut default, mut choices) = (None, None);
    for (key, value) in entries(declared)? {
        match key.to_lowercase().as_str() {
            "type" => it.kind = kind(value)?,
            "key" => it.key = flag(key, value)?,
            "required" => it.required = flag(key, value)?,
            "readonly" => it.read_only = flag(key, value)?,
            "secret" => it.secret = flag(key, value)?,
            "forcesreplacement" => it.forces_replacement = flag(key, value)?,
            "help" => it.help = Some(text_of(key, value)?),
            "default" => default = Some(value).filter(|it| !it.to_json().is_null()),
            "choices" => choices = Some(value),
            _ => return Err(unknown(key, value, ATTRIBUTE_KEYS)),
        }
    }
    let is_plain = matches!(it.kind, AttributeKind::String | AttributeKind::Integer);
    let is_set = it.key || it.required || it.forces_replacement || default.is_some();
    for (clashes, cause) in [
        (
            it.key && (it.secret || !is_plain),
            "a key is a string or an integer, and no secret",
        ),
        (
            it.read_only && is_set,
            "ReadOnly excludes Key, Required, Default and ForcesReplacement",
        ),
        (
            it.required && default.is_some(),
            "Required excludes Default",
        ),
        (
            it.secret && (default.or(choices)).is_some(),
            "a secret has no Default or Choices, as hosts log this file",
        ),
        (
            choices.is_some() && !is_plain && it.kind != AttributeKind::List,
            "only strings, integers and lists have Choices",
        ),
    ] {
        if clashes {
            return Err(mistake(
                declared.at,
                format!("'{name}': {cause}"),
                "remove one of them",
            ));
        }
    }
    if let Some(choices) = choices {
        let each = if it.kind == AttributeKind::List {
            AttributeKind::String
        } else {
            it.kind
        };
        let listed = choices.to_json().as_array().cloned();
        let converted = listed.and_then(|all| all.iter().map(|one| each.convert(one)).collect());
        let hint = || format!("list them in @(...), each as {}", each.wanted());
        it.choices = converted
            .ok_or_else(|| mistake(choices.at, format!("'{name}' has invalid Choices"), hint()))?;
    }
    if let Some(default) = default {
        it.default = Some(it.accept(&default.to_json()).map_err(|wanted| {
            mistake(
                default.at,
                format!("'{name}' has an invalid Default"),
                format!("write {wanted}"),
            )
        })?);
    }
    it.required |= it.key && it.default.is_none();
    Ok(it)
}

fn check_name(name: &str, at: usize, reserved: &str) -> Result<()> {
    if !NAME.is_match(name) {
        let hint = "use words of lower-case letters and digits, each starting with a letter, joined by `_`";
        return Err(mistake(
            at,
            format!("'{name:.80}' is not a name that every tool takes"),
            hint,
        ));
    }
    if reserved.split_whitespace().any(|word| word == name) {
        let cause =
            format!("'{name}' has a meaning of its own in a playbook, Puppet, Terraform or Pulumi");
        return Err(mistake(at, cause, "choose another name"));
    }
    Ok(())
}

fn entries(table: &Literal) -> Result<&[(String, Literal)]> {
    match &table.form {
        Form::Table(entries) => Ok(entries),
        _ => Err(mistake(table.at, "expected a hashtable", "write @{ ... }")),
    }
}

fn unknown(key: &str, value: &Literal, known: &str) -> super::literal::Mistake {
    mistake(
        value.at,
        format!("'{key:.80}' has no meaning here"),
        format!("the keys are {known}"),
    )
}

fn text_of(key: &str, value: &Literal) -> Result<String> {
    match value.to_json() {
        Value::String(text) => Ok(text),
        _ => Err(mistake(
            value.at,
            format!("{key} must be text"),
            "put it in quotes",
        )),
    }
}

fn flag(key: &str, value: &Literal) -> Result<bool> {
    let flag = value.to_json().as_bool();
    flag.ok_or_else(|| {
        mistake(
            value.at,
            format!("{key} must be a boolean"),
            "write $true or $false",
        )
    })
}

fn kind(value: &Literal) -> Result<AttributeKind> {
    let name = text_of("Type", value)?;
    let found = AttributeKind::NAMES
        .into_iter()
        .find(|(it, _)| it.eq_ignore_ascii_case(&name));
    found.map(|(_, kind)| kind).ok_or_else(|| {
        let names = AttributeKind::NAMES.map(|(name, _)| name).join(", ");
        mistake(
            value.at,
            format!("'{name:.80}' is not a type"),
            format!("the types are {names}"),
        )
    })
}
