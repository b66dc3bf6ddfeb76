//! Ansible inventories: hosts, groups, patterns and connection variables.
//!
//! An [`Inventory`] holds variables as they were written. [`host_settings`] and
//! [`become_settings`] turn plain ones into typed settings. To render templates and open the vault
//! as well, start from `Project` in `winvoke-cli`.

mod error;
mod folder;
mod graph;
mod ini;
mod inventory;
mod pattern;
mod plugin;
mod program;
mod range;
mod script;
mod settings;
mod source;
mod variable;
mod vars_dir;
mod yaml;

pub use error::Error;
pub use inventory::{Inventory, Members};
pub use pattern::Selection;
pub use settings::{
    BecomeDefaults, BecomeKeywords, BecomeOptions, ConnectionDefaults, HostSettings, SettingsError,
    SshDefaults, become_settings, host_settings,
};
#[doc(hidden)]
pub use settings::{ResolvedSettings, SessionKey, SettingsRequest, templated_settings};
pub use variable::HostVariables;
