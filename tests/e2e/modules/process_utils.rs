//! The utils that start processes, in what ansible-core's own test modules cannot reach here.

use std::fs;

use serde_json::{Value, json};
use winvoke_executor::{SearchPaths, Session};
use winvoke_tests::{Call, TestHost, tools};

fn session(host: &TestHost) -> Session {
    let mut paths = SearchPaths::default();
    paths.modules.push(tools::fixture("process"));
    host.session_with(paths)
}

async fn succeed(session: &mut Session, module: &str, args: Value) -> Value {
    let result = session.run(&Call::new(module, args).task()).await.unwrap();
    assert!(!result.failed(), "{module}: {:?}", result.values());
    json!(result.values())
}

#[tokio::test]
async fn become_chooses_the_right_token() {
    // A token is its number of privileges, SeTcbPrivilege, being restricted, and its logon type.
    let system = |privileges, tcb, restricted| json!([privileges, tcb, restricted, null]);
    let user = |privileges, logon| json!([privileges, false, false, logon]);
    let (service, full) = (system(5, true, false), system(28, true, false));
    let (without_tcb, restricted) = (system(30, false, false), system(30, true, true));
    let borrowed = json!([30, true, false, "NewCredentials"]);
    let sandboxed = json!([30, false, true, "Interactive"]);
    let (limited, elevated) = (user(5, "Interactive"), user(24, "Interactive"));
    let network = user(26, "Network");
    let choices = [
        ("SYSTEM", json!([service, full, service]), 1),
        ("SYSTEM", json!([without_tcb, restricted, service]), 2),
        ("SYSTEM", json!([without_tcb, restricted, borrowed]), -1),
        ("SYSTEM", json!([]), -1),
        ("Interactive", json!([limited, network, elevated]), 2),
        ("Interactive", json!([network, borrowed, sandboxed]), -1),
        ("Interactive", json!([full]), -1),
        ("Batch", json!([user(5, "NetworkCleartext")]), 0),
        ("Network", json!([borrowed, network]), 1),
        ("Network", json!([network, limited]), 1),
    ];
    #[rustfmt::skip]
    let accounts = [
        (json!(["system", true, "Interactive"]), "system|S-1-5-18|CopyOfSystem|Batch"),
        (json!([r".\LocalSystem", false, "Batch"]), r"HOST\LocalSystem|S-1-5-18|CopyOfSystem|Batch"),
        (json!(["s-1-5-20", false, "Batch"]), "s-1-5-20|S-1-5-20|ServiceLogon|Batch"),
        (json!(["host", true, "Batch"]), r"HOST\host||Password|Batch"),
        (json!(["LocalService", false, "Batch"]), "LocalService|S-1-5-19|ServiceLogon|Batch"),
        (json!([r"nt authority\Network Service", true, "Service"]), r"nt authority\Network Service|S-1-5-20|ServiceLogon|Batch"),
        (json!([r"SHOP\System", true, "Interactive"]), r"SHOP\System||Password|Batch"),
        (json!([r".\Админ", false, "Network"]), r"HOST\Админ||ExistingLogonOrS4U|Network"),
        (json!(["a@example.com", false, "Interactive"]), "a@example.com||ExistingLogonOrS4U|Batch"),
        (json!(["SYSTEM", true, "NewCredentials"]), "SYSTEM|S-1-5-18|NetworkCredentials|Batch"),
    ];

    let host = TestHost::start();
    let mut session = session(&host);
    let args = json!({
        "choices": Value::from_iter(choices.iter().map(|case| json!({"wanted": case.0, "tokens": case.1}))),
        "accounts": Value::from_iter(accounts.iter().map(|case| case.0.clone())),
    });
    let result = succeed(&mut session, "token_choice", args).await;
    session.close().await;

    assert_eq!(result["chosen"], json!(choices.map(|case| case.2)));
    assert_eq!(result["accounts"], json!(accounts.map(|case| case.1)));
}

fn awkward_arguments() -> Vec<String> {
    let known = ["a b", r"C:\x y\", r"z\", "", "pä$%'’&𝄞", "[a] %PATH%", "0"];
    let alphabet: Vec<char> = "\\\\\\\"\" \t\nab'%^&é𝄞".chars().collect();
    let mut random = fastrand::Rng::with_seed(3);
    let mut word = || -> String {
        (0..random.usize(..10))
            .map(|_| alphabet[random.usize(..alphabet.len())])
            .collect()
    };
    let known = known.map(String::from).into_iter();
    known.chain((0..300).map(|_| word())).collect()
}

async fn a_child_gets_what_it_was_given(session: &mut Session, temp: &str) {
    let argv = awkward_arguments();
    let folder = format!(r"{temp}\a [b] $é");
    let greeting = "pä$%'’&𝄞=\"";
    let filler = ".".repeat(1 << 20);
    let stdin = "é𝄞\n".repeat(150_000) + "end";
    let args = json!({
        "script": fs::read_to_string(tools::fixture("process/child.ps1")).unwrap(),
        "temp": temp, "folder": folder, "greeting": greeting,
        "filler": filler.len(), "stdin": stdin, "argv": argv,
    });
    let result = &succeed(session, "run_child", args).await["ended"];

    assert_eq!(result["rc"], u32::MAX - 1, "{:.500}", result["stderr"]);
    let after_filler = |pipe: &str| result[pipe].as_str().unwrap().strip_prefix(&filler);
    assert!(after_filler("stderr") == Some(&(stdin + "\r\n\u{FFFD}\u{FFFD}")));
    let report: Vec<_> = after_filler("stdout").unwrap().split('\0').collect();
    assert_eq!(report[..2], [&folder, greeting]);
    assert_eq!(report[2..], argv);
}

async fn launches_and_tokens_behave(session: &mut Session) {
    let answers = succeed(session, "launch_probe", json!({})).await;

    let expected = json!({
        "chinese": "中",
        "code_page": "65001",
        "unread_input": 3,
        "replaced_environment": "1x\r\n",
        "inherits_nothing_else": [true, false, true, 7],
        "token": [true, true, true, true, true],
        "filtered_tokens": [true, true],
        "desktop_entries": [true, false, "S-1-5-7 None", "S-1-5-19 InheritOnly", "S-1-5-19 None", "S-1-5-18 Inherited"],
        "become": 5,
    });
    for (probe, answer) in expected.as_object().unwrap() {
        assert_eq!(&answers[probe], answer, "{probe} in {answers:#}");
    }

    #[rustfmt::skip]
    let errors = [
        ("no_command", "Ansible.Process.Win32Exception: CreateProcessW() failed ("),
        ("nul_in_command", "System.ArgumentException: The command line contains a NUL"),
        ("become_missing_program", "Ansible.Process.Win32Exception: CreateProcessWithTokenW() failed ("),
        ("become_long_command", "has 1025 characters, and Windows allows 1024"),
        ("become_unknown_user", "System.Security.Principal.IdentityNotMappedException"),
    ];
    for (probe, message) in errors {
        let answer = answers[probe].to_string();
        assert!(answer.contains(message), "{probe}: {answer}");
    }
}

#[tokio::test]
#[ignore = "needs Wine: scripts/test-wine"]
async fn processes_start_as_asked() {
    let host = TestHost::start_wine();
    let mut session = session(&host);
    launches_and_tokens_behave(&mut session).await;
    a_child_gets_what_it_was_given(&mut session, host.temp_dir()).await;
    session.close().await;
}
