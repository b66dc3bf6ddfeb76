//! The inventory as it was written, for showing it.

use std::sync::Arc;

use indexmap::IndexMap;
use winvoke_yaml::{Node, Position, Value};

use super::Inventory;
use crate::variable::Vars;

/// What a group holds directly.
#[doc(hidden)]
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Members<'a> {
    pub hosts: Vec<&'a str>,
    pub children: Vec<&'a str>,
}

#[doc(hidden)]
impl Inventory {
    pub fn members(&self, group: &str) -> Option<Members<'_>> {
        let group = self.graph.groups.get(group)?;
        let (hosts, children) = (group.hosts.iter(), group.children.keys());
        Some(Members {
            hosts: hosts.map(|host| self.graph.host_name(*host)).collect(),
            children: children
                .map(|child| self.graph.group_name(*child))
                .collect(),
        })
    }

    /// A host's variables, with those of its groups if `inherited`.
    pub fn written_host_vars(&self, name: &str, inherited: bool) -> IndexMap<&str, Node> {
        let layers = if inherited {
            self.layers(name)
        } else {
            self.own_layers(name)
        };
        merge(layers.into_iter().flatten())
    }

    /// A group's own variables.
    pub fn written_group_vars(&self, name: &str) -> IndexMap<&str, Node> {
        let Some(group) = self.graph.groups.get(name) else {
            return IndexMap::new();
        };
        let files = self.vars_dirs.iter().flat_map(|dir| dir.groups.get(name));
        let mut vars = merge(group.vars.iter().chain(files));
        if group.priority != 1 {
            let priority = Node::new(
                Value::Int(group.priority),
                Position::new("<inventory>", 1, 1),
            );
            vars.insert("ansible_group_priority", priority);
        }
        vars
    }
}

fn merge<'a>(layers: impl Iterator<Item = &'a Arc<Vars>>) -> IndexMap<&'a str, Node> {
    layers
        .flat_map(|layer| layer.iter())
        .filter_map(|(name, variable)| Some((name.as_str(), variable.node()?.clone())))
        .collect()
}
