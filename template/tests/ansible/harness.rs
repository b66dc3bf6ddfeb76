//! Renders the same templates here and in ansible-core.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use indexmap::IndexMap;
use serde_json::{Value as Json, json};
use winvoke_template::{Scope, Templar, Text, Value};
use winvoke_yaml::Position;

/// What `@` stands for, in turn, in a case that starts with `each: `.
const ODD_INPUTS: &str = "nothing yes_ zero minus half blank word foreign digits empty_list \
    numbers words mixed empty_dict table missing hostile";

pub(crate) fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ansible")
}

/// Compares `cases/NAME.txt`: one template on each line, where `⏎` is a line break and a line that
/// starts with `when: ` is a condition. Before all else, `fails: ` marks a case that must fail, and
/// `fails N: ` how many inputs of an `each: ` must. `cases/NAME.yml`, if there is one, adds variables.
pub(crate) fn compare_file(name: &str) {
    let read = |file: String| std::fs::read_to_string(folder().join(file));
    let text = read(format!("cases/{name}.txt")).unwrap();
    let lines = text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("# "));
    let lines = Vec::from_iter(lines.map(|line| {
        let marked = line
            .strip_prefix("fails")
            .and_then(|rest| rest.split_once(": "));
        let (failures, case) = marked.map_or((0, line), |(count, case)| {
            (count.trim().parse().unwrap_or(1), case)
        });
        let case = case.replace('⏎', "\n");
        let inputs = ODD_INPUTS.split_whitespace();
        let cases = match case.strip_prefix("each: ") {
            Some(case) => Vec::from_iter(inputs.map(|input| case.replace('@', input))),
            None => vec![case],
        };
        (line, failures, cases)
    }));
    let more = read(format!("cases/{name}.yml")).unwrap_or_default();
    let more = more.replace("$FOLDER", &folder().to_string_lossy());
    let cases = Vec::from_iter(lines.iter().flat_map(|line| line.2.clone()));
    let mut failed = failures(&cases, &more).into_iter();
    let mut unmarked = String::new();
    for (line, marked, cases) in lines {
        let count = failed
            .by_ref()
            .take(cases.len())
            .filter(|&failed| failed)
            .count();
        if count != marked {
            unmarked += &format!("\n{name}: {count} fail: {line}");
        }
    }
    assert!(unmarked.is_empty(), "{unmarked}");
}

/// For generated cases, of which `failing` must fail.
pub(crate) fn compare(cases: &[String], more_variables: &str, failing: usize) {
    let failed = failures(cases, more_variables)
        .into_iter()
        .filter(|&failed| failed);
    assert_eq!(
        failed.count(),
        failing,
        "failures among {} cases",
        cases.len()
    );
}

/// Both must give the same value, or both fail; and then both or neither for something undefined.
fn failures(cases: &[String], more_variables: &str) -> Vec<bool> {
    assert!(!cases.is_empty());
    let variables = std::fs::read_to_string(folder().join("variables.yml")).unwrap()
        + &format!("playbook_dir: {}\n", json!(folder()))
        + more_variables;
    let theirs = ask_ansible(cases, &variables);
    let root = Value::from_node(&winvoke_yaml::load_str(&variables, "variables.yml").unwrap());
    let root = root.as_map().unwrap();
    let named = root
        .iter()
        .map(|(name, value)| (name.as_str().unwrap().to_owned(), value.clone()));
    let scope = Scope::new(IndexMap::from_iter(named));
    let templar = Templar::default();

    let mut differences = Vec::new();
    for (case, theirs) in cases.iter().zip(&theirs) {
        let render = || ours(&templar, case, &scope);
        let ours = std::panic::catch_unwind(std::panic::AssertUnwindSafe(render))
            .unwrap_or(json!({"panic": true}));
        if ours.get("value") != theirs.get("value") || ours["undefined"] != theirs["undefined"] {
            differences.push(format!("{case}\n  ansible {theirs}\n  winvoke {ours}"));
        }
    }
    let (count, all) = (differences.len(), cases.len());
    println!("{all} cases");
    assert!(
        count == 0,
        "{count} of {all} differ:\n{}",
        differences.join("\n")
    );
    theirs
        .iter()
        .map(|outcome| outcome.get("value").is_none())
        .collect()
}

fn ours(templar: &Templar, case: &str, scope: &Scope) -> Json {
    let trusted = |text: &str| Value::from(Text::trusted(text, Position::new("case", 1, 1)));
    let outcome = match case.strip_prefix("when: ") {
        Some(condition) => templar
            .condition(&trusted(condition), scope)
            .map(Value::from),
        None => templar.resolve(&vec![trusted(case)].into(), scope),
    };
    match outcome {
        Ok(value) => json!({"value": describe(&value)}),
        Err(error) => json!({"error": error.to_string(), "undefined": error.is_undefined()}),
    }
}

fn describe(value: &Value) -> Json {
    match value {
        Value::Int(number) => json!({"int": number.to_string()}),
        Value::Float(_) => json!({"float": value.to_text().unwrap()}),
        Value::Bytes(bytes) => json!({"bytes": bytes.to_vec()}),
        Value::Dict(dict) => {
            let entries = dict.get();
            let pairs = entries
                .iter()
                .map(|(key, item)| [describe(key), describe(item)]);
            json!({"dict": Vec::from_iter(pairs)})
        }
        Value::List(_) | Value::Tuple(_) => {
            value.as_items().unwrap().iter().map(describe).collect()
        }
        Value::Object(_) => json!({"object": value.to_text().unwrap()}),
        other => other.to_json().unwrap(),
    }
}

fn ask_ansible(cases: &[String], variables: &str) -> Vec<Json> {
    let tools = folder().join("../../../.cache/env");
    let home = tempfile::tempdir().unwrap();
    let answer = home.path().join("answer.json");
    let mut python = Command::new(tools.join("bin/python"))
        .arg(folder().join("oracle.py"))
        .env("ANSIBLE_HOME", home.path())
        .env(
            "ANSIBLE_CONFIG",
            folder().join("../../../tests/host/ansible.cfg"),
        )
        .env("PYTHONUTF8", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("Ansible is missing: run scripts/setup");
    let request = json!({"variables": variables, "cases": cases, "answer": answer});
    let mut input = python.stdin.take().unwrap();
    input.write_all(request.to_string().as_bytes()).unwrap();
    drop(input);
    let output = python.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "the oracle ended with {} (SIGALRM is its deadline): {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    let outcomes: Vec<Json> = serde_json::from_slice(&std::fs::read(answer).unwrap()).unwrap();
    assert_eq!(outcomes.len(), cases.len());
    outcomes
}
