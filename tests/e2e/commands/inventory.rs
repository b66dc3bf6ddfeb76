//! `winvoke inventory`, compared with `ansible-inventory`.

use std::fs;
use std::process::Command;

use serde_json::Value;
use winvoke_tests::{Finished, Run, tools, winvoke};

fn in_fixtures(mut command: Command, line: &str) -> Finished {
    command
        .current_dir(tools::fixture("inventory"))
        .args(line.split(' '))
        .run()
}

fn ours(line: &str) -> String {
    in_fixtures(winvoke(["inventory"]), line)
        .expect_code(0)
        .stdout
}

fn theirs(line: &str) -> String {
    let command = tools::isolated(tools::program("ansible-inventory"));
    in_fixtures(command, line).expect_code(0).stdout
}

#[test]
fn every_kind_of_source_is_listed_as_by_ansible() {
    for source in [
        "formats/hosts.ini",
        "formats/hosts.yml",
        "formats/hosts.json",
        "formats/script.sh",
        "formats/script_without_meta.sh",
        "formats/generator.yml",
        "site",
        "layered",
        "a,b:5986,",
    ] {
        let line = format!("--list -i {source}");
        assert_eq!(ours(&line).trim_end(), theirs(&line).trim_end(), "{line}");
    }
}

#[test]
fn the_other_views_are_ansibles() {
    for view in [
        "--list --export",
        "--list -l w2 -e k=1",
        "--graph --vars",
        "--host w1 --playbook-dir site",
    ] {
        let line = format!("{view} -i formats/hosts.yml");
        assert_eq!(ours(&line).trim_end(), theirs(&line).trim_end(), "{line}");
    }
}

#[test]
fn yaml_holds_the_same_data_and_keeps_unsafe_text_unsafe() {
    let line = "--list -y -i formats/hosts.yml";
    let text = ours(line);
    let data = |text: &str| -> Value {
        winvoke_yaml::load_str(text, "out")
            .unwrap()
            .to_json()
            .unwrap()
    };
    assert_eq!(data(&text), data(&theirs(line)), "{text}");
    assert!(text.contains("u: !unsafe '{{ x }}'"), "{text}");
}

#[test]
fn a_plugin_without_ansible_says_what_to_install() {
    let mut command = winvoke(["inventory"]);
    command.env("PATH", "/nonexistent");
    let finished = in_fixtures(command, "--list -i formats/generator.yml").expect_code(1);
    assert!(
        finished.stderr.contains("needs ansible-inventory"),
        "{finished}"
    );
}

#[test]
fn groups_that_multiply_or_nest_too_deeply_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hosts.ini");
    let deep = (0..5000).map(|n| format!("[g{n}:children]\ng{}\n", n + 1));
    let doubling = (0..100).map(|n| {
        format!(
            "[g{n}:children]\ng{0}\nh{0}\n[h{n}:children]\ng{0}\nh{0}\n",
            n + 1
        )
    });
    for (text, cause) in [
        (String::from_iter(deep) + "[g5000]", "nested more than 128"),
        (
            String::from_iter(doubling) + "[g100]\n[h100]",
            "larger than 128 MiB",
        ),
    ] {
        fs::write(&path, text).unwrap();
        let finished = winvoke(["inventory", "--graph", "-i"])
            .arg(&path)
            .run()
            .expect_code(1);
        assert!(finished.stderr.contains(cause), "{finished}");
    }
}
