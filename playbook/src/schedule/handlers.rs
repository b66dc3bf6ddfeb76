//! A play's handlers, and what notifies each.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::model::{Keyword, PlayState, PlayTask};
use crate::value::flat_texts;
use crate::vars::with_role;
use crate::{Engine, Result};

#[derive(Default)]
pub(super) struct Handlers {
    tasks: Vec<Arc<PlayTask>>,
    /// How many of them have had their names read.
    read: usize,
    /// A name could not be templated.
    has_unnamed: bool,
    /// Of handlers with one name: the first, in the last list that has any.
    named: HashMap<String, usize>,
    /// For each topic, one listener of each name, chosen likewise.
    listening: HashMap<String, HashMap<String, usize>>,
}

impl Handlers {
    pub(super) fn add(&mut self, tasks: &[Arc<PlayTask>]) {
        self.tasks.extend_from_slice(tasks);
    }

    /// For when the play has new variables, which a name may have lacked.
    pub(super) fn retry_names(&mut self) {
        if std::mem::take(&mut self.has_unnamed) {
            self.read = 0;
            self.named.clear();
            self.listening.clear();
        }
    }

    /// Names are templated only once something is notified.
    pub(super) fn read_names(&mut self, engine: &Arc<Engine>, state: &PlayState) -> Result<()> {
        while self.read < self.tasks.len() {
            self.read_name(engine, state, self.read)?;
            self.read += 1;
        }
        Ok(())
    }

    fn read_name(&mut self, engine: &Arc<Engine>, state: &PlayState, index: usize) -> Result<()> {
        let task = &self.tasks[index];
        let level = &task.level;
        let list = |task: &PlayTask| task.level.parent.as_ref().map(Arc::as_ptr);
        let tasks = &self.tasks;
        let claim = |names: &mut HashMap<String, usize>, name: String| {
            let holder = names.entry(name).or_insert(index);
            if list(&tasks[*holder]) != list(task) {
                *holder = index;
            }
        };
        let mut key = level.position.to_string();
        if let Some(written) = level.own(Keyword::Name) {
            let name = engine.vars.at(state, level, None).resolve(written);
            match name.and_then(|name| name.to_text()) {
                Ok(name) => {
                    for alias in aliases(task, &name) {
                        claim(&mut self.named, alias);
                    }
                    key = with_role(task, &name);
                }
                Err(error) => {
                    self.has_unnamed = true;
                    if level.inherited(Keyword::Listen).next().is_none() {
                        engine.events.warn_once(format!(
                            "Handler '{}' is unusable ({key}): it has no listen topics, and its \
                             name cannot be templated without a host's variables: {}",
                            written.to_text()?,
                            error.cause()
                        ));
                    }
                }
            }
        }
        for topics in level.inherited(Keyword::Listen) {
            for topic in flat_texts(topics)? {
                for alias in aliases(task, &topic) {
                    let listeners = self.listening.entry(alias).or_default();
                    claim(listeners, key.clone());
                }
            }
        }
        Ok(())
    }

    pub(super) fn get(&self, index: usize) -> Arc<PlayTask> {
        Arc::clone(&self.tasks[index])
    }

    pub(super) fn notified_by(&self, notification: &str) -> BTreeSet<usize> {
        let listeners = self.listening.get(notification).into_iter();
        let named = self.named.get(notification).into_iter();
        named
            .chain(listeners.flat_map(HashMap::values))
            .copied()
            .collect()
    }
}

/// The name alone, and after its role's short and full names.
fn aliases(task: &PlayTask, name: &str) -> Vec<String> {
    let mut aliases = vec![name.to_owned(), with_role(task, name)];
    if let Some(role) = task.level.current_role()
        && let Some(collection) = &role.collection
    {
        let short = role.name.rsplit('.').next().unwrap_or(&role.name);
        aliases.push(format!("{short} : {name}"));
        aliases.push(format!("{collection}.{short} : {name}"));
    }
    aliases
}
