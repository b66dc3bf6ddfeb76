use std::fmt;
use std::path::Path;

use winvoke_conventions::Diagnostic;
use winvoke_yaml::Position;

/// Why an inventory or a pattern cannot be used. It never quotes a variable's value.
#[derive(Debug, Clone)]
pub struct Error(Diagnostic);

impl Error {
    pub(crate) fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self(Diagnostic::new(message).with_hint(hint))
    }

    pub(crate) fn at(position: &Position, cause: impl fmt::Display, hint: &str) -> Self {
        Self::new(format!("{position}: {cause}"), hint)
    }

    pub(crate) fn in_file(path: &Path, cause: impl fmt::Display, hint: &str) -> Self {
        Self::new(format!("{}: {cause}", path.display()), hint)
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint()
    }
}

impl From<winvoke_yaml::Error> for Error {
    fn from(error: winvoke_yaml::Error) -> Self {
        Self::new(error.to_string(), error.hint().unwrap_or_default())
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(diagnostic)
    }
}

#[doc(hidden)]
impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}
