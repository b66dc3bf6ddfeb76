//! The YAML format, which JSON files share: groups with `hosts`, `vars` and `children`.

use std::borrow::Cow;

use winvoke_yaml::{Mapping, Node, Value};

use crate::Error;
use crate::graph::{GroupGraph, name_of, vars_of};
use crate::variable::Vars;

const SHAPE: &str = "a group holds `hosts:`, `vars:` and `children:`, \
     each with indented `name:` lines below it and no dashes";

pub(crate) fn read(graph: &mut GroupGraph, root: &Node) -> Result<(), Error> {
    if root.is_null() {
        return Ok(());
    }
    let groups = root.as_mapping().ok_or_else(|| {
        let hint = "start with a group, such as `all:`, and put `hosts:` below it";
        wrong_kind(root, "a mapping of groups", hint)
    })?;
    for (name, body) in groups.iter() {
        if body.is_null() || body.as_mapping().is_some() {
            group(graph, name, body)?;
        } else {
            graph.warnings.push(format!(
                "{}: Skipping '{}' as this is not a valid group definition",
                name.position(),
                name.to_key()
            ));
        }
    }
    Ok(())
}

fn group(graph: &mut GroupGraph, key: &Node, body: &Node) -> Result<usize, Error> {
    let name = name_of(key, "group")?;
    if name.is_empty() {
        return Err(Error::at(
            key.position(),
            "the group name is empty",
            "give the group a name",
        ));
    }
    let index = graph.add_group(name);
    if body.is_null() {
        return Ok(index);
    }
    let sections = body
        .as_mapping()
        .ok_or_else(|| wrong_kind(body, "a group", SHAPE))?;
    for (section, content) in sections.iter() {
        match section.as_str() {
            Some("hosts") => {
                for (host, vars) in entries(content)?.iter() {
                    graph.add_hosts(name_of(host, "host")?, host.position(), index, host_vars(vars)?)?;
                }
            }
            Some("vars") => {
                for (name, value) in entries(content)?.iter() {
                    let name = name_of(name, "variable")?.to_owned();
                    graph.set_group_var(index, name, value.clone())?;
                }
            }
            Some("children") => {
                for (key, body) in entries(content)?.iter() {
                    let child = group(graph, key, body)?;
                    graph.link(index, child, Some(key.position().clone()));
                }
            }
            _ => graph.warnings.push(format!(
                r#"{}: Skipping unexpected key ({}) in group ({name}), only "vars", "children" and "hosts" are valid"#,
                section.position(),
                section.to_key()
            )),
        }
    }
    Ok(index)
}

/// A section may be empty, or a single name: `hosts: web1`.
fn entries(section: &Node) -> Result<Cow<'_, Mapping>, Error> {
    let mut mapping = Mapping::default();
    match section.value() {
        Value::Mapping(mapping) => return Ok(Cow::Borrowed(mapping)),
        Value::Null => {}
        Value::String(_) => {
            mapping.insert(
                section.clone(),
                Node::new(Value::Null, section.position().clone()),
            )?;
        }
        _ => return Err(wrong_kind(section, "a mapping", SHAPE)),
    }
    Ok(Cow::Owned(mapping))
}

fn host_vars(node: &Node) -> Result<Vars, Error> {
    match node.value() {
        Value::Mapping(mapping) => vars_of(mapping),
        Value::Null | Value::Bool(false) | Value::Int(0) => Ok(Vars::new()),
        Value::String(text) if text.is_empty() => Ok(Vars::new()),
        Value::Sequence(items) if items.is_empty() => Ok(Vars::new()),
        _ => Err(wrong_kind(
            node,
            "the host's variables",
            "put each `name: value` on its own line, indented below the host",
        )),
    }
}

pub(crate) fn wrong_kind(node: &Node, expected: &str, hint: &str) -> Error {
    let hint = match node.as_str() {
        Some(text) if text.contains("$ANSIBLE_VAULT;") => {
            "an encrypted file must start with $ANSIBLE_VAULT: remove whatever is before it"
        }
        _ => hint,
    };
    let cause = format!("expected {expected}, but found {}", node.value().kind());
    Error::at(node.position(), cause, hint)
}
