//! What a play asks of an inventory.

use std::fs;

use indexmap::IndexMap;
use serde_json::json;
use winvoke_inventory::{ConnectionDefaults, Inventory, SettingsRequest, templated_settings};
use winvoke_template::{Scope, Templar, Value, Variables};

#[test]
fn tasks_add_hosts_and_groups_with_their_variable_files() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("group_vars")).unwrap();
    fs::write(folder.path().join("group_vars/core"), "from: core").unwrap();
    fs::write(folder.path().join("group_vars/os"), "from: os").unwrap();
    let mut inventory = Inventory::load(&["a,".to_owned()]).unwrap();
    inventory.load_vars_dir(folder.path()).unwrap();
    assert_eq!(
        inventory.groups().to_json().unwrap()["ungrouped"],
        json!(["a"])
    );

    let vars = IndexMap::from([("n".to_owned(), Value::from(1))]);
    for changed in [true, false] {
        assert_eq!(
            inventory
                .add_host("b:22", &["new".into()], vars.clone())
                .unwrap(),
            changed
        );
        assert_eq!(
            inventory.add_to_group("a", "core", &["os".into()]).unwrap(),
            changed
        );
    }
    assert_eq!(
        inventory.groups().to_json().unwrap(),
        json!({"all": ["b", "a"], "ungrouped": [], "new": ["b"], "os": ["a"], "core": ["a"]})
    );
    assert_eq!(inventory.group_names("a"), ["core", "os"]);
    assert_eq!(
        inventory.variables("a").unwrap().get("from"),
        Some("core".into())
    );
    assert_eq!(
        json!(inventory.host_vars("b")),
        json!({"n": 1, "ansible_ssh_port": 22})
    );
    assert!(inventory.add_to_group("a", "os", &["core".into()]).is_err());
}

#[test]
fn the_key_changes_only_with_what_the_connection_reads() {
    let key = |name: &str, value: &str| {
        let scope = Scope::new(IndexMap::from([(name.to_owned(), Value::from(value))]));
        let request = SettingsRequest {
            name: "a",
            connection: &ConnectionDefaults::default(),
            defined: &scope,
            escalation: (&Default::default(), &Default::default()),
        };
        templated_settings(request, &Templar::default(), &scope)
            .unwrap()
            .key
    };
    assert_eq!(key("other", "1"), key("other", "2"));
    assert_ne!(key("ansible_password", "1"), key("ansible_password", "2"));
}
