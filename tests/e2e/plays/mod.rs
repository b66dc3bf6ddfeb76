//! Playbooks, inventories and variables.

mod cases;
mod hosts;
mod inventory;
mod language_targets;
mod local;
mod output;
mod text_and_data;
mod variables;
mod vault;
