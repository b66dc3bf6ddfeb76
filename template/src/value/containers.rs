//! Lists and dicts, which templates can change in place.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use winvoke_conventions::lock;

use super::Value;

/// A dict's entries. `map.get("name")` finds a string key.
pub type Map = IndexMap<Value, Value>;
pub type List = Shared<Vec<Value>>;
pub type Dict = Shared<Map>;

/// Clones see each other's changes; what [`get`](Self::get) returned earlier does not.
#[derive(Clone, Default)]
pub struct Shared<T: Default>(Arc<Slot<T>>);

#[derive(Default)]
struct Slot<T: Default>(Mutex<Arc<T>>);

/// A loop can nest lists more deeply than the stack could unwind.
impl<T: Default> Drop for Slot<T> {
    fn drop(&mut self) {
        let contents = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(contents) = Arc::get_mut(contents) {
            stacker::maybe_grow(128 << 10, 4 << 20, || drop(std::mem::take(contents)));
        }
    }
}

impl<T: Clone + Default> Shared<T> {
    pub fn new(contents: T) -> Self {
        Self(Arc::new(Slot(Mutex::new(Arc::new(contents)))))
    }

    /// The contents as they are now, without a copy.
    pub fn get(&self) -> Arc<T> {
        Arc::clone(&lock(&self.0.0))
    }

    /// `change` must not touch this container through another clone.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        change(Arc::make_mut(&mut lock(&self.0.0)))
    }

    /// Python's `id`.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl<T: Clone + Default + fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(formatter)
    }
}
