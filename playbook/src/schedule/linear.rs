//! The `linear` strategy: the hosts that are furthest behind run their task together.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Stop;
use super::batch::{Batch, RunningTasks, next_finished};
use super::cursor::Place;
use crate::model::{Builtin, Keyword, PlayTask};
use crate::outcome::TaskOutcome;
use crate::value::amount;
use crate::{Event, Result};

/// The unfinished hosts by their place, so that a step costs nothing for those that wait.
type Line = BTreeMap<Place, Vec<usize>>;

impl Batch<'_> {
    pub(super) async fn run_linear(&mut self) -> Result<()> {
        let tolerated = self.play_setting(Keyword::MaxFailPercentage)?;
        let tolerated = tolerated.map(|value| amount(&value, "max_fail_percentage"));
        let tolerated = tolerated.transpose()?;
        let mut line = Line::new();
        self.line_up(&mut line, self.unfinished());
        while self.stop.is_none()
            && let Some((_, mut moved)) = line.pop_first()
        {
            moved.sort_unstable();
            let (mut ready, mut task) = (Vec::new(), None);
            for &index in &moved {
                if let Some(found) = self.task_or_move(index)? {
                    ready.push(index);
                    task = Some(found);
                }
            }
            self.update_state();
            if let Some(task) = task {
                if task.builtin == Some(Builtin::Meta) {
                    self.meta(&ready, &task).await?;
                } else if self.run_together(&ready, &task).await? {
                    line.clear();
                    moved = self.unfinished();
                }
            }
            self.line_up(&mut line, moved);
            if self.is_beyond(tolerated, self.outright_failures) {
                self.engine.events.show(Event::NoHostsLeft);
                self.stop = Some(Stop::Run);
            }
        }
        let failed = self.hosts.iter().filter(|host| host.cursor.has_failed);
        let failed = failed.count();
        if self.stop.is_none() && failed < self.size && self.is_beyond(tolerated, failed) {
            self.engine.events.warn_once(
                "More hosts failed than max_fail_percentage allows, but as in Ansible, those that \
                 went on to an 'always' section or to forced handlers do not count."
                    .into(),
            );
        }
        Ok(())
    }

    fn line_up(&self, line: &mut Line, indexes: Vec<usize>) {
        for index in indexes {
            let cursor = &self.hosts[index].cursor;
            if !cursor.is_done() {
                line.entry(cursor.place()).or_default().push(index);
            }
        }
    }

    fn unfinished(&self) -> Vec<usize> {
        (0..self.hosts.len())
            .filter(|&index| !self.hosts[index].cursor.is_done())
            .collect()
    }

    /// Whether a fatal error has also moved the hosts that were waiting.
    async fn run_together(&mut self, ready: &[usize], task: &Arc<PlayTask>) -> Result<bool> {
        let first = ready[0];
        let is_shared = self
            .at(first, task)
            .flag(Keyword::RunOnce)?
            .unwrap_or(false);
        let runs_once =
            is_shared || matches!(task.builtin, Some(Builtin::Pause | Builtin::AddHost));
        let (runners, onlookers) = ready.split_at(if runs_once { 1 } else { ready.len() });
        let outcomes = self.execute_on(runners, task).await?;
        for &index in onlookers {
            self.hosts[index].cursor.begin_task();
        }
        if is_shared {
            for index in self
                .unfinished()
                .into_iter()
                .filter(|&index| index != first)
            {
                self.apply_changes(index, task, &outcomes[0].1, false)?;
            }
        }
        let failed = self.settle(task, outcomes)?;
        let is_fatal = !failed.is_empty()
            && (runs_once && !self.run.unreachable.contains(&self.hosts[first].name)
                || (self.at(first, task).flag(Keyword::AnyErrorsFatal)?)
                    .unwrap_or(self.engine.config().any_errors_fatal));
        if !is_fatal {
            for &index in onlookers {
                self.hosts[index].cursor.pass();
            }
            return Ok(false);
        }
        for index in self.unfinished() {
            if !failed.contains(&index) {
                // Only the host that ran a `run_once` task can rescue its failure.
                let host = &mut self.hosts[index];
                host.cursor.is_beyond_rescue |= is_shared;
                self.leavers.insert(host.name.clone());
                if host.cursor.would_be_rescued() {
                    self.run.marked.insert(host.name.clone());
                }
                self.fail(index);
            }
        }
        Ok(true)
    }

    /// The outcomes are in the hosts' order.
    async fn execute_on(
        &mut self,
        runners: &[usize],
        task: &Arc<PlayTask>,
    ) -> Result<Vec<(usize, TaskOutcome)>> {
        let width = self.width(runners[0], task)?;
        let id = self.announce(runners[0], task);
        let (mut jobs, mut outcomes) = (RunningTasks::new(), Vec::new());
        let mut waiting = runners.iter();
        loop {
            for &index in waiting.by_ref().take(width - jobs.len()) {
                self.start(&mut jobs, index, task, id);
            }
            let Some((index, _, outcome)) = next_finished(&mut jobs).await? else {
                outcomes.sort_by_key(|(index, _)| *index);
                return Ok(outcomes);
            };
            outcomes.push((index, outcome));
        }
    }

    /// `max_fail_percentage`.
    fn is_beyond(&self, tolerated: Option<f64>, failed: usize) -> bool {
        tolerated.is_some_and(|percentage| failed as f64 * 100.0 > percentage * self.size as f64)
    }
}
