//! `winvoke run`: one module on many hosts.

use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use winvoke_executor::{ErrorKind, Library, Session, Task};
use winvoke_inventory::TaskSources;
use winvoke_playbook::{AdHoc, Options};
use winvoke_template::{Scope, Templar, Value};
use winvoke_yaml::Vault;

use super::ad_hoc::AdHocPlay;
use crate::args::{self, FREE_FORM_KEY};
use crate::background::BackgroundFlags;
use crate::collect::CoverageFlags;
use crate::config::Config;
use crate::escalation::BecomeFlags;
use crate::failure::{Exit, Failure};
use crate::flags::{ConnectionFlags, HostFlags, LibraryFlags, OutputFlags};
use crate::fleet::{self, Job, Visit};
use crate::output::{Console, Outcome, Reporter, Subject};
use crate::targets::{self, Targets};
use crate::variables::{Named, flag_text};

#[derive(Args)]
pub(crate) struct Run {
    /// The module, such as win_ping or ansible.windows.win_file
    #[arg(short, long, value_name = "MODULE")]
    module_name: Option<String>,
    /// Its arguments: key=value pairs, a JSON object, or a command for win_command and win_shell
    #[arg(short, long, allow_hyphen_values = true)]
    args: Option<String>,
    /// Change nothing; report what would change
    #[arg(short = 'C', long)]
    check: bool,
    /// Show what changes
    #[arg(short = 'D', long)]
    diff: bool,
    /// Set an environment variable for the module; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// Keep the arguments and the result out of the output and the host's event log
    #[arg(long)]
    no_log: bool,
    /// Fail a task that takes longer than this; 0 is no limit
    #[arg(long, value_name = "SECONDS")]
    task_timeout: Option<u32>,
    /// Give up connecting after this long
    #[arg(short = 'T', long, value_name = "SECONDS", help_heading = "Connection")]
    timeout: Option<u32>,

    #[command(flatten)]
    hosts: HostFlags,
    #[command(flatten)]
    connection: ConnectionFlags,
    #[command(flatten)]
    escalation: BecomeFlags,
    #[command(flatten)]
    background: BackgroundFlags,
    #[command(flatten)]
    library: LibraryFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    coverage: CoverageFlags,
}

impl Run {
    pub(super) fn execute(self, config: &Config, console: &mut Console) -> Result<Exit, Failure> {
        let targets = Targets::select(&self.hosts, &self.library, config, console)?;
        if self.hosts.list_hosts {
            return Ok(targets.list(self.output.json, console));
        }
        let variables = targets.variables(self.options(&targets, config));
        let mut task = self.task(&targets, &variables, config, console)?;
        task.is_last = true;
        let library = Arc::new(Library::new(config.search_paths(&self.library)));
        let subject = Subject {
            is_command: task.background.is_none()
                && args::command_module(&task.module).is_some_and(|name| name != "script"),
            diff: task.diff,
            no_log: task.no_log,
        };

        let mut coverage = self.coverage.prepare()?;
        let mut reporter = Reporter::new(&self.output, subject, config, console)?;
        let defaults = || {
            targets::defaults(
                &self.connection,
                Some(&self.escalation),
                self.timeout,
                config,
            )
        };
        if library.check(&task.module).is_err()
            && !targets.names().is_empty()
            && variables.needs_a_play(&task.module, || targets.has_local_host(&variables))
        {
            let mut options = self.options(&targets, config);
            let (connection, keywords) = defaults()?;
            (options.connection, options.become_flags) = (connection, keywords.unwrap_or_default());
            let play = AdHocPlay {
                task: &task,
                line: self.args.as_ref().unwrap_or(&config.module_args),
                pattern: &self.hosts.pattern,
                folder: &config.playbook_dir(&self.library),
            };
            return play.run(&targets, options, coverage, reporter);
        }
        if let Err(failure) = check(&task, &library, reporter.console()) {
            return Ok(reporter.fail_all(targets.names(), &failure));
        }
        let call = Call {
            args: args::templates(&task.args)?,
            task,
            templar: targets.templar.clone(),
            vault: targets.project.vault.clone(),
        };
        let mut hosts =
            targets.connectable_with(&variables, defaults()?, config, reporter.console())?;
        coverage.attach(&mut hosts);
        let outcome = fleet::run(hosts, &library, Arc::new(call), targets.forks, reporter);
        coverage.save(outcome, console)
    }

