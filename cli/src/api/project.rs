//! An inventory with its configuration, vault and modules.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value as Json;
use winvoke_connection::Connection;
use winvoke_executor::{Action, Become, DomainChanges, Library, SearchPaths, Session, Task};
use winvoke_inventory::{BecomeKeywords, ConnectionDefaults, HostSettings, Reach, TaskSources};
use winvoke_playbook::AdHoc;
use winvoke_template::{Scope, Value};

use super::{Host, ProjectError, ProjectOptions};
use crate::config::Config;
use crate::escalation::BecomeFlags;
use crate::flags::{ConnectionFlags, HostFlags, LibraryFlags};
use crate::output::Console;
use crate::targets::{self, Targets};

/// An inventory with its variables, vault and modules, read as `winvoke run` reads them.
///
/// It contacts no host, and prints nothing. Its methods may block: an inventory can be a script,
/// and a variable can hold a lookup.
pub struct Project {
    config: Config,
    targets: Targets,
    variables: AdHoc,
    connection: ConnectionDefaults,
    keywords: BecomeKeywords,
    folder: PathBuf,
    paths: SearchPaths,
    actions: Vec<(String, Arc<dyn Action>)>,
    library: Arc<Library>,
    domain_changes: DomainChanges,
    console: Mutex<Console>,
}

impl Project {
    /// Reads one inventory, as `-i` names it, with the defaults for everything else.
    pub fn open(inventory: impl Into<String>) -> Result<Self, ProjectError> {
        Self::load(&ProjectOptions {
            inventory: vec![inventory.into()],
            ..ProjectOptions::default()
        })
    }

    /// Reads the configuration, the vault's passwords and the inventory. Settings that would ask
    /// for a password are ignored.
    pub fn load(options: &ProjectOptions) -> Result<Self, ProjectError> {
        let mut config = Config::load().map_err(ProjectError::of)?;
        forbid_prompts(&mut config);
        let mut console = Console::keeping_warnings();
        console.warn_all(&config.warnings);

        let folder = options.playbook_dir.as_ref();
        let modules = LibraryFlags {
            module_path: options.module_path.clone(),
            playbook_dir: folder.map(|folder| folder.to_string_lossy().into_owned()),
        };
        let targets = Targets::select(&host_flags(options), &modules, &config, &mut console)
            .map_err(ProjectError::of)?;
        let flags = ConnectionFlags::default();
        let (connection, configured) =
            targets::defaults(&flags, Some(&BecomeFlags::default()), None, &config)
                .map_err(ProjectError::of)?;
        let mut play = targets.options(&flags, &config);
        let data = options.variables.iter();
        play.extra_vars
            .extend(data.map(|(name, value)| (name.clone(), Value::from_json(value))));

        let paths = config.search_paths(&modules);
        Ok(Self {
            variables: targets.variables(play),
            keywords: layered(&options.become_keywords, &configured.unwrap_or_default()),
            folder: config.playbook_dir(&modules),
            library: Arc::new(Library::new(paths.clone())),
            actions: Vec::new(),
            domain_changes: DomainChanges::default(),
            console: Mutex::new(console),
            paths,
            connection,
            targets,
            config,
        })
    }

    /// Has `action` run the tasks of this name, on the hosts that are opened from now on.
    pub fn add_action(&mut self, name: impl Into<String>, action: Arc<dyn Action>) {
        self.actions.push((name.into(), action));
        let mut library = Library::new(self.paths.clone());
        for (name, action) in &self.actions {
            library.add_action(name, Arc::clone(action));
        }
        self.library = Arc::new(library);
    }

    /// Where its hosts find modules.
    pub fn library(&self) -> &Arc<Library> {
        &self.library
    }

    /// The names of the hosts that match a pattern, such as `all` or `web:!web3`.
    pub fn hosts(&self, pattern: &str) -> Result<Vec<String>, ProjectError> {
        let inventory = &self.targets.project.inventory;
        let selection = inventory.select(pattern, None).map_err(ProjectError::of)?;
        self.console().warn_all(&selection.warnings);
        Ok(selection.hosts)
    }

    /// A host of the inventory, or `localhost`. It connects at its first task.
    pub fn host(&self, name: &str) -> Result<Host, ProjectError> {
        let reach = self.reach(name, &self.settings_scope(name)?, &self.keywords)?;
        let connection = (reach.settings.connection.connection())
            .map_err(|error| ProjectError::new(format!("{name}: {error}"), error.hint()))?;
        self.open_host(name, reach, connection)
    }

    /// As [`host`](Self::host), over your own connection, whatever `ansible_connection` says.
    pub fn host_over(
        &self,
        name: &str,
        connection: Arc<dyn Connection>,
    ) -> Result<Host, ProjectError> {
        // Only the session's settings and become are used, and ssh demands no other variable.
        let kind = [("ansible_connection".to_owned(), "ssh".into())];
        let scope = self.settings_scope(name)?.with(kind.into());
        self.open_host(name, self.reach(name, &scope, &self.keywords)?, connection)
    }

    /// How a host would be reached. [`TicketCache::create`](winvoke_connection::TicketCache::create)
    /// needs this, for a Kerberos login by password.
    pub fn settings(&self, host: &str) -> Result<HostSettings, ProjectError> {
        let scope = self.settings_scope(host)?;
        Ok(self.reach(host, &scope, &self.keywords)?.settings)
    }

