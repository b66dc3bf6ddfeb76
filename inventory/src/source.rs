//! What `-i` names: a file, a folder of files, or a list of hosts.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::hosts::Address;
use winvoke_conventions::paths::{absolute, expand_home};
use winvoke_conventions::pattern;
use winvoke_yaml::{Document, Node, Position, Vault};

use crate::graph::{GroupGraph, UNGROUPED};
use crate::{Error, folder, ini, plugin, script, yaml};

const IGNORED_NAMES: [&str; 3] = ["group_vars", "host_vars", "vars_plugins"];
const IGNORED_ENDINGS: [&str; 12] = [
    ".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry",
];

/// A line that no INI inventory has: a directive, `---`, a brace, a list item or `name:`.
static YAML_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:%|---|\{|- |[^=\[#;]*[^=\[#;:]:(?:\s|$))"));

/// Returns the folder in which the source's `group_vars` and `host_vars` would be.
pub(crate) fn read(
    graph: &mut GroupGraph,
    source: &str,
    vault: &Vault,
) -> Result<Option<PathBuf>, Error> {
    let path = expand_home(source);
    if path.is_dir() {
        let is_source = |name: &str, _| {
            !IGNORED_NAMES.contains(&name) && !IGNORED_ENDINGS.iter().any(|end| name.ends_with(end))
        };
        let files = folder::files_below(&path, &is_source)?;
        if files.is_empty() {
            graph
                .warnings
                .push(format!("{source}: the folder holds no inventory files"));
        }
        for file in files {
            read_file(graph, &file, vault)?;
        }
        Ok(Some(path))
    } else if path.try_exists().unwrap_or(!source.contains(',')) {
        read_file(graph, &path, vault)?;
        Ok(path.parent().map(Path::to_owned))
    } else if source.contains(',') {
        graph.sources.push(source.to_owned());
        read_list(graph, source);
        Ok(None)
    } else {
        let hint = format!("check the path; to name a single host, add a comma: -i {source},");
        Err(Error::in_file(
            &path,
            "no such inventory file or folder",
            &hint,
        ))
    }
}

/// Ansible expands no ranges here.
fn read_list(graph: &mut GroupGraph, list: &str) {
    let position = Position::new("<host list>", 1, 1);
    for item in list
        .split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
    {
        let address = Address::parse(item).filter(|address| !address.host.contains('['));
        let Address { host, port } = address.unwrap_or(Address::verbatim(item));
        graph.add_host(host.to_owned(), port, &position, UNGROUPED);
    }
}

fn read_file(graph: &mut GroupGraph, path: &Path, vault: &Vault) -> Result<(), Error> {
    graph.sources.push(absolute(path).display().to_string());
    if script::is_program(path) {
        return script::read(graph, path);
    }
    let text = vault.read_text(path)?;
    let origin = path.display().to_string();
    let extension = path.extension().map(OsStr::to_ascii_lowercase);
    let mut lines = text
        .split(['\r', '\n'])
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let is_yaml = match extension.as_deref().and_then(OsStr::to_str) {
        Some("toml") => return plugin::read(graph, path, &[], vault),
        Some("json") => true,
        // Ansible reads INI from these too.
        Some("yml" | "yaml") => lines.any(|line| YAML_LINE.is_match(line)),
        None => lines.next().is_some_and(|line| YAML_LINE.is_match(line)),
        Some(_) => lines.next().is_some_and(|line| line.starts_with('{')),
    };
    if !is_yaml {
        return ini::read(graph, &text, &origin);
    }
    let Document { root, warnings, .. } = Document::parse(&text, &origin)?;
    graph.warnings.extend(warnings);
    match root.get("plugin").and_then(Node::as_str) {
        // It works on the hosts of the sources before it.
        Some(name) if name.ends_with("constructed") => {
            let earlier = graph.sources[..graph.sources.len() - 1].to_vec();
            plugin::read(graph, path, &earlier, vault)
        }
        Some(_) => plugin::read(graph, path, &[], vault),
        None => yaml::read(graph, &root),
    }
}
