//! `ansible.cfg`, `ANSIBLE_*` variables and where modules are found. No PowerShell runs here.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use winvoke_tests::{Run, tools, winvoke};

use crate::commands::ad_hoc::json_lines;

fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

fn first_host(command: &mut Command) -> Value {
    json_lines(&command.run().expect_code(0))[0]["host"].clone()
}

fn module_path(command: &mut Command) -> Value {
    let manifest = json_lines(&command.run().expect_code(0)).remove(0);
    manifest["files"].as_array().unwrap().last().unwrap()["path"].clone()
}

#[test]
fn the_configuration_is_looked_for_in_ansibles_order() {
    let root = tempfile::tempdir().unwrap();
    let at = |path: &str| root.path().join(path);
    for (folder, file) in [
        ("home", ".ansible.cfg"),
        ("current", "ansible.cfg"),
        ("named", "ansible.cfg"),
    ] {
        write(
            &at(folder).join(file),
            "[defaults]\ninventory = hosts ; beside this file\n",
        );
        write(&at(folder).join("hosts"), folder);
    }
    write(&at("variable"), "variable");
    let mut command = winvoke(["run", "all", "--list-hosts", "--json"]);
    command
        .current_dir(at("current"))
        .env("HOME", at("home"))
        .env_remove("ANSIBLE_CONFIG");

    assert_eq!(first_host(&mut command), "current");
    fs::set_permissions(at("current"), Permissions::from_mode(0o777)).unwrap();
    assert_eq!(first_host(&mut command), "home");
    assert!(command.run().stderr.contains("world writable"));
    assert_eq!(
        first_host(command.env("ANSIBLE_CONFIG", at("named"))),
        "named"
    );
    assert_eq!(
        first_host(command.env("ANSIBLE_INVENTORY", "../variable")),
        "variable"
    );
    assert_eq!(first_host(command.args(["-i", "flag,"])), "flag");
}

#[test]
fn a_bad_setting_is_reported_with_its_line_also_in_utf16() {
    let root = tempfile::tempdir().unwrap();
    let file = root.path().join("ansible.cfg");
    let text = "\u{feff}[defaults]\r\n\r\nForks = many\r\n";
    write(
        &file,
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );

    let finished = winvoke(["run", "all"])
        .env("ANSIBLE_CONFIG", file)
        .run()
        .expect_code(5);
    assert!(
        finished
            .stderr
            .contains("ansible.cfg:3: forks has the invalid value 'many'"),
        "{finished}"
    );
}

#[test]
fn modules_come_from_the_flag_then_the_current_folder_then_the_configuration() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path().canonicalize().unwrap();
    let mut command = winvoke(["manifest", "mine", "--json", "-M"]);
    command
        .arg(root.join("flag"))
        .current_dir(&root)
        .env("ANSIBLE_LIBRARY", root.join("configured"));

    for folder in ["configured", "library", "flag"] {
        let module = root.join(folder).join("mine.ps1");
        write(&module, "#!powershell\n");
        assert_eq!(module_path(&mut command), json!(module));
    }
}

#[test]
fn collections_of_a_pip_installed_ansible_are_found() {
    let mut command = winvoke(["manifest", "ansible.windows.win_ping", "--json"]);
    command.env_remove("ANSIBLE_COLLECTIONS_PATH");
    let site_packages = tools::collections().canonicalize().unwrap();
    let found = module_path(&mut command);
    assert!(
        Path::new(found.as_str().unwrap()).starts_with(site_packages),
        "{found}"
    );

    command.env("ANSIBLE_COLLECTIONS_SCAN_SYS_PATH", "false");
    assert_eq!(
        module_path(&mut command),
        Value::Null,
        "the built-in module"
    );
}
