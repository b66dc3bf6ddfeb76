//! Become with the real sudo, and the ways of asking for become.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use winvoke_executor::{Become, BecomeMethod, SearchPaths, Session, Task};
use winvoke_tests::{Call, Run, Sudo, TestHost, tools, winvoke};

fn sudo(user: &str) -> Become {
    Become::new(BecomeMethod::Sudo, user)
}

fn with_password(user: &str, password: &str) -> Become {
    let mut run_as = sudo(user);
    run_as.password = Some(password.into());
    run_as
}

async fn who(session: &mut Session, run_as: Option<Become>) -> Value {
    let mut task = Task::new("who");
    task.run_as = run_as;
    json!(session.run(&task).await.unwrap().values())
}

#[tokio::test]
#[ignore = "needs root: scripts/test-wine"]
async fn sudo_gives_another_identity_or_a_plain_cause() {
    let host = TestHost::with_sudo("ssh");
    let mut paths = SearchPaths::default();
    paths.modules.push(tools::fixture("sudo/library"));
    let mut session = host.session_with(paths);

    let plain = who(&mut session, None).await;
    assert_eq!(plain["user"], Sudo::LOGIN, "{plain}");
    let same = who(&mut session, Some(sudo(Sudo::LOGIN))).await;
    assert_eq!(same["pid"], plain["pid"], "{same}");

    a_password_reaches_only_sudo(&mut session).await;
    unusual_users_and_flags_work(&mut session).await;
    refusals_name_their_cause(&mut session).await;
    assert_eq!(who(&mut session, None).await["pid"], plain["pid"]);
    a_task_ends_with_the_worker(&mut session, &host, &plain["pid"]).await;
    session.close().await;
}

async fn a_password_reaches_only_sudo(session: &mut Session) {
    // sudo asks for the first of them, and not for the second.
    for user in [Sudo::GUARDED, Sudo::SECOND] {
        let run_as = with_password(user, Sudo::PASSWORD);
        let first = who(session, Some(run_as.clone())).await;
        assert_eq!([&first["user"], &first["owner"]], [user; 2], "{first}");
        let environment = &first["environment"];
        assert_eq!(environment["SUDO_USER"], Sudo::LOGIN);
        assert_eq!(environment["POWERSHELL_TELEMETRY_OPTOUT"], "1");
        assert_eq!(environment["LANGUAGE"], Value::Null);
        assert_eq!(first["folder"], environment["HOME"]);
        assert_eq!(first["input"], "");
        assert!(first["command_lines"].as_str().unwrap().contains("sudo"));
        assert!(!first.to_string().contains("pässword"), "{first}");
        assert_eq!(who(session, Some(run_as)).await["pid"], first["pid"]);
    }
}

async fn unusual_users_and_flags_work(session: &mut Session) {
    let homeless = who(session, Some(sudo("homeless"))).await;
    assert_eq!(homeless["owner"], "homeless", "{homeless}");

    let mut odd = sudo("odd $(name);");
    odd.flags = Some("-i".into());
    let odd = who(session, Some(odd)).await;
    assert_eq!(odd["user"], "odd $(name);", "{odd}");

    let mut default = sudo("");
    default.user = None;
    default.directory = Some("/usr".into());
    let root = who(session, Some(default)).await;
    assert_eq!([&root["user"], &root["folder"]], ["root", "/usr"], "{root}");
}

async fn refusals_name_their_cause(session: &mut Session) {
    let changed = |user, change: fn(&mut Become)| {
        let mut run_as = sudo(user);
        change(&mut run_as);
        run_as
    };
    let cases = [
        (sudo(Sudo::GUARDED), "Missing sudo password"),
        (
            changed(Sudo::GUARDED, |it| it.flags = Some("".into())),
            "Missing sudo password",
        ),
        (
            with_password(Sudo::GUARDED, "hush"),
            "Incorrect sudo password",
        ),
        (
            with_password("forbidden", Sudo::PASSWORD),
            "sudoers does not let",
        ),
        (sudo("--help"), "The host has no user '--help'"),
        (sudo("terminal"), "Turn off requiretty"),
        (
            changed("root", |it| it.executable = Some("no-sudo".into())),
            "Cannot find 'no-sudo'",
        ),
        (
            changed("root", |it| it.directory = Some("/no/folder".into())),
            "/no/folder",
        ),
        (
            changed("root", |it| it.flags = Some("--no-flag".into())),
            "--no-flag",
        ),
        (
            changed(Sudo::LOGIN, |it| it.allow_same_user = true),
            "sudoers does not let",
        ),
    ];
    for (run_as, cause) in cases {
        let result = who(session, Some(run_as)).await;
        let message = result["msg"].as_str().unwrap_or_default();
        assert!(
            result["failed"] == true && message.contains(cause),
            "{cause}: {result}"
        );
        assert!(!message.contains("hush") && !message.contains("pässword"));
    }
}

