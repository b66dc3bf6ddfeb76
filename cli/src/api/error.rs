//! Why a project or a host could not be opened.

use std::fmt;

use crate::failure::Failure;

/// A fault in the configuration, an inventory or a host's variables. No host was contacted.
#[derive(Clone, Debug)]
pub struct ProjectError {
    cause: String,
    hint: Option<String>,
}

impl ProjectError {
    pub(super) fn of(failure: impl Into<Failure>) -> Self {
        let Failure { cause, hint, .. } = failure.into();
        Self { cause, hint }
    }

    pub(super) fn of_host(name: &str, failure: impl Into<Failure>) -> Self {
        let mut error = Self::of(failure);
        error.cause = format!("{name}: {}", error.cause);
        error
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

impl fmt::Display for ProjectError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for ProjectError {}
