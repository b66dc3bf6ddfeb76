//! The worker over SSH: cuts, default shells, and an input that stalls.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use winvoke_executor::{ErrorKind, Library, SearchPaths, Session, TaskResult};
use winvoke_inventory::{ConnectionDefaults, host_settings};
use winvoke_tests::{Call, TestHost, tools};

fn session(host: &TestHost, interpreter: Value) -> Session {
    let mut variables = host.variables().clone();
    variables.insert("ansible_pwsh_interpreter".into(), interpreter);
    let settings = host_settings(host.name(), &variables, &ConnectionDefaults::default()).unwrap();
    let mut paths = SearchPaths::default();
    paths
        .modules
        .extend(["worker/library", "ssh/library"].map(tools::fixture));
    let connection = settings.connection.connection().unwrap();
    Session::new(connection, Arc::new(Library::new(paths)), settings.session)
}

async fn behave(session: &mut Session, how: &str, value: u32) -> TaskResult {
    let call = Call::new("behave", json!({"how": how, "value": value}));
    session.run(&call.task()).await.unwrap()
}

async fn pid(session: &mut Session) -> u64 {
    behave(session, "pid", 0).await.values()["pid"]
        .as_u64()
        .unwrap()
}

#[tokio::test]
async fn a_cut_is_retried_at_the_start_and_never_during_a_task() {
    let host = TestHost::ssh();
    let mut session = session(&host, json!("pwsh"));
    host.sshd().drop_next(2);
    let marks = format!("{}/marks", host.temp_dir());
    let task = Call::new("mark_and_wait", json!({"path": marks})).task();
    let cut_once_started = async {
        while fs::read(&marks).unwrap_or_default().is_empty() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        host.sshd().cut();
        std::future::pending().await
    };
    let error = tokio::select! {
        outcome = session.run(&task) => outcome.unwrap_err(),
        never = cut_once_started => never,
    };
    assert_eq!(error.kind(), ErrorKind::OutcomeUnknown, "{error}");
    assert!(error.to_string().contains("was lost"), "{error}");
    assert_eq!(host.sshd().connections(), 3);

    // ssh exits with 255 here too, yet the host is in reach.
    assert!(behave(&mut session, "crash", 0).await.failed());
    assert_eq!(fs::read_to_string(&marks).unwrap(), "x");
    session.close().await;
}

#[tokio::test]
async fn a_worker_that_passes_the_probe_is_kept_behind_powershell_as_default_shell() {
    let host = TestHost::ssh();
    let shell = host.sshd().file("default-shell");
    fs::remove_file(&shell).unwrap();
    std::os::unix::fs::symlink(host.sshd().file("bin/pwsh"), shell).unwrap();
    let mut session = session(&host, json!(tools::fixture("ssh/announcing_powershell")));
    assert_eq!(pid(&mut session).await, pid(&mut session).await);
    assert_eq!(session.take_notices(), [""; 0]);
    session.close().await;
}

#[tokio::test]
async fn an_input_that_stalls_means_one_process_per_task() {
    let host = TestHost::ssh();
    let python = host.sshd().file("bin/python3");
    std::os::unix::fs::symlink(tools::program("python"), python).unwrap();
    let mut session = session(&host, json!(tools::fixture("ssh/stalling_powershell.py")));
    pid(&mut session).await;
    // It outlasts the worker's first answer, and no poll can ask for the next.
    assert_eq!(
        behave(&mut session, "sleep", 11).await.values()["slept"],
        true
    );
    let notices = session.take_notices();
    assert!(
        notices.len() == 1 && notices[0].contains("a process of its own"),
        "{notices:?}"
    );
    assert_eq!(host.sshd().connections(), 3);
    session.close().await;
}
