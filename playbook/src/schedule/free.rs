//! The `free` and `host_pinned` strategies: each host goes at its own pace.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::batch::{Batch, RunningTasks, next_finished};
use crate::Result;
use crate::model::{Builtin, Keyword, PlayTask};

/// The hosts at one task, for `throttle`.
#[derive(Default)]
struct Gate {
    running: usize,
    waiting: VecDeque<usize>,
}

impl Batch<'_> {
    /// A pinned host keeps its fork until it has finished the play.
    pub(super) async fn run_free(&mut self, is_pinned: bool) -> Result<()> {
        if self
            .state
            .play
            .level
            .own(Keyword::MaxFailPercentage)
            .is_some()
        {
            self.warn_of_lockstep(Keyword::MaxFailPercentage);
        }
        let mut queue: VecDeque<usize> = (0..self.hosts.len()).collect();
        // By the task's place, which is the same even if each host has included it by itself.
        let mut gates: HashMap<String, Gate> = HashMap::new();
        let mut jobs = RunningTasks::new();
        loop {
            while jobs.len() < self.forks()
                && let Some(index) = queue.pop_front()
            {
                let Some(task) = self.next_task(index).await? else {
                    continue;
                };
                let gate = gates.entry(task.level.position.to_string()).or_default();
                if gate.running >= self.width(index, &task)? {
                    gate.waiting.push_back(index);
                    continue;
                }
                gate.running += 1;
                for keyword in [Keyword::RunOnce, Keyword::AnyErrorsFatal] {
                    if self.at(index, &task).flag(keyword)? == Some(true) {
                        self.warn_of_lockstep(keyword);
                    }
                }
                let id = self.announce(index, &task);
                self.start(&mut jobs, index, &task, id);
            }
            let Some((index, task, outcome)) = next_finished(&mut jobs).await? else {
                return Ok(());
            };
            self.settle(&task, vec![(index, outcome)])?;
            if is_pinned {
                queue.push_front(index);
            } else {
                queue.push_back(index);
            }
            let gate = gates.entry(task.level.position.to_string()).or_default();
            gate.running -= 1;
            if let Some(waiter) = gate.waiting.pop_front() {
                queue.push_front(waiter);
            }
        }
    }

    /// Carries out the `meta` tasks on the way.
    async fn next_task(&mut self, index: usize) -> Result<Option<Arc<PlayTask>>> {
        while self.stop.is_none() && !self.hosts[index].cursor.is_done() {
            self.update_state();
            match self.task_or_move(index)? {
                Some(task) if task.builtin == Some(Builtin::Meta) => {
                    self.meta(&[index], &task).await?
                }
                Some(task) => return Ok(Some(task)),
                None => {}
            }
        }
        Ok(None)
    }

    fn warn_of_lockstep(&self, keyword: Keyword) {
        self.engine.events.warn_once(format!(
            "Using {keyword} with the free strategy is not supported, as each host runs on its own."
        ));
    }
}
