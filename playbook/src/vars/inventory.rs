//! The inventory, as a run changes it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use winvoke_controller::Controller;
use winvoke_controller::config::OnMismatch;
use winvoke_conventions::lock;
use winvoke_inventory::Inventory;

use crate::event::Events;
use crate::outcome::Change;
use crate::{Error, Result};

pub struct RunInventory {
    current: RwLock<Inventory>,
    limit: Option<String>,
    /// The playbook folder whose `group_vars` and `host_vars` apply.
    folder: Mutex<Option<PathBuf>>,
    /// To be made again after the inventory is read again.
    additions: Mutex<Vec<(String, Change)>>,
    controller: Arc<Controller>,
    events: Arc<Events>,
}

impl RunInventory {
    pub(super) fn new(
        inventory: Inventory,
        limit: Option<String>,
        controller: Arc<Controller>,
        events: Arc<Events>,
    ) -> Self {
        Self {
            current: RwLock::new(inventory),
            limit,
            folder: Mutex::default(),
            additions: Mutex::default(),
            controller,
            events,
        }
    }

    pub fn read(&self) -> RwLockReadGuard<'_, Inventory> {
        self.current.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Inventory> {
        self.current.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// The hosts that match a pattern and `--limit`. It warns of a part that matches none.
    pub fn select(&self, pattern: &str) -> Result<Vec<String>> {
        let selection = self.read().select(pattern, self.limit.as_deref())?;
        for warning in selection.warnings {
            let is_mismatch = selection.mismatches.contains(&warning);
            match self.controller.config.host_pattern_mismatch {
                OnMismatch::Error if is_mismatch => {
                    return Err(Error::new(warning)
                        .with_hint("correct the pattern, or change host_pattern_mismatch"));
                }
                OnMismatch::Ignore if is_mismatch => {}
                _ => self.events.warn_once(warning),
            }
        }
        Ok(selection.hosts)
    }

    /// The same, without a word about faults.
    pub fn preview(&self, pattern: &str) -> Vec<String> {
        let selection = self.read().select(pattern, self.limit.as_deref());
        selection.map(|found| found.hosts).unwrap_or_default()
    }

    /// Reads the `group_vars` and `host_vars` beside a play, in place of the last one's.
    pub fn enter(&self, folder: &Path) -> Result<()> {
        if lock(&self.folder).as_deref() != Some(folder) {
            self.write().replace_vars_dir(folder)?;
            *lock(&self.folder) = Some(folder.to_owned());
        }
        Ok(())
    }

    /// Whether anything changed. Making the same change again does nothing.
    pub(crate) fn change(&self, host: &str, change: &Change) -> Result<bool> {
        if !change.is_of_inventory() {
            return Ok(false);
        }
        let mut inventory = self.write();
        let changed = add(&mut inventory, host, change)?;
        if changed {
            lock(&self.additions).push((host.to_owned(), change.clone()));
        }
        Ok(changed)
    }

    /// `meta: refresh_inventory`. What `add_host` and `group_by` did stays.
    pub(crate) fn refresh(&self) -> Result<()> {
        let sources = self.controller.config.inventory_sources();
        let mut fresh = Inventory::load_with_vault(&sources, &self.controller.vault)?;
        if let Some(folder) = &*lock(&self.folder) {
            fresh.load_vars_dir(folder)?;
        }
        for (host, change) in lock(&self.additions).iter() {
            if matches!(change, Change::AddHost { .. }) || fresh.variables(host).is_some() {
                add(&mut fresh, host, change)?;
            }
        }
        *self.write() = fresh;
        Ok(())
    }
}

fn add(inventory: &mut Inventory, host: &str, change: &Change) -> Result<bool> {
    match change {
        Change::AddHost { name, groups, vars } => inventory.add_host(name, groups, vars.clone()),
        Change::GroupBy { group, parents } => inventory.add_to_group(host, group, parents),
        _ => Ok(false),
    }
    .map_err(Error::from)
}
