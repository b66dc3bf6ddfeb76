//! `command`, `shell` and `raw` on the controller.

use std::path::Path;
use std::process::{Output, Stdio};

use jiff::ZonedDateTime;
use serde_json::{Value as Json, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use winvoke_conventions::names::FREE_FORM;
use winvoke_conventions::paths::expand_text;
use winvoke_executor::{Error, Options, Task, TaskResult};

use super::arguments::{folder, result, texts};

type Result<T> = std::result::Result<T, Error>;

const OPTIONS: [&str; 11] = [
    FREE_FORM,
    "cmd",
    "argv",
    "chdir",
    "creates",
    "removes",
    "executable",
    "stdin",
    "stdin_add_newline",
    "strip_empty_ends",
    "expand_argument_vars",
];

pub(super) async fn raw(task: &Task, shell: &str) -> Result<TaskResult> {
    if task.check_mode {
        return Ok(result(json!({"skipped": true})));
    }
    let mut command = Command::new(shell);
    let line = Options::of(task).text(FREE_FORM).unwrap_or_default();
    command.args(["-c", &line]).current_dir(folder(task));
    let output = finish(command, "").await.map_err(|error| {
        Error::task(
            format!("cannot start {shell}: {error}"),
            "check `executable`",
        )
    })?;
    let mut values = json!({
        "changed": true,
        "rc": exit_code(output.status),
        "stdout": String::from_utf8_lossy(&output.stdout),
        "stderr": String::from_utf8_lossy(&output.stderr),
    });
    if !output.status.success() {
        values["msg"] = json!("non-zero return code");
    }
    let mut result = result(values);
    if !task.environment.is_empty() {
        result.add_warnings(["raw module does not support the environment keyword".to_owned()]);
    }
    Ok(result)
}

/// `shell` is for the module of that name.
pub(super) async fn run(task: &Task, shell: Option<&str>) -> Result<TaskResult> {
    let options = Options::of(task);
    if let Some(name) = options.unknown(&OPTIONS).first() {
        let cause = format!(
            "Unsupported parameters for ({}) module: {name}",
            task.module
        );
        return Ok(TaskResult::failure(cause));
    }
    let expand = |text: &str| expand_text(text, &task.environment);
    let line = options.text(FREE_FORM).or(options.text("cmd"));
    let (shown, mut argv) = match (line, options.get("argv")) {
        (Some(line), None) if let Some(shell) = shell => {
            (json!(line), vec![shell.into(), "-c".into(), line])
        }
        (Some(line), None) => {
            // `#` starts no comment here.
            let words = shlex::split(&line.replace('#', "\0")).ok_or_else(|| {
                Error::task("the command has an unclosed quote", "close it, or use argv")
            })?;
            let words = Vec::from_iter(words.iter().map(|word| word.replace('\0', "#")));
            (json!(words), words)
        }
        (None, Some(argv)) => (json!(texts(argv)), texts(argv)),
        _ => (Json::Null, Vec::new()),
    };
    if argv.is_empty() {
        return Ok(result(
            json!({"failed": true, "rc": 256, "msg": "no command given, or both a command and argv"}),
        ));
    }
    if shell.is_none() && options.flag("expand_argument_vars")?.unwrap_or(true) {
        argv = argv.iter().map(|word| expand(word)).collect();
    }
    let folder = folder(task).join(expand(&options.text("chdir").unwrap_or_default()));
    let mut values = json!({"changed": false, "cmd": shown, "rc": 0, "stdout": "", "stderr": "", "start": null, "end": null, "delta": null});
    if let Some(reason) = reason_not_to_run(options, &folder, &expand) {
        let verb = if task.check_mode { "Would" } else { "Did" };
        values["msg"] = json!(format!(
            "{verb} not run command since '{}' {}",
            reason.0, reason.1
        ));
        values["stdout"] = json!(format!("skipped, since {} {}", reason.0, reason.1));
        return Ok(result(values));
    }
    if task.check_mode {
        let is_guarded = options.get("creates").or(options.get("removes")).is_some();
        values["msg"] = json!("Command would have run if not in check mode");
        values[if is_guarded { "changed" } else { "skipped" }] = json!(true);
        return Ok(result(values));
    }
    let mut command = Command::new(&argv[0]);
    command
        .args(&argv[1..])
        .current_dir(folder)
        .envs(task.environment.clone());
    execute(options, command, values).await
}

fn reason_not_to_run(
    options: Options<'_>,
    folder: &Path,
    expand: &dyn Fn(&str) -> String,
) -> Option<(String, &'static str)> {
    for (option, stops_if, words) in [
        ("creates", true, "exists"),
        ("removes", false, "does not exist"),
    ] {
        let Some(pattern) = options.text(option).map(|pattern| expand(&pattern)) else {
            continue;
        };
        let full = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(&pattern);
        let exists =
            glob::glob(&full.to_string_lossy()).is_ok_and(|mut paths| paths.next().is_some());
        if exists == stops_if {
            return Some((pattern, words));
        }
    }
    None
}

async fn execute(options: Options<'_>, command: Command, mut values: Json) -> Result<TaskResult> {
    let ending = if options.flag("stdin_add_newline")?.unwrap_or(true) {
        "\n"
    } else {
        ""
    };
    let input = options
        .text("stdin")
        .map(|text| text + ending)
        .unwrap_or_default();
    let start = ZonedDateTime::now();
    let output = match finish(command, &input).await {
        Ok(output) => output,
        Err(error) => {
            values["rc"] = json!(error.raw_os_error().unwrap_or(1));
            values["msg"] = json!("Error executing command.");
            return Ok(result(values));
        }
    };
    let (end, strips) = (
        ZonedDateTime::now(),
        options.flag("strip_empty_ends")?.unwrap_or(true),
    );
    for (name, bytes) in [("stdout", &output.stdout), ("stderr", &output.stderr)] {
        let text = String::from_utf8_lossy(bytes);
        values[name] = json!(if strips {
            text.trim_end_matches(['\r', '\n'])
        } else {
            &text
        });
    }
    let took = end.duration_since(&start);
    values["delta"] = json!(format!(
        "{}:{:02}:{:02}.{:06}",
        took.as_hours(),
        took.as_mins() % 60,
        took.as_secs() % 60,
        took.subsec_micros()
    ));
    for (name, moment) in [("start", start), ("end", end)] {
        values[name] = json!(moment.strftime("%Y-%m-%d %H:%M:%S%.6f").to_string());
    }
    values["changed"] = json!(true);
    values["rc"] = json!(exit_code(output.status));
    values["msg"] = json!(if output.status.success() {
        ""
    } else {
        "The command exited with a non-zero return code."
    });
    Ok(result(values))
}

async fn finish(mut command: Command, input: &str) -> std::io::Result<Output> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let stdin = child.stdin.take();
    // The program need not read its input.
    let feeding = async { stdin?.write_all(input.as_bytes()).await.ok() };
    tokio::join!(feeding, child.wait_with_output()).1
}

/// A signal's number, negated, if that ended the program.
fn exit_code(status: std::process::ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return -signal;
    }
    status.code().unwrap_or(-1)
}
