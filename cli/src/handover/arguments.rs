//! The command's own flags, as Ansible takes them.

use std::ffi::{CString, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::process::Command;
use std::{fs, io, thread};

use winvoke_conventions::paths;
use winvoke_yaml::Vault;

use super::Handover;
use crate::engine_choice::TypedArgument;
use crate::failure::{Failure, Result};
use crate::vault::is_prompt;

const ONLY_OURS: [&str; 6] = [
    "coverage",
    "coverage-filter",
    "engine",
    "json",
    "junit",
    "no-log",
];
const VAULT_FLAGS: [&str; 3] = ["ask-vault-password", "vault-id", "vault-password-file"];

pub(super) fn pass_on(handover: &Handover, command: &mut Command, private: &Path) -> Result<()> {
    let config = handover.config;
    let is_once_only = |identity: &String| {
        let source = identity
            .split_once('@')
            .map_or(identity.as_str(), |(_, source)| source);
        is_prompt(identity) || source == "-" || is_pipe(source)
    };
    let is_spent = config.ask_vault_pass || config.vault_identities.iter().any(is_once_only);
    let lent = handover.vault.filter(|_| is_spent);
    if let Some(vault) = lent {
        let is_flag = |it: &&TypedArgument| {
            it.value.is_some()
                && it
                    .flag
                    .as_deref()
                    .is_some_and(|flag| VAULT_FLAGS.contains(&flag))
        };
        let typed = handover.typed.iter().filter(is_flag).count();
        let is_configured = config
            .vault_identities
            .iter()
            .rev()
            .skip(typed)
            .any(is_once_only);
        lend(vault, is_configured, command, private).map_err(|error| {
            Failure::error(format!(
                "Cannot pass the vault password on to Ansible: {error}"
            ))
            .hint("Use --engine ansible.")
        })?;
    }
    if handover.program == "ansible" {
        // Unlike Ansible, `run` takes the current folder for it.
        command.arg("--playbook-dir").arg(config.playbook_folder());
    }
    let mut positional = Vec::new();
    for TypedArgument { flag, value } in handover.typed {
        let text = value.as_deref().unwrap_or_default().to_string_lossy();
        match flag.as_deref() {
            Some("env") => {
                return Err(Failure::usage("Ansible has no flag like --env")
                    .hint("Use --engine native, or a playbook with `environment`."));
            }
            None | Some("inventory" | "extra-vars" | "limit")
                if handover.vault.is_some() && is_pipe(text.trim_start_matches('@')) =>
            {
                let cause =
                    format!("This needs Ansible, and winvoke has already read the pipe {text}");
                return Err(Failure::usage(cause).hint("Use --engine ansible, or a file."));
            }
            Some("no-log") => drop(command.env("ANSIBLE_NO_LOG", "true")),
            Some(name)
                if ONLY_OURS.contains(&name) || lent.is_some() && VAULT_FLAGS.contains(&name) => {}
            Some(name) => {
                let mut word = OsString::from(format!("--{name}"));
                word.extend(
                    value
                        .iter()
                        .flat_map(|value| ["=".as_ref(), value.as_os_str()]),
                );
                command.arg(word);
            }
            None => positional.extend(value),
        }
    }
    command.arg("--").args(positional);
    Ok(())
}

fn is_pipe(path: &str) -> bool {
    fs::metadata(paths::expand(path)).is_ok_and(|it| it.file_type().is_fifo())
}

/// So that nobody is asked twice. A named pipe keeps each password off the disk and out of the environment.
#[allow(unsafe_code, reason = "only mkfifo makes a named pipe")]
fn lend(
    vault: &Vault,
    replaces_setting: bool,
    command: &mut Command,
    private: &Path,
) -> io::Result<()> {
    let mut identities = Vec::new();
    for (index, (id, secret)) in vault.secrets().enumerate() {
        let pipe = private.join(format!("vault-{index}"));
        let name = CString::new(pipe.as_os_str().as_bytes())?;
        // SAFETY: it only reads the name.
        if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
            return Err(io::Error::last_os_error());
        }
        identities.push(format!("{id}@{}", pipe.display()));
        let secret = secret.to_vec();
        // Another reader would wait for ever.
        thread::spawn(move || fs::write(&pipe, secret).and_then(|()| fs::remove_file(pipe)));
    }
    // Tasks inherit a variable, and not a flag.
    match replaces_setting {
        true => command.env("ANSIBLE_VAULT_IDENTITY_LIST", identities.join(",")),
        false => command.args(
            identities
                .iter()
                .map(|identity| format!("--vault-id={identity}")),
        ),
    };
    command.env("ANSIBLE_ASK_VAULT_PASS", "false");
    Ok(())
}