async fn a_task_ends_with_the_worker(session: &mut Session, host: &TestHost, worker: &Value) {
    let path = format!("{}/pids", host.temp_dir());
    let mut task = Call::new("hold", json!({"path": path})).task();
    task.run_as = Some(with_password(Sudo::SECOND, Sudo::PASSWORD));
    let kill_the_worker = async {
        until("the task starts", || fs::exists(&path).unwrap()).await;
        let pids = fs::read_to_string(&path).unwrap();
        assert_eq!(
            pids.split_whitespace().filter(|pid| is_alive(pid)).count(),
            2
        );
        let kill = format!("kill -KILL {worker}");
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        pids
    };
    let (outcome, pids) = tokio::join!(session.run(&task), kill_the_worker);
    assert!(!outcome.is_ok_and(|result| !result.failed()));
    until("its processes end", || {
        !pids.split_whitespace().any(is_alive)
    })
    .await;
}

fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

async fn until(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed().as_secs() < 120, "waiting until {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

#[test]
fn flags_beat_the_environment_and_that_beats_the_configuration() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name| folder.path().join(name);
    let configuration = format!(
        "[privilege_escalation]\nbecome = yes\nbecome_flags = --general\nbecome_exe = no-sudo\n\
         [sudo_become_plugin]\nflags = -n --specific\nuser = configured\nexecutable = no-sudo\n\
         [defaults]\nbecome_password_file = {}\n",
        file("missing").display()
    );
    fs::write(file("ansible.cfg"), configuration).unwrap();
    fs::write(file("answer"), "hush 'é'\r\n").unwrap();
    let program = tools::fixture("sudo/recording-sudo");

    let finished = winvoke(["run", "localhost", "-m", "win_ping", "-vvvv"])
        .args(["--become-user", "flagged", "--become-password-file"])
        .arg(file("answer"))
        .env("ANSIBLE_CONFIG", file("ansible.cfg"))
        .env("ANSIBLE_SUDO_USER", "environment")
        .env("ANSIBLE_BECOME_PASS", "environment")
        .env(
            "ANSIBLE_BECOME_EXE",
            format!("{program:?} {:?}", file("record")),
        )
        .run()
        .expect_code(2);
    assert!(
        finished.stdout.contains("I do not like ********"),
        "{finished}"
    );
    assert!(!finished.to_string().contains("hush"), "{finished}");
    let record = fs::read_to_string(file("record")).unwrap();
    assert_eq!(record, "-S|--specific|-k|-p|-u|flagged|hush 'é'");
}

#[test]
fn each_host_has_its_own_become_settings() {
    let folder = tempfile::tempdir().unwrap();
    let hosts = [
        ("su ansible_become_method=su", "`su` is not supported"),
        (
            "runas ansible_become_method=runas",
            "'become_user' for 'runas'",
        ),
        (
            "maybe ansible_become=maybe",
            "ansible_become cannot be `maybe`",
        ),
        ("quote ansible_sudo_flags=\"-g 'a\"", "unclosed quote"),
        (
            "template ansible_become_pass='hush{{ nobody }}'",
            "'nobody' is undefined",
        ),
    ];
    let inventory = folder.path().join("hosts.ini");
    fs::write(&inventory, hosts.map(|(line, _)| line).join("\n")).unwrap();
    let finished = winvoke([
        "run", "all", "-m", "win_ping", "-c", "local", "-b", "--json", "-f1", "-i",
    ])
    .arg(inventory)
    .run()
    .expect_code(2);
    assert_eq!(finished.stdout.lines().count(), hosts.len(), "{finished}");
    for (line, (_, cause)) in finished.stdout.lines().zip(hosts) {
        assert!(line.contains(cause), "{cause}: {finished}");
    }
    assert!(!finished.to_string().contains("hush"), "{finished}");
}
