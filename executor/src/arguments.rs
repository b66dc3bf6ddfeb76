//! The arguments as a module receives them.

use serde_json::{Map, Value, json};
use winvoke_conventions::ANSIBLE_VERSION;
use winvoke_conventions::python::shell_word;

use crate::{Error, SessionOptions, Task};

/// The task's own arguments, and the `_ansible_*` ones that every module expects.
pub(crate) fn complete(task: &Task, options: &SessionOptions) -> Map<String, Value> {
    let internal = [
        ("check_mode", json!(task.check_mode)),
        ("no_log", json!(task.no_log)),
        ("debug", json!(false)),
        ("diff", json!(task.diff)),
        ("verbosity", json!(task.verbosity)),
        ("version", json!(ANSIBLE_VERSION)),
        ("module_name", json!(task.module)),
        ("syslog_facility", json!("LOG_USER")),
        (
            "selinux_special_fs",
            json!(["fuse", "nfs", "vboxsf", "ramfs", "9p", "vfat"]),
        ),
        ("socket", Value::Null),
        ("shell_executable", json!("/bin/sh")),
        ("keep_remote_files", json!(false)),
        ("tmpdir", Value::Null),
        ("remote_tmp", json!(options.remote_tmp)),
        ("ignore_unknown_opts", json!(false)),
        ("target_log_info", Value::Null),
        ("tracebacks_for", json!([])),
        // It tells a job which values to keep out of its file, and is then dropped.
        ("inject_invocation", json!(task.job().is_some())),
    ];
    let mut arguments = task.args.clone();
    arguments.extend(internal.map(|(name, value)| (format!("_ansible_{name}"), value)));
    if let Some(call) = &task.supplied {
        // Our Ansible.Basic refuses those that only another release of Ansible has.
        for (name, value) in &call.internal_args {
            arguments
                .entry(name)
                .and_modify(|ours| ours.clone_from(value));
        }
        if task.job().is_some() {
            arguments.insert("_ansible_inject_invocation".into(), json!(true));
        }
    }
    arguments
}

/// Refuses what would fail obscurely on the host.
pub(crate) fn check(task: &Task) -> Result<(), Error> {
    let invalid = |(name, value): &&(String, String)| {
        name.is_empty() || name.contains(['=', '\0']) || value.contains('\0')
    };
    if let Some((name, _)) = task.environment.iter().find(invalid) {
        return Err(Error::task(
            format!("{name:?} cannot be set as an environment variable"),
            "a name must not be empty or hold `=`, and neither it nor its value may hold NUL",
        ));
    }
    Ok(())
}

/// The arguments file of a module that asks for neither utils nor JSON: `name=value ...`.
pub(crate) fn as_pairs(arguments: &Map<String, Value>) -> String {
    arguments.iter().fold(String::new(), |text, (name, value)| {
        text + name + "=" + &shell_word(&python_text(value)) + " "
    })
}

pub(crate) fn python_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => python_literal(other),
    }
}

fn python_literal(value: &Value) -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"));
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => quoted(text),
        Value::Array(items) => {
            let items = Vec::from_iter(items.iter().map(python_literal));
            format!("[{}]", items.join(", "))
        }
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| {
                format!("{}: {}", quoted(name), python_literal(value))
            };
            let fields = Vec::from_iter(fields.iter().map(field));
            format!("{{{}}}", fields.join(", "))
        }
    }
}
