//! The inventory, the extra variables and the vault.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use winvoke_controller::{Config, Controller};
use winvoke_executor::SearchPaths;
use winvoke_inventory::Inventory;
use winvoke_playbook::{Engine, Frontend, RunOptions};
use winvoke_template::Value;
use winvoke_yaml::{Node, Vault};

use crate::failure::Result;
use crate::mailbox::{Inbox, mailbox};
use crate::output::Console;
use crate::{args, vault};

#[derive(Clone)]
pub(crate) struct ProjectFiles {
    pub(crate) inventory: Inventory,
    pub(crate) extra_vars: IndexMap<String, Node>,
    pub(crate) vault: Vault,
}

impl ProjectFiles {
    /// For a command without a playbook.
    pub(crate) fn load(
        config: &Config,
        extra_vars: &[String],
        console: &mut Console,
    ) -> Result<Self> {
        Self::load_beside(config, extra_vars, &config.playbook_folder(), console)
    }

    /// `folder` may hold further `group_vars` and `host_vars`.
    pub(crate) fn load_beside(
        config: &Config,
        extra_vars: &[String],
        folder: &Path,
        console: &mut Console,
    ) -> Result<Self> {
        let vault = vault::open(config, console)?;
        let extra_vars = args::extra_vars(extra_vars, &vault, config.merges_hashes())?;
        console.warn_all(&extra_vars.warnings);

        let mut inventory = Inventory::load_with_vault(&config.inventory_sources(), &vault)?;
        inventory.load_vars_dir(folder)?;
        console.warn_all(inventory.warnings());
        Ok(Self {
            inventory,
            extra_vars: extra_vars.values,
            vault,
        })
    }

    /// An engine that only looks at the project. What it would warn of is dropped.
    pub(crate) fn for_survey(
        &self,
        config: &Config,
        options: RunOptions,
        paths: SearchPaths,
    ) -> Arc<Engine> {
        let mut config = config.clone();
        // Nobody has been asked yet.
        if config.ask_pass || config.password_file.is_some() {
            config.password = Some("unknown".into());
        }
        self.clone().into_engine(config, options, paths).0
    }

    /// Extra variables that `options` already has override those of the files.
    pub(crate) fn into_engine(
        self,
        config: Config,
        mut options: RunOptions,
        paths: SearchPaths,
    ) -> (Arc<Engine>, Inbox) {
        let read = self
            .extra_vars
            .iter()
            .map(|(name, node)| (name.clone(), Value::from_node(node)));
        options.extra_vars = read.chain(options.extra_vars).collect();
        let (outbox, inbox) = mailbox();
        let notices = Arc::clone(&outbox);
        let controller = Controller::new(
            config,
            self.vault,
            Arc::new(move |notice| notices.show(notice.into())),
        );
        (
            Engine::new(controller, self.inventory, options, paths, outbox),
            inbox,
        )
    }
}
