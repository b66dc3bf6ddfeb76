//! Finds what in a project needs Ansible, before any host is touched.
//!
//! It reads every file that a run could come to. That changes where modules are looked for, and may
//! warn of files that are never used, so it gets an engine of its own.

mod finding;
mod guesses;
mod hosts;
mod includes;
mod modules;
mod plugins;
mod rendering;
mod templates;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use winvoke_controller::config::Gathering;
use winvoke_conventions::DiagnosticKind;
use winvoke_template::Value;
use winvoke_yaml::Position;

pub use self::finding::{Finding, FindingKind};
use self::hosts::{HostGroups, LateHosts, SshHosts};
use super::certainty::{Certainty, collect, has_condition, runs_at_least_once};
use super::check::literal;
use super::other_systems::WindowsBranches;
use super::{AdHocTask, Loader, plays};
use crate::model::{Keyword, Level, Play, PlayState, PlayTask, Strategy};
use crate::vars::is_selected;
use crate::{Error, value};

struct Survey<'a> {
    loader: &'a Loader,
    findings: IndexMap<(FindingKind, String), Finding>,
    checks_logins: bool,
    /// By address. Holding them keeps the addresses apart.
    levels: HashMap<*const Level, Arc<Level>>,
    texts: HashSet<(String, bool)>,
    files: HashSet<PathBuf>,
    /// The hosts whose variables have been looked at, in the current playbook folder.
    seen_hosts: HashSet<String>,
    seen_logins: HashSet<String>,
    /// Where the current play looks for a template.
    play_folders: Vec<PathBuf>,
    late_hosts: LateHosts,
    /// The hosts over SSH that an earlier pass has found to be PowerShell's.
    with_powershell: HashSet<String>,
    ssh: SshHosts,
}

/// The play that is being surveyed.
struct SurveyedPlay {
    state: PlayState,
    hosts: HostGroups,
    /// `Some` if they are all Windows.
    branches: Option<WindowsBranches>,
    /// The next task is last.
    waiting: Vec<(Arc<PlayTask>, Certainty)>,
    /// The includes that were followed, by what they name and their role.
    followed: HashSet<(String, Option<PathBuf>)>,
}

impl Loader {
    /// `checks_logins` also looks for logins that cannot work.
    pub fn survey(&self, paths: &[PathBuf], checks_logins: bool) -> Vec<Finding> {
        let mut survey = self.pass(paths, Survey::new(self, checks_logins));
        // Only now is it known in which plays the branches for other systems do not count.
        let with_powershell = survey.ssh.with_powershell();
        if !with_powershell.is_empty() && !survey.findings.is_empty() {
            survey = self.pass(
                paths,
                Survey {
                    with_powershell,
                    ..Survey::new(self, checks_logins)
                },
            );
        }
        survey.finish()
    }

    fn pass<'a>(&self, paths: &[PathBuf], mut survey: Survey<'a>) -> Survey<'a> {
        let first = paths.first().and_then(|path| path.parent());
        let mut folder = first.map(PathBuf::from);
        for path in paths {
            let (plays, errors) = plays::read(self, path);
            survey.errors(errors);
            for play in plays {
                if folder.replace(play.folder.clone()).as_ref() != Some(&play.folder) {
                    // The run reports a file that cannot be read.
                    self.vars.inventory.enter(&play.folder).ok();
                    survey.seen_hosts.clear();
                }
                survey.play(&play);
            }
        }
        if let Some(first) = first.filter(|first| folder.as_deref() != Some(first)) {
            self.vars.inventory.enter(first).ok();
        }
        survey
    }

    pub fn survey_ad_hoc(&self, pattern: &str, task: AdHocTask) -> Vec<Finding> {
        let mut survey = Survey::new(self, false);
        self.modules
            .add_plugin_folder(&self.vars.config().playbook_folder());
        for play in self
            .ad_hoc(pattern, task)
            .into_iter()
            .flat_map(|playbook| playbook.plays)
        {
            survey.play(&play);
        }
        // Ad hoc commands load no callbacks.
        survey
            .finish()
            .into_iter()
            .filter(|it| it.kind != FindingKind::Callback)
            .collect()
    }
}

impl<'a> Survey<'a> {
    fn new(loader: &'a Loader, checks_logins: bool) -> Self {
        Self {
            loader,
            checks_logins,
            findings: IndexMap::new(),
            levels: HashMap::new(),
            texts: HashSet::new(),
            files: HashSet::new(),
            seen_hosts: HashSet::new(),
            seen_logins: HashSet::new(),
            play_folders: Vec::new(),
            late_hosts: LateHosts::default(),
            with_powershell: HashSet::new(),
            ssh: SshHosts::default(),
        }
    }

