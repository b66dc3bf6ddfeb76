//! Inventory scripts, and the JSON that they and `ansible-inventory --list` print.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use indexmap::IndexSet;
use winvoke_yaml::{Mapping, Node};

use crate::graph::{ALL, GroupGraph, name_of, vars_of};
use crate::yaml::wrong_kind;
use crate::{Error, program};

const SHAPE: &str = r#"print JSON such as {"web": {"hosts": ["web1"], "vars": {}, "children": []}, "_meta": {"hostvars": {}}}"#;
/// The only profile that Ansible documents. Its strings are templates unless marked otherwise.
const PROFILE: &str = "inventory_legacy";
/// How scripts, ELF and Mach-O programs start.
const SIGNATURES: [&[u8]; 4] = [b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

/// The execute bit says nothing: every file has it on a Windows drive.
pub(crate) fn is_program(path: &Path) -> bool {
    let mut start = Vec::new();
    // Looking into a pipe would use up its start.
    path.is_file()
        && File::open(path)
            .and_then(|file| file.take(4).read_to_end(&mut start))
            .is_ok()
        && SIGNATURES
            .iter()
            .any(|signature| start.starts_with(signature))
}

pub(crate) fn read(graph: &mut GroupGraph, path: &Path) -> Result<(), Error> {
    let listing = call(graph, path, &["--list"])?;
    let hosts = read_groups(graph, &listing)?;
    if read_hostvars(graph, &listing, &hosts)? {
        return Ok(());
    }
    for (name, host) in hosts {
        let vars = call(graph, path, &["--host", &name])?;
        graph.hosts[host]
            .vars
            .push(Arc::new(vars_of(mapping(&vars)?)?));
    }
    Ok(())
}

fn call(graph: &mut GroupGraph, path: &Path, args: &[&str]) -> Result<Node, Error> {
    let output = std::path::absolute(path)
        .and_then(|script| program::run(Command::new(script).args(args), program::DEADLINE))
        .map_err(|error| {
            let hint = "make it executable with `chmod +x`, check its #! line and its line endings, and try it with --list";
            Error::in_file(path, format!("cannot run the inventory script: {error}"), hint)
        })?;
    let said = output.stderr.trim();
    if !output.status.success() {
        let cause = format!("the inventory script ended with {}\n{said}", output.status);
        let hint = format!("run it yourself with {}", args.join(" "));
        return Err(Error::in_file(path, cause.trim_end(), &hint));
    }
    if !said.is_empty() {
        graph.warnings.push(format!("{}: {said}", path.display()));
    }
    parse(&output.stdout, path)
}

pub(crate) fn parse(output: &str, source: &Path) -> Result<Node, Error> {
    let origin = format!("<output of {}>", source.display());
    // The loader would also take YAML, and so a stray message for a group.
    if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(output) {
        return Err(Error::new(
            format!("{origin}: invalid JSON: {error}"),
            SHAPE,
        ));
    }
    Ok(winvoke_yaml::load_str(output, &origin)?)
}

/// The names and indexes of the hosts that a listing has.
pub(crate) type Listed = IndexSet<(String, usize)>;

pub(crate) fn read_groups(graph: &mut GroupGraph, listing: &Node) -> Result<Listed, Error> {
    let mut listed = Listed::new();
    for (key, body) in mapping(listing)?.iter() {
        let name = name_of(key, "group")?;
        if name == "_meta" {
            continue;
        }
        let group = graph.add_group(name);
        let is_host = body.as_sequence().is_none()
            && ["hosts", "vars", "children"]
                .iter()
                .all(|section| body.get(section).is_none());
        // As in Ansible, a group without sections is its own only host, and holds plain variables.
        let (hosts, vars) = match body.as_sequence() {
            Some(hosts) => (hosts, None),
            None if is_host => (std::slice::from_ref(key), Some(body.to_unsafe())),
            None => (items(body.get("hosts"))?, body.get("vars").cloned()),
        };
        for host in hosts {
            let name = name_of(host, "host")?.to_owned();
            listed.insert((
                name.clone(),
                graph.add_host(name, None, host.position(), group),
            ));
        }
        if let Some(vars) = vars {
            for (name, value) in mapping(&vars)?.iter() {
                graph.set_group_var(group, name_of(name, "variable")?.to_owned(), value.clone())?;
            }
        }
    }
    for (key, body) in mapping(listing)?.iter() {
        for child in items(body.get("children"))? {
            let parent = graph.add_group(name_of(key, "group")?);
            let index = graph.add_group(name_of(child, "group")?);
            graph.link(parent, index, Some(child.position().clone()));
        }
    }
    Ok(listed)
}

/// Keeps the order of the top groups, which sorted JSON has only in the children of `all`.
pub(crate) fn declare_top_groups(graph: &mut GroupGraph, listing: &Node) -> Result<(), Error> {
    let all = listing.get(graph.group_name(ALL));
    for child in items(all.and_then(|all| all.get("children")))? {
        graph.add_group(name_of(child, "group")?);
    }
    Ok(())
}

/// False if the listing has no `_meta.hostvars`.
pub(crate) fn read_hostvars(
    graph: &mut GroupGraph,
    listing: &Node,
    hosts: &Listed,
) -> Result<bool, Error> {
    let meta = |name| {
        listing
            .get("_meta")?
            .get(name)
            .filter(|node| !node.is_null())
    };
    if let Some(profile) = meta("profile").filter(|profile| profile.as_str() != Some(PROFILE)) {
        let hint = format!("set it to {PROFILE}, or leave it out");
        return Err(Error::at(
            profile.position(),
            "unknown _meta.profile",
            &hint,
        ));
    }
    let Some(hostvars) = meta("hostvars") else {
        return Ok(false);
    };
    let hostvars = mapping(hostvars)?;
    for (name, host) in hosts {
        if let Some(vars) = hostvars.get(name) {
            graph.hosts[*host]
                .vars
                .push(Arc::new(vars_of(mapping(vars)?)?));
        }
    }
    Ok(true)
}

fn mapping(node: &Node) -> Result<&Mapping, Error> {
    node.as_mapping()
        .ok_or_else(|| wrong_kind(node, "an object", SHAPE))
}

fn items(node: Option<&Node>) -> Result<&[Node], Error> {
    node.map_or(Ok(&[]), |node| {
        node.as_sequence()
            .ok_or_else(|| wrong_kind(node, "a list", SHAPE))
    })
}
