//! Prints each host's steps as a table, or as a JSON line.

use serde_json::{Value, json};
use winvoke_connection::{Step, StepStatus};
use winvoke_conventions::Diagnostic;
use winvoke_playbook::Status;

use crate::failure::{Exit, Failure};
use crate::output::{Color, Console, caption};

/// The width of a step's status and name, after which its detail begins.
const MARGIN: usize = 23;

/// What was found on one host.
pub(super) struct Checkup {
    pub(super) steps: Vec<Step>,
    pub(super) warnings: Vec<String>,
    /// What `run` would exit with.
    pub(super) exit: Exit,
}

impl Checkup {
    pub(super) fn of_refused_settings(error: Diagnostic) -> Self {
        let failure = Failure::from(error);
        let fix = failure.hint.unwrap_or_default();
        Self {
            steps: vec![Step::failed("settings", failure.cause, fix)],
            warnings: Vec::new(),
            exit: Exit::HostFailed,
        }
    }
}

fn print_step(console: &mut Console, step: &Step) {
    let (label, color) = match step.status {
        StepStatus::Passed => ("ok", None),
        StepStatus::Failed => ("FAILED", Some(Color::RED)),
        _ => ("skipped", Some(Color::CYAN)),
    };
    let name = step.name.replace('_', " ");
    print_row(console, &format!("  {label:<9}{name}"), &step.detail, color);
    if let Some(fix) = &step.fix {
        print_row(console, "  fix", fix, Some(Color::YELLOW));
    }
}

/// Lines are never wrapped, so that a command can be copied.
fn print_row(console: &mut Console, heading: &str, text: &str, color: Option<Color>) {
    let text = text.replace('\n', &format!("\n{:MARGIN$}", ""));
    console.print(&format!("{heading:<MARGIN$}{text}"), color);
}

pub(super) fn print(console: &mut Console, host: &str, checkup: &Checkup, json: bool) {
    console.warn_all(&checkup.warnings);
    let status = match checkup.exit {
        Exit::Success => Status::Ok,
        Exit::HostUnreachable => Status::Unreachable,
        _ => Status::Failed,
    };
    if json {
        // docs/cli.md promises this shape: keys may be added, but never changed or removed.
        let steps: Value = checkup.steps.iter().map(json_step).collect();
        let line = json!({"host": host, "status": <&str>::from(status), "steps": steps});
        return console.print(&line.to_string(), None);
    }
    let (caption, color) = caption(status);
    console.print(&format!("{host} | {caption}"), Some(color));
    checkup
        .steps
        .iter()
        .for_each(|step| print_step(console, step));
}

fn json_step(step: &Step) -> Value {
    let status = match step.status {
        StepStatus::Passed => "ok",
        StepStatus::Failed => "failed",
        _ => "skipped",
    };
    json!({"name": step.name, "status": status, "detail": step.detail, "fix": step.fix})
}
