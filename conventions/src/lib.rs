//! What Ansible and Python do with names, paths, booleans and text. An internal part of winvoke,
//! which may change in any release.
#![doc(hidden)]
#![allow(missing_docs)]

pub mod boolean;
mod diagnostic;
pub mod hosts;
pub mod ini;
pub mod names;
pub mod paths;
mod position;
pub mod python;
pub mod text;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use diagnostic::{Diagnostic, DiagnosticKind};
pub use position::Position;

/// The release of ansible-core whose behaviour winvoke follows.
pub const ANSIBLE_VERSION: &str = "2.21.6";

/// What stands for a result under `no_log`.
pub const CENSORED: &str =
    "the output has been hidden due to the fact that 'no_log: true' was specified for this result";

/// A task that panics fails alone, so its locks must go on working.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
