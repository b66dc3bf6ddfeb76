//! Finds Ansible's own program, which a link or a script of the same name may hide.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use regex::bytes::Regex;
use winvoke_controller::installed;

use crate::failure::{Failure, Result};

/// Counts the winvokes that have led to this one. A task may start another, but not without end.
const DEPTH: &str = "WINVOKE_HANDOVERS";
const MOST_DEPTH: u32 = 8;
const SCRIPT_LIMIT: u64 = 64 * 1024;

static CALLS_WINVOKE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"winvoke(-playbook|['"]? +(play|run))['"\s]"#).expect("the pattern is valid")
});

pub(super) fn find(name: &str) -> Option<PathBuf> {
    installed::programs(name).find(|program| !is_winvoke(program))
}

pub(super) fn command(name: &str) -> Result<Command> {
    let program = find(name).ok_or_else(|| {
        Failure::error(format!(
            "Ansible is not installed: there is no {name} on the PATH"
        ))
        .hint("Install ansible-core, or use --engine native.")
    })?;
    let depth = env::var(DEPTH)
        .ok()
        .and_then(|it| it.parse().ok())
        .unwrap_or(0);
    if depth >= MOST_DEPTH {
        return Err(
            Failure::error(format!("{} leads back to winvoke", program.display()))
                .hint("Put Ansible's own program before it on the PATH."),
        );
    }
    let mut command = Command::new(program);
    command.env(DEPTH, (depth + 1).to_string());
    Ok(command)
}

/// As a link, a copy, or a script that calls it.
fn is_winvoke(program: &Path) -> bool {
    let real = program.canonicalize().unwrap_or_default();
    let own = env::current_exe().unwrap_or_default();
    let size = |path: &Path| path.metadata().map(|it| it.len()).ok();
    let is_copy_of =
        |ours: PathBuf| size(&ours) == size(&real) && fs::read(ours).ok() == fs::read(&real).ok();
    let mut start = Vec::new();
    fs::File::open(&real)
        .and_then(|file| file.take(SCRIPT_LIMIT).read_to_end(&mut start))
        .ok();
    real.file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with("winvoke"))
        || start.starts_with(b"#!") && CALLS_WINVOKE.is_match(&start)
        || [own.with_file_name("winvoke-playbook"), own]
            .into_iter()
            .any(is_copy_of)
}
