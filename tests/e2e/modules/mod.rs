//! Modules and utils, beside Ansible's.

mod ansible_basic;
mod builtin;
mod builtin_setup;
pub(crate) mod differential;
mod galaxy;
mod powershell_utils;
mod process_utils;
mod util_targets;
