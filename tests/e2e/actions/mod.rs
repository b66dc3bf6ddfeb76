//! What the controller does for a task, beside running a module.

mod copy;
pub(crate) mod copy_differential;
mod copy_identity;
mod copy_template;
mod reboot;
mod scripts;
mod transfer;
pub(crate) mod updates;
mod updates_other_actions;
