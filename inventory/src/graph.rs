//! Hosts, groups and the links between them. Both are known by their index.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use winvoke_conventions::hosts::Address;
use winvoke_yaml::{Mapping, Node, Position, Value};

use crate::Error;
use crate::variable::Vars;

pub(crate) const ALL: usize = 0;
pub(crate) const UNGROUPED: usize = 1;

#[derive(Clone, Default)]
pub(crate) struct HostEntry {
    /// The index of the source that first named it, unless a task did.
    pub(crate) source: Option<usize>,
    pub(crate) groups: IndexSet<usize>,
    /// One entry for each mention of the host. The hosts of a range share theirs.
    pub(crate) vars: Vec<Arc<Vars>>,
}

#[derive(Clone, Default)]
pub(crate) struct Group {
    pub(crate) hosts: IndexSet<usize>,
    pub(crate) children: IndexMap<usize, Option<Position>>,
    pub(crate) parents: IndexSet<usize>,
    /// The length of the longest way down from `all`.
    pub(crate) depth: usize,
    pub(crate) priority: i64,
    /// A name that is set again starts a layer, since `hash_behaviour = merge` needs both values.
    pub(crate) vars: Vec<Arc<Vars>>,
}

#[derive(Clone, Default)]
pub(crate) struct GroupGraph {
    /// The files, by their absolute paths, and the host lists. The last is being read.
    pub(crate) sources: Vec<String>,
    pub(crate) hosts: IndexMap<String, HostEntry>,
    pub(crate) groups: IndexMap<String, Group>,
    pub(crate) warnings: Vec<String>,
    /// How many names ranges have produced so far.
    pub(crate) ranged_hosts: usize,
}

impl GroupGraph {
    pub(crate) fn new() -> Self {
        let mut graph = Self::default();
        graph.add_group("all");
        graph.add_group("ungrouped");
        graph.link(ALL, UNGROUPED, None);
        graph
    }

    pub(crate) fn add_group(&mut self, name: &str) -> usize {
        let entry = self.groups.entry(name.to_owned());
        let index = entry.index();
        entry.or_insert_with(|| Group {
            priority: 1,
            ..Group::default()
        });
        index
    }

    pub(crate) fn link(&mut self, parent: usize, child: usize, position: Option<Position>) {
        self.groups[parent]
            .children
            .entry(child)
            .or_insert(position);
        self.groups[child].parents.insert(parent);
    }

    /// Adds the hosts that `pattern` stands for: a name with optional ranges and port.
    pub(crate) fn add_hosts(
        &mut self,
        pattern: &str,
        position: &Position,
        group: usize,
        vars: Vars,
    ) -> Result<(), Error> {
        let address = Address::parse(pattern).unwrap_or(Address::verbatim(pattern));
        let names = crate::range::expand(address.host, &mut self.ranged_hosts, position)?;
        if names.is_empty() {
            let warning = "this range holds no hosts, because it ends before it starts";
            self.warnings.push(format!("{position}: {warning}"));
        }
        let vars = Arc::new(vars);
        for name in names {
            let host = self.add_host(name, address.port, position, group);
            if !vars.is_empty() {
                self.hosts[host].vars.push(Arc::clone(&vars));
            }
        }
        Ok(())
    }

    /// As in Ansible, a port counts only at the first mention of a host.
    pub(crate) fn add_host(
        &mut self,
        name: String,
        port: Option<i64>,
        position: &Position,
        group: usize,
    ) -> usize {
        let entry = self.hosts.entry(name);
        let index = entry.index();
        let host = entry.or_insert_with(|| {
            let mut host = HostEntry {
                source: self.sources.len().checked_sub(1),
                ..HostEntry::default()
            };
            if let Some(port) = port.filter(|port| *port != 0) {
                let port = Node::new(Value::Int(port), position.clone());
                host.vars
                    .push(Arc::new([("ansible_port".to_owned(), port.into())].into()));
            }
            host
        });
        host.groups.insert(group);
        self.groups[group].hosts.insert(index);
        index
    }

    pub(crate) fn host_name(&self, host: usize) -> &str {
        self.hosts.get_index(host).map_or("", |(name, _)| name)
    }

    pub(crate) fn set_group_var(
        &mut self,
        group: usize,
        name: String,
        value: Node,
    ) -> Result<(), Error> {
        let group = &mut self.groups[group];
        if name != "ansible_group_priority" {
            match group.vars.last_mut() {
                Some(layer) if !layer.contains_key(&name) => {
                    Arc::make_mut(layer).insert(name, value.into());
                }
                _ => group.vars.push(Arc::new([(name, value.into())].into())),
            }
            return Ok(());
        }
        let priority = match value.value() {
            Value::Int(number) => Some(*number),
            Value::Bool(flag) => Some(i64::from(*flag)),
            Value::Float(number) => Some(*number as i64),
            Value::String(text) => text.trim().parse().ok(),
            _ => None,
        };
        group.priority = priority.ok_or_else(|| {
            let hint = "give a whole number; the group with the higher one wins";
            Error::at(
                value.position(),
                "ansible_group_priority is not a number",
                hint,
            )
        })?;
        Ok(())
    }

