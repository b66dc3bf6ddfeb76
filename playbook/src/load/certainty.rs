//! Whether a task is sure to run, and to stop its host if it fails.

use std::sync::Arc;

use winvoke_template::Value;

use crate::model::{Keyword, Level, PlayStep, PlayTask};
use crate::value::one_or_many;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Certainty {
    pub(super) is_reached: bool,
    /// The playbook handles a failure here.
    pub(super) is_excused: bool,
}

impl Certainty {
    pub(super) const CERTAIN: Self = Self {
        is_reached: true,
        is_excused: false,
    };
    pub(super) const UNKNOWN: Self = Self::CERTAIN.only_if(false);

    pub(super) const fn only_if(self, is_reached: bool) -> Self {
        Self {
            is_reached: self.is_reached && is_reached,
            ..self
        }
    }

    pub(super) fn excused_if(self, is_excused: bool) -> Self {
        Self {
            is_excused: self.is_excused || is_excused,
            ..self
        }
    }

    pub(super) fn stops_the_host(self) -> bool {
        self == Self::CERTAIN
    }
}

/// The tasks of `steps`, in order.
pub(super) fn collect(
    steps: &[PlayStep],
    certainty: Certainty,
    tasks: &mut Vec<(Arc<PlayTask>, Certainty)>,
) {
    for step in steps {
        match step {
            PlayStep::Task(task) => tasks.push((Arc::clone(task), certainty)),
            PlayStep::Role(_, steps) => collect(steps, certainty, tasks),
            PlayStep::Block(block) => {
                collect(
                    &block.body,
                    certainty.excused_if(!block.rescue.is_empty()),
                    tasks,
                );
                collect(&block.rescue, certainty.only_if(false), tasks);
                collect(&block.always, certainty, tasks);
            }
        }
    }
}

pub(super) fn has_condition(level: &Level) -> bool {
    let mut conditions = level.inherited(Keyword::When).flat_map(one_or_many);
    conditions.any(|condition| !matches!(condition, Value::Bool(true)))
}

pub(super) fn may_ignore_errors(level: &Level) -> bool {
    let ignores = level.inherited(Keyword::IgnoreErrors).next();
    level.own(Keyword::FailedWhen).is_some()
        || ignores.is_some_and(|value| !matches!(value, Value::Bool(false)))
}

/// False for a loop that may have no item.
pub(super) fn runs_at_least_once(level: &Level) -> bool {
    let Some(items) = level.own(Keyword::Loop) else {
        return true;
    };
    let items = items.as_items().map(|items| items.to_vec());
    let is_single = |item: &Value| {
        item.as_items().is_none() && !item.as_str().is_some_and(crate::value::is_template)
    };
    match level.own(Keyword::LoopWith).and_then(Value::as_str) {
        None | Some("list") => items.is_some_and(|items| !items.is_empty()),
        Some("items") => items.is_some_and(|items| items.iter().any(is_single)),
        Some(_) => false,
    }
}
