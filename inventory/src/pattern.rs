//! The hosts that a pattern and `--limit` choose.

use std::path::Path;

use winvoke_conventions::hosts::{self, LOCALHOST_NAMES, Membership, Selector};

use crate::Error;
use crate::graph::GroupGraph;

/// The hosts that a pattern matched.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// Their inventory names, in Ansible's order.
    pub hosts: Vec<String>,
    /// One message for each part of the pattern or limit that matched nothing, and
    /// one if the inventory is empty.
    pub warnings: Vec<String>,
    /// Those of the warnings that `host_pattern_mismatch` governs.
    #[doc(hidden)]
    pub mismatches: Vec<String>,
}

pub(crate) fn select(
    graph: &GroupGraph,
    pattern: &str,
    limit: Option<&str>,
) -> Result<Selection, Error> {
    let mut search = Selector::new(graph);
    if graph.hosts.is_empty() && !LOCALHOST_NAMES.contains(&pattern) {
        let warning = "provided hosts list is empty, only localhost is available. \
             Note that the implicit localhost does not match 'all'";
        search.warnings.insert(warning.to_owned());
    }
    let mut hosts = search.select(&hosts::split(pattern))?;
    if let Some(limit) = limit.filter(|limit| !limit.trim().is_empty()) {
        let allowed = search.select(&limit_terms(limit)?)?;
        hosts.retain(|host| allowed.contains(host));
    }
    Ok(Selection {
        hosts: hosts.into_iter().map(str::to_owned).collect(),
        warnings: search.warnings.into_iter().collect(),
        mismatches: search.mismatches.into_iter().collect(),
    })
}

/// `@file` stands for the file's lines, one term on each.
fn limit_terms(limit: &str) -> Result<Vec<String>, Error> {
    let mut terms = Vec::new();
    for term in hosts::split(limit) {
        match term.strip_prefix('@') {
            Some(path) => {
                let text = winvoke_yaml::read_text(Path::new(path))?;
                let lines = text
                    .split(['\r', '\n'])
                    .map(str::trim)
                    .filter(|line| !line.is_empty());
                terms.extend(lines.map(str::to_owned));
            }
            None => terms.push(term),
        }
    }
    if terms.is_empty() {
        let hint = "list one host or pattern on each line of the file, or leave out --limit";
        return Err(Error::new(
            format!("the limit '{limit}' names no hosts"),
            hint,
        ));
    }
    Ok(terms)
}

impl Membership for GroupGraph {
    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.hosts.keys().map(String::as_str)
    }

    fn groups(&self) -> impl Iterator<Item = &str> {
        self.groups.keys().map(String::as_str)
    }

    fn hosts_of(&self, group: &str) -> Vec<&str> {
        let group = self.groups.get_index_of(group);
        let members = group.into_iter().flat_map(|group| self.members(group));
        members.map(|host| self.host_name(host)).collect()
    }

    fn host(&self, name: &str) -> Option<&str> {
        Some(self.hosts.get_key_value(name)?.0)
    }

    fn group(&self, name: &str) -> Option<&str> {
        Some(self.groups.get_key_value(name)?.0)
    }
}
