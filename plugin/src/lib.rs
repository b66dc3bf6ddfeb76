//! Lets Ansible run its Windows tasks in winvoke's workers: the Python plugins, and the process that
//! answers them. An internal part of winvoke, which may change in any release.
#![doc(hidden)]
#![allow(missing_docs)]
#![cfg(unix)]

// Each module uses only those above it.

pub mod files;
mod protocol;

mod command_line;
mod payload;

mod guard;
mod manifests;
mod tasks;

mod run;
mod server;

pub use guard::delete_left_shells;
pub use server::{AnsibleProcess, PluginServer};
