//! Every end-to-end test, in one binary so that it is linked once.

mod actions;
mod commands;
mod isolation;
mod modules;
mod plays;
mod plugin;
mod providers;
mod transports;
mod wrappers;
