//! Small playbooks give the same order, statuses, values, recap and exit code as in Ansible.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use winvoke_tests::{Run, remembered, tools, winvoke};

const STARTS: [&str; 14] = [
    "PLAY",
    "TASK [",
    "RUNNING HANDLER",
    "NO MORE HOSTS",
    "ok: ",
    "changed: ",
    "skipping: ",
    "included: ",
    "FAILED - RETRYING",
    "...ignoring",
    "fatal: ",
    "failed: ",
    "playbook: ",
    "  play #",
];

/// Leaves out Ansible's error reports, and the details of failures, which are worded differently.
fn transcript(stdout: &str) -> Vec<String> {
    let (mut lines, mut in_values) = (Vec::new(), false);
    for line in stdout.lines().map(str::trim_end) {
        if line.starts_with("fatal: ") || line.starts_with("failed: ") {
            lines.push(line.split(" => {").next().unwrap().to_owned());
        } else if in_values || STARTS.iter().any(|start| line.starts_with(start)) {
            in_values = line.ends_with("=> {") || (in_values && line != "}");
            lines.push(line.to_owned());
        } else if line.contains(" unreachable=") || line.contains("TAGS: [") {
            lines.push(line.to_owned());
        }
    }
    lines
}

fn outcome(command: &mut Command, case: &Path) -> Vec<String> {
    let text = fs::read_to_string(case).unwrap();
    let words = |start| {
        let line = text.lines().find_map(|line| line.strip_prefix(start));
        line.unwrap_or_default().split_whitespace()
    };
    let finished = command
        .args(["--forks", "1", "-i"])
        .arg(tools::fixture("play/hosts.ini"))
        .arg(case)
        .args(words("# args:"))
        .envs(words("# env:").map(|pair| pair.split_once('=').unwrap()))
        .current_dir(case.parent().unwrap())
        .run();
    let mut lines = transcript(&finished.stdout);
    assert!(!lines.is_empty(), "{}: {finished}", case.display());
    lines.push(format!("exit code {:?}", finished.code));
    lines
}

/// `WINVOKE_TEST_CASE` keeps the cases whose name contains it.
#[test]
fn each_case_goes_as_in_ansible() {
    let wanted = std::env::var("WINVOKE_TEST_CASE").unwrap_or_default();
    let files = fs::read_dir(tools::fixture("play/cases")).unwrap();
    let cases = Vec::from_iter(files.map(|entry| entry.unwrap().path()).filter(|path| {
        let name = path.file_name().unwrap().to_str().unwrap();
        name.ends_with(".yml") && name.contains(&wanted)
    }));
    assert!(!cases.is_empty());

    let mut problems = Vec::new();
    for case in &cases {
        let ask = || {
            json!(outcome(
                &mut tools::isolated(tools::program("ansible-playbook")),
                case
            ))
        };
        let question = format!("{}{}", case.display(), include_str!("cases.rs"));
        let inputs = [
            tools::fixture("play"),
            tools::root().join("tests/host/ansible.cfg"),
        ];
        let theirs: Vec<String> =
            serde_json::from_value(remembered("play", &question, &inputs, ask)).unwrap();
        let ours = outcome(&mut winvoke(["play"]), case);
        if let Some(at) = (0..theirs.len()).find(|&at| theirs.get(at) != ours.get(at)) {
            let around =
                |lines: &[String]| lines[at.saturating_sub(3)..lines.len().min(at + 5)].join("\n");
            problems.push(format!(
                "{}\n-- Ansible\n{}\n-- winvoke\n{}\n",
                case.display(),
                around(&theirs),
                around(&ours)
            ));
        }
    }
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}