    /// Completes `all` and `ungrouped`, once every source is read, and refuses cycles.
    pub(crate) fn finish(&mut self) -> Result<(), Error> {
        for group in UNGROUPED..self.groups.len() {
            if self.groups[group].parents.is_empty() {
                self.link(ALL, group, None);
            }
        }
        self.measure_depths()?;

        let is_ungrouped = |host: &HostEntry| host.groups.iter().all(|group| *group <= UNGROUPED);
        let ungrouped = &mut self.groups[UNGROUPED].hosts;
        ungrouped.retain(|host| is_ungrouped(&self.hosts[*host]));
        for (index, host) in self.hosts.values_mut().enumerate() {
            if is_ungrouped(host) {
                host.groups.insert(UNGROUPED);
                ungrouped.insert(index);
            } else {
                host.groups.swap_remove(&UNGROUPED);
            }
        }
        self.warn_about_names();
        Ok(())
    }

    fn warn_about_names(&mut self) {
        for name in self
            .groups
            .keys()
            .filter(|name| self.hosts.contains_key(*name))
        {
            self.warnings
                .push(format!("Found both group and host with same name: {name}"));
        }
        let is_odd = |name: &&String| {
            name.starts_with(|c: char| c.is_ascii_digit())
                || name.contains(|c: char| !c.is_alphanumeric() && c != '_')
        };
        if let Some(name) = self.groups.keys().find(is_odd) {
            self.warnings.push(format!(
                "Invalid characters were found in group names but not replaced, first in: {name}"
            ));
        }
    }

    /// Visits each group after all of its parents. Groups in or below a cycle are never reached.
    pub(crate) fn measure_depths(&mut self) -> Result<(), Error> {
        let mut unvisited_parents: Vec<usize> = self
            .groups
            .values()
            .map(|group| group.parents.len())
            .collect();
        let mut ready = Vec::from_iter((unvisited_parents[ALL] == 0).then_some(ALL));
        while let Some(parent) = ready.pop() {
            let depth = self.groups[parent].depth + 1;
            for child in Vec::from_iter(self.groups[parent].children.keys().copied()) {
                self.groups[child].depth = self.groups[child].depth.max(depth);
                unvisited_parents[child] -= 1;
                if unvisited_parents[child] == 0 {
                    ready.push(child);
                }
            }
        }
        let is_stuck = |group: &usize| unvisited_parents[*group] > 0;
        let mut trail = IndexSet::new();
        let mut next = (0..self.groups.len()).find(is_stuck);
        while let Some(group) = next {
            let (first_visit, is_new) = trail.insert_full(group);
            if !is_new {
                return Err(self.cycle_error(trail.drain(first_visit..).rev().collect()));
            }
            next = self.groups[group].parents.iter().copied().find(is_stuck);
        }
        Ok(())
    }

    /// Each group of `cycle` contains the next, and the last contains the first.
    fn cycle_error(&self, mut cycle: Vec<usize>) -> Error {
        cycle.push(cycle[0]);
        let names: Vec<&str> = cycle.iter().map(|group| self.group_name(*group)).collect();
        let cause = format!("a group contains itself: {}", names.join(" > "));
        let hint = "remove one of these groups from the children of the one before it";
        let last_link = cycle
            .windows(2)
            .filter_map(|pair| self.groups[pair[0]].children[&pair[1]].as_ref())
            .max_by_key(|position| position.line());
        match last_link {
            Some(position) => Error::at(position, cause, hint),
            None => Error::new(cause, hint),
        }
    }

    pub(crate) fn group_name(&self, group: usize) -> &str {
        self.groups.get_index(group).map_or("", |(name, _)| name)
    }

    /// A group's own hosts, then those of its descendants, a level at a time.
    pub(crate) fn members(&self, group: usize) -> IndexSet<usize> {
        let mut groups = IndexSet::from([group]);
        let mut hosts = IndexSet::new();
        let mut visited = 0;
        while let Some(&group) = groups.get_index(visited) {
            hosts.extend(&self.groups[group].hosts);
            groups.extend(self.groups[group].children.keys());
            visited += 1;
        }
        hosts
    }

    /// Every group of a host but `all`, from the weakest to the strongest.
    pub(crate) fn groups_by_precedence(&self, host: &HostEntry) -> Vec<usize> {
        let mut seen = HashSet::from([ALL]);
        let mut groups = Vec::new();
        let mut pending = Vec::from_iter(host.groups.iter().copied());
        while let Some(group) = pending.pop() {
            if seen.insert(group) {
                groups.push(group);
                pending.extend(&self.groups[group].parents);
            }
        }
        groups.sort_by_key(|&index| {
            let group = &self.groups[index];
            (group.depth, group.priority, self.group_name(index))
        });
        groups
    }
}

/// The entries of a mapping as variables.
pub(crate) fn vars_of(mapping: &Mapping) -> Result<Vars, Error> {
    mapping
        .iter()
        .map(|(key, value)| Ok((name_of(key, "variable")?.to_owned(), value.clone().into())))
        .collect()
}

pub(crate) fn name_of<'a>(key: &'a Node, what: &str) -> Result<&'a str, Error> {
    key.as_str().ok_or_else(|| {
        let cause = format!(
            "a {what} name must be text, but YAML reads this as {}",
            key.value().kind()
        );
        Error::at(key.position(), cause, "put the name in quotes")
    })
}
