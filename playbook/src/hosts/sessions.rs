//! The warm sessions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use winvoke_executor::{
    Background, Coverage, CoverageData, DomainChanges, Library, Observer, Session, Task, TaskResult,
};
use winvoke_inventory::{Reach, SessionKey, SettingsRequest, TaskSources, templated_settings};

use crate::execute::Attempt;
use crate::vars::search_path;
use crate::world::lock;
use crate::{Error, Event, Result, World, keyword};

const CONNECT_LIMIT: Duration = Duration::from_secs(60);

/// One for each host, which takes one task at a time.
#[derive(Default)]
pub(crate) struct Sessions {
    slots: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Slot>>>>,
    domain_changes: DomainChanges,
}

#[derive(Default)]
struct Slot {
    session: Option<(SessionKey, Session)>,
    coverage: Option<Coverage>,
}

/// From the variables of the host that the task runs on, and the task's keywords.
pub(super) fn reach(attempt: &Attempt<'_>) -> Result<Reach> {
    let (world, name) = (attempt.world, attempt.delegate.unwrap_or(attempt.host));
    let text = |name| {
        attempt
            .keyword(name)?
            .map(|value| value.to_text())
            .transpose()
    };
    let mut connection = world.options.connection.clone();
    connection.connection = text("connection")?.or(connection.connection);
    connection.user = text("remote_user")?.or(text("user")?).or(connection.user);
    let mut escalation = world.options.become_flags.clone();
    let enabled = attempt
        .keyword("become")?
        .map(|value| keyword::flag(&value, "become"));
    escalation.enabled = enabled.transpose()?.or(escalation.enabled);
    escalation.method = text("become_method")?.or(escalation.method);
    let options = &mut escalation.options;
    for (keyword, option) in [
        ("become_user", &mut options.user),
        ("become_flags", &mut options.flags),
        ("become_exe", &mut options.executable),
    ] {
        *option = text(keyword)?.or(option.take());
    }

    let mut scope = attempt.target_scope()?;
    if let Some(port) = attempt
        .keyword("port")?
        .filter(|_| scope.0.get("ansible_port").is_none())
    {
        scope = scope.with(keyword::vars([("ansible_port", port)]));
    }
    let escalation = Some((&escalation, &world.options.become_defaults));
    let request = SettingsRequest {
        name,
        connection: &connection,
        escalation,
    };
    templated_settings(request, &world.templar, &scope).map_err(|error| {
        match error.template_error() {
            Some(error) => error.clone(),
            None => Error::new(error.to_string()).with_hint(error.hint().unwrap_or_default()),
        }
    })
}

/// The inner error means that nothing was sent.
pub(super) async fn run(
    attempt: &Attempt<'_>,
    reach: Reach,
    library: Arc<Library>,
    module: String,
    is_powershell: bool,
) -> std::result::Result<Result<TaskResult>, winvoke_executor::Error> {
    let (world, name) = (attempt.world, attempt.delegate.unwrap_or(attempt.host));
    let mut task = match task(attempt, module) {
        Ok(task) => task,
        Err(error) => return Ok(Err(error)),
    };
    task.run_as = reach.run_as;
    let slot = Arc::clone(
        lock(&world.sessions.slots)
            .entry(name.to_owned())
            .or_default(),
    );
    let slot = &mut *slot.lock().await;

    if let Some((key, session)) = &mut slot.session
        && *key != reach.key
    {
        session.close().await;
        slot.session = None;
    }
    let session = match &mut slot.session {
        Some((_, session)) => {
            session.set_library(library);
            session
        }
        empty => {
            let mut settings = reach.settings;
            settings
                .warnings
                .drain(..)
                .for_each(|warning| world.frontend.show(Event::Warning(warning)));
            let filter = world.options.coverage.clone();
            slot.coverage = slot.coverage.take().or(filter.map(Coverage::new));
            settings.session.coverage.clone_from(&slot.coverage);
            settings.session.domain_changes = world.sessions.domain_changes.clone();
            settings.session.observer = Some(observer(world, name));
            let connection = match settings.connection.connection() {
                Ok(connection) => connection,
                Err(error) => {
                    return Ok(Err(Error::new(error.to_string()).with_hint(error.hint())));
                }
            };
            &mut empty
                .insert((
                    reach.key,
                    Session::new(connection, library, settings.session),
                ))
                .1
        }
    };
    if !is_powershell {
        // A host that is away is unreachable, whatever was asked of it.
        return match session.connect(CONNECT_LIMIT).await {
            Err(error) if error.is_unreachable() => Err(error),
            _ => Ok(Err(needs_python(&task.module))),
        };
    }
    let result = session.run(&task).await;
    for text in session.take_notices() {
        world.frontend.show(Event::Detail {
            host: name.to_owned(),
            text,
        });
    }
    result.map(Ok)
}

fn needs_python(module: &str) -> Error {
    Error::new(format!(
        "`{module}` is a Python module, which winvoke runs only on a local connection"
    ))
    .with_hint("use its win_ counterpart, or add `delegate_to: localhost`")
}

/// One observer serves every task of a session, so it leaves out what `no_log` could hide.
fn observer(world: &World, host: &str) -> Observer {
    let (frontend, host) = (Arc::clone(&world.frontend), host.to_owned());
    Observer::new(move |mut progress| {
        "working".clone_into(&mut progress.activity);
        frontend.show(Event::Progress {
            host: host.clone(),
            progress,
        });
    })
}

fn task(attempt: &Attempt<'_>, module: String) -> Result<Task> {
    let world = attempt.world;
    let mut task = Task::new(module);
    task.args = attempt.json_args()?;
    (task.check_mode, task.diff, task.no_log) = (attempt.check_mode, attempt.diff, attempt.no_log);
    task.verbosity = world.options.verbosity;
    task.environment = attempt.environment()?;
    task.timeout = attempt.timeout()?;
    task.background = attempt
        .job()?
        .map(|(limit, poll)| Background::new(limit, poll));
    task.search_path = search_path(&attempt.stage.play, &attempt.task.level);
    task.sources = Some(Arc::new(TaskSources {
        templar: world.templar.clone(),
        scope: attempt.scope.clone(),
        vault: world.vault.clone(),
    }));
    Ok(task)
}

impl World {
    /// `meta: reset_connection`.
    pub(crate) async fn reset_connection(&self, host: &str) {
        let slot = lock(&self.sessions.slots).get(host).cloned();
        if let Some(slot) = slot
            && let Some((_, session)) = &mut slot.lock().await.session
        {
            session.close().await;
        }
    }

    /// Closes every session, also after the run's future was dropped.
    pub async fn close(&self) -> Vec<CoverageData> {
        let slots = std::mem::take(&mut *lock(&self.sessions.slots));
        let closing = slots.into_iter().map(|(host, slot)| async move {
            let mut slot = slot.lock().await;
            if let Some((_, session)) = &mut slot.session {
                session.close().await;
            }
            slot.coverage.as_ref().map(|coverage| coverage.take(host))
        });
        join_all(closing).await.into_iter().flatten().collect()
    }
}
