//! The options of the `sudo` method.

use serde_json::{Value, json};

use super::Become;
use crate::Error;

const DEFAULT_FLAGS: &str = "-H -S -n";
/// sudo reads no more than this.
const LONGEST_PASSWORD: usize = 1023;
/// The rest of a word after one of these short options is that option's value.
const OPTIONS_WITH_VALUE: &str = "aCcDghpRrTtUu";

pub(super) fn options(run_as: &Become) -> Result<Value, Error> {
    let password = run_as.given_password();
    if password
        .is_some_and(|text| text.len() > LONGEST_PASSWORD || text.contains(['\n', '\r', '\0']))
    {
        return Err(Error::task(
            format!("a sudo password must be one line of at most {LONGEST_PASSWORD} bytes"),
            "remove the line break; in YAML, write `|-` rather than `|`",
        ));
    }
    let user = run_as.user.as_deref().unwrap_or("root");
    let command = command(run_as, password.is_some())?;
    let mut texts = command.iter().chain(&run_as.user).chain(&run_as.directory);
    if texts.any(|text| text.contains('\0')) {
        return Err(Error::task(
            "the user, flags, program or folder for sudo holds a NUL character",
            "remove it",
        ));
    }
    Ok(json!({
        "method": "sudo",
        "user": user,
        "password": password,
        "command": command,
        "directory": run_as.directory,
        "allow_same_user": run_as.allow_same_user,
    }))
}

/// The program and its flags. The host adds the prompt, the user and what to run.
fn command(run_as: &Become, has_password: bool) -> Result<Vec<String>, Error> {
    let mut command = words("become_exe", run_as.executable.as_deref().unwrap_or(""))?;
    if command.is_empty() {
        command.push("sudo".into());
    }
    let mut flags = words(
        "become_flags",
        run_as.flags.as_deref().unwrap_or(DEFAULT_FLAGS),
    )?;
    if has_password {
        flags = flags
            .into_iter()
            .filter_map(without_non_interactive)
            .collect();
    }
    let chooses_input = |flag: &String| {
        matches!(flag.as_str(), "--stdin" | "--askpass") || switches(flag).contains(['S', 'A'])
    };
    // Otherwise sudo would ask on a terminal that nobody watches.
    if !flags.iter().any(chooses_input) {
        command.push("-S".into());
    }
    command.extend(flags);
    Ok(command)
}

fn words(setting: &str, text: &str) -> Result<Vec<String>, Error> {
    shlex::split(text).ok_or_else(|| {
        Error::task(
            format!("{setting} has an unclosed quote or ends in a backslash"),
            "write it as you would in sh",
        )
    })
}

/// The letters of a word such as `-HSn` that are options without a value.
fn switches(flag: &str) -> &str {
    let letters = flag.strip_prefix('-').unwrap_or("");
    let ends = |letter| letter == '-' || OPTIONS_WITH_VALUE.contains(letter);
    letters.split(ends).next().unwrap_or("")
}

/// `-n` forbids sudo to ask for the password.
fn without_non_interactive(flag: String) -> Option<String> {
    let switches = switches(&flag);
    if !switches.contains('n') {
        return (flag != "--non-interactive").then_some(flag);
    }
    let others = switches.replace('n', "") + &flag[1 + switches.len()..];
    (!others.is_empty()).then(|| format!("-{others}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BecomeMethod;

    fn sudo(flags: Option<&str>, password: &str) -> Become {
        let mut run_as = Become::new(BecomeMethod::Sudo, "app");
        run_as.flags = flags.map(Into::into);
        run_as.password = Some(password.into());
        run_as
    }

    #[test]
    fn sudo_may_ask_only_if_there_is_a_password() {
        let cases = [
            (None, "", json!(["sudo", "-H", "-S", "-n"])),
            (None, "x", json!(["sudo", "-H", "-S"])),
            (Some(""), "", json!(["sudo", "-S"])),
            (Some("-HSn --non-interactive"), "x", json!(["sudo", "-HS"])),
            (Some("-ngnoSh"), "x", json!(["sudo", "-S", "-gnoSh"])),
            (
                Some("--login -g 'an b'"),
                "x",
                json!(["sudo", "-S", "--login", "-g", "an b"]),
            ),
            (Some("-A"), "", json!(["sudo", "-A"])),
        ];
        for (flags, password, command) in cases {
            assert_eq!(options(&sudo(flags, password)).unwrap()["command"], command);
        }
    }

    #[test]
    fn what_sudo_would_read_in_part_is_refused_without_being_quoted() {
        for password in ["hush\nhush", "hush\r", "hush\0", &"hush".repeat(256)] {
            let error = options(&sudo(None, password)).unwrap_err();
            assert!(!format!("{error:?}").contains("hush"), "{error:?}");
        }
        let error = options(&sudo(Some("-g 'open"), "")).unwrap_err();
        assert!(
            error
                .to_string()
                .starts_with("become_flags has an unclosed")
        );
    }
}
