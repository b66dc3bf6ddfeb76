//! What a task returned, in the shape that Ansible registers.

mod output;
mod typed;

use std::time::Duration;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};
use winvoke_conventions::{CENSORED, json_list, json_text};

use crate::Manifest;
use crate::actions::object;
use crate::worker::Reply;

/// What Ansible puts in `exception` unless tracebacks are switched on.
const NO_TRACE: &str = "(traceback unavailable)";

/// A notice that something a task used will be removed.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Deprecation {
    /// What is deprecated.
    pub msg: String,
    /// The release that removes it.
    pub version: Option<String>,
    /// The date after which it is removed.
    pub date: Option<String>,
    /// The collection that `version` refers to.
    pub collection_name: Option<String>,
}

/// What a task returned. All of it comes from the host: treat it as text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskResult {
    values: Map<String, Value>,
    warnings: Vec<String>,
    deprecations: Vec<Deprecation>,
    is_refusal: bool,
    output: Option<Box<ModuleOutput>>,
}

/// What a module printed, for a caller that reads the result from it itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are those of any process")]
pub struct ModuleOutput {
    pub rc: i64,
    pub stdout: String,
    pub stderr: String,
}

impl TaskResult {
    /// For actions: a result with these values, completed as a module's would be.
    pub fn new(values: Map<String, Value>) -> Self {
        let mut result = Self {
            values,
            ..Self::default()
        };
        result.settle_status();
        result.take_notices();
        let Self {
            values, warnings, ..
        } = &mut result;
        values.retain(|name, _| {
            let reserved = name.starts_with("_ansible_");
            if reserved {
                warnings.push(format!("Removed reserved key '{name}' from module result."));
            }
            !reserved
        });
        for (stream, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
            if let Some(text) = values.get(stream).filter(|_| !values.contains_key(lines)) {
                let split = json!(output::split_lines(text.as_str().unwrap_or_default()));
                values.insert(lines.into(), split);
            }
        }
        result.add_warnings([]);
        result
    }

    /// For actions: a failed result with this message.
    pub fn failure(message: impl Into<String>) -> Self {
        Self::failing(json!({ "msg": message.into() }))
    }

    /// For actions: a failure that a play neither retries nor lets `failed_when` excuse.
    #[doc(hidden)]
    pub fn refusal(message: impl Into<String>) -> Self {
        Self {
            is_refusal: true,
            ..Self::failure(message)
        }
    }

    /// Whether the task could not start, so that `until` and `failed_when` do not apply.
    #[doc(hidden)]
    pub fn is_refusal(&self) -> bool {
        self.is_refusal
    }

    /// Whether the task failed.
    pub fn failed(&self) -> bool {
        self.flag("failed")
    }

    /// Whether the task changed the host, or in check mode would have.
    pub fn changed(&self) -> bool {
        self.flag("changed")
    }

    /// Whether the module declined to run, as one without check mode does.
    pub fn skipped(&self) -> bool {
        self.flag("skipped")
    }

    /// The result as Ansible would register it, apart from warnings and deprecations.
    pub fn values(&self) -> &Map<String, Value> {
        &self.values
    }

    /// The module's warnings, each once.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The module's deprecation notices.
    pub fn deprecations(&self) -> &[Deprecation] {
        &self.deprecations
    }

    /// What may be shown of a `no_log` task.
    pub fn censored(&self) -> Map<String, Value> {
        Map::from_iter([
            ("censored".into(), json!(CENSORED)),
            ("changed".into(), json!(self.changed())),
        ])
    }

    /// The value of `msg`, as text.
    pub fn message(&self) -> String {
        self.values.get("msg").map(json_text).unwrap_or_default()
    }

    /// For actions: the values, to change them.
    pub fn values_mut(&mut self) -> &mut Map<String, Value> {
        &mut self.values
    }

    /// `None` unless a [supplied](crate::Task::supplied) module ran to its end.
    #[doc(hidden)]
    pub fn take_output(&mut self) -> Option<ModuleOutput> {
        self.output.take().map(|output| *output)
    }

    /// For a trace that comes from a job's file.
    pub(crate) fn name_files(&mut self, manifest: &Manifest) {
        if let Some(Value::String(trace)) = self.values.get_mut("exception") {
            *trace = with_paths(std::mem::take(trace), manifest);
        }
    }

    /// For actions: adds the warnings that are not there yet.
    pub fn add_warnings(&mut self, warnings: impl IntoIterator<Item = String>) {
        let all: IndexSet<_> = self.warnings.drain(..).chain(warnings).collect();
        self.warnings = all.into_iter().collect();
    }

