//! How the installed Ansible is started for one task.

use std::io;
use std::path::Path;
use std::process::Stdio;

use tokio::process::Command;
use winvoke_executor::SearchPaths;

use crate::config::Config;
use crate::installed::PROGRAM;

/// Settings of the whole run, by the start of their names. Ansible would apply them a second
/// time, ask for passwords, or keep the task's arguments.
const NOT_PASSED_ON: &str = "ASK_ BECOME CACHE_ CALLBACK CONNECTION_PASSWORD DEBUG ENABLE_TASK_DEBUGGER \
    INVENTORY KEEP_REMOTE LOAD_CALLBACK LOG_ RUN_TAGS SKIP_TAGS STDOUT_CALLBACK STRATEGY TASK_TIMEOUT \
    VAULT_ID VAULT_PASSWORD VERBOSITY";

/// Runs `task.yml` with the variables in `task.json`, both in `private`. Unlike a playbook, an
/// ad hoc command can be told the folder in which relative paths start.
pub(super) fn build(
    host: &str,
    config: &Config,
    paths: &SearchPaths,
    play_folder: &Path,
    private: &Path,
) -> io::Result<Command> {
    let mut command = Command::new(PROGRAM.as_ref().ok_or(io::ErrorKind::NotFound)?);
    for (name, _) in std::env::vars_os() {
        let setting = name.to_str().and_then(|name| name.strip_prefix("ANSIBLE_"));
        let mut starts = NOT_PASSED_ON.split_whitespace();
        if setting.is_some_and(|setting| starts.any(|start| setting.starts_with(start))) {
            command.env_remove(name);
        }
    }
    for (variable, folders) in [
        ("ANSIBLE_LIBRARY", &paths.modules),
        ("ANSIBLE_MODULE_UTILS", &paths.module_utils),
        ("ANSIBLE_COLLECTIONS_PATH", &paths.collections),
    ] {
        let list = std::env::join_paths(folders).map_err(io::Error::other)?;
        command.env(variable, list);
    }
    // Without a vars plugin, it leaves alone group_vars that it has no vault password for.
    let file = private.join("ansible.cfg");
    std::fs::write(&file, "[defaults]\nvars_plugins_enabled = ,\n")?;
    // `fetch` names a folder after the host.
    let inventory = private.join("hosts.json");
    std::fs::write(
        &inventory,
        serde_json::json!({"all": {"hosts": {host: null}}}).to_string(),
    )?;
    command
        .envs(config.for_python_modules())
        .env("ANSIBLE_CONFIG", file)
        .env_remove("ANSIBLE_VARS_ENABLED")
        .args(["all", "-m", "ansible.builtin.include_tasks", "-a"])
        .arg(serde_json::json!({"file": private.join("task.yml")}).to_string())
        .arg("-i")
        .arg(inventory)
        .args(["-c", "local", "-e"])
        .arg(format!("@{}", private.join("task.json").display()))
        .arg("--playbook-dir")
        .arg(play_folder)
        .stdin(Stdio::null())
        .kill_on_drop(true);
    Ok(command)
}
