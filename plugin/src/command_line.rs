//! The command lines that Ansible sends to a Windows host.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde::Serialize;
use winvoke_conventions::pattern;

/// A PowerShell string in single quotes, or a word that needs none.
const WORD: &str = r"('(?:[^'‘’‚‛]|''|‘‘|’’|‚‚|‛‛)*'|[\w\-\\.\[\]/~!%^:]+)";

static ENCODED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:cd (?<folder>.+?) (?:&&|;) )?(?<program>[^\n]+?) -NoProfile -NonInteractive (?:-ExecutionPolicy Unrestricted )?-EncodedCommand '?(?<script>[A-Za-z0-9+/=]+)'?$",
    )
});
static MAKE_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    whole_script(&format!(
        r"\$tmp_path = \[System.Environment\]::ExpandEnvironmentVariables\({WORD}\)\s+\$tmp = New-Item -Type Directory -Path \$tmp_path -Name {WORD}\s+Write-Output -InputObject \$tmp.FullName"
    ))
});
static REMOVE: LazyLock<Regex> =
    LazyLock::new(|| whole_script(&format!("Remove-Item {WORD} -Force -Recurse;?")));

/// Allows what some releases put around a script: strict mode, an encoding, and an exit code.
fn whole_script(core: &str) -> Regex {
    pattern(&format!(
        r"\A\s*(?:Set-StrictMode .*\s+)?(?:try \{{ \[Console\]::OutputEncoding .*\s+)?{core}\s*(?:If \(-not \$\?\) .*\s*)?\z"
    ))
}

/// A line that starts PowerShell with an encoded script.
pub(crate) struct EncodedCommand<'a> {
    pub(crate) folder: Option<&'a str>,
    program: &'a str,
    script: &'a str,
}

/// What Ansible does around a task's files. `chores.ps1` does it in the warm worker.
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "chore", rename_all = "snake_case")]
pub(crate) enum Chore {
    MakeFolder { parent: String, name: String },
    Remove { path: String },
    ExpandHome { path: String },
}

impl<'a> EncodedCommand<'a> {
    pub(crate) fn read(line: &'a str) -> Option<Self> {
        let found = ENCODED.captures(line)?;
        let part = |name| found.name(name).map(|part| part.as_str());
        Some(Self {
            folder: part("folder"),
            program: part("program")?,
            script: part("script")?,
        })
    }

    /// `None` unless the line does nothing but run it in the default PowerShell.
    pub(crate) fn plain_script(&self) -> Option<String> {
        if self.folder.is_some() || !self.program.eq_ignore_ascii_case("powershell") {
            return None;
        }
        let bytes = BASE64_STANDARD.decode(self.script).ok()?;
        let (units, []) = bytes.as_chunks() else {
            return None;
        };
        String::from_utf16(&Vec::from_iter(
            units.iter().copied().map(u16::from_le_bytes),
        ))
        .ok()
    }
}

impl Chore {
    pub(crate) fn of_script(script: &str) -> Option<Self> {
        if let Some(found) = MAKE_FOLDER.captures(script) {
            return Some(Self::MakeFolder {
                parent: unquoted(&found[1]),
                name: unquoted(&found[2]),
            });
        }
        let path = unquoted(&REMOVE.captures(script)?[1]);
        // The script would take these for wildcards.
        (!path.contains(['*', '?', '['])).then_some(Self::Remove { path })
    }
}

fn unquoted(word: &str) -> String {
    let Some(inside) = word
        .strip_prefix('\'')
        .and_then(|rest| rest.strip_suffix('\''))
    else {
        return word.to_owned();
    };
    let single =
        |text: String, quote: char| text.replace(&format!("{quote}{quote}"), &quote.to_string());
    "'‘’‚‛".chars().fold(inside.to_owned(), single)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use winvoke_shell::{PowerShell, Shell};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_quoted_path_comes_back_and_never_as_code(path in "[a-c '‘’\\\\;$é-]{1,20}") {
            let script = format!("Remove-Item {} -Force -Recurse", PowerShell.quote(&path).unwrap());
            prop_assert_eq!(Chore::of_script(&script), Some(Chore::Remove { path }));
            prop_assert_eq!(Chore::of_script(&format!("{script}; Stop-Computer")), None);
        }

        #[test]
        fn an_encoded_script_comes_back(script in "\\PC{1,40}") {
            let bytes = Vec::from_iter(script.encode_utf16().flat_map(u16::to_le_bytes));
            let flags = format!("-NoProfile -NonInteractive -EncodedCommand {}", BASE64_STANDARD.encode(bytes));
            let plain = |start: &str| EncodedCommand::read(&format!("{start} {flags}")).unwrap().plain_script();
            prop_assert_eq!(plain("PowerShell"), Some(script));
            prop_assert_eq!([plain("pwsh"), plain("cd x && powershell"), plain("a; powershell")], [None, None, None]);
        }
    }
}
