//! INI and properties files, in the dialect that Python's configparser documents.

use winvoke_conventions::ini::{IniDialect, IniEntry, IniSection};

use super::files::read;
use super::options::{LookupOptions, each_term};
use crate::call::PluginCall;
use crate::engine::{Arguments, check_size};
use crate::{Error, Result, Value};

const OPTIONS: [&str; 10] = [
    "allow_no_value",
    "allow_none",
    "case_sensitive",
    "default",
    "encoding",
    "file",
    "interpolation",
    "re",
    "section",
    "type",
];
const MAX_REFERENCE_DEPTH: usize = 10;

pub(super) fn ini(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    let mut options = LookupOptions::of(call);
    let found = each_term(call, |term| {
        let key = take_options(term, &mut options)?;
        look_up(call, &key, &options)
    })?;
    Ok(found.concat())
}

/// In `my key default=a b`, a word without `=` continues what is before it.
fn take_options(term: &str, options: &mut LookupOptions) -> Result<String> {
    if !term.contains('=') {
        return Ok(term.into());
    }
    let mut phrases = vec![String::new()];
    for word in term.split_whitespace() {
        match phrases.last_mut() {
            Some(last) if !word.contains('=') => last.extend([" ", word]),
            _ => phrases.push(word.into()),
        }
    }
    for (name, value) in phrases.iter().filter_map(|phrase| phrase.split_once('=')) {
        options.set(name, value, &OPTIONS)?;
    }
    match phrases[0].trim() {
        "" => Err(Error::new("a term must start with the key to look up")),
        key => Ok(key.into()),
    }
}

fn look_up(call: &PluginCall<'_>, key: &str, options: &LookupOptions) -> Result<Vec<Value>> {
    let file = options.text_or("file", "ansible.ini")?;
    let text = read(call, &file, &options.text_or("encoding", "utf-8")?)?;
    // Ansible takes these only from keyword arguments.
    let named = LookupOptions::of(call);
    let (wanted, is_properties) = match options.text_or("type", "ini")?.as_str() {
        "ini" => (options.text_or("section", "global")?, false),
        "properties" => (String::new(), true),
        _ => return Err(Error::new("the type must be 'ini' or 'properties'")),
    };
    let dialect = IniDialect {
        is_config: false,
        is_properties,
        case_sensitive: named.flag("case_sensitive", false)?,
        allow_no_value: named.flag("allow_no_value", named.flag("allow_none", false)?)?,
    };
    let interpolates = named.flag("interpolation", true)?;
    let mut sections = dialect
        .parse(&text)
        .map_err(|error| Error::new(format!("{file}:{}: {}", error.line, error.problem)))?;
    let mut section = sections.swap_remove("DEFAULT").unwrap_or_default();
    match sections.swap_remove(&wanted) {
        Some(own) => section.extend(own),
        None if wanted == "DEFAULT" => {}
        None => {
            return Err(Error::new(format!(
                "there is no section '{wanted}' in '{file}'"
            )));
        }
    }
    let value = |entry: &IniEntry| match &entry.value {
        Some(text) if interpolates => Ok(Some(expand(dialect, text, &section, 0)?.into())),
        text => Ok::<_, Error>(text.as_deref().map(Value::from)),
    };
    if options.flag("re", false)? {
        let mut found = Vec::new();
        for (name, text) in &section {
            let pattern = Arguments::of(&[key.into()]);
            if call.context.test("match", &name.as_str().into(), pattern)? {
                found.push(value(text)?.into());
            }
        }
        return Ok(found);
    }
    Ok(
        match (section.get(&dialect.key(key)), options.get("default")) {
            (Some(text), _) => Vec::from_iter(value(text)?),
            (None, Some(Value::List(list))) => list.get().to_vec(),
            (None, default) => vec![default.cloned().unwrap_or_else(|| "".into())],
        },
    )
}

/// Replaces `%(key)s` and `%%`.
fn expand(dialect: IniDialect, text: &str, section: &IniSection, depth: usize) -> Result<String> {
    let refusal =
        |cause| Error::new(cause).with_hint("write %% for %, or pass interpolation=false");
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('%') {
        expanded += before;
        if let Some(after) = after.strip_prefix('%') {
            expanded.push('%');
            rest = after;
            continue;
        }
        let reference = after
            .strip_prefix('(')
            .and_then(|after| after.split_once(")s"));
        let (name, after) = reference.ok_or_else(|| refusal("the value holds a lone %"))?;
        match section.get(&dialect.key(name)).map(|entry| &entry.value) {
            Some(Some(value)) if depth < MAX_REFERENCE_DEPTH => {
                expanded += &expand(dialect, value, section, depth + 1)?
            }
            _ => return Err(refusal("the value refers to a missing key, or to itself")),
        }
        check_size(expanded.len() as u128)?;
        rest = after;
    }
    Ok(expanded + rest)
}
