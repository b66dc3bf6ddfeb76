//! What commands print and exit with, as text for a snapshot.

use std::process::Command;

use crate::{Run, tools};

/// Runs each line in `fixtures/commands`. A line is `winvoke`'s arguments, after any `NAME=VALUE`.
pub fn transcript(lines: &str, winvoke: impl Fn() -> Command) -> String {
    let folder = tools::fixture("commands");
    let mut text = String::new();
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let words = shlex::split(line).expect("closed quotes");
        let variables = words.iter().map_while(|word| word.split_once('='));
        let finished = winvoke()
            .args(&words[variables.clone().count()..])
            .envs(variables)
            .current_dir(&folder)
            .run();
        text += &format!("$ {line}\n{finished}\n");
    }
    text.replace(&*folder.to_string_lossy(), "PROJECT")
}
