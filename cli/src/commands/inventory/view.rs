//! The inventory in the shapes that `ansible-inventory` prints.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, LazyLock};

use indexmap::IndexSet;
use winvoke_inventory::Members;
use winvoke_yaml::{Mapping, Node, Position, Value};

use crate::failure::{Failure, Result};
use crate::project_files::ProjectFiles;

const MAX_DEPTH: usize = 128;
/// Ansible sets these itself, and never lists them.
const MAGIC: [&str; 19] = [
    "ansible_config_file",
    "ansible_diff_mode",
    "ansible_facts",
    "ansible_forks",
    "ansible_inventory_sources",
    "ansible_limit",
    "ansible_playbook_python",
    "ansible_run_tags",
    "ansible_skip_tags",
    "ansible_verbosity",
    "ansible_version",
    "group_names",
    "groups",
    "inventory_dir",
    "inventory_file",
    "inventory_hostname",
    "inventory_hostname_short",
    "omit",
    "playbook_dir",
];

pub(super) type Entries<'a> = BTreeMap<&'a str, Node>;

pub(super) struct View<'a> {
    project: &'a ProjectFiles,
    export: bool,
}

/// What the nested form has shown in full. It only names them again.
#[derive(Default)]
struct Shown<'a> {
    groups: HashSet<&'a str>,
    hosts: HashSet<&'a str>,
}

impl<'a> View<'a> {
    pub(super) fn new(project: &'a ProjectFiles, export: bool) -> Self {
        Self { project, export }
    }

    /// The hosts of `all` are listed under their other groups.
    pub(super) fn members(&self, group: &str) -> Option<Members<'a>> {
        let mut members = self.project.inventory.members(group)?;
        members.hosts.retain(|_| group != "all");
        Some(members)
    }

    pub(super) fn host_vars(&self, host: &str) -> Entries<'a> {
        let own = self.project.inventory.written_host_vars(host, !self.export);
        let extra = self.project.extra_vars.iter().filter(|_| !self.export);
        listable(
            own.into_iter()
                .chain(extra.map(|(name, node)| (name.as_str(), node.clone()))),
        )
    }

    pub(super) fn group_vars(&self, group: &str) -> Entries<'a> {
        listable(self.project.inventory.written_group_vars(group).into_iter())
    }

    /// An inventory script's form.
    pub(super) fn flat(&self, hosts: &HashSet<&'a str>) -> Node {
        let mut listing = Entries::new();
        let mut groups = IndexSet::from(["all"]);
        let mut visited = 0;
        while let Some(&name) = groups.get_index(visited) {
            visited += 1;
            let mut members = self.members(name).unwrap_or_default();
            members.hosts.retain(|host| hosts.contains(host));
            groups.extend(&members.children);
            let group = self.group(name, list(&members.hosts), list(&members.children));
            listing.extend(filled(name, group));
        }
        let hostvars = hosts
            .iter()
            .filter_map(|host| filled(host, mapping(self.host_vars(host))));
        let meta = [
            ("hostvars", mapping(hostvars.collect())),
            ("profile", text("inventory_legacy")),
        ];
        listing.insert("_meta", mapping(meta.into()));
        mapping(listing)
    }

    /// A YAML inventory's form.
    pub(super) fn nested(&self, hosts: &HashSet<&'a str>) -> Result<Node> {
        let all = self.nested_group("all", hosts, &mut Shown::default(), 0)?;
        Ok(mapping(filled("all", all).into_iter().collect()))
    }

    fn nested_group(
        &self,
        name: &str,
        selected: &HashSet<&str>,
        shown: &mut Shown<'a>,
        depth: usize,
    ) -> Result<Node> {
        check_depth(depth)?;
        let members = self.members(name).unwrap_or_default();
        let mut children = Entries::new();
        for child in members.children {
            if shown.groups.insert(child) {
                let group = self.nested_group(child, selected, shown, depth + 1)?;
                children.extend(filled(child, group));
            } else {
                children.insert(child, mapping(Entries::new()));
            }
        }
        let hosts = members
            .hosts
            .into_iter()
            .filter(|host| selected.contains(host))
            .map(|host| {
                let vars = shown.hosts.insert(host).then(|| self.host_vars(host));
                (host, mapping(vars.unwrap_or_default()))
            });
        Ok(self.group(name, mapping(hosts.collect()), mapping(children)))
    }

    fn group(&self, name: &str, hosts: Node, children: Node) -> Node {
        let vars = if self.export {
            self.group_vars(name)
        } else {
            Entries::new()
        };
        let sections = [
            filled("hosts", hosts),
            filled("children", children),
            filled("vars", mapping(vars)),
        ];
        mapping(sections.into_iter().flatten().collect())
    }
}

pub(super) fn check_depth(depth: usize) -> Result<()> {
    if depth <= MAX_DEPTH {
        return Ok(());
    }
    let cause = format!("Groups are nested more than {MAX_DEPTH} levels deep");
    Err(Failure::error(cause).hint("Use --list without --yaml."))
}

fn listable<'a>(vars: impl Iterator<Item = (&'a str, Node)>) -> Entries<'a> {
    vars.filter(|(name, _)| !MAGIC.contains(name)).collect()
}

/// An entry, unless its collection is empty.
fn filled(name: &str, node: Node) -> Option<(&str, Node)> {
    let is_empty = node.as_mapping().is_some_and(Mapping::is_empty)
        || node.as_sequence().is_some_and(<[_]>::is_empty);
    (!is_empty).then_some((name, node))
}

pub(super) fn mapping(entries: Entries<'_>) -> Node {
    let mut mapping = Mapping::default();
    for (name, value) in entries {
        mapping
            .insert(text(name), value)
            .expect("text is a valid key");
    }
    node(Value::Mapping(Arc::new(mapping)))
}

fn list(names: &[&str]) -> Node {
    node(Value::Sequence(
        names.iter().map(|name| text(name)).collect(),
    ))
}

fn text(text: &str) -> Node {
    node(Value::String(text.into()))
}

fn node(value: Value) -> Node {
    static NOWHERE: LazyLock<Position> = LazyLock::new(|| Position::new("<inventory>", 1, 1));
    Node::new(value, NOWHERE.clone())
}
