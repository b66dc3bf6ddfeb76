//! Under Wine the listener's shells must behave as WinRS's, or the other tests there prove little.

use std::fs;

use winrm_rs::{Shell, WinrmClient, WinrmConfig, WinrmCredentials};
use winvoke_tests::{TestHost, tools};

const ADDRESS: &str = "127.0.0.1";

fn client(host: &TestHost) -> WinrmClient {
    let config = WinrmConfig {
        port: Some(host.port()),
        ..WinrmConfig::http()
    };
    WinrmClient::new(
        config,
        WinrmCredentials::new(host.user(), host.password(), ""),
    )
    .unwrap()
}

async fn output(shell: &Shell<'_>, line: &str) -> String {
    let output = shell.run_command(line, &[]).await.unwrap();
    assert_eq!(output.exit_code, 0, "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[tokio::test]
#[ignore = "needs Wine: scripts/test-wine"]
async fn cmd_runs_the_line_in_the_environment_of_its_logon() {
    let host = TestHost::listener_with(&["--wine"]);
    let client = client(&host);
    let old = client.open_shell(ADDRESS).await.unwrap();
    let ended = old
        .run_command("echo a& echo b>&2& exit 3010", &[])
        .await
        .unwrap();
    assert_eq!(
        (&ended.stdout[..], &ended.stderr[..], ended.exit_code),
        (&b"a\r\n"[..], &b"b\r\n"[..], 3010)
    );

    // winrm-rs names a code page, but outside the header.
    assert!(output(&old, "chcp").await.ends_with("437"));

    output(&old, r"reg add HKCU\Environment /v PATH /d C:\added /f").await;
    let new = client.open_shell(ADDRESS).await.unwrap();
    let before = output(&old, "echo %PATH%").await;
    assert_eq!(
        output(&new, "echo %PATH%").await,
        format!(r"{before};C:\added")
    );

    let other_host = TestHost::listener_with(&["--wine"]);
    let other_client = self::client(&other_host);
    let elsewhere = other_client.open_shell(ADDRESS).await.unwrap();
    assert_eq!(output(&elsewhere, "echo %PATH%").await, before);
}

#[tokio::test]
#[ignore = "needs Wine: scripts/test-wine"]
async fn processes_end_with_their_shell_unless_they_break_away() {
    let host = TestHost::listener_with(&["--wine"]);
    let client = client(&host);
    let deleted = client.open_shell(ADDRESS).await.unwrap();
    let script = fs::read_to_string(tools::fixture("wine/leave_processes.ps1")).unwrap();
    let script = winrm_rs::encode_powershell_command(&script);
    let name = output(&deleted, &format!("powershell -EncodedCommand {script}")).await;
    let running = || ["stays", "leaves"].map(|role| is_running(&format!("{name}-{role}")));
    assert_eq!(running(), [true, true]);

    deleted.close().await.unwrap();
    wait_until(|| running() == [false, true]).await;
    drop(host);
    wait_until(|| running() == [false, false]).await;
}

/// Wine shows a Windows process's command line as that of its Linux process.
fn is_running(mark: &str) -> bool {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    processes
        .filter_map(|process| fs::read(process.path().join("cmdline")).ok())
        .any(|line| String::from_utf8_lossy(&line).contains(mark))
}

async fn wait_until(condition: impl Fn() -> bool) {
    for _ in 0..600 {
        if condition() {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    panic!("the wrong processes are running");
}
