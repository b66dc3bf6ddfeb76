//! From a command of Ansible's to a task of ours, and from its result to what Ansible expects.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use winvoke_conventions::names::{self, FREE_FORM};
use winvoke_executor::{Background, SuppliedCall, Task, TaskResult};

use crate::command_line::{Chore, EncodedCommand};
use crate::manifests::Manifests;
use crate::payload::{ModuleCode, Payload, Work};
use crate::protocol::{CallOutcome, PluginRequest};

const STATUS_MODULE: &str = "ansible.windows.async_status";
const UNKNOWN: &str = "winvoke does not recognise what Ansible sends for a task";

pub(crate) struct PreparedTask {
    pub(crate) task: Task,
    pub(crate) form: TaskForm,
    /// Where its job's file is, if it starts a job or asks about one.
    pub(crate) job_folder: Option<String>,
}

pub(crate) enum TaskForm {
    Module {
        /// Before 2.19, a job's `started` and `finished` are numbers.
        has_numeric_flags: bool,
    },
    Command,
    Script {
        text: String,
        folder: Option<String>,
    },
}

/// `Err(None)` leaves it to Ansible's own connection as a matter of course, and `Err(Some(_))` with a warning.
pub(crate) fn prepare(
    request: &PluginRequest,
    line: &str,
    input: &[u8],
    manifests: &Manifests,
) -> Result<PreparedTask, Option<String>> {
    let encoded = EncodedCommand::read(line);
    let connection = request
        .variables
        .get("ansible_connection")
        .and_then(Value::as_str);
    let mut prepared = if input.is_empty() {
        let script = encoded.and_then(|it| it.plain_script());
        match script.as_deref().and_then(Chore::of_script) {
            Some(chore) => chore_task(&chore),
            // There the line is for the host's default shell.
            None if connection == Some("ssh") => return Err(None),
            None => command(
                Task::new("ansible.builtin.raw").arg(FREE_FORM, script.as_deref().unwrap_or(line)),
            ),
        }
    } else {
        let (encoded, payload) = encoded
            .zip(Payload::read(input))
            .ok_or(UNKNOWN.to_owned())?;
        let ours = request
            .variables
            .get("ansible_pwsh_interpreter")
            .and_then(Value::as_str);
        let ours = ours
            .filter(|_| connection != Some("psrp"))
            .unwrap_or("powershell");
        if let Some(other) = payload
            .interpreter
            .as_ref()
            .filter(|it| !it.eq_ignore_ascii_case(ours))
        {
            return Err(Some(format!(
                "a task asks for {other}, and winvoke's worker runs in {ours}"
            )));
        }
        of_payload(payload, encoded.folder, request, manifests)?
    };
    prepared.task.no_log |= request.no_log;
    Ok(prepared)
}

fn of_payload(
    payload: Payload,
    folder: Option<&str>,
    request: &PluginRequest,
    manifests: &Manifests,
) -> Result<PreparedTask, String> {
    let mut prepared = match (payload.work, folder) {
        (Work::Chore(chore), None) => chore_task(&chore),
        (Work::Script(base64), _) => {
            let text = BASE64_STANDARD
                .decode(base64)
                .ok()
                .and_then(|it| String::from_utf8(it).ok());
            PreparedTask {
                form: TaskForm::Script {
                    text: text.ok_or(UNKNOWN)?,
                    folder: folder.map(str::to_owned),
                },
                ..command(Task::new("ansible.builtin.script"))
            }
        }
        (Work::Module { code, args }, None) => {
            module_task(code, args, payload.is_before_2_19, request, manifests)?
        }
        _ => return Err(UNKNOWN.into()),
    };
    let environment = payload.environment.into_iter();
    prepared.task.environment = environment
        .map(|(name, value)| (name, as_powershell_text(&value)))
        .collect();
    prepared.task.run_as = payload.run_as;
    if let Some(job) = payload.job {
        // Ansible does the polling.
        prepared.task.background = Some(Background::new(
            Duration::from_secs(job.seconds),
            Duration::ZERO,
        ));
        prepared.job_folder = Some(job.folder);
        prepared.form = TaskForm::Module {
            has_numeric_flags: payload.is_before_2_19,
        };
    }
    Ok(prepared)
}