    pub(crate) fn from_reply(reply: Reply, manifest: &Manifest) -> Self {
        let found = output::find_result(&reply.stdout);
        // A module that reported its own failure has said it better than a stray error would.
        let reported = found
            .as_ref()
            .is_ok_and(|found| found.values.get("failed").is_some_and(is_truthy));
        match (reply.failure.filter(|_| !reported), found) {
            (Some(failure), _) => {
                let trace = failure
                    .trace
                    .map_or(NO_TRACE.to_owned(), |trace| with_paths(trace, manifest));
                // A module's message stays as Ansible gives it.
                let message = match manifest.resource {
                    Some(_) => with_paths(failure.message, manifest),
                    None => failure.message,
                };
                Self::failing(json!({ "msg": message, "exception": trace }))
            }
            (None, found) if manifest.is_supplied => Self {
                values: Self::new(found.map(|it| it.values).unwrap_or_default()).values,
                output: Some(Box::new(ModuleOutput {
                    rc: reply.rc,
                    stderr: winvoke_shell::decode_stderr(reply.stderr.as_bytes()),
                    stdout: reply.stdout,
                })),
                ..Self::default()
            },
            (None, Ok(found)) => {
                let mut result = Self::new(found.values);
                if !found.trailing.is_empty() {
                    result.add_warnings([format!(
                        "Module invocation had junk after the JSON data: {}",
                        found.trailing
                    )]);
                }
                result
            }
            (None, Err(cause)) => Self::failing(json!({
                "msg": format!("Module result deserialization failed: {cause}"),
                "module_stdout": reply.stdout,
                "module_stderr": winvoke_shell::decode_stderr(reply.stderr.as_bytes()),
                "rc": reply.rc,
            })),
        }
    }

    /// What a task gives that took longer than `limit`.
    #[doc(hidden)]
    pub fn timed_out(limit: Duration) -> Self {
        let seconds = limit.as_secs_f64().ceil() as u64;
        Self::failing(json!({
            "msg": format!("Task failed: Timed out after {seconds} second(s)."),
            "timedout": { "period": seconds },
        }))
    }

    pub(crate) fn worker_died(code: Option<i32>, transcript: &str) -> Self {
        Self::failing(json!({
            "msg": "PowerShell ended during the task, so its outcome is unknown. Check the host before running it again.",
            "module_stdout": "",
            "module_stderr": transcript,
            "rc": code,
        }))
    }

    pub(crate) fn failing(details: Value) -> Self {
        let mut values = object(details);
        values.insert("failed".into(), json!(true));
        Self::new(values)
    }

    fn flag(&self, name: &str) -> bool {
        self.values.get(name) == Some(&Value::Bool(true))
    }

    /// Gives `changed`, `failed`, `skipped` and `rc` their types, and a failure its message.
    fn settle_status(&mut self) {
        self.values.retain(|name, value| {
            !(value.is_null()
                && ["changed", "failed", "skipped", "rc", "msg", "exception"]
                    .contains(&name.as_str()))
        });
        for name in ["changed", "failed", "skipped"] {
            self.convert(name, "bool", |value| {
                (!value.is_boolean()).then(|| json!(is_truthy(value)))
            });
        }
        self.convert("rc", "int", |value| {
            value.as_str()?.trim().parse::<i64>().ok().map(Value::from)
        });

        let bad_code = self.values.get("rc").is_some_and(is_truthy);
        self.values.entry("changed").or_insert(json!(false));
        self.values.entry("failed").or_insert(json!(bad_code));
        if !self.skipped() {
            self.values.shift_remove("skipped");
        }
        if self.failed() {
            self.values
                .entry("msg")
                .or_insert(json!("Task failed: Module failed: Unknown error."));
            self.values.entry("exception").or_insert(json!(NO_TRACE));
        }
    }

    fn convert(&mut self, name: &str, target: &str, converted: impl Fn(&Value) -> Option<Value>) {
        let Some(value) = self.values.get_mut(name) else {
            return;
        };
        if let Some(new) = converted(value) {
            let from = python_type(value);
            self.warnings.push(format!(
                "Value for result key '{name}' of type {from} was converted to {target}."
            ));
            *value = new;
        }
    }

    fn take_notices(&mut self) {
        let mut take = |name: &str| json_list(self.values.shift_remove(name).unwrap_or_default());
        let (warnings, deprecations) = (take("warnings"), take("deprecations"));
        self.warnings.extend(warnings.iter().map(json_text));
        self.deprecations.extend(deprecations.iter().map(|notice| {
            let field = |name: &str| {
                notice
                    .get(name)
                    .filter(|value| !value.is_null())
                    .map(json_text)
            };
            Deprecation {
                msg: field("msg").unwrap_or_else(|| json_text(notice)),
                version: field("version"),
                date: field("date"),
                collection_name: field("collection_name"),
            }
        }));
    }
}

/// The host knows scripts by name; the user knows them as files.
fn with_paths(trace: String, manifest: &Manifest) -> String {
    manifest.files().fold(trace, |trace, file| {
        trace.replace(&file.script_name(), &file.origin())
    })
}

fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

fn python_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "NoneType",
        Value::Bool(_) => "bool",
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "int",
        Value::String(_) => "str",
        Value::Array(_) => "list",
        Value::Object(_) => "dict",
    }
}
