//! What the worker costs, and what it must not depend on.

use winvoke_executor::Task;
use winvoke_tests::{Run, TestHost, tools};

#[tokio::test]
async fn a_warm_task_takes_two_requests_and_little_data() {
    let host = TestHost::listener();
    let mut session = host.session();
    let ping = Task::new("win_ping");
    session.run(&ping).await.unwrap();
    let before = host.stats();
    for _ in 0..20 {
        assert_eq!(session.run(&ping).await.unwrap().values()["ping"], "pong");
    }
    let used = host.stats().since(&before);
    // The Receive that waits between tasks may be counted on either side.
    assert!(
        used.requests <= 2 * 20 + 1 && used.request_bytes <= 8 * 1024 * 20,
        "{used:?}"
    );
    session.close().await;
    host.expect_no_shells();
}

#[test]
fn add_csharp_type_works_alone_in_a_bare_powershell() {
    let finished = tools::isolated(tools::program("pwsh"))
        .args(["-NoProfile", "-File"])
        .arg(tools::fixture("worker/add_type_alone.ps1"))
        .arg(tools::root().join("module_utils/powershell/Ansible.ModuleUtils.AddType.psm1"))
        .run();
    assert_eq!(finished.stdout.trim(), "42", "{}", finished.stderr);
}
