//! `winvoke doc`, on Galaxy's modules beside `ansible-doc`, and on a user's own.

use std::fs;

use regex::Regex;
use serde_json::{Value, json};
use winvoke_tests::{Finished, Run, tools, winvoke};

fn doc(flags: &[&str], modules: &[String]) -> Finished {
    winvoke(["doc"])
        .args(flags)
        .args(modules)
        .run()
        .expect_code(0)
}

fn parse(finished: &Finished) -> Value {
    serde_json::from_str(&finished.stdout).unwrap_or_else(|error| panic!("{error}: {finished}"))
}

fn names_in(list: &Value) -> Vec<String> {
    list.as_object().unwrap().keys().cloned().collect()
}

fn galaxy_modules() -> Vec<String> {
    let names = names_in(&parse(&doc(&["-l", "-j"], &[])));
    assert_eq!(names.len(), 191);
    names
}

/// Runs `doc` on a `library/` that holds an empty `greet.ps1` and the given file.
fn with_library(file: &str, content: &[u8], args: &[&str]) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("library");
    fs::create_dir(&library).unwrap();
    fs::write(library.join("greet.ps1"), "").unwrap();
    fs::write(library.join(file), content).unwrap();
    let mut command = winvoke(["doc", "--playbook-dir"]);
    command
        .arg(folder.path())
        .args(args)
        .env("COLUMNS", "60")
        .run()
}

fn differences(path: &str, ours: &Value, theirs: &Value) -> Vec<String> {
    match (ours, theirs) {
        _ if ours == theirs => Vec::new(),
        (Value::Object(a), Value::Object(b)) => a
            .keys()
            .chain(b.keys().filter(|key| !a.contains_key(*key)))
            .flat_map(|key| differences(&format!("{path}/{key}"), &ours[key], &theirs[key]))
            .collect(),
        _ => vec![format!("{path}: {ours}, but Ansible has {theirs}")],
    }
}

#[test]
fn json_equals_ansible_docs() {
    let mut modules = galaxy_modules();
    // One that is only an action, one in Python, and a redirect.
    let others = [
        "ansible.windows.win_reboot",
        "ansible.posix.sysctl",
        "community.windows.win_timezone",
    ];
    modules.extend(
        others
            .map(String::from)
            .into_iter()
            .filter(|name| !modules.contains(name))
            .collect::<Vec<_>>(),
    );
    let mut ansible = tools::isolated(tools::program("ansible-doc"));
    let mut theirs = parse(&ansible.arg("-j").args(&modules).run().expect_code(0));
    let ours = doc(&["-j"], &modules);
    assert!(!ours.stderr.contains("fragment"), "{}", ours.stderr);
    let ours = parse(&ours);

    // A Python dictionary that Ansible no longer uses; see docs/differences.md.
    for module in theirs.as_object_mut().unwrap().values_mut() {
        module["metadata"] = Value::Null;
    }

    assert_eq!(names_in(&theirs).len(), modules.len());
    let found = differences("", &ours, &theirs);
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn every_module_renders_without_markup() {
    let pages = doc(&[], &galaxy_modules()).stdout;
    let pages: Vec<_> = pages.split("> MODULE ").skip(1).collect();
    assert_eq!(pages.len(), 191);
    let markup = Regex::new(r"(?-u:\b)(RV|[BCEILMOPRUV])\([^)]+\).*").unwrap();
    for page in pages {
        let (prose, _) = page.split_once("\nEXAMPLES:\n").expect(page);
        assert_eq!(markup.find(prose).map(|found| found.as_str()), None);
    }
}

#[test]
fn every_snippet_is_a_task() {
    let modules = galaxy_modules();
    let tasks = winvoke_yaml::load_str(&doc(&["-s"], &modules).stdout, "snippets").unwrap();
    let tasks = tasks.to_json().unwrap();
    assert_eq!(tasks.as_array().unwrap().len(), modules.len());
    let ping = modules
        .iter()
        .position(|name| name == "ansible.windows.win_ping");
    assert_eq!(
        tasks[ping.unwrap()]["ansible.windows.win_ping"],
        json!({"data": null})
    );
}

#[test]
fn every_built_in_module_is_documented() {
    let bare = |args: &[String]| {
        let mut command = winvoke(["doc"]);
        command.env("ANSIBLE_COLLECTIONS_PATH", "/nonexistent");
        command.env("ANSIBLE_COLLECTIONS_SCAN_SYS_PATH", "false");
        command.args(args).run().expect_code(0)
    };
    let modules = names_in(&parse(&bare(&["-lj".into()])));
    assert!(modules.contains(&"ansible.windows.win_ping".into()));
    let pages = bare(&modules);
    assert_eq!(pages.stdout.matches(" (built in)\n").count(), modules.len());
    assert_eq!(pages.stderr, "");
}

#[test]
fn any_way_of_saving_gives_the_same_page() {
    let yaml = fs::read_to_string(tools::fixture("doc/greet.yml")).unwrap();
    let expected = fs::read_to_string(tools::fixture("doc/greet.txt")).unwrap();
    let sections = winvoke_yaml::load_str(&yaml, "greet.yml")
        .unwrap()
        .to_json()
        .unwrap();
    let python = format!(
        "DOCUMENTATION = r'''\n{}\n'''\nEXAMPLES = \"\"\"\n{}\"\"\"\nRETURN = '{}'\n",
        sections["DOCUMENTATION"],
        sections["EXAMPLES"].as_str().unwrap(),
        sections["RETURN"],
    );
    for (file, text) in [
        ("greet.yml", &yaml),
        ("greet.YAML", &yaml),
        ("greet.py", &python),
    ] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for content in [text.as_bytes(), windows.as_bytes(), &utf16] {
            let shown = with_library(file, content, &["greet"]).expect_code(0);
            let (title, page) = shown.stdout.split_once("\n\n").unwrap();
            assert!(
                title.starts_with("> MODULE ansible.legacy.greet ("),
                "{title}"
            );
            assert_eq!(page, expected, "{file}");
            assert!(
                shown
                    .stderr
                    .contains("`missing.collection.manners` was not found")
            );
        }
    }
}

#[test]
fn missing_or_broken_documentation_is_explained() {
    for (file, content, module, cause) in [
        ("other.txt", "", "greet", "has no documentation"),
        ("greet.py", "# Nothing.", "greet", "has no documentation"),
        (
            "greet.yml",
            "DOCUMENTATION: text",
            "greet",
            "must be a mapping",
        ),
        (
            "greet.py",
            "\n\nDOCUMENTATION = '''\na: b: c\n'''",
            "greet",
            "greet.py:4:",
        ),
        ("other.txt", "", "wave", "`wave` was not found"),
    ] {
        let shown = with_library(file, content.as_bytes(), &[module]).expect_code(1);
        assert!(
            shown.stdout.is_empty() && shown.stderr.contains(cause),
            "{shown}"
        );
    }
    let list = with_library("other.txt", b"", &["-l", "ansible.legacy"]).expect_code(0);
    assert_eq!(list.stdout, "ansible.legacy.greet  UNDOCUMENTED\n");
}
