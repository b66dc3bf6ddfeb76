//! `raw`: runs a command with as little as possible around it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, json};

use super::result;
use super::script::runner::{ScriptFile, command_result, run_file};
use crate::{Error, Options, Session, Task, TaskResult};

/// The UTF-16 units that, once encoded, still fit on a command line of cmd.exe beside the
/// statement with which a connection may set the code page.
const LONGEST_DIRECT: usize = 2820;
/// What no such statement may come before.
static MUST_BE_FIRST: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)\A(?:\s|#.*\n|<#(?s:.*?)#>)*(?:using\s|param\s*\(|\[(?:CmdletBinding|OutputType)|(?:begin|process|end)\s*\{)";
    Regex::new(pattern).expect("the pattern is valid")
});
/// Gives a script the exit code that its text would have as a PowerShell's command.
const EXIT_AS_A_COMMAND: &str = include_str!("script/exit.ps1");

pub(super) async fn run(session: &mut Session, task: &Task) -> Result<TaskResult, Error> {
    let command = Options::of(task).text("_raw_params");
    let command = command.filter(|text| !text.trim().is_empty());
    let command =
        command.ok_or_else(|| Error::task("raw has no command", "write it as free-form text"))?;

    let is_direct = session.runs_commands()
        && task.run_as.is_none()
        && !task.no_log
        && !MUST_BE_FIRST.is_match(&command)
        && command.encode_utf16().count() <= LONGEST_DIRECT;
    let mut result = if task.check_mode {
        result(json!({"skipped": true}))
    } else if is_direct {
        directly(session, task, &command).await?
    } else {
        in_the_worker(session, task, &command).await?
    };
    if !task.environment.is_empty() {
        result.add_warnings(["raw module does not support the environment keyword".to_owned()]);
    }
    Ok(result)
}

async fn directly(session: &mut Session, task: &Task, command: &str) -> Result<TaskResult, Error> {
    let mut output = session.run_command(command, task.timeout).await?;
    let values = output.values();
    let Some(code) = values.get("rc").and_then(|code| code.as_i64()) else {
        return Ok(output);
    };
    let stream = |name: &str| values[name].as_str().unwrap_or_default();
    let warnings = output.warnings().to_vec();
    output = command_result(code, stream("stdout"), stream("stderr"));
    output.add_warnings(warnings);
    Ok(output)
}

async fn in_the_worker(
    session: &mut Session,
    task: &Task,
    command: &str,
) -> Result<TaskResult, Error> {
    let ending = match session.runs_commands() {
        true => EXIT_AS_A_COMMAND,
        false => "",
    };
    let file = ScriptFile {
        name: "raw.ps1".into(),
        // Without the mark, Windows PowerShell would not read UTF-8.
        content: format!("\u{feff}{command}\n\n{ending}").into(),
    };
    let mut task = task.clone();
    task.environment.clear();
    let options = Map::from_iter([("formatted".into(), json!(true))]);
    run_file(session, &task, Some(&file), options).await
}
