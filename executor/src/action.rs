//! Tasks that need code on the controller as well as on the host.

use std::pin::Pin;

use crate::{Error, Session, Task, TaskResult};

/// What [`Action::run`] returns: write `Box::pin(async move { ... })`.
pub type ActionFuture<'a> = Pin<Box<dyn Future<Output = Result<TaskResult, Error>> + Send + 'a>>;

/// The controller's part of a task, as an action plugin is in Ansible. Give one to
/// [`Library::add_action`](crate::Library::add_action), and [`Session::run`] calls it for that name.
pub trait Action: Send + Sync {
    /// Does the task, through [`Session::run_module`] and the session's other methods. The future
    /// is dropped if the task times out or the user interrupts it: see [`Session::set_cleanup`].
    fn run<'a>(&'a self, session: &'a mut Session, task: &'a Task) -> ActionFuture<'a>;

    /// Whether the action honours [`Task::background`]. If not, such a task is refused.
    fn supports_async(&self) -> bool {
        false
    }

    /// Whether the action honours [`Task::timeout`] itself, so that it can clean up afterwards.
    /// [`Session::run_module`] applies it to one call.
    fn applies_timeout(&self) -> bool {
        false
    }
}
