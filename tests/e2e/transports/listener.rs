//! The listener is a fair stand-in only if real clients accept it and it refuses what Windows does.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::json;
use winrm_rs::{
    EncryptionMode, Shell, SoapError, WinrmClient, WinrmConfig, WinrmCredentials, WinrmError,
};
use winvoke_tests::{Ansible, Call, TestHost};

const ADDRESS: &str = "127.0.0.1";

fn config(host: &TestHost) -> WinrmConfig {
    WinrmConfig {
        port: Some(host.port()),
        ..WinrmConfig::http()
    }
}

fn client(host: &TestHost, config: WinrmConfig) -> WinrmClient {
    let credentials = WinrmCredentials::new(host.user(), host.password(), "");
    WinrmClient::new(config, credentials).unwrap()
}

async fn start_powershell(shell: &Shell<'_>, script: &str) -> String {
    let script = winrm_rs::encode_powershell_command(script);
    let arguments = ["-NoProfile", "-EncodedCommand", &script];
    shell.start_command("PowerShell", &arguments).await.unwrap()
}

/// Starts a command that has a child of its own, and returns the child's process id.
async fn start_process_tree(shell: &Shell<'_>) -> u32 {
    let script = "[Console]::Write((Start-Process sleep 300 -PassThru).Id); Start-Sleep 300";
    let command = start_powershell(shell, script).await;
    let output = shell.receive_next(&command).await.unwrap();
    String::from_utf8(output.stdout).unwrap().parse().unwrap()
}

fn is_running(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

async fn assert_ends(pid: u32) {
    for _ in 0..3000 {
        if !is_running(pid) {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("process {pid} is still running");
}

#[test]
fn ansible_runs_win_ping() {
    let host = TestHost::listener();
    let results = Ansible::new(&host).run(&[Call::new("ansible.windows.win_ping", json!({}))]);
    assert_eq!(results[0]["ping"], "pong");
    assert_eq!(host.stats().operations("Create"), 1);
    assert!(host.open_shells().is_empty());
}

#[tokio::test]
async fn refuses_wrong_credentials_and_unsealed_bodies() {
    let host = TestHost::listener();
    let wrong = [(host.user(), "wrong"), ("nobody", host.password())].map(|(user, password)| {
        WinrmClient::new(config(&host), WinrmCredentials::new(user, password, "")).unwrap()
    });
    let mut unsealed = config(&host);
    unsealed.encryption = EncryptionMode::Never;
    for client in wrong.into_iter().chain([client(&host, unsealed)]) {
        let error = client.create_shell(ADDRESS).await.unwrap_err();
        assert!(matches!(error, WinrmError::AuthFailed(_)), "{error}");
    }
    assert_eq!(host.stats().operations("Create"), 0);
}

#[tokio::test]
async fn a_logon_does_not_extend_to_other_connections() {
    let host = TestHost::listener();
    let client = client(&host, config(&host));
    client.create_shell(ADDRESS).await.unwrap();

    let before = host.stats();
    let request = "POST /wsman HTTP/1.1\r\nContent-Length: 0\r\n\r\n";
    let mut stream = TcpStream::connect((ADDRESS, host.port())).unwrap();
    stream
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    assert!(response.starts_with("HTTP/1.1 401"), "{response}");

    let counted = host.stats().since(&before);
    assert_eq!((counted.connections, counted.requests), (1, 1));
    assert_eq!(counted.request_bytes, request.len() as u64);
    assert_eq!(counted.response_bytes, response.len() as u64);
}

#[tokio::test]
async fn carries_bytes_within_the_envelope_limits() {
    let host = TestHost::listener();
    let mut config = config(&host);
    config.max_envelope_size = 16 * 1024;
    let client = client(&host, config);
    let shell = client.open_shell(ADDRESS).await.unwrap();
    let script = "[Console]::OpenStandardInput().CopyTo([Console]::OpenStandardOutput()); exit 7";
    let command = start_powershell(&shell, script).await;

    let too_large = shell.send_input(&command, &vec![0; 400_000], false).await;
    assert!(too_large.unwrap_err().to_string().contains("413"));

    let sent: Vec<u8> = (0..=250).cycle().take(300_000).collect();
    shell.send_input(&command, &sent, true).await.unwrap();
    let mut received = Vec::new();
    let exit_code = loop {
        let before = host.stats();
        let output = shell.receive_next(&command).await.unwrap();
        assert!(host.stats().since(&before).response_bytes <= 16 * 1024);
        assert!(output.done || !output.stdout.is_empty(), "output stalled");
        received.extend(output.stdout);
        if output.done {
            break output.exit_code;
        }
    };
    assert!(received == sent);
    assert_eq!(exit_code, Some(7));
    shell.close().await.unwrap();
}

#[tokio::test]
async fn answers_with_faults() {
    let host = TestHost::listener();
    let mut config = config(&host);
    config.operation_timeout_secs = 1;
    let client = client(&host, config);
    let shell = client.open_shell(ADDRESS).await.unwrap();
    let command = shell.start_command("sleep", &["300"]).await.unwrap();

    // winrm-rs turns the TimedOut fault, and no other, into an empty poll.
    let quiet = shell.receive_next(&command).await.unwrap();
    assert!(quiet.stdout.is_empty() && !quiet.done);

    let shell_id = shell.shell_id().to_owned();
    shell.close().await.unwrap();
    match client.delete_shell(ADDRESS, &shell_id).await {
        Err(WinrmError::Soap(SoapError::Fault { code, .. })) => {
            assert!(code.contains("InvalidSelectors"), "{code}");
        }
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn processes_end_with_their_shell_or_the_host() {
    let host = TestHost::listener();
    let client = client(&host, config(&host));
    let deleted = client.open_shell(ADDRESS).await.unwrap();
    let abandoned = client.open_shell(ADDRESS).await.unwrap();
    let (first, second) =
        tokio::join!(start_process_tree(&deleted), start_process_tree(&abandoned));
    assert_eq!(host.open_shells().len(), 2);

    deleted.close().await.unwrap();
    assert_ends(first).await;
    assert!(is_running(second));
    assert_eq!(host.open_shells().len(), 1);

    drop(host);
    assert_ends(second).await;
}
