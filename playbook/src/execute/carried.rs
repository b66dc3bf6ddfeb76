//! What the items of a loop have set, for the items after them.

use std::sync::Mutex;

use indexmap::IndexSet;
use winvoke_conventions::lock;
use winvoke_template::{Scope, Value, Variables};

use crate::Vars;

/// It grows in place, as a copy for each item would take quadratic time.
pub(super) struct Carried {
    set: Mutex<Vars>,
    below: Scope,
}

impl Carried {
    pub(super) fn over(scope: &Scope) -> Self {
        Self {
            set: Mutex::default(),
            below: scope.clone(),
        }
    }

    pub(super) fn extend(&self, vars: Vars) {
        lock(&self.set).extend(vars);
    }
}

impl Variables for Carried {
    fn get(&self, name: &str) -> Option<Value> {
        let own = Variables::get(&*lock(&self.set), name);
        own.or_else(|| self.below.0.get(name))
    }

    fn names(&self) -> Vec<String> {
        let mut names = IndexSet::<String>::from_iter(self.below.0.names());
        names.extend(lock(&self.set).keys().cloned());
        names.into_iter().collect()
    }
}
