//! Tells the actions that read a play's variables, which one task handed to Ansible does not bring.

use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::{paths, pattern, text};
use winvoke_executor::SearchPaths;

/// A template, or a variable by its key. Those of a connection start with `ansible_`.
static READS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"_templar\b|task_vars(?:\[|\.get\()\s*(?<own>['"]ansible_)?"#));

pub(crate) fn reads_play_variables(paths: &SearchPaths, action: &str) -> bool {
    let [namespace, collection, name] = action.splitn(3, '.').collect::<Vec<_>>()[..] else {
        return false;
    };
    let folder = paths::find_collection(&paths.collections, namespace, collection);
    let file =
        folder.map(|folder| folder.join(format!("plugins/action/{}.py", name.replace('.', "/"))));
    let source = file.and_then(|file| text::read(&file, text::MIB).ok());
    source.is_some_and(|source| {
        READS
            .captures_iter(&source.text)
            .any(|found| found.name("own").is_none())
    })
}
