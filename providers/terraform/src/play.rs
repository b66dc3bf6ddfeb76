//! Runs `winvoke wait` and `winvoke play` for one host.

use std::path::Path;
use std::process::{Output, Stdio};
use std::time::Duration;
use std::{fs, io};

use serde_json::Value;
use tokio::process::Command;
use tokio::time::{Instant, timeout};
use winvoke_provider_client::{Result, ServeSettings, State};

/// How long winvoke gets to close its hosts, once it is told to stop.
const WIND_DOWN: Duration = Duration::from_secs(30);
const ERROR_CHARACTERS: usize = 8000;

pub(crate) fn text<'a>(state: &'a State, name: &str) -> &'a str {
    state.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn entries<'a>(state: &'a State, name: &str) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    let entries = state
        .get(name)
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    entries.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
}

/// The host's counts of the recap. An error holds none of the secrets.
pub(crate) async fn run(settings: &ServeSettings, state: &State, limit: Duration) -> Result<Value> {
    let passwords = entries(state, "host_vars").filter(|(name, _)| name.contains("pass"));
    let secrets = entries(state, "secret_vars").chain(passwords);
    // A result that is no plain text is shown as JSON.
    let mut secrets = Vec::from_iter(secrets.flat_map(|(_, secret)| {
        let json = Value::from(secret).to_string();
        [secret.to_owned(), json[1..json.len() - 1].to_owned()]
    }));
    secrets.retain(|secret| !secret.is_empty());
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    attempt(settings, state, limit).await.map_err(|error| {
        let masked = secrets
            .iter()
            .fold(error, |text, secret| text.replace(secret, "********"));
        format!("{masked:.ERROR_CHARACTERS$}")
    })
}

async fn attempt(settings: &ServeSettings, state: &State, limit: Duration) -> Result<Value> {
    let (started, host, playbook) = (Instant::now(), text(state, "host"), text(state, "playbook"));
    let folder =
        write_files(state).map_err(|error| format!("Cannot write a temporary file: {error}"))?;
    let command = |subcommand| {
        let mut command = Command::from(settings.command(subcommand));
        command.arg("-i").arg(folder.path().join("hosts.yml"));
        command.arg(format!("-e@{}", folder.path().join("vars.yml").display()));
        command.arg(format!("--limit={host}"));
        command
    };
    // A mistake in the playbook shows now, and not after the wait.
    finish(
        command("play").args(["--syntax-check", "--", playbook]),
        limit,
    )
    .await?;

    let mut wait = command("wait");
    wait.args([
        "all",
        &format!("--timeout={}", limit.as_secs().clamp(1, u32::MAX.into())),
    ]);
    wait.args(
        Path::new(playbook)
            .parent()
            .map(|it| format!("--playbook-dir={}", Path::new(".").join(it).display())),
    );
    finish(&mut wait, limit.saturating_add(WIND_DOWN)).await?;

    let output = finish(
        command("play").args(["--json", "--", playbook]),
        limit.saturating_sub(started.elapsed()),
    )
    .await?;
    let recap = events(&output).find(|event| event["event"] == "recap");
    recap.and_then(|recap| recap["hosts"].get(host).cloned()).ok_or_else(|| {
        format!("No task of {playbook} ran on {host}. Write `hosts: all`, or name the play's group in `groups`.")
    })
}

/// Variables travel in private files, and never on a command line.
fn write_files(state: &State) -> io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("winvoke-").tempdir()?;
    let mapping = |names: &[&str]| {
        let all = names.iter().flat_map(|name| entries(state, name));
        let all = all.map(|(name, value)| format!("{}: !unsafe {}, ", quoted(name), quoted(value)));
        format!("{{{}}}", String::from_iter(all))
    };
    let host = quoted(text(state, "host"));
    let groups = state
        .get("groups")
        .and_then(Value::as_array)
        .into_iter()
        .flatten();
    let groups = groups
        .filter_map(Value::as_str)
        .map(|group| format!("{}: {{hosts: {{{host}: }}}}, ", quoted(group)));
    let inventory = format!(
        "all: {{hosts: {{{host}: {}}}, children: {{{}}}}}\n",
        mapping(&["host_vars"]),
        String::from_iter(groups)
    );
    fs::write(folder.path().join("hosts.yml"), inventory)?;
    fs::write(
        folder.path().join("vars.yml"),
        mapping(&["extra_vars", "secret_vars"]),
    )?;
    Ok(folder)
}

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|it| match it.is_ascii_alphanumeric() {
        true => it.to_string(),
        false => format!("\\U{:08x}", u32::from(it)),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

async fn finish(command: &mut Command, limit: Duration) -> Result<Output> {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let child = command.kill_on_drop(true).spawn();
    let child = child.map_err(|error| format!("Cannot start winvoke: {error}"))?;
    let process = child.id();
    let mut ending = std::pin::pin!(child.wait_with_output());
    let Ok(output) = timeout(limit, &mut ending).await else {
        if ask_to_stop(process) {
            let _ = timeout(WIND_DOWN, ending).await;
        }
        return Err(
            "It did not end in time, and was stopped. Raise `create` in `timeouts`.".into(),
        );
    };
    let output = output.map_err(|error| format!("Cannot read winvoke's output: {error}"))?;
    if output.status.success() {
        return Ok(output);
    }
    Err(causes(&output) + &String::from_utf8_lossy(&output.stderr))
}

fn events(output: &Output) -> impl Iterator<Item = Value> {
    let events = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    events.map_while(|event| event.ok())
}

/// The errors and failed tasks, last first, as earlier ones were rescued. Without any, what was printed.
fn causes(output: &Output) -> String {
    let (mut causes, mut task) = (Vec::new(), Value::Null);
    let shown = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    for event in events(output) {
        let failed = event["status"] == "failed" || event["status"] == "unreachable";
        if event["event"] == "task" {
            task = event;
        } else if event["event"] == "error" {
            causes.push(format!("{}\n", shown(&event["msg"])));
        } else if failed && event["ignored"] != true {
            let [file, line, name] = ["file", "line", "name"].map(|key| shown(&task[key]));
            let result = &event["result"];
            let cause = shown(result.get("msg").unwrap_or(result));
            causes.push(format!("{file}:{line}: {name}: {cause}\n"));
        }
    }
    match causes.is_empty() {
        true => String::from_utf8_lossy(&output.stdout).into_owned(),
        false => String::from_iter(causes.into_iter().rev()),
    }
}

#[cfg(unix)]
fn ask_to_stop(process: Option<u32>) -> bool {
    use rustix::process::{Pid, Signal, kill_process};
    let process = process.and_then(|id| Pid::from_raw(id.try_into().ok()?));
    process.is_some_and(|process| kill_process(process, Signal::TERM).is_ok())
}

#[cfg(not(unix))]
fn ask_to_stop(_: Option<u32>) -> bool {
    false
}
