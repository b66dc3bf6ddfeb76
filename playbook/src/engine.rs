//! The parts that a run is made of.

use std::sync::Arc;

use winvoke_controller::{Config, Controller};
use winvoke_executor::SearchPaths;
use winvoke_inventory::Inventory;
use winvoke_template::Templar;

use crate::event::Events;
use crate::load::Loader;
use crate::modules::ModuleIndex;
use crate::vars::VariableManager;
use crate::{Frontend, RunOptions};

pub struct Engine {
    pub controller: Arc<Controller>,
    pub vars: Arc<VariableManager>,
    pub modules: Arc<ModuleIndex>,
    pub loader: Loader,
    pub(crate) events: Arc<Events>,
}

impl Engine {
    /// The folders beside a playbook or in a role will come before `paths`.
    pub fn new(
        controller: Arc<Controller>,
        inventory: Inventory,
        options: RunOptions,
        paths: SearchPaths,
        frontend: Arc<dyn Frontend>,
    ) -> Arc<Self> {
        let events = Events::new(frontend);
        let vars = VariableManager::new(
            Arc::clone(&controller),
            inventory,
            options,
            Arc::clone(&events),
        );
        let modules = ModuleIndex::new(Arc::clone(&controller), paths, Arc::clone(&events));
        Arc::new(Self {
            loader: Loader::new(Arc::clone(&vars), Arc::clone(&modules)),
            controller,
            vars,
            modules,
            events,
        })
    }

    pub(crate) fn config(&self) -> &Config {
        &self.controller.config
    }

    pub(crate) fn templar(&self) -> &Templar {
        &self.controller.templar
    }
}
