//! Ansible does not run on Windows.

use winvoke_controller::Config;
use winvoke_playbook::Event;
use winvoke_yaml::Vault;

use crate::coverage_folder::CoverageFlags;
use crate::engine_choice::TypedArgument;
use crate::failure::{Exit, Failure, Result};
use crate::runtime::Finished;

pub(crate) fn is_possible(_: &str) -> bool {
    false
}

#[expect(dead_code, reason = "it is built as on Unix")]
pub(crate) struct Handover<'a> {
    pub(crate) program: &'a str,
    pub(crate) typed: &'a [TypedArgument],
    pub(crate) config: &'a Config,
    pub(crate) vault: Option<&'a Vault>,
    pub(crate) coverage: &'a CoverageFlags,
    pub(crate) prints_json: bool,
    pub(crate) wants_events: bool,
}

impl Handover<'_> {
    pub(crate) fn run(self, _: impl FnMut(Event)) -> Result<Finished> {
        Err(Failure::new(Exit::Error, "Ansible does not run on Windows")
            .hint("Use --engine native, or WSL."))
    }
}
