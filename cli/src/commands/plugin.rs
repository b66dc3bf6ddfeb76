//! `winvoke plugin`: the connection plugins for Ansible, and the process that they start.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use winvoke_controller::Config;
use winvoke_conventions::paths;
use winvoke_plugin::{AnsibleProcess, PluginServer, files};

use crate::failure::{Exit, Failure, Result};
use crate::handover::ServerOrders;
use crate::output::Console;
use crate::runtime;

#[derive(Args)]
pub(crate) struct PluginCommand {
    #[command(subcommand)]
    action: PluginAction,
}

#[derive(Subcommand)]
enum PluginAction {
    /// Write the connection plugins where Ansible finds them
    Install(PluginFolder),
    /// Take them away
    Remove(PluginFolder),
    /// Holds the workers of one run of Ansible.
    #[command(hide = true)]
    Serve { ansible_process: i32 },
    /// Deletes the shells of a `serve` that was killed.
    #[command(hide = true)]
    Sweep,
}

#[derive(Args)]
struct PluginFolder {
    /// A folder of connection plugins [default: ~/.ansible/plugins/connection]
    folder: Option<String>,
}

impl PluginFolder {
    fn path(&self, config: &Config) -> PathBuf {
        let typed = self.folder.as_deref().map(paths::expand);
        paths::absolute(typed.unwrap_or_else(|| config.home.join("plugins/connection")))
    }
}

impl PluginCommand {
    pub(crate) fn is_internal(&self) -> bool {
        matches!(
            self.action,
            PluginAction::Serve { .. } | PluginAction::Sweep
        )
    }

    pub(crate) fn execute(self, config: &Config, console: &mut Console) -> Result<Exit> {
        match self.action {
            PluginAction::Install(folder) => install(&folder.path(config), config, console)?,
            PluginAction::Remove(folder) => {
                let folder = folder.path(config);
                let was_there = files::remove(&folder).map_err(|error| {
                    Failure::error(format!(
                        "Cannot remove the plugin from {}: {error}",
                        folder.display()
                    ))
                    .hint("Check that folder's permissions.")
                })?;
                let outcome = if was_there {
                    "Removed the plugin from"
                } else {
                    "There is no plugin in"
                };
                console.print(&format!("{outcome} {}", folder.display()), None);
            }
            PluginAction::Serve { ansible_process } => serve(AnsibleProcess(ansible_process))?,
            PluginAction::Sweep => runtime::start()?
                .0
                .block_on(winvoke_plugin::delete_left_shells(std::io::stdin().lock())),
        }
        Ok(Exit::Success)
    }
}

fn install(folder: &std::path::Path, config: &Config, console: &mut Console) -> Result<()> {
    let installed = std::env::current_exe().and_then(|program| files::install(folder, &program));
    installed.map_err(|error| {
        Failure::error(format!(
            "Cannot install the plugin in {}: {error}",
            folder.display()
        ))
        .hint("Name another folder, which Ansible's connection_plugins lists.")
    })?;
    console.print(
        &format!("Installed the plugin in {}", folder.display()),
        None,
    );
    let is_searched = (config.connection_plugins.0.iter()).any(|it| paths::absolute(it) == folder);
    // Ansible finds a folder of this name beside a playbook.
    if !is_searched && !folder.ends_with("connection_plugins") {
        console.warn("Ansible does not look there. Add that folder to connection_plugins in ansible.cfg, or to ANSIBLE_CONNECTION_PLUGINS.");
    }
    Ok(())
}

fn serve(ansible: AnsibleProcess) -> Result<()> {
    let orders = ServerOrders::from_environment();
    let _running = orders.announce();
    let (runtime, mut stop) = runtime::start()?;
    let coverage = runtime.block_on(async {
        let server = PluginServer::on_standard_input(orders.coverage_filter()?)
            .map_err(|error| Failure::error(format!("Cannot answer Ansible's plugin: {error}")))?;
        let end = async {
            tokio::select! {
                () = ansible.ended() => {}
                _ = stop.wait_for(Option::is_some) => {}
            }
        };
        Ok::<_, Failure>(server.serve_until(end).await)
    })?;
    runtime.shutdown_background();
    orders.leave(&coverage)
}
