//! `winvoke inventory`: hosts, groups and variables as they were written.

mod graph;
mod view;

use clap::Args;
use winvoke_conventions::paths;
use winvoke_conventions::python::JsonStyle;
use winvoke_yaml::{Node, writer};

use self::view::View;
use crate::failure::{Exit, Failure, Result};
use crate::flags::InventoryFlags;
use crate::output::Console;
use crate::project_files::ProjectFiles;
use winvoke_controller::Config;

#[derive(Args)]
pub(crate) struct ShowInventory {
    /// The group at which --graph starts
    #[arg(default_value = "all")]
    group: String,
    /// Print every group and host as JSON, as an inventory script would
    #[arg(long, group = "action")]
    list: bool,
    /// Print one host's variables
    #[arg(long, group = "action")]
    host: Option<String>,
    /// Draw the groups and their hosts
    #[arg(long, group = "action")]
    graph: bool,
    /// Add variables to --graph
    #[arg(long)]
    vars: bool,
    /// Print YAML instead of JSON
    #[arg(short, long)]
    yaml: bool,
    /// Keep each variable at its group, rather than merging them for each host
    #[arg(long)]
    export: bool,
    /// Also take group_vars and host_vars from here [default: .]
    #[arg(long, value_name = "FOLDER")]
    playbook_dir: Option<String>,

    #[command(flatten)]
    inventory: InventoryFlags,
}

impl ShowInventory {
    pub(super) fn execute(self, mut config: Config, console: &mut Console) -> Result<Exit> {
        if !self.list && !self.graph && self.host.is_none() {
            return Err(
                Failure::usage("No action selected").hint("Give --list, --graph or --host.")
            );
        }
        self.inventory.apply(&mut config);
        config.playbook_dir = self
            .playbook_dir
            .as_deref()
            .map(paths::expand)
            .or(config.playbook_dir.take());
        let project = ProjectFiles::load(&config, &self.inventory.extra_vars, console)?;
        let view = View::new(&project, self.export);
        let text = if let Some(pattern) = &self.host {
            let hosts = project
                .inventory
                .select(pattern, self.inventory.limit.as_deref())?
                .hosts;
            let [host] = &hosts[..] else {
                return Err(Failure::usage(
                    "You must pass a single valid host to --host parameter",
                )
                .hint("See the hosts with --graph."));
            };
            self.format(&view::mapping(view.host_vars(host)))?
        } else if self.graph {
            graph::draw(&view, &self.group, self.vars)?
        } else {
            let selection = project
                .inventory
                .select("all", self.inventory.limit.as_deref())?;
            console.warn_all(&selection.warnings);
            let hosts = selection.hosts.iter().map(String::as_str).collect();
            self.format(&if self.yaml {
                view.nested(&hosts)?
            } else {
                view.flat(&hosts)
            })?
        };
        console.print(&text, None);
        Ok(Exit::Success)
    }

    fn format(&self, node: &Node) -> Result<String> {
        Ok(match self.yaml {
            true => writer::text_of(node)?,
            false => JsonStyle::INDENTED.write(&node.to_json_lossy()),
        })
    }
}