    fn finish(mut self) -> Vec<Finding> {
        for value in self.loader.vars.options.extra_vars.values() {
            self.value(value, false, &self.play_folders.clone());
        }
        self.ssh_hosts();
        self.plugin_folders();
        self.findings.into_values().collect()
    }

    /// Each thing is noted once, at the first place where it is decisive, or else at its first.
    fn note(
        &mut self,
        kind: FindingKind,
        name: impl Into<String>,
        place: Option<&Position>,
        is_decisive: bool,
    ) {
        let finding = Finding {
            kind,
            name: name.into(),
            place: place.cloned(),
            is_decisive,
        };
        let known = self
            .findings
            .entry((kind, finding.name.clone()))
            .or_insert_with(|| finding.clone());
        if is_decisive && !known.is_decisive {
            *known = finding;
        }
    }

    /// Other faults are the run's to report.
    fn errors(&mut self, errors: Vec<Error>) {
        for error in errors {
            match error.kind() {
                DiagnosticKind::Unsupported => {
                    self.note(FindingKind::Keyword, error.cause(), error.position(), false)
                }
                _ => self.missing_plugin(&error),
            }
        }
    }

    fn play(&mut self, play: &Arc<Play>) {
        let state = PlayState::before_start(play);
        let folders = [play.folder.join("templates"), play.folder.clone()];
        self.play_folders = folders.to_vec();
        let hosts = self.play_hosts(&state);
        if let Some(pattern) = play.level.own(Keyword::Hosts) {
            self.value(pattern, false, &folders);
        }
        if hosts.is_empty() {
            return;
        }
        self.levels(&play.level, &folders);
        let config = self.loader.vars.config();
        let configured = Value::from(config.strategy.as_str());
        let strategy = play.level.own(Keyword::Strategy).unwrap_or(&configured);
        if let Some(name) = literal(strategy).filter(|name| Strategy::named(name).is_none()) {
            self.note(
                FindingKind::Strategy,
                name,
                Some(play.level.place_of(strategy)),
                true,
            );
        }
        let mut current = SurveyedPlay {
            branches: (hosts.are_windows(&self.with_powershell))
                .then(|| WindowsBranches::new(hosts.names().cloned().collect())),
            state,
            hosts,
            waiting: Vec::new(),
            followed: HashSet::new(),
        };
        self.vars_files(&current);

        let certainty =
            Certainty::CERTAIN.only_if(self.loader.vars.options.start_at_task.is_none());
        let gathers = match play.level.own(Keyword::GatherFacts) {
            Some(given) => value::flag(given, "gather_facts").unwrap_or(true),
            None => config.gathering != Gathering::Explicit,
        };
        let mut tasks = Vec::from_iter(gathers.then(|| (Arc::clone(&play.gather), certainty)));
        for section in &play.sections {
            collect(section, certainty, &mut tasks);
        }
        current.queue(tasks, &play.handlers);
        while let Some((task, certainty)) = current.waiting.pop() {
            self.task(&mut current, &task, certainty);
        }
    }

    fn task(&mut self, play: &mut SurveyedPlay, task: &PlayTask, around: Certainty) {
        let (vars, level) = (&self.loader.vars, &task.level);
        let is_left_out = !task.is_handler
            && is_selected(vars, &play.state, task).is_ok_and(|is_selected| !is_selected);
        if is_left_out
            || (play.branches.as_mut()).is_some_and(|it| it.leave_out(vars, &play.state, level))
        {
            return;
        }
        let unconditional = around.only_if(!has_condition(level));
        let certainty = unconditional.only_if(runs_at_least_once(level));
        let folders = includes::folders(play, level, "templates");
        self.levels(level, &folders);
        self.arguments(task, &folders);
        self.named_files(play, task, certainty);
        self.changes_of_hosts(play, task);
        self.module(play, task, certainty, unconditional.is_reached);
    }
}

impl SurveyedPlay {
    fn queue(&mut self, tasks: Vec<(Arc<PlayTask>, Certainty)>, handlers: &[Arc<PlayTask>]) {
        let handlers = handlers
            .iter()
            .map(|task| (Arc::clone(task), Certainty::UNKNOWN));
        self.waiting.extend(tasks.into_iter().chain(handlers).rev());
    }
}
