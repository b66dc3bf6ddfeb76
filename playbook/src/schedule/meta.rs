//! The `meta` action.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::json;
use winvoke_conventions::names::FREE_FORM;

use super::batch::Batch;
use super::{Stop, note};
use crate::model::{Keyword, MetaAction as Meta, PlayTask, RenderKeywords};
use crate::{Error, Result, Status};

impl Batch<'_> {
    pub(super) async fn meta(&mut self, ready: &[usize], task: &PlayTask) -> Result<()> {
        let done = self.carry_out(ready, task).await;
        done.map_err(|error| error.at(&task.level.position))
    }

    async fn carry_out(&mut self, ready: &[usize], task: &PlayTask) -> Result<()> {
        let engine = self.engine;
        let word = task.argument(FREE_FORM).unwrap_or_default();
        let word = self.at(ready[0], task).resolve(&word)?;
        let word: Meta = word.to_text()?.trim().parse().map_err(|_| {
            Error::new("invalid meta action requested").with_hint(
                "use noop, flush_handlers, end_host, end_role, end_batch, end_play, \
                 clear_facts, clear_host_errors, reset_connection or refresh_inventory",
            )
        })?;
        // For the others, the first host decides for all.
        let for_each = matches!(
            word,
            Meta::Noop
                | Meta::FlushHandlers
                | Meta::EndHost
                | Meta::EndRole
                | Meta::ResetConnection
        );
        for &index in ready {
            self.hosts[index].cursor.begin_task();
            if for_each || index == ready[0] {
                self.hosts[index].task_id = self.announce(index, task);
                let holds = self.holds(index, task, word)?;
                let (done, left_out) = wording(word, task, &self.hosts[index].name);
                if holds {
                    self.act(index, task, word).await?;
                    if let Some(done) = done {
                        note(engine, || format!("META: {done}"));
                    }
                    continue;
                }
                let reason = format!("{word} conditional evaluated to False, {left_out}");
                note(engine, || format!("META: {reason}"));
                let values = json!({"changed": false, "skipped": true, "msg": word.to_string(), "skip_reason": reason});
                self.show_result(index, task, Status::Skipped, &values, None);
            }
            self.hosts[index].cursor.pass();
        }
        Ok(())
    }

    fn holds(&self, index: usize, task: &PlayTask, word: Meta) -> Result<bool> {
        if task.level.inherited(Keyword::When).next().is_none() {
            return Ok(true);
        }
        if matches!(
            word,
            Meta::Noop | Meta::RefreshInventory | Meta::ResetConnection
        ) {
            let warning = format!("{word} task does not support when conditional");
            self.engine.events.warn_once(warning);
            return Ok(true);
        }
        let scope = self.at(index, task).scope()?;
        Ok(self
            .engine
            .templar()
            .false_condition(&task.level, &scope)?
            .is_none())
    }

    async fn act(&mut self, index: usize, task: &PlayTask, word: Meta) -> Result<()> {
        match word {
            Meta::FlushHandlers | Meta::EndRole if task.is_handler => {
                return Err(Error::new(format!("{word} cannot be used as a handler"))
                    .with_hint("move it among the tasks"));
            }
            Meta::FlushHandlers => return self.flush_handlers(index),
            Meta::EndRole if self.hosts[index].cursor.end_role() => return Ok(()),
            Meta::EndRole => {
                return Err(
                    Error::new("Cannot execute 'end_role' from outside of a role")
                        .with_hint("use end_host or end_play here"),
                );
            }
            Meta::Noop => {}
            Meta::EndHost => self.remove(index),
            Meta::EndBatch => self.stop = Some(Stop::Batch),
            Meta::EndPlay => self.stop = Some(Stop::Play),
            Meta::ResetConnection => {
                self.engine
                    .controller
                    .sessions
                    .reset(&self.hosts[index].name)
                    .await
            }
            Meta::RefreshInventory => self.engine.vars.inventory.refresh()?,
            Meta::ClearFacts => {
                for host in &self.hosts {
                    self.engine.vars.hosts.clear_facts(&host.name);
                }
            }
            Meta::ClearHostErrors => self.clear_host_errors(),
        }
        self.hosts[index].cursor.pass();
        Ok(())
    }

    /// A host that has left this play takes part again from the next one on.
    fn clear_host_errors(&mut self) {
        let names = Arc::clone(&self.state.all_hosts);
        let names: HashSet<_> = names.iter().collect();
        self.run.failed.retain(|name| !names.contains(name));
        self.run.unreachable.retain(|name| !names.contains(name));
        self.run.marked.clear();
        self.outright_failures = 0;
        for host in &mut self.hosts {
            host.cursor.forgive();
        }
    }
}

/// What `-vv` says of an action that is carried out, and of one that is skipped.
fn wording(word: Meta, task: &PlayTask, host: &str) -> (Option<String>, String) {
    let role = task.level.current_role().map_or("", |role| &role.name);
    let (done, left_out) = match word {
        Meta::FlushHandlers => (
            "triggered running handlers for {host}",
            "not running handlers for {host}",
        ),
        Meta::EndRole => return (None, format!("continuing role {role} for {host}")),
        Meta::EndHost => ("ending play for {host}", "continuing execution for {host}"),
        Meta::EndBatch => ("ending batch", "continuing current batch"),
        Meta::EndPlay => ("ending play", "continuing play"),
        Meta::ClearFacts => (
            "facts cleared",
            "not clearing facts and fact cache for {host}",
        ),
        Meta::ClearHostErrors => (
            "cleared host errors",
            "not clearing host error state for {host}",
        ),
        Meta::RefreshInventory => ("inventory successfully refreshed", ""),
        Meta::ResetConnection => ("reset connection", ""),
        Meta::Noop => ("noop", "doing nothing"),
    };
    let for_host = |text: &str| text.replace("{host}", host);
    (Some(for_host(done)), for_host(left_out))
}
