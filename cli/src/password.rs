//! A password, from a prompt, a file or a program.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{Command, Stdio};

use secrecy::SecretString;
use winvoke_controller::Config;
use winvoke_conventions::text::{self, DecodedText, MIB, ReadError};
use winvoke_inventory::BecomeKeywords;

use crate::failure::{Failure, Result};

/// Asks for the passwords of the connection and of become, or reads them, where `config` says so.
pub(crate) fn obtain_all(config: &mut Config) -> Result<()> {
    let prompt = config.ask_pass.then_some("Connection password: ");
    config.password = obtain(
        prompt,
        "--connection-password-file",
        config.password_file.as_deref(),
    )?;

    let typed = config
        .password
        .clone()
        .filter(|_| config.ask_pass && config.become_ask_pass);
    let prompt = config.become_ask_pass.then_some(match typed {
        Some(_) => "BECOME password[defaults to the connection password]: ",
        None => "BECOME password: ",
    });
    let mut keywords = BecomeKeywords::default();
    keywords.options.password = obtain(
        prompt,
        "--become-password-file",
        config.become_password_file.as_deref(),
    )?
    .or(typed);
    config.override_become(&keywords);
    Ok(())
}

fn obtain(
    prompt: Option<&str>,
    file_flag: &str,
    file: Option<&Path>,
) -> Result<Option<SecretString>> {
    let password = match (prompt, file) {
        (Some(prompt), _) => ask(prompt, file_flag)?,
        (None, Some(file)) => from_file(file)?,
        (None, None) => return Ok(None),
    };
    Ok((!password.is_empty()).then(|| password.into()))
}

pub(crate) fn ask(prompt: &str, file_flag: &str) -> Result<String> {
    rpassword::prompt_password(prompt)
        .or_else(|error| {
            // Without a terminal, Ansible reads the answer from stdin.
            let mut line = String::new();
            if io::stdin().is_terminal() || io::stdin().read_line(&mut line)? == 0 {
                return Err(error);
            }
            Ok(without_line_end(&line))
        })
        .map_err(|error| {
            Failure::error(format!("Cannot ask for the password: {error}"))
                .hint(format!("Without a terminal, use {file_flag}."))
        })
}

fn from_file(path: &Path) -> Result<String> {
    let read = || {
        let line = |bytes: Vec<u8>| {
            text::decode(&bytes)
                .intact()
                .map(|text| without_line_end(&text))
        };
        let password = if path == Path::new("-") {
            line(text::read_bytes(io::stdin(), MIB)?)?
        } else if is_program(path) {
            line(run_program(path, &[])?)?
        } else {
            text::read(path, MIB)
                .and_then(DecodedText::intact)?
                .trim()
                .to_owned()
        };
        match password.is_empty() {
            true => Err(ReadError::from(io::Error::other("it is empty"))),
            false => Ok(password),
        }
    };
    read().map_err(|error| {
        Failure::error(format!(
            "Cannot read the password from {}: {error}",
            path.display()
        ))
        .hint("Name a file that holds the password, or an executable file that prints it.")
    })
}

/// It has no deadline, since it may ask the user.
pub(crate) fn run_program(path: &Path, args: &[&str]) -> io::Result<Vec<u8>> {
    let mut program = Command::new(std::path::absolute(path)?);
    let output = program
        .args(args)
        .stdin(Stdio::inherit())
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err(io::Error::other(format!(
            "the program ended with {}",
            output.status
        )));
    }
    Ok(output.stdout)
}

fn without_line_end(text: &str) -> String {
    text.trim_end_matches(['\r', '\n']).to_owned()
}

#[cfg(unix)]
pub(crate) fn is_program(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
pub(crate) fn is_program(_: &Path) -> bool {
    false
}
