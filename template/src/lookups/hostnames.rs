//! Host patterns, matched against the variable `groups`.

use indexmap::IndexMap;
use winvoke_conventions::hosts::{Membership, Selector, split};

use super::options::each_term;
use crate::call::PluginCall;
use crate::{Result, Value};

struct GroupsVariable(IndexMap<String, Vec<String>>);

impl Membership for GroupsVariable {
    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.hosts_of("all").into_iter()
    }

    fn groups(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    fn hosts_of(&self, group: &str) -> Vec<&str> {
        let hosts = self.0.get(group).into_iter().flatten();
        hosts.map(String::as_str).collect()
    }
}

pub(super) fn inventory_hostnames(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    let mut groups = GroupsVariable(IndexMap::new());
    for (name, members) in call.context.variable("groups").need_map()?.iter() {
        let members = members.iterate()?;
        let members = members.iter().map(Value::to_text).collect::<Result<_>>()?;
        groups.0.insert(name.to_text()?, members);
    }
    let terms = each_term(call, |term| Ok(split(term)))?.concat();
    // As in Ansible, a faulty pattern matches nothing.
    let hosts = Selector::new(&groups).select(&terms).unwrap_or_default();
    Ok(hosts.into_iter().map(Value::from).collect())
}
