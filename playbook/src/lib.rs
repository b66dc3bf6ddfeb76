//! Plays, roles, variables and scheduling across hosts. An internal part of winvoke, which may
//! change in any release.
#![doc(hidden)]
#![allow(missing_docs)]

// Each module uses only those above it.

mod value;

mod model;

mod event;
mod outcome;

mod vars;

mod action_groups;
mod modules;

mod load;

mod engine;

mod attempt;

mod builtin;

mod execute;

mod schedule;

pub use engine::Engine;
pub use event::{Event, Frontend, HostResult, Prompt, Status, Tally};
pub use load::{AdHocTask, Finding, FindingKind, Listing, listing, pairs, playbook_in_collection};
pub use model::Playbook;
pub use schedule::run;
pub use vars::{AdHocScopes, RunOptions};
use winvoke_conventions::Diagnostic as Error;
use winvoke_template::Result;

/// Variables by name, as they were defined.
pub type Vars = indexmap::IndexMap<String, winvoke_template::Value>;
