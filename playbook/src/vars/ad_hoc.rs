//! The variables of a command that has no playbook.

use std::sync::Arc;

use winvoke_controller::{CallSite, HostScope};
use winvoke_template::Scope;

use super::VariableManager;
use crate::Result;
use crate::model::{Play, PlayState};

/// Hosts, as the tasks of an otherwise empty play would see them.
pub struct AdHocScopes {
    vars: Arc<VariableManager>,
    state: PlayState,
}

impl AdHocScopes {
    pub fn new(vars: &Arc<VariableManager>, hosts: Vec<String>) -> Self {
        let hosts = Arc::new(hosts);
        let state = PlayState {
            all_hosts: Arc::clone(&hosts),
            active_hosts: Arc::clone(&hosts),
            batch: hosts,
            ..PlayState::before_start(&Play::ad_hoc(&vars.config().playbook_folder(), "all"))
        };
        let vars = Arc::clone(vars);
        Self { vars, state }
    }

    /// What all hosts share.
    pub fn common(&self) -> Result<Scope> {
        self.vars.scope(&self.state, &self.state.play.level, None)
    }

    pub fn host(&self, name: &str) -> Result<HostScope> {
        (self.vars).host_variables(&self.state, &self.state.play.level, name)
    }

    pub fn site(&self, host: &HostScope) -> CallSite {
        CallSite {
            scope: host.all.clone(),
            search_path: vec![self.state.play.folder.clone()],
        }
    }
}