    /// Those of every host, with no lookup's effects.
    pub(crate) fn foreseen_settings(&self) -> Result<Vec<HostSettings>, ProjectError> {
        let names = self.hosts("all")?;
        let settings = names.iter().flat_map(|name| self.settings(name));
        Ok(self.targets.templar.rehearse(|| settings.collect()))
    }

    /// The value for [`Task::run_as`] of a task with these keywords on this host. As in a play,
    /// the host's variables override them, and the project's fill their gaps.
    pub fn run_as(
        &self,
        host: &str,
        keywords: &BecomeKeywords,
    ) -> Result<Option<Become>, ProjectError> {
        let (scope, keywords) = (
            self.settings_scope(host)?,
            layered(keywords, &self.keywords),
        );
        Ok(self.reach(host, &scope, &keywords)?.run_as)
    }

    /// One of a host's variables, decrypted and rendered, or `None` if the host lacks it.
    pub fn variable(&self, host: &str, name: &str) -> Result<Option<Json>, ProjectError> {
        let scope = self.scope(host)?;
        let Some(written) = scope.0.get(name) else {
            return Ok(None);
        };
        let rendered = self.targets.templar.resolve(&written, &scope);
        let json = rendered.and_then(|value| match value {
            Value::Omit => Ok(None),
            value => value.to_json().map(Some),
        });
        json.map_err(|error| ProjectError::of_host(host, error.within(name)))
    }

    /// What the command would have printed as warnings since the last call, each once.
    pub fn take_warnings(&self) -> Vec<String> {
        let mut console = self.console();
        console.warn_all(&self.targets.templar.take_warnings());
        console.take_warnings()
    }

    fn open_host(
        &self,
        name: &str,
        reach: Reach,
        connection: Arc<dyn Connection>,
    ) -> Result<Host, ProjectError> {
        let mut defaults = Task::default();
        defaults.run_as = reach.run_as;
        defaults.no_log = self.config.no_log;
        defaults.timeout = Some(Duration::from_secs(self.config.task_timeout.into()))
            .filter(|limit| !limit.is_zero());
        defaults.search_path = vec![self.folder.clone()];
        defaults.sources = Some(Arc::new(TaskSources {
            templar: self.targets.templar.clone(),
            vault: self.targets.project.vault.clone(),
            scope: self.scope(name)?,
        }));
        let library = Arc::clone(&self.library);
        let mut options = reach.settings.session;
        options.domain_changes = self.domain_changes.clone();
        let session = Session::new(connection, library, options);
        Ok(Host::new(session, defaults))
    }

    fn reach(
        &self,
        name: &str,
        scope: &Scope,
        keywords: &BecomeKeywords,
    ) -> Result<Reach, ProjectError> {
        let (connection, keywords) = (self.connection.clone(), Some(keywords.clone()));
        let reach = (self.targets)
            .reach(name, scope, connection, keywords, &self.config)
            .map_err(|failure| ProjectError::of_host(name, failure))?;
        self.console().warn_all(&reach.settings.warnings);
        Ok(reach)
    }

    fn scope(&self, name: &str) -> Result<Scope, ProjectError> {
        self.expect_host(name)?;
        (self.variables.scope(Some(name))).map_err(|error| ProjectError::of_host(name, error))
    }

    fn settings_scope(&self, name: &str) -> Result<Scope, ProjectError> {
        self.expect_host(name)?;
        (self.variables.settings(name)).map_err(|error| ProjectError::of_host(name, error))
    }

    fn expect_host(&self, name: &str) -> Result<(), ProjectError> {
        match self.targets.project.inventory.variables(name) {
            Some(_) => Ok(()),
            None => Err(ProjectError::new(
                format!("the inventory has no host named '{name}'"),
                "Give one host's name, not a group or a pattern. `winvoke inventory --graph` lists them.",
            )),
        }
    }

    fn console(&self) -> MutexGuard<'_, Console> {
        self.console.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Leaves out the variables, which hold passwords.
impl fmt::Debug for Project {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Project")
            .field("inventory", &self.targets.project.inventory)
            .finish_non_exhaustive()
    }
}

/// The terminal and standard input belong to the caller.
fn forbid_prompts(config: &mut Config) {
    config.ask_pass = false;
    config.escalation.ask_pass = false;
    config.vault.ask_pass = false;
    (config.vault.identities).retain(|identity| !crate::vault::is_prompt(identity));
}

fn host_flags(options: &ProjectOptions) -> HostFlags {
    let mut flags = HostFlags::default();
    flags.pattern = "all".into();
    flags.inventory.inventory.clone_from(&options.inventory);
    flags.inventory.extra_vars.clone_from(&options.extra_vars);
    (flags.inventory.vault.vault_id).clone_from(&options.vault_ids);
    flags
}

fn layered(stronger: &BecomeKeywords, weaker: &BecomeKeywords) -> BecomeKeywords {
    let (mut both, weaker) = (stronger.clone(), weaker.clone());
    both.enabled = both.enabled.or(weaker.enabled);
    both.method = both.method.or(weaker.method);
    both.options.user = both.options.user.or(weaker.options.user);
    both.options.password = both.options.password.or(weaker.options.password);
    both.options.flags = both.options.flags.or(weaker.options.flags);
    both.options.executable = both.options.executable.or(weaker.options.executable);
    both
}
