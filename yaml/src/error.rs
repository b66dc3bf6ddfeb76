use std::fmt;

use winvoke_conventions::Diagnostic;

use crate::Position;

/// Why a document could not be read or used. It displays as `file:line:column: cause`.
#[derive(Debug, Clone)]
pub struct Error {
    place: Place,
    cause: String,
    hint: Option<String>,
}

#[derive(Debug, Clone)]
enum Place {
    File(String),
    Position(Position),
}

impl Error {
    /// An error about the value at `position`.
    pub fn at(position: &Position, cause: impl Into<String>) -> Self {
        Self {
            place: Place::Position(position.clone()),
            cause: cause.into(),
            hint: None,
        }
    }

    pub(crate) fn in_file(origin: &str, cause: impl Into<String>) -> Self {
        Self {
            place: Place::File(origin.to_owned()),
            cause: cause.into(),
            hint: None,
        }
    }

    /// Adds what the user can do about it.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Where the fault is, unless it concerns the whole file.
    pub fn position(&self) -> Option<&Position> {
        match &self.place {
            Place::File(_) => None,
            Place::Position(position) => Some(position),
        }
    }

    /// The message without its place.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::File(origin) => write!(f, "{origin}: {}", self.cause),
            Place::Position(position) => write!(f, "{position}: {}", self.cause),
        }
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let converted = match error.position() {
            Some(position) => Self::new(error.cause()).at(position),
            None => Self::new(error.to_string()),
        };
        converted.with_hint(error.hint.unwrap_or_default())
    }
}