fn module_task(
    code: ModuleCode,
    args: Map<String, Value>,
    is_before_2_19: bool,
    request: &PluginRequest,
    manifests: &Manifests,
) -> Result<PreparedTask, String> {
    let (mut internal_args, mut args): (Map<_, _>, Map<_, _>) = args
        .into_iter()
        .partition(|(name, _)| name.starts_with("_ansible_"));
    // Before 2.21 every result has it.
    internal_args
        .entry("_ansible_inject_invocation")
        .or_insert(json!(true));
    let internal = |name: &str| {
        internal_args
            .get(&format!("_ansible_{name}"))
            .unwrap_or(&Value::Null)
    };
    let mut task = Task::new(
        internal("module_name")
            .as_str()
            .unwrap_or(&code.module.name),
    );
    task.check_mode = *internal("check_mode") == true;
    task.diff = *internal("diff") == true;
    task.no_log = *internal("no_log") == true;

    // Only ours tells the session that a job has ended, and collects its coverage.
    let asks_about_job = names::core_or_windows(&task.module) == "async_status";
    let job_folder = asks_about_job
        .then(|| args.shift_remove("_async_dir"))
        .flatten();
    if asks_about_job {
        task.module = STATUS_MODULE.into();
    } else {
        let manifest = (manifests.get(code, request))
            .map_err(|error| format!("winvoke cannot take over `{}`: {error}", task.module))?;
        task.supplied = Some(Arc::new(SuppliedCall {
            manifest,
            internal_args,
        }));
    }
    task.args = args;
    Ok(PreparedTask {
        task,
        form: TaskForm::Module {
            has_numeric_flags: asks_about_job && is_before_2_19,
        },
        job_folder: job_folder.and_then(|folder| folder.as_str().map(str::to_owned)),
    })
}

fn chore_task(chore: &Chore) -> PreparedTask {
    let mut task = Task::with_script("winvoke.chores", include_str!("chores.ps1"));
    task.args = json!(chore).as_object().cloned().unwrap_or_default();
    command(task)
}

fn command(task: Task) -> PreparedTask {
    PreparedTask {
        task,
        form: TaskForm::Command,
        job_folder: None,
    }
}

fn as_powershell_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(as_powershell_text)).join(" "),
        Value::Object(_) => "System.Collections.Hashtable".into(),
    }
}

impl TaskForm {
    /// Also gives the warnings that it has no place for.
    pub(crate) fn outcome(&self, mut result: TaskResult) -> (CallOutcome, Vec<String>) {
        let (output, mut warnings) = (result.take_output(), result.warnings().to_vec());
        let mut values = std::mem::take(result.values_mut());
        let outcome = match (self, output) {
            (
                Self::Module {
                    has_numeric_flags: false,
                },
                Some(output),
            ) => CallOutcome::Done {
                rc: output.rc,
                stdout: output.stdout,
                stderr: output.stderr,
            },
            (Self::Module { has_numeric_flags }, _) => {
                // Before 2.19, Ansible stops polling a job at the sight of this key.
                if values.get("failed") == Some(&json!(false)) && !values.contains_key("rc") {
                    values.shift_remove("failed");
                }
                for name in ["started", "finished"] {
                    if let Some(flag) = values.get_mut(name).filter(|_| *has_numeric_flags) {
                        *flag = json!(u8::from(*flag == true || *flag == 1));
                    }
                }
                let notices = [
                    ("warnings", json!(std::mem::take(&mut warnings))),
                    ("deprecations", json!(result.deprecations())),
                ];
                let notices = notices.into_iter().filter(|(_, list)| *list != json!([]));
                values.extend(notices.map(|(name, list)| (name.to_owned(), list)));
                CallOutcome::printed(Value::from(values).to_string())
            }
            _ => {
                let text = |name| {
                    values
                        .get(name)
                        .and_then(Value::as_str)
                        .unwrap_or_default()
                        .to_owned()
                };
                match values.get("rc").and_then(Value::as_i64) {
                    Some(rc) => CallOutcome::Done {
                        rc,
                        stdout: text("stdout"),
                        stderr: text("stderr"),
                    },
                    None => CallOutcome::Failed {
                        message: text("msg"),
                    },
                }
            }
        };
        (outcome, warnings)
    }
}
