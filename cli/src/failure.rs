//! Exit codes, and errors as the user sees them.

use winvoke_conventions::{Diagnostic, DiagnosticKind};

use crate::excerpt;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// Ansible's exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Success,
    Error,
    HostFailed,
    HostUnreachable,
    Parse,
    Options,
    /// What a run of playbooks ended with.
    Play(u8),
    Interrupted,
    Terminated,
}

impl Exit {
    /// This, unless it means success.
    pub(crate) fn or_error(self) -> Self {
        if self.code() == 0 { Self::Error } else { self }
    }

    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Error => 1,
            Self::HostFailed => 2,
            Self::HostUnreachable | Self::Parse => 4,
            Self::Options => 5,
            Self::Play(code) => code,
            Self::Interrupted => 99,
            Self::Terminated => 143,
        }
    }
}

/// A cause, what to do about it, and the exit code if it ends the command.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) exit: Exit,
    pub(crate) cause: String,
    pub(crate) hint: Option<String>,
    /// The source line at fault. It goes to stderr, and never into a result.
    pub(crate) excerpt: Option<String>,
}

impl Failure {
    pub(crate) fn new(exit: Exit, cause: impl Into<String>) -> Self {
        Self {
            exit,
            cause: cause.into(),
            hint: None,
            excerpt: None,
        }
    }

    pub(crate) fn error(cause: impl Into<String>) -> Self {
        Self::new(Exit::Error, cause)
    }

    /// A fault in the command's flags.
    pub(crate) fn usage(cause: impl Into<String>) -> Self {
        Self::new(Exit::Options, cause)
    }

    pub(crate) fn interrupted(exit: Exit) -> Self {
        Self::new(exit, "User interrupted execution")
    }

    pub(crate) fn limit_leaves_no_hosts() -> Self {
        let cause =
            "Specified inventory, host pattern and/or --limit leaves us with no hosts to target.";
        Self::error(cause).hint("See the hosts with --list-hosts and without --limit.")
    }

    /// Scripts look for the cause right after `[ERROR]:`, so the place gets a line of its own.
    pub(crate) fn cause_first(error: &Diagnostic) -> Self {
        match error
            .position()
            .filter(|place| !excerpt::is_outside_files(place))
        {
            Some(place) => Self::explaining(error, format!("{}\nOrigin: {place}", cause(error))),
            None => error.clone().into(),
        }
    }

    fn explaining(error: &Diagnostic, cause: String) -> Self {
        let exit = match error.kind() {
            DiagnosticKind::Setting => Exit::Options,
            _ => Exit::Error,
        };
        let undefined = "Define the variable, or use `| default(...)`. If the braces are plain text, tag the value !unsafe.";
        let variable = error.chain().last().map(String::as_str);
        let shown = error.position().filter(|_| !error.hides_source());
        Self {
            excerpt: shown.and_then(|position| excerpt::render(position, variable)),
            ..Self::new(exit, cause)
                .hint_if_any(error.hint().or(error.is_undefined().then_some(undefined)))
        }
    }

    pub(crate) fn exiting(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        self.hint_if_any(Some(hint))
    }

    pub(crate) fn hint_if_any(self, hint: Option<impl Into<String>>) -> Self {
        Self {
            hint: hint.map(Into::into),
            ..self
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        let place = match error.position() {
            Some(position) if excerpt::is_outside_files(position) => {
                format!("{}: ", position.origin())
            }
            Some(position) => format!("{position}: "),
            None => String::new(),
        };
        Self::explaining(&error, place + &cause(&error))
    }
}

impl From<winvoke_executor::Error> for Failure {
    fn from(error: winvoke_executor::Error) -> Self {
        Diagnostic::from(error).into()
    }
}

impl From<winvoke_inventory::Error> for Failure {
    fn from(error: winvoke_inventory::Error) -> Self {
        Diagnostic::from(error).into()
    }
}

fn cause(error: &Diagnostic) -> String {
    // The message may quote a word of the template, which may be a password with braces in it.
    let cause = match !error.is_undefined() && error.position().is_some_and(excerpt::is_encrypted) {
        true => "this encrypted text is a template that cannot be rendered",
        false => error.cause(),
    };
    cause.to_owned() + &error.through()
}
