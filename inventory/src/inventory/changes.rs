//! Hosts and groups that tasks add. Each method says whether anything changed.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use winvoke_conventions::hosts::{Address, LOCALHOST_NAMES};
use winvoke_template::{Value, Variables};

use super::Inventory;
use crate::Error;
use crate::graph::{ALL, UNGROUPED};
use crate::variable::{HostVariables, Variable};

#[doc(hidden)]
impl Inventory {
    /// Splits the port off a name such as `web1:5986`.
    pub fn host_and_port(name: &str) -> (&str, Option<Value>) {
        let address = Address::parse(name).filter(|address| !address.host.contains('['));
        let Address { host, port } = address.unwrap_or(Address::verbatim(name));
        (host, port.map(Value::from))
    }

    /// `add_host`. The name may end in a port.
    pub fn add_host(
        &mut self,
        name: &str,
        groups: &[String],
        mut vars: IndexMap<String, Value>,
    ) -> Result<bool, Error> {
        let (name, port) = Self::host_and_port(name);
        vars.extend(port.map(|port| ("ansible_ssh_port".to_owned(), port)));

        let mut changed = !self.graph.hosts.contains_key(name);
        let host = self.ensure_host(name)?;
        let own = &mut self.graph.hosts[host].vars;
        let before = HostVariables {
            layers: own.clone(),
        };
        vars.retain(|name, value| before.get(name).as_ref() != Some(value));
        if !vars.is_empty() {
            let computed = vars
                .into_iter()
                .map(|(name, value)| (name, Variable::Computed(value)));
            own.push(Arc::new(computed.collect()));
            changed = true;
        }
        for group in groups {
            let group = self.ensure_group(group, &[])?;
            changed |= self.join(host, group);
        }
        Ok(changed)
    }

    /// `group_by`. A new group without `parents` is a child of `all`.
    pub fn add_to_group(
        &mut self,
        host: &str,
        group: &str,
        parents: &[String],
    ) -> Result<bool, Error> {
        let parents: Vec<usize> = (parents.iter())
            .map(|parent| self.ensure_group(parent, &[]))
            .collect::<Result<_, _>>()?;
        let known = self.graph.groups.get(group);
        let linked =
            known.is_some_and(|group| parents.iter().all(|parent| group.parents.contains(parent)));
        let group = self.ensure_group(group, &parents)?;
        let host = self.ensure_host(host)?;
        Ok(self.join(host, group) || !linked)
    }

    fn ensure_host(&mut self, name: &str) -> Result<usize, Error> {
        if let Some(host) = self.graph.hosts.get_index_of(name) {
            return Ok(host);
        }
        require_name(name, "host")?;
        for dir in &mut self.vars_dirs {
            dir.hosts
                .load(name, &self.vault, &mut self.graph.warnings)?;
        }
        let (host, _) = self
            .graph
            .hosts
            .insert_full(name.to_owned(), Default::default());
        if LOCALHOST_NAMES.contains(&name) {
            self.graph.hosts[host]
                .vars
                .push(self.implicit_localhost.clone());
        }
        self.join(host, ALL);
        self.join(host, UNGROUPED);
        Ok(host)
    }

    fn ensure_group(&mut self, name: &str, parents: &[usize]) -> Result<usize, Error> {
        require_name(name, "group")?;
        let known = self.graph.groups.get_index_of(name);
        if known.is_some_and(|group| self.ancestors(parents).contains(&group)) {
            let cause = format!("the group '{name}' would contain itself");
            return Err(Error::new(cause, "give it other parents"));
        }
        for dir in self.vars_dirs.iter_mut().filter(|_| known.is_none()) {
            dir.groups
                .load(name, &self.vault, &mut self.graph.warnings)?;
        }
        let group = self.graph.add_group(name);
        let parents = if known.is_none() && parents.is_empty() {
            &[ALL]
        } else {
            parents
        };
        let links = self.graph.groups[group].parents.len();
        for &parent in parents {
            self.graph.link(parent, group, None);
            let depth = self.graph.groups[parent].depth + 1;
            self.graph.groups[group].depth = depth.max(self.graph.groups[group].depth);
        }
        if self.graph.groups[group].parents.len() > links {
            self.groups.take();
            // Only a group that existed can have descendants.
            if known.is_some() {
                self.graph.measure_depths()?;
            }
        }
        Ok(group)
    }

    /// These groups, and all that contain them.
    fn ancestors(&self, groups: &[usize]) -> IndexSet<usize> {
        let mut found = IndexSet::from_iter(groups.iter().copied());
        let mut visited = 0;
        while let Some(&group) = found.get_index(visited) {
            found.extend(&self.graph.groups[group].parents);
            visited += 1;
        }
        found
    }

    fn join(&mut self, host: usize, group: usize) -> bool {
        let groups = &mut self.graph.hosts[host].groups;
        let is_grouped = groups.iter().any(|group| *group > UNGROUPED);
        if (group == UNGROUPED && is_grouped) || !groups.insert(group) {
            return false;
        }
        if group > UNGROUPED && groups.swap_remove(&UNGROUPED) {
            self.graph.groups[UNGROUPED].hosts.shift_remove(&host);
        }
        self.graph.groups[group].hosts.insert(host);
        self.groups.take();
        true
    }
}

fn require_name(name: &str, what: &str) -> Result<(), Error> {
    if name.is_empty() {
        return Err(Error::new(
            format!("the {what} name is empty"),
            format!("give the {what} a name"),
        ));
    }
    Ok(())
}
