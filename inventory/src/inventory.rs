mod changes;
mod listing;
mod magic;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde_json::{Map, Value};
use winvoke_conventions::hosts::LOCALHOST_NAMES;
use winvoke_yaml::{Node, Position, Vault};

pub use self::listing::Members;
use crate::graph::{ALL, GroupGraph};
use crate::variable::Vars;
use crate::vars_dir::VarsDir;
use crate::{Error, Selection, pattern, source};

/// Hosts, their groups and their variables.
///
/// ```
/// let inventory = winvoke_inventory::Inventory::load(&["web1:5986,web2,db1".to_owned()])?;
/// assert_eq!(inventory.select("web*", Some("!web2"))?.hosts, ["web1"]);
/// assert_eq!(inventory.host_vars("web1")["ansible_port"], 5986);
/// # Ok::<(), winvoke_inventory::Error>(())
/// ```
#[derive(Clone)]
pub struct Inventory {
    graph: GroupGraph,
    vars_dirs: Vec<VarsDir>,
    /// How many of those lie beside the sources.
    source_dirs: usize,
    implicit_localhost: Arc<Vars>,
    vault: Vault,
    /// The variable `groups`, until the next change.
    groups: OnceLock<winvoke_template::Value>,
}

impl Inventory {
    /// Reads each source as `-i` takes it (a file, a script, a folder, or `host1,host2,`), with the
    /// `group_vars` and `host_vars` beside it. Later sources add to and override earlier ones.
    pub fn load(sources: &[String]) -> Result<Self, Error> {
        Self::load_with_vault(sources, &Vault::default())
    }

    /// As [`load`](Self::load), with the passwords for encrypted files.
    pub fn load_with_vault(sources: &[String], vault: &Vault) -> Result<Self, Error> {
        let mut graph = GroupGraph::new();
        let mut folders = Vec::new();
        for source in sources {
            if let Some(folder) = source::read(&mut graph, source, vault)? {
                folders.retain(|earlier| *earlier != folder);
                folders.push(folder);
            }
        }
        graph.finish()?;
        if sources.is_empty() {
            let warning = "No inventory was parsed, only implicit localhost is available";
            graph.warnings.push(warning.to_owned());
        }
        let local = Node::new(
            winvoke_yaml::Value::String("local".into()),
            Position::new("<implicit localhost>", 1, 1),
        );
        let vars_dirs = folders
            .iter()
            .map(|folder| VarsDir::read(folder, &mut graph, vault))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            graph,
            vars_dirs,
            source_dirs: folders.len(),
            implicit_localhost: Arc::new([("ansible_connection".to_owned(), local.into())].into()),
            vault: vault.clone(),
            groups: OnceLock::new(),
        })
    }

    /// Also reads the `group_vars` and `host_vars` in `folder`, if it has them, as for a
    /// playbook's folder. At each level of precedence they override those read before.
    pub fn load_vars_dir(&mut self, folder: &Path) -> Result<(), Error> {
        self.vars_dirs
            .push(VarsDir::read(folder, &mut self.graph, &self.vault)?);
        Ok(())
    }

    /// As [`load_vars_dir`](Self::load_vars_dir), but in place of the folders that it was given
    /// before, as when the next play comes from another folder.
    #[doc(hidden)]
    pub fn replace_vars_dir(&mut self, folder: &Path) -> Result<(), Error> {
        let read = VarsDir::read(folder, &mut self.graph, &self.vault)?;
        self.vars_dirs.truncate(self.source_dirs);
        self.vars_dirs.push(read);
        Ok(())
    }

    /// What was odd about the sources, though not an error.
    pub fn warnings(&self) -> &[String] {
        &self.graph.warnings
    }

    /// The hosts that match both `pattern` and `limit`. Matching none is not an error.
    pub fn select(&self, pattern: &str, limit: Option<&str>) -> Result<Selection, Error> {
        pattern::select(&self.graph, pattern, limit)
    }

    /// A host's variables, merged by precedence and not templated; empty for an unknown host.
    ///
    /// A `!vault` value is `{"__ansible_vault": ciphertext}`: see [`Node::to_json_lossy`].
    pub fn host_vars(&self, name: &str) -> Map<String, Value> {
        let layers = self.layers(name).unwrap_or_default();
        let merged: IndexMap<_, _> = layers.into_iter().flat_map(|layer| layer.iter()).collect();
        merged
            .into_iter()
            .map(|(name, variable)| (name.clone(), variable.to_json()))
            .collect()
    }

    /// From the weakest to the strongest.
    fn layers(&self, name: &str) -> Option<Vec<&Arc<Vars>>> {
        let own = self.own_layers(name)?;
        let host = self.graph.hosts.get(name);
        let groups = host.map_or(Vec::new(), |host| self.graph.groups_by_precedence(host));

        let mut layers = Vec::from_iter(&self.graph.groups[ALL].vars);
        layers.extend(
            groups
                .iter()
                .flat_map(|group| &self.graph.groups[*group].vars),
        );
        layers.extend(self.vars_dirs.iter().flat_map(|dir| dir.groups.get("all")));
        for dir in &self.vars_dirs {
            let names = groups.iter().map(|group| self.graph.group_name(*group));
            layers.extend(names.flat_map(|name| dir.groups.get(name)));
        }
        layers.extend(own);
        Some(layers)
    }

    fn own_layers(&self, name: &str) -> Option<Vec<&Arc<Vars>>> {
        let mut layers = match self.graph.hosts.get(name) {
            Some(host) => Vec::from_iter(&host.vars),
            None if LOCALHOST_NAMES.contains(&name) => vec![&self.implicit_localhost],
            None => return None,
        };
        layers.extend(self.vars_dirs.iter().flat_map(|dir| dir.hosts.get(name)));
        Some(layers)
    }
}

/// Leaves out the variables, which hold passwords.
impl fmt::Debug for Inventory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inventory")
            .field("hosts", &self.graph.hosts.keys())
            .field("groups", &self.graph.groups.keys())
            .finish_non_exhaustive()
    }
}
