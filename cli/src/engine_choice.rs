//! `--engine`: whether winvoke runs a project itself, or has Ansible run it with the plugin.

use std::ffi::OsString;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{ArgAction, ArgMatches, Args};
use strum::VariantNames;
use winvoke_controller::Config;
use winvoke_controller::config::EngineChoice;
use winvoke_playbook::{Finding, FindingKind};

use crate::excerpt;
use crate::failure::{Exit, Failure, Result};

/// A report is meant to be read.
const MOST_LISTED: usize = 5;

#[derive(Args)]
pub(crate) struct EngineFlag {
    /// Who runs the tasks: winvoke, Ansible with winvoke's plugin, or winvoke wherever it can [default: auto]
    #[arg(long, ignore_case = true, help_heading = "Engine")]
    #[arg(value_parser = PossibleValuesParser::new(EngineChoice::VARIANTS).try_map(|name| name.to_lowercase().parse::<EngineChoice>()))]
    engine: Option<EngineChoice>,
    #[arg(skip)]
    pub(crate) typed: Vec<TypedArgument>,
}

/// One use of a flag under its full name, or one positional argument.
pub(crate) struct TypedArgument {
    pub(crate) flag: Option<String>,
    pub(crate) value: Option<OsString>,
}

impl EngineFlag {
    pub(crate) fn apply(&self, config: &mut Config) {
        config.engine = self.engine.unwrap_or(config.engine);
    }

    pub(crate) fn note_typed(&mut self, definition: &clap::Command, matches: &ArgMatches) {
        for argument in definition.get_arguments() {
            let id = argument.get_id().as_str();
            if matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            let values = match argument.get_action() {
                ArgAction::SetTrue => vec![None],
                ArgAction::Count => vec![None; matches.get_count(id).into()],
                _ => matches
                    .get_raw(id)
                    .into_iter()
                    .flatten()
                    .map(|it| Some(it.into()))
                    .collect(),
            };
            let flag = argument.get_long().map(str::to_owned);
            self.typed
                .extend(values.into_iter().map(|value| TypedArgument {
                    flag: flag.clone(),
                    value,
                }));
        }
    }
}

#[derive(Default)]
pub(crate) struct ProjectFindings(pub(crate) Vec<Finding>);

impl ProjectFindings {
    pub(crate) fn of_settings(config: &Config) -> Self {
        let each = config.unfollowed().into_iter().map(|setting| Finding {
            kind: FindingKind::Setting,
            name: setting.origin,
            place: None,
            is_decisive: setting.changes_results,
        });
        Self(each.collect())
    }

    fn reasons(&self) -> impl Iterator<Item = &Finding> {
        self.0.iter().filter(|it| it.kind.needs_ansible())
    }

    pub(crate) fn need_ansible(&self) -> bool {
        self.reasons().next().is_some()
    }

    /// The line that says why Ansible runs.
    pub(crate) fn announcement(&self) -> String {
        format!(
            "Running Ansible with winvoke's plugin. {}",
            summary(self.reasons())
        )
    }

    /// Whether Ansible is to run it. Fails if it must, and is sure to stop at a module that only winvoke has.
    pub(crate) fn choose_ansible(&self) -> Result<bool> {
        let obstacles = || self.0.iter().filter(|it| it.kind.stops_ansible());
        let only_reports = |it: &Finding| {
            !it.is_decisive && matches!(it.kind, FindingKind::Setting | FindingKind::Callback)
        };
        if !self.need_ansible() || obstacles().next().is_some() && self.reasons().all(only_reports)
        {
            return Ok(false);
        }
        if obstacles().any(|it| it.is_decisive) {
            let cause = format!(
                "This needs Ansible. {} {}",
                summary(self.reasons()),
                summary(obstacles())
            );
            return Err(Failure::new(Exit::Parse, cause)
                .hint("Add what Ansible lacks, or use --engine native."));
        }
        Ok(true)
    }

    /// Whether they bear on how the project's files are read.
    pub(crate) fn forbid_reading(&self) -> bool {
        self.0.iter().any(|it| it.is_decisive)
    }

    /// For a native run: refuses it if it needs an Ansible that is missing, or gives what to warn of.
    pub(crate) fn without_ansible(
        &self,
        has_ansible: impl FnOnce() -> bool,
    ) -> Result<Option<String>> {
        if !self.need_ansible() || has_ansible() {
            return Ok(None);
        }
        let decisive = || self.reasons().filter(|it| it.is_decisive);
        if decisive().next().is_some() {
            let cause = format!(
                "This needs Ansible, which is not installed. {}",
                summary(decisive())
            );
            return Err(Failure::new(Exit::Parse, cause)
                .hint("Install ansible-core, or run it all the same with --engine native."));
        }
        // Each setting has a warning of its own.
        let others = || self.reasons().filter(|it| it.kind != FindingKind::Setting);
        Ok(others().next().map(|_| {
            format!(
                "This may need Ansible, which is not installed. {}",
                summary(others())
            )
        }))
    }

    /// For `--syntax-check`. It is empty if nothing was found.
    pub(crate) fn report(&self) -> String {
        let mut sorted = Vec::from_iter(
            self.0
                .iter()
                .filter(|it| !it.kind.stops_ansible() || self.need_ansible()),
        );
        sorted.sort_by_key(|it| it.kind);
        let mut text = if self.need_ansible() {
            "\nThis needs Ansible, for:"
        } else {
            ""
        }
        .to_owned();
        for group in sorted.chunk_by(|one, next| one.kind == next.kind) {
            let indent = if group[0].kind.needs_ansible() {
                "  "
            } else {
                ""
            };
            text += &format!("\n{indent}{}", group[0].kind);
            for finding in group.iter().take(MOST_LISTED) {
                text += &format!("\n{indent}  {}", described(finding));
            }
            if group.len() > MOST_LISTED {
                text += &format!("\n{indent}  and {} more", group.len() - MOST_LISTED);
            }
        }
        text
    }
}

fn summary<'a>(mut findings: impl Iterator<Item = &'a Finding>) -> String {
    let first = findings
        .next()
        .map(|it| format!("{}: {}", it.kind, described(it)))
        .unwrap_or_default();
    match findings.count() {
        0 => format!("{first}."),
        more => format!("{first}, and {more} more (see --syntax-check)."),
    }
}

fn described(finding: &Finding) -> String {
    match finding
        .place
        .as_ref()
        .filter(|place| !excerpt::is_outside_files(place) && !place.origin().is_empty())
    {
        Some(place) => format!("{} ({}:{})", finding.name, place.origin(), place.line()),
        None => finding.name.clone(),
    }
}
