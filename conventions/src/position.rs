use std::fmt;
use std::sync::Arc;

/// A place in a source file. It displays as `file:line:column`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Position {
    origin: Arc<str>,
    line: usize,
    column: usize,
}

impl Position {
    /// Lines and columns count from 1; columns count characters.
    pub fn new(origin: &str, line: usize, column: usize) -> Self {
        Self {
            origin: origin.into(),
            line,
            column,
        }
    }

    /// Another place in the same file.
    #[must_use]
    pub fn moved_to(&self, line: usize, column: usize) -> Self {
        Self {
            origin: Arc::clone(&self.origin),
            line,
            column,
        }
    }

    /// The place reached by reading `text` from here.
    #[doc(hidden)]
    pub fn after(&self, text: &str) -> Self {
        match text.rsplit_once('\n') {
            Some((_, last)) => self.moved_to(
                self.line + text.matches('\n').count(),
                last.chars().count() + 1,
            ),
            None => self.moved_to(self.line, self.column + text.chars().count()),
        }
    }

    /// The file's path, or the name given with the text.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, from 1.
    pub fn column(&self) -> usize {
        self.column
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.origin, self.line, self.column)
    }
}
