//! Has an installed Ansible run one Python module on the controller.

mod command;
pub(super) mod variables;

use std::ffi::OsString;
use std::io;

use secrecy::ExposeSecret;
use serde_json::{Value as Json, json};
use winvoke_conventions::python::shell_word;
use winvoke_conventions::{names, paths};
use winvoke_executor::{Error, Options, SearchPaths, Task, TaskResult};
use winvoke_yaml::{Vault, stray};

use super::arguments::{folder, result};
use crate::config::Config;
use crate::installed;
use crate::target::Target;

type Result<T> = std::result::Result<T, Error>;

const TASKS: &str = include_str!("task.yml");

/// For a task without a longer `timeout`.
const DEADLINE: std::time::Duration = std::time::Duration::from_secs(24 * 3600);

/// Marks every string as text, which Ansible then does not render again.
fn as_text(value: &Json) -> Json {
    match value {
        Json::String(text) => json!({"__ansible_unsafe": text}),
        Json::Array(items) => items.iter().map(as_text).collect(),
        Json::Object(fields) => Json::Object(
            fields
                .iter()
                .map(|(name, value)| (name.clone(), as_text(value)))
                .collect(),
        ),
        other => other.clone(),
    }
}

/// The variables for [`TASKS`], and the bytes of a file that is to be copied.
fn request(task: &Task, target: &Target) -> Result<(Json, Option<StagedFile>)> {
    let (mut content, mut file_name) = (None, "content".into());
    let (mut module, mut args) = (task.module.as_str(), task.args.clone());
    let options = Options::of(task);
    let sources = || {
        let sources = task.sources.as_deref();
        sources.ok_or_else(|| Error::task("the task has no variables or vault", ""))
    };
    let is_local_source = options.flag("remote_src")? != Some(true);
    match (names::core(module), options.text("src")) {
        // Ansible does not have our variables, so the rendering is ours.
        ("template", Some(src)) => {
            let path = task.find_file("templates", &src)?;
            args.entry("newline_sequence").or_insert(json!("\n"));
            let bytes = sources()?.render(&path, &args)?;
            args.retain(|name, _| {
                !["src", "newline_sequence", "output_encoding"].contains(&name.as_str())
                    && !name.ends_with("_string")
                    && !name.ends_with("_blocks")
            });
            content = Some(bytes);
            file_name = path.file_name().unwrap_or_default().to_owned();
            module = "ansible.builtin.copy";
        }
        // Ansible takes no such text from a file of variables.
        ("copy", None) => {
            if let Some(text) = options
                .text("content")
                .filter(|text| stray::is_binary(text))
            {
                content = Some(stray::to_bytes(&text).into_owned());
                args.remove("content");
            }
        }
        ("script", _) => {
            let key = if args.contains_key("cmd") {
                "cmd"
            } else {
                names::FREE_FORM
            };
            let line = options.text(key).unwrap_or_default();
            let mut words = shlex::Shlex::new(line.trim_start());
            if let Some(name) = words.next() {
                let path = paths::absolute(task.find_file("files", &name)?);
                let is_bare = line.trim_start().starts_with(&name);
                let path = path.to_string_lossy();
                let word = if is_bare {
                    shell_word(&path)
                } else {
                    path.into_owned()
                };
                args.insert(key.into(), line.replacen(&name, &word, 1).into());
            }
        }
        ("copy" | "unarchive", Some(src)) if is_local_source => {
            let path = task.find_file("files", &src)?;
            // Ansible has no vault password.
            if names::core(module) == "copy"
                && options.flag("decrypt")?.unwrap_or(true)
                && Vault::is_encrypted_file(&path)
            {
                content = Some(sources()?.decrypt(&path)?);
                file_name = path.file_name().unwrap_or_default().to_owned();
            }
            // A final slash means the folder's content.
            let slash = if src.ends_with('/') { "/" } else { "" };
            let path = paths::absolute(path);
            args.insert(
                "src".into(),
                format!("{}{slash}", path.to_string_lossy().trim_end_matches('/')).into(),
            );
        }
        _ => {}
    }
    let (limit, poll) = task
        .background
        .map(|job| (job.limit, job.poll))
        .unwrap_or_default();
    let environment = task.environment.iter();
    let environment = environment.map(|(name, value)| (name.clone(), value.as_str().into()));
    let mut request = as_text(&json!({"winvoke": {
        "module": module,
        "args": args,
        "environment": Json::Object(environment.collect()),
        "check": task.check_mode,
        "diff": task.diff,
        "no_log": task.no_log,
        "limit": limit.as_secs(),
        "poll": poll.as_secs(),
    }}));
    request["ansible_python_interpreter"] = match target.variable("ansible_python_interpreter")? {
        Some(python) => as_text(&json!(python)),
        None => json!("{{ ansible_playbook_python }}"),
    };
    if let Some(other) = &task.run_as {
        request["winvoke"]["become_user"] =
            as_text(&json!(other.user.as_deref().unwrap_or("root")));
        for (name, text) in [
            ("ansible_become_flags", &other.flags),
            ("ansible_become_exe", &other.executable),
        ] {
            if let Some(text) = text {
                request[name] = as_text(&json!(text));
            }
        }
        if let Some(password) = &other.password {
            request["ansible_become_password"] = as_text(&json!(password.expose_secret()));
        }
    }
    Ok((
        request,
        content.map(|bytes| StagedFile { file_name, bytes }),
    ))
}

struct StagedFile {
    file_name: OsString,
    bytes: Vec<u8>,
}

pub(super) async fn run(
    task: &Task,
    target: &Target,
    paths: &SearchPaths,
    config: &Config,
) -> Result<TaskResult> {
    let module = &task.module;
    if installed::PROGRAM.is_none() {
        let cause = format!("`{module}` needs Python here, and Ansible is not installed");
        return Err(Error::module(cause, "put ansible on the PATH"));
    }
    let (mut request, content) = request(task, target)?;
    let host = target.task_host();
    let running = async {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let private = builder.prefix("winvoke-").tempdir()?;
        let file = |name| private.path().join(name);
        request["winvoke"]["result_file"] = as_text(&json!(file("result.json")));
        if let Some(content) = content {
            let source = file("files").join(content.file_name);
            std::fs::create_dir(file("files"))?;
            std::fs::write(&source, content.bytes)?;
            request["winvoke"]["args"]["src"] = as_text(&json!(source.to_string_lossy()));
        }
        std::fs::write(file("task.yml"), TASKS)?;
        std::fs::write(file("task.json"), request.to_string())?;
        let output = command::build(&host, config, paths, &folder(task), private.path())?
            .output()
            .await?;
        match std::fs::read(file("result.json")) {
            Ok(bytes) => Ok(serde_json::from_slice(&bytes)?),
            Err(_) => Err(io::Error::other(
                String::from_utf8_lossy(&output.stderr)
                    .chars()
                    .take(2000)
                    .collect::<String>(),
            )),
        }
    };
    let limit = task.timeout.unwrap_or_default().max(DEADLINE);
    let values: io::Result<Json> = tokio::time::timeout(limit, running)
        .await
        .unwrap_or_else(|elapsed| Err(elapsed.into()));
    values
        .map(without_own_warning)
        .map(result)
        .map_err(|error| Error::task(format!("Ansible could not run `{module}`: {error}"), ""))
}

/// Ansible warns about the form of our task, which is no concern of the user's.
fn without_own_warning(mut values: Json) -> Json {
    if let Some(warnings) = values.get_mut("warnings").and_then(Json::as_array_mut) {
        warnings.retain(|warning| {
            !warning
                .to_string()
                .contains("Using a template for task args")
        });
    }
    values
}
