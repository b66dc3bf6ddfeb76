//! What `winvoke play` says of its scheduling, and what it keeps back.

use winvoke_tests::{Run, tools, winvoke};

#[test]
fn double_verbosity_shows_places_and_notifications() {
    let playbook = tools::fixture("play/output/notified.yml");
    let finished = winvoke(["play", "-vv", "-i"])
        .arg(tools::fixture("play/hosts.ini"))
        .arg(&playbook)
        .run()
        .expect_code(0);
    let mut lines = finished.stdout.lines();
    for start in [
        "PLAYBOOK: notified.yml",
        "1 plays in ",
        "task path: ",
        "Notification for handler topic has been saved.",
        "NOTIFIED HANDLER restart for a",
        "META: triggered running handlers for a",
        "RUNNING HANDLER [restart]",
    ] {
        assert!(
            lines.any(|line| line.starts_with(start)),
            "{start}: {finished}"
        );
    }
    assert!(lines.next().unwrap().ends_with("notified.yml:9"));
}

#[test]
fn no_log_hides_a_failed_include_and_the_warnings_of_templates() {
    for flag in ["-vvvv", "--json"] {
        let finished = winvoke(["play", flag, "-i"])
            .arg(tools::fixture("play/hosts.ini"))
            .arg(tools::fixture("play/output/hidden.yml"))
            .run()
            .expect_code(2);
        let shown = finished.stdout + &finished.stderr;
        assert!(!shown.contains("hunter2"), "{shown}");
        assert!(shown.contains("no_log hides why"), "{shown}");
    }
}

#[test]
fn a_missing_role_exits_with_1() {
    let folder = tempfile::tempdir().unwrap();
    let playbook = folder.path().join("site.yml");
    std::fs::write(&playbook, "- {hosts: localhost, roles: [absent]}").unwrap();
    let finished = winvoke(["play"]).arg(playbook).run().expect_code(1);
    assert!(finished.stderr.contains("the role 'absent'"), "{finished}");
}