    fn options(&self, targets: &Targets, config: &Config) -> Options {
        Options {
            check: self.check,
            diff: self.diff || config.always_diff,
            verbosity: self.output.verbosity(config),
            ..targets.options(&self.connection, config)
        }
    }

    fn task(
        &self,
        targets: &Targets,
        variables: &AdHoc,
        config: &Config,
        console: &mut Console,
    ) -> Result<Task, Failure> {
        let module = self.module_name.as_ref().unwrap_or(&config.module_name);
        let module = &targets.render("-m", module, variables)?;
        let text = self.args.as_ref().unwrap_or(&config.module_args);
        if text.is_empty() && args::command_module(module).is_some() {
            return Err(Failure::new(
                Exit::Options,
                format!("No argument passed to {module} module"),
            )
            .hint("Name a module with -m, and give its arguments with -a."));
        }
        let arguments = args::module_arguments(module, text)?;
        console.warn_all(&arguments.warnings);

        let timeout = self.task_timeout.unwrap_or(config.task_timeout);
        let mut task = Task::new(module);
        task.args = arguments.values;
        task.background = self.background.job(config);
        task.search_path = vec![config.playbook_dir(&self.library)];
        task.check_mode = self.check;
        task.diff = self.diff || config.always_diff;
        task.no_log = self.no_log || config.no_log;
        task.verbosity = self.output.verbosity(config);
        task.environment = self
            .env
            .iter()
            .map(|pair| variable(pair))
            .collect::<Result<_, _>>()?;
        task.timeout = (timeout > 0).then(|| Duration::from_secs(timeout.into()));
        Ok(task)
    }
}

fn variable(pair: &str) -> Result<(String, String), Failure> {
    let (name, value) = pair
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or_else(|| {
            Failure::new(Exit::Options, "--env needs a name and a value")
                .hint("Write --env NAME=VALUE.")
        })?;
    Ok((name.to_owned(), value.to_owned()))
}

/// Finds what would fail on every host, before any is contacted.
fn check(task: &Task, library: &Library, console: &mut Console) -> Result<(), Failure> {
    console.warn_all(&library.check(&task.module)?);
    if task.args.contains_key(FREE_FORM_KEY) && args::command_module(&task.module).is_none() {
        let cause = format!("Action '{}' does not support raw params.", task.module);
        return Err(Failure::new(Exit::HostFailed, cause).hint(
            "Every word of -a must be key=value. Put quotes around a value that has spaces.",
        ));
    }
    Ok(())
}

/// The task before its templates are rendered for a host.
struct Call {
    task: Task,
    args: Named,
    templar: Templar,
    vault: Vault,
}

impl Call {
    fn task_for(&self, scope: Scope) -> winvoke_template::Result<Task> {
        let render = |template: &Value| {
            let value = self.templar.resolve(template, &scope);
            value.map(|value| (!matches!(value, Value::Omit)).then_some(value))
        };
        let mut task = self.task.clone();
        task.args.clear();
        for (name, template) in &self.args {
            if let Some(value) = render(template)? {
                task.args.insert(name.clone(), value.to_json()?);
            }
        }
        for (name, template) in std::mem::take(&mut task.environment) {
            if let Some(value) = render(&flag_text("--env", &template))? {
                task.environment.push((name, value.to_text()?));
            }
        }
        task.sources = Some(Arc::new(TaskSources {
            templar: self.templar.clone(),
            vault: self.vault.clone(),
            scope,
        }));
        Ok(task)
    }
}

impl Job for Arc<Call> {
    type Outcome = Outcome;

    fn is_secret(&self) -> bool {
        self.task.no_log
    }

    async fn perform(&self, session: &mut Session, visit: Visit) -> Outcome {
        let call = self.clone();
        // A lookup may wait for a program.
        let rendered = tokio::task::spawn_blocking(move || call.task_for(visit.scope)).await;
        let mut outcome = match rendered {
            Ok(Ok(mut task)) => {
                task.run_as = visit.run_as;
                run(session, &task).await
            }
            Ok(Err(error)) => Outcome::of_failure(error.into()),
            Err(_) => {
                Failure::new(Exit::HostFailed, "A fault in winvoke stopped a template").into()
            }
        };
        outcome.warnings.extend(self.templar.take_warnings());
        outcome
    }
}

async fn run(session: &mut Session, task: &Task) -> Outcome {
    match session.run(task).await {
        Ok(result) => Outcome::of_task(&result),
        Err(error) if error.kind() == ErrorKind::OutcomeUnknown => {
            Outcome::of_lost_task(error.into())
        }
        Err(error) => Outcome::of_failure(error.into()),
    }
}
