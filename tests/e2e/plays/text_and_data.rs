//! Text that people really write, and hosts really print.

use std::fs;

use serde_json::{Value, json};
use winvoke_executor::SearchPaths;
use winvoke_tests::{Call, Run, TestHost, tools, winvoke};

#[tokio::test]
async fn a_module_runs_however_it_was_saved_and_returns_plain_text() {
    let source = fs::read_to_string(tools::fixture("worker/library/read_lines.ps1")).unwrap();
    let marked = format!(
        "\u{feff}{}",
        source.trim_start_matches('\u{feff}').replace('\n', "\r\n")
    );
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let library = tempfile::tempdir().unwrap();
    fs::write(library.path().join("marked.ps1"), &marked).unwrap();
    fs::write(library.path().join("wide.ps1"), utf16).unwrap();
    let mut paths = SearchPaths::default();
    paths.modules.push(library.path().to_owned());
    paths.collections.push(tools::collections());

    let host = TestHost::start();
    let mut session = host.session_with(paths);
    let path = format!("{}/[a] $b ' ’ % & c", host.temp_dir());
    for module in ["marked", "wide"] {
        let result = session
            .run(&Call::new(module, json!({"path": path})).task())
            .await
            .unwrap();
        let expected = json!({
            "changed": false, "failed": false, "lines": ["é {{ 1 + 1 }}", "2020-01-01"], "mark": "’",
        });
        assert_eq!(json!(result.values()), expected);
    }

    let script = format!("'{}'.Length", "x".repeat(50_000));
    let result = session
        .run(&Call::new("win_powershell", json!({"script": script})).task())
        .await
        .unwrap();
    assert_eq!(result.values()["output"], json!([50_000]));
    session.close().await;
}

#[test]
fn a_banner_before_the_worker_is_skipped() {
    let interpreter =
        json!({"ansible_pwsh_interpreter": tools::fixture("worker/noisy_powershell")});
    let mut command = winvoke(["run", "localhost", "-m", "win_ping", "--json", "-e"]);
    let finished = command.arg(interpreter.to_string()).run().expect_code(0);
    let line: Value = serde_json::from_str(&finished.stdout).unwrap();
    assert_eq!(line["result"]["ping"], "pong");
}

#[test]
fn any_characters_work_in_a_user_name_and_a_password() {
    let host = TestHost::listener_with(&["--user", "Админ", "--password", "pä$%'’&𝄞"]);
    winvoke(["run", "all", "-m", "win_ping", "-i"])
        .arg(host.inventory())
        .run()
        .expect_code(0);
}
