//! ssh's command line, and the line that the host's default shell runs.

use std::path::Path;

use super::SshSettings;
use crate::{Error, ErrorKind};

const FLAGS_WITH_VALUE: &str = "BbcDEeFIiJLlmOoPpQRSWw";
/// These would add a terminal, share the connection, hide failures, or cut off the program's pipes.
const DROPPED_FLAGS: &str = "tMqynfN";
/// cmd.exe's limit.
const LINE_LIMIT: usize = 8191;

/// Everything before the host's name. Of two `-o` options, ssh takes the first.
pub(crate) fn options(
    settings: &SshSettings,
    log: &Path,
    agent: Option<&Path>,
) -> Result<Vec<String>, Error> {
    let batch = if settings.password.is_some() {
        "no"
    } else {
        "yes"
    };
    let mut fixed = vec![
        // This level records the logon and the orderly end.
        "LogLevel=VERBOSE".to_owned(),
        "RemoteCommand=none".to_owned(),
        "NumberOfPasswordPrompts=1".to_owned(),
        format!("BatchMode={batch}"),
    ];
    if let Some(socket) = agent {
        fixed.push(format!("IdentityAgent={}", quoted_path(socket)));
        fixed.push("IdentitiesOnly=no".to_owned());
    }

    let mut chosen = Vec::new();
    if !settings.host_key_checking {
        chosen.push("StrictHostKeyChecking=no".to_owned());
    }
    chosen.extend(settings.port.map(|port| format!("Port={port}")));
    if let (Some(file), None) = (&settings.private_key_file, agent) {
        chosen.push(format!("IdentityFile={}", quoted_path(file)));
    }
    if let Some(library) = &settings.pkcs11_provider {
        chosen.push(format!("PKCS11Provider={}", quoted(library)));
        chosen.push("PreferredAuthentications=publickey".to_owned());
    }
    if settings.retries > 0 {
        chosen.push(format!(
            "ConnectionAttempts={}",
            settings.retries.saturating_add(1)
        ));
    }
    let seconds = settings
        .connect_timeout
        .as_secs_f64()
        .ceil()
        .clamp(1.0, 86400.0);
    chosen.push(format!("ConnectTimeout={seconds}"));
    let keep_alive = vec![
        format!("ServerAliveInterval={seconds}"),
        "ServerAliveCountMax=3".to_owned(),
    ];

    let as_flags = |options: Vec<String>| options.into_iter().flat_map(|it| ["-o".to_owned(), it]);
    let mut words: Vec<_> = as_flags(fixed).collect();
    words.extend(usable(&settings.leading_args)?);
    words.extend(as_flags(chosen));
    words.extend(
        settings
            .user
            .iter()
            .flat_map(|user| ["-l".to_owned(), user.clone()]),
    );
    words.extend(usable(&settings.trailing_args)?);
    words.extend(as_flags(keep_alive));
    // Of these flags ssh takes the last, and they win over every `-o`.
    words.extend(["-T", "-S", "none", "-E", &log.to_string_lossy(), "--"].map(str::to_owned));
    Ok(words)
}

/// The user's arguments without [`DROPPED_FLAGS`]. ssh would take a stray word for the host.
pub(super) fn usable(arguments: &[String]) -> Result<Vec<String>, Error> {
    let invalid = |problem: &str| {
        Error::new(
            ErrorKind::Settings,
            format!("the arguments for ssh {problem}"),
            "check the quotes in ansible_ssh_args, ansible_ssh_common_args and ansible_ssh_extra_args",
        )
    };
    let mut kept = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let letters = word
            .strip_prefix('-')
            .filter(|letters| !letters.is_empty() && !letters.starts_with('-'))
            .ok_or_else(|| invalid("hold a word that belongs to no option"))?;
        let value_flag = letters.find(|letter| FLAGS_WITH_VALUE.contains(letter));
        let (switches, rest) = letters.split_at(value_flag.unwrap_or(letters.len()));
        let switches = switches.replace(|letter| DROPPED_FLAGS.contains(letter), "");
        if !(switches.is_empty() && rest.is_empty()) {
            kept.push(format!("-{switches}{rest}"));
        }
        if rest.len() == 1 {
            let value = words.next();
            kept.push(
                value
                    .ok_or_else(|| invalid(&format!("end without a value for -{rest}")))?
                    .clone(),
            );
        }
    }
    Ok(kept)
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
}

fn quoted_path(path: &Path) -> String {
    quoted(&path.to_string_lossy().replace('%', "%%"))
}

/// PowerShell as the default shell would turn any exit code into 1. cmd reads no second line, sh
/// leaves at the second, and only PowerShell gets to the third.
pub(super) const KEEP_EXIT_CODE: &str = "\n${winvoke-exit}\nInvoke-Expression 'if ($null -eq $LASTEXITCODE) { exit 1 }; exit $LASTEXITCODE'";

/// A line that cmd, PowerShell and sh all read alike.
pub(super) fn launch_line(interpreter: &str, script: &str) -> Result<String, Error> {
    let arguments = winvoke_shell::launch_args(script).join(" ");
    let line = format!("{} {arguments}", program_word(interpreter)?);
    if line.len() > LINE_LIMIT {
        return Err(Error::new(
            ErrorKind::Settings,
            format!("the line that starts PowerShell is longer than {LINE_LIMIT} characters"),
            "shorten ansible_pwsh_interpreter",
        ));
    }
    Ok(line)
}

/// PowerShell takes a word that starts with a quote for a string, so the quotes go inside it:
/// `C:\Program" "Files\pwsh.exe`.
pub(super) fn program_word(interpreter: &str) -> Result<String, Error> {
    let mut word = String::new();
    let mut in_quotes = false;
    for character in interpreter.chars() {
        let needs_quotes = !(character.is_alphanumeric() || r"\/:._-~+".contains(character));
        let opens = needs_quotes && !in_quotes;
        if (needs_quotes && !" ()&',;=#@[]{}^".contains(character))
            || (opens && (word.is_empty() || word.ends_with('\\')))
        {
            return Err(Error::new(
                ErrorKind::Settings,
                format!(
                    "ansible_pwsh_interpreter has a {character:?} that not every default shell would read as text"
                ),
                "give a plainer path without quotes, or put its folder on the host's PATH",
            ));
        }
        if needs_quotes != in_quotes {
            word.push('"');
        }
        in_quotes = needs_quotes;
        word.push(character);
    }
    if in_quotes {
        word.push('"');
    }
    Ok(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn harmful_flags_go_and_values_stay() {
        let kept = usable(&words("-tt -Cqn -i -t -qoUser=tq -4tp 22")).unwrap();
        assert_eq!(kept, words("-C -i -t -oUser=tq -4p 22"));
        for line in ["other-host", "-o", "-- x", "-o A=b c", "-"] {
            assert!(usable(&words(line)).is_err(), "{line}");
        }
    }

    #[test]
    fn a_program_is_quoted_from_within() {
        let word = program_word(r"C:\Program Files (x86)\pwsh.exe").unwrap();
        assert_eq!(word, r#"C:\Program" "Files" ("x86")"\pwsh.exe"#);
        for path in [
            "$HOME/pwsh",
            "a%b%",
            "a`b",
            "a\"b",
            "a\nb",
            " pwsh",
            r"C:\(a)\b",
        ] {
            assert!(program_word(path).is_err(), "{path}");
        }
    }
}
