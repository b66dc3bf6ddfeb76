//! What `raw` gives back, whatever the host's code page, exit code or default shell.

use std::fs;

use serde_json::{Value, json};
use winvoke_executor::{Session, Task};
use winvoke_tests::{Journal, Site, TestHost};

async fn raw(session: &mut Session, command: &str) -> Value {
    json!(
        session
            .run(&Task::new("raw").arg("_raw_params", command))
            .await
            .unwrap()
            .values()
    )
}

#[tokio::test]
#[ignore = "needs Wine: scripts/test-wine"]
async fn text_beyond_ascii_and_large_exit_codes_arrive_through_both_clients() {
    let site = Site::start("--wine --offer ntlm credssp");
    for method in ["ntlm", "credssp"] {
        let mut session = Journal::session(&site.host, json!({"ansible_winrm_transport": method}));
        let result = raw(
            &mut session,
            "'é こんにちは'; [Console]::Error.Write('ü'); cmd.exe /c chcp; exit -2147024891",
        )
        .await;
        let stdout = result["stdout"].as_str().unwrap();
        assert!(
            stdout.starts_with("é こんにちは") && stdout.contains("65001"),
            "{method}: {result}"
        );
        assert_eq!(
            [&result["rc"], &result["stderr"]],
            [&json!(2_147_942_405_u32), &json!("ü")],
            "{method}"
        );
        session.close().await;
    }
}

#[tokio::test]
async fn a_command_may_start_with_what_must_come_first() {
    let host = TestHost::start();
    let mut session = host.session();
    for command in [
        "using namespace System.IO\n[Path]::GetExtension('a.b')",
        "# c\nparam ($a = '.b') $a",
    ] {
        assert_eq!(
            raw(&mut session, command).await["stdout_lines"],
            json!([".b"])
        );
    }
    // The longest that goes on a command line, and one more.
    for length in [2820, 2821] {
        assert_eq!(
            raw(&mut session, &format!("{:>length$}", "exit 7")).await["rc"],
            7
        );
    }
    session.close().await;
}

#[tokio::test]
async fn over_ssh_the_exit_code_passes_either_default_shell() {
    let host = TestHost::ssh();
    let shell = host.sshd().file("default-shell");
    for program in ["/bin/sh".into(), host.sshd().file("bin/pwsh")] {
        fs::remove_file(&shell).unwrap();
        std::os::unix::fs::symlink(program, &shell).unwrap();
        for code in [0, 3] {
            let result = raw(&mut host.session(), &format!("'a'; exit {code}")).await;
            assert_eq!(
                [&result["rc"], &result["stdout"], &result["stderr"]],
                [&json!(code), &json!("a\n"), &json!("")]
            );
        }
        let mut session = Journal::session(&host, json!({"ansible_pwsh_interpreter": "absent"}));
        assert_ne!(raw(&mut session, "1").await["rc"], 0);
    }
}
