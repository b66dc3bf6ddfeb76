use std::fmt;
use std::ops::Range;

use winvoke_conventions::{Diagnostic, DiagnosticKind};

/// A connection variable that is wrong. It never quotes a secret.
#[derive(Clone, Debug)]
pub struct SettingsError {
    diagnostic: Diagnostic,
    /// Where the cause quotes a variable's value.
    quoted: Option<Range<usize>>,
}

impl SettingsError {
    pub(super) fn new(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        let diagnostic = Diagnostic::new(cause).with_hint(hint);
        diagnostic.of_kind(DiagnosticKind::HostVariables).into()
    }

    pub(super) fn quoting([before, value, after]: [&str; 3], hint: impl Into<String>) -> Self {
        let start = before.len() + 1;
        Self {
            quoted: Some(start..start + value.len()),
            ..Self::new(format!("{before}`{value}`{after}"), hint)
        }
    }

    pub(super) fn invalid(variable: &str, value: &str, hint: impl Into<String>) -> Self {
        Self::quoting([&format!("{variable} cannot be "), value, ""], hint)
    }

    /// Takes the quoted value out of the message, if it is a secret.
    pub(super) fn concealing(self, is_secret: impl FnOnce(&str) -> bool) -> Self {
        let mut cause = self.diagnostic.cause().to_owned();
        match self.quoted.clone() {
            Some(value) if is_secret(&cause[value.clone()]) => {
                cause.replace_range(value.start - 1..=value.end, "(hidden)");
                Self::new(cause, self.hint().unwrap_or_default())
            }
            _ => self,
        }
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.diagnostic.hint()
    }
}

#[doc(hidden)]
impl From<Diagnostic> for SettingsError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic,
            quoted: None,
        }
    }
}

#[doc(hidden)]
impl From<SettingsError> for Diagnostic {
    fn from(error: SettingsError) -> Self {
        error.diagnostic
    }
}

impl fmt::Display for SettingsError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(formatter)
    }
}

impl std::error::Error for SettingsError {}
