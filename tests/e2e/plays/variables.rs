//! Templates in the arguments and connection variables of `winvoke run`.

use std::fs;

use serde_json::Value;
use winvoke_tests::{Run, tools, winvoke};

#[test]
fn arguments_see_the_variables_that_ansible_gives() {
    let template = "{{ [inventory_hostname, inventory_hostname_short, group_names, groups, inventory_file, \
        inventory_dir, playbook_dir, ansible_host, ansible_user, ansible_connection, ansible_play_hosts, \
        ansible_check_mode, ansible_forks, ansible_limit, ansible_version, ansible_inventory_sources, \
        site, sum, raw, hostvars.w2.owner, hostvars.w2.site, hostvars | list | sort] | to_json }}";
    let flags = [
        "web",
        "-l",
        "w1",
        "-i",
        "formats/script.sh",
        "-c",
        "local",
        "-C",
        "-u",
        "{{ region }}",
        "-e",
        "region={{ inventory_hostname }}",
    ];
    let folder = tools::fixture("inventory");
    let mut ours = winvoke([
        "run",
        "-m",
        "win_ping",
        "--json",
        "-a",
        &format!("data=\"-{template}\""),
    ]);
    let ours = ours.args(flags).current_dir(&folder).run().expect_code(0);
    let mut theirs = tools::isolated(tools::program("ansible"));
    theirs.args(["-m", "debug", "-a", &format!("msg=\"-{template}\"")]);
    let theirs = theirs.args(flags).current_dir(&folder).run().expect_code(0);

    let ours: Value = serde_json::from_str(&ours.stdout).unwrap();
    let theirs: Value = serde_json::from_str(theirs.stdout.split_once("=>").unwrap().1).unwrap();
    let data = |text: &Value| serde_json::from_str::<Value>(&text.as_str().unwrap()[1..]).unwrap();
    assert_eq!(data(&ours["result"]["ping"]), data(&theirs["msg"]));
}

#[test]
fn omit_drops_an_argument_and_unread_variables_are_never_rendered() {
    let variables = "ansible_connection={{ 'lo' ~ 'cal' }} ansible_password={{ nobody }} ansible_remote_tmp={{ omit }}";
    let mut command = winvoke(["run", "all", "-i", "a,", "-m", "win_ping", "-e", variables]);
    let finished = command
        .args(["-a", "data={{ x | default(omit) }}"])
        .run()
        .expect_code(0);
    assert!(finished.stdout.contains("pong"), "{finished}");
}

#[test]
fn an_error_shows_its_own_line_and_the_chain_of_variables() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("vars.yml");
    let lines = [
        "outer: '{{ inner }}'",
        "before: hunter2",
        "inner: 'www.{{ missing }}'",
        "after: hunter2",
        "db_password: 'hunter2{{ missing }}'",
        "circle: '{{ [circle] }}'",
    ];
    fs::write(&path, lines.join("\n")).unwrap();
    for (variable, expected) in [
        (
            "outer",
            &[
                "vars.yml:3:",
                "'missing' is undefined",
                "outer -> inner",
                "3 | inner: 'www.{{ missing }}'",
            ][..],
        ),
        ("db_password", &["vars.yml:5:", "'missing' is undefined"]),
        ("circle", &["vars.yml:6:", "circle"]),
        ("absent", &["-a: 'absent' is undefined"]),
    ] {
        let mut command = winvoke(["run", "all", "-i", "a,", "-c", "local", "-m", "win_ping"]);
        command.args([
            "-e",
            &format!("@{}", path.display()),
            "-a",
            &format!("data=hunter2{{{{ {variable} }}}}"),
        ]);
        let finished = command.run().expect_code(2);
        assert!(
            expected.iter().all(|part| finished.stderr.contains(part)),
            "{finished}"
        );
        assert!(!finished.to_string().contains("hunter2"), "{finished}");
    }
}

#[test]
fn built_in_actions_and_python_modules_print_as_in_ansible() {
    let folder = tools::fixture("play/cases");
    let arguments = [
        "localhost",
        "-m",
        "include_role",
        "-a",
        "name=loader_ad_hoc",
    ];
    let mut theirs = tools::isolated(tools::program("ansible"));
    let theirs = theirs.args(arguments).current_dir(&folder).run();
    let mut ours = winvoke(["run"]);
    let ours = ours.args(arguments).current_dir(&folder).run();
    assert_eq!(ours.expect_code(0).stdout, theirs.expect_code(0).stdout);
}

#[test]
fn a_task_that_needs_a_play_keeps_the_flags_of_run() {
    let run = |arguments: &[&str]| winvoke(["run", "localhost"]).args(arguments).run();
    let shell = [
        "-m",
        "shell",
        "-a",
        "echo $WORD {{ ansible_check_mode }}",
        "--env",
        "WORD={{ 'hunter' }}2",
    ];
    let shown = run(&shell).expect_code(0).stdout;
    assert_eq!(shown, "localhost | CHANGED | rc=0 >>\nhunter2 False\n");
    let hidden = run(&[&shell[..], &["--no-log", "--json", "-vvv"]].concat()).expect_code(0);
    assert!(!hidden.to_string().contains("hunter2"), "{hidden}");
    let line: Value = serde_json::from_str(&hidden.stdout).unwrap();
    assert_eq!(line["status"], "changed");
    run(&["-m", "assert", "-a", "that=ansible_check_mode"]).expect_code(2);
    run(&["-m", "assert", "-a", "that=ansible_check_mode", "-C"]).expect_code(0);
}
