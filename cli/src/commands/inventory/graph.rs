//! `--graph`: groups and hosts as a tree.

use winvoke_template::Value;
use winvoke_yaml::Node;

use super::view::{Entries, View, check_depth};
use crate::failure::{Failure, Result};

/// A group is drawn again under each of its parents, which can double the size at every level.
const MAX_BYTES: usize = 128 << 20;

pub(super) fn draw(view: &View<'_>, group: &str, vars: bool) -> Result<String> {
    let mut drawing = Drawing {
        view,
        vars,
        text: String::new(),
    };
    drawing.group(group, 0)?;
    Ok(drawing.text)
}

struct Drawing<'a> {
    view: &'a View<'a>,
    vars: bool,
    text: String,
}

impl Drawing<'_> {
    fn group(&mut self, name: &str, depth: usize) -> Result<()> {
        check_depth(depth)?;
        let members = self.view.members(name).ok_or_else(|| {
            Failure::usage("Pattern must be valid group name when using --graph")
                .hint("Leave it out to see every group.")
        })?;
        self.line(depth, &format!("@{name}:"))?;
        for child in members.children {
            self.group(child, depth + 1)?;
        }
        for host in members.hosts {
            self.line(depth + 1, host)?;
            if self.vars {
                self.variables(depth + 2, self.view.host_vars(host))?;
            }
        }
        if self.vars {
            self.variables(depth + 1, self.view.group_vars(name))?;
        }
        Ok(())
    }

    fn variables(&mut self, depth: usize, vars: Entries<'_>) -> Result<()> {
        vars.iter().try_for_each(|(name, value)| {
            self.line(depth, &format!("{{{name} = {}}}", shown(value)))
        })
    }

    fn line(&mut self, depth: usize, text: &str) -> Result<()> {
        if self.text.len() > MAX_BYTES {
            let cause = format!("The graph is larger than {} MiB", MAX_BYTES >> 20);
            return Err(Failure::error(cause).hint("Name a group, or use --list."));
        }
        let dashes = if depth > 0 { "--" } else { "" };
        self.text.extend([&"  |".repeat(depth), dashes, text, "\n"]);
        Ok(())
    }
}

/// As Python prints it. Vault values stay encrypted.
fn shown(node: &Node) -> String {
    let json = node.to_json_lossy().to_string();
    if json.contains("\"__ansible_vault\"") {
        return json;
    }
    Value::from_untrusted_node(node).to_text().unwrap_or(json)
}
