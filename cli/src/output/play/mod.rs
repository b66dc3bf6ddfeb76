//! What `winvoke play` prints and writes.

mod junit;
mod lines;
mod mailbox;
mod text;
mod yaml;

use std::collections::HashMap;

use winvoke_executor::Observer;
use winvoke_playbook::{Event, HostResult};

pub(crate) use self::junit::Junit;
pub(crate) use self::mailbox::{Inbox, mailbox};
use self::text::Text;
pub(super) use self::text::trim_debug;
use super::outcome::{deprecation_text, trace};
use super::{Console, ProgressLine};
use crate::config::Config;
use crate::failure::Failure;

/// From this verbosity on, results are whole and indented.
const FULL_RESULTS: u8 = 3;

/// Takes the events of a run, in order.
pub(crate) struct Audience<'a> {
    console: &'a mut Console,
    verbosity: u8,
    /// `None` with `--json`.
    text: Option<Text>,
    junit: Option<Junit>,
    progress: HashMap<String, (ProgressLine, Option<Observer>)>,
}

impl<'a> Audience<'a> {
    pub(crate) fn new(
        console: &'a mut Console,
        config: &Config,
        verbosity: u8,
        json: bool,
        junit: Option<Junit>,
    ) -> Self {
        Self {
            console,
            verbosity,
            text: (!json).then(|| Text::new(config, verbosity)),
            junit,
            progress: HashMap::new(),
        }
    }

    pub(crate) fn print(&mut self, text: &str) {
        self.console.print(text, None);
    }

    pub(crate) fn show(&mut self, event: Event) {
        self.show_on_stderr(&event);
        if let Some(junit) = &mut self.junit {
            junit.note(&event);
        }
        match &mut self.text {
            Some(text) => text.show(&event, self.console),
            None => {
                if let Some(line) = lines::of(&event) {
                    self.console.print(&line.to_string(), None);
                }
            }
        }
    }

    /// Writes the report, whatever the outcome of the run.
    pub(crate) fn finish(self) -> Result<(), Failure> {
        self.junit.map_or(Ok(()), Junit::save)
    }

    fn show_on_stderr(&mut self, event: &Event) {
        match event {
            Event::Item(result) | Event::Result(result) => self.explain(result),
            Event::Warning(text) => self.console.warn(text),
            Event::Deprecation(notice) => self.console.deprecate(&deprecation_text(notice)),
            Event::Error(error) => self.console.error(None, &cause_first(error)),
            Event::Detail { host, text } if self.verbosity > 0 => {
                self.console.detail(&format!("<{host}> {text}"));
            }
            Event::Progress { host, progress } => {
                let line = self.progress.entry(host.clone());
                if let (_, Some(observer)) = line.or_insert_with(|| ProgressLine::new(host, false))
                {
                    observer.observe(progress.clone());
                }
            }
            _ => {}
        }
    }

    fn explain(&mut self, result: &HostResult) {
        self.progress.remove(&result.host);
        if let Some(error) = &result.error {
            self.console.error(Some(&result.host), &failure(error));
        }
        if let Some(trace) = trace(&result.values).filter(|_| self.verbosity > 0) {
            self.console.detail(trace);
        }
    }
}

/// Not every error here is a template's, so the advice for those is left out.
pub(super) fn failure(error: &winvoke_playbook::Error) -> Failure {
    let mut failure = Failure::from(error.clone());
    if error.hint().is_none() && !error.is_undefined() {
        failure.hint = None;
    }
    failure
}

/// Scripts look for the cause right after `[ERROR]:`, so the place gets a line of its own.
pub(super) fn cause_first(error: &winvoke_playbook::Error) -> Failure {
    let mut failure = failure(error);
    if let Some(place) = error.position()
        && let Some(cause) = failure.cause.strip_prefix(&format!("{place}: "))
    {
        failure.cause = format!("{cause}\nOrigin: {place}");
    }
    failure
}
