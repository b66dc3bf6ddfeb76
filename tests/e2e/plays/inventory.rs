//! YAML and inventories, compared with PyYAML and Ansible.

use std::path::Path;

use serde_json::Value;
use winvoke_inventory::Inventory;
use winvoke_tests::{Run, tools};

const SEED: &str = "2";

fn generated_cases(script: &str, folder: &Path) -> Vec<Value> {
    let finished = tools::isolated(tools::program("python"))
        .env("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED", "true")
        .env("ANSIBLE_HOST_PATTERN_MISMATCH", "ignore")
        .arg(tools::fixture(script))
        .arg(SEED)
        .arg(folder)
        .run()
        .expect_code(0);
    serde_json::from_str(&finished.stdout).unwrap()
}

fn ansible(program: &str, source: &str, args: &[&str]) -> String {
    let mut command = tools::isolated(tools::program(program));
    command
        .args(["-i", source])
        .args(args)
        .run()
        .expect_code(0)
        .stdout
}

fn assert_none(differences: &[String]) {
    let shown = differences[..differences.len().min(20)].join("\n");
    assert!(
        differences.is_empty(),
        "{} differences:\n{shown}",
        differences.len()
    );
}

#[test]
fn random_yaml_reads_as_in_pyyaml() {
    let cases = generated_cases("inventory/random_yaml.py", Path::new("."));
    assert!(
        cases
            .iter()
            .filter(|case| case.get("value").is_some())
            .count()
            > 5000
    );
    let mut differences = Vec::new();
    for case in &cases {
        let text = case["text"].as_str().unwrap();
        // Compared as text, so that the order of keys counts.
        let expected = case.get("value").map(Value::to_string);
        let actual =
            winvoke_yaml::load_str(text, "case").map(|node| node.to_json_lossy().to_string());
        if actual.as_ref().ok() != expected.as_ref() {
            differences.push(format!("{text:?}: PyYAML {expected:?}, winvoke {actual:?}"));
        }
    }
    assert_none(&differences);
}

#[test]
fn random_inventories_give_ansibles_variables_and_hosts() {
    let folder = tempfile::tempdir().unwrap();
    let cases = generated_cases("inventory/random_inventories.py", folder.path());
    let selections = cases
        .iter()
        .map(|case| case["selections"].as_array().unwrap().len());
    assert!(selections.sum::<usize>() > 1000);
    let mut differences = Vec::new();
    for case in &cases {
        let sources: Vec<String> = serde_json::from_value(case["sources"].clone()).unwrap();
        let mut inventory = Inventory::load(&sources).unwrap();
        inventory
            .load_vars_dir(Path::new(case["playbook_dir"].as_str().unwrap()))
            .unwrap();

        for (host, expected) in case["vars"].as_object().unwrap() {
            let (expected, actual) = (expected.as_object().unwrap(), inventory.host_vars(host));
            let extra = actual.keys().filter(|name| !expected.contains_key(*name));
            for name in expected.keys().chain(extra) {
                let (expected, actual) = (expected.get(name), actual.get(name));
                if expected != actual {
                    differences.push(format!(
                        "{sources:?} {host} {name}: Ansible {expected:?}, winvoke {actual:?}"
                    ));
                }
            }
        }
        for expected in case["selections"].as_array().unwrap() {
            let actual = inventory.select(
                expected["pattern"].as_str().unwrap(),
                expected["limit"].as_str(),
            );
            let actual = Value::from(actual.ok().map(|selection| selection.hosts));
            if actual != expected["hosts"] {
                differences.push(format!("{sources:?}: Ansible {expected}, winvoke {actual}"));
            }
        }
    }
    assert_none(&differences);
}

#[test]
fn a_folder_of_every_format_matches_ansibles_commands() {
    let site = tools::fixture("inventory/site").display().to_string();
    let inventory = Inventory::load(std::slice::from_ref(&site)).unwrap();

    let listing: Value =
        serde_json::from_str(&ansible("ansible-inventory", &site, &["--list"])).unwrap();
    let hosts = inventory.select("all", None).unwrap().hosts;
    let vars = hosts.iter().map(|host| (host, inventory.host_vars(host)));
    assert_eq!(Value::from_iter(vars), listing["_meta"]["hostvars"]);

    let (pattern, limit) = ("lab[1:],windows,~vm,!web03*", "all:!db[0]");
    let listed = ansible(
        "ansible",
        &site,
        &[pattern, "--limit", limit, "--list-hosts"],
    );
    let expected: Vec<&str> = listed.lines().skip(1).map(str::trim).collect();
    assert_eq!(expected.len(), 8, "{listed}");
    assert_eq!(
        inventory.select(pattern, Some(limit)).unwrap().hosts,
        expected
    );
}
