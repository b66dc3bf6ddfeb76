//! Logins, host keys and ssh's configuration, against a real OpenSSH server.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use winvoke_connection::{Error, ErrorKind, Event, Program};
use winvoke_inventory::{ConnectionDefaults, host_settings};
use winvoke_tests::{Run, TestHost, tools, winvoke};

const REPORT: &str = "no terminal\n";

/// Logs on with these variables changed, and runs a program that is cheaper than PowerShell.
async fn log_on(host: &TestHost, changes: Value) -> Result<String, Error> {
    let mut variables = host.variables().clone();
    variables.insert(
        "ansible_pwsh_interpreter".into(),
        json!(tools::fixture("ssh/report")),
    );
    variables.extend(changes.as_object().unwrap().clone());
    let settings = host_settings(host.name(), &variables, &ConnectionDefaults::default()).unwrap();
    let mut process = settings
        .connection
        .connection()?
        .start(&Program::new("'ran'", ""));
    let mut output = Vec::new();
    loop {
        let event = tokio::time::timeout(Duration::from_secs(120), process.receive());
        match event.await.expect("ssh hangs")? {
            Event::Stdout(bytes) => output.extend(bytes),
            Event::Exited(code) => {
                assert_eq!(code, Some(0));
                return Ok(String::from_utf8(output).unwrap());
            }
            _ => {}
        }
    }
}

async fn succeeds(host: &TestHost, changes: Value) {
    let outcome = log_on(host, changes).await;
    assert_eq!(
        outcome.as_deref().ok(),
        Some(REPORT),
        "{outcome:?}\n{}",
        host.sshd().log()
    );
}

async fn fails(host: &TestHost, changes: Value, kind: ErrorKind, cause: &str) {
    let error = log_on(host, changes).await.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(cause),
        "{error:?}"
    );
}

fn path(host: &TestHost, name: &str) -> String {
    host.sshd().file(name).display().to_string()
}

fn read(host: &TestHost, name: &str) -> String {
    fs::read_to_string(path(host, name)).unwrap()
}

fn write(host: &TestHost, name: &str, text: &str) {
    fs::write(path(host, name), text).unwrap();
}

fn append(host: &TestHost, name: &str, line: &str) {
    let mut file = fs::File::options()
        .append(true)
        .open(path(host, name))
        .unwrap();
    writeln!(file, "{line}").unwrap();
}

/// Makes `jump` an alias of the same server, with this key.
fn add_jump_host(host: &TestHost, key: &str) {
    let (port, key) = (host.sshd().port(), path(host, key));
    let text = format!("Host jump\nHostName 127.0.0.1\nPort {port}\nIdentityFile {key}\n");
    write(host, "ssh_config.first", &text);
}

#[tokio::test]
async fn a_key_file_logs_on_and_a_wrong_one_says_why() {
    let host = TestHost::ssh();
    succeeds(&host, json!({})).await;
    let odd = path(&host, "100% \"my\" key");
    fs::copy(path(&host, "key"), &odd).unwrap();
    succeeds(&host, json!({"ansible_private_key_file": odd})).await;
    for (key, cause) in [
        ("other_key", "Permission denied"),
        ("absent", "no such identity"),
    ] {
        let changes = json!({"ansible_private_key_file": path(&host, key)});
        fails(&host, changes, ErrorKind::Login, cause).await;
    }
}

#[tokio::test]
async fn a_keys_text_logs_on() {
    let host = TestHost::ssh();
    let with = |key: &str, passphrase: &str| json!({"ansible_private_key_file": null, "ansible_private_key": key, "ansible_private_key_passphrase": passphrase});
    let as_pasted = format!(
        "\u{FEFF}{}",
        read(&host, "key").trim().replace('\n', "\r\n")
    );
    succeeds(&host, with(&as_pasted, "")).await;
    fails(
        &host,
        with(&read(&host, "other_key"), ""),
        ErrorKind::Login,
        "Permission denied",
    )
    .await;

    let mut lock = tools::isolated("ssh-keygen");
    lock.args([
        "-p",
        "-a",
        "1",
        "-N",
        "open sesame",
        "-f",
        &path(&host, "key"),
    ])
    .run()
    .expect_code(0);
    let locked = read(&host, "key");
    succeeds(&host, with(&locked, "open sesame")).await;
    for wrong in ["", "barley"] {
        fails(
            &host,
            with(&locked, wrong),
            ErrorKind::Settings,
            "passphrase is wrong",
        )
        .await;
    }
    // A key file that has a passphrase is skipped, with no prompt.
    fails(&host, json!({}), ErrorKind::Login, "Permission denied").await;
}

#[tokio::test]
async fn an_agent_logs_on() {
    let host = TestHost::ssh();
    let socket = path(&host, "agent");
    let mut agent = tools::isolated("ssh-agent");
    agent.args(["-D", "-a", &socket]).stdout(Stdio::null());
    let _agent = tokio::process::Command::from(agent)
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    for _ in 0..3000 {
        if std::os::unix::net::UnixStream::connect(&socket).is_ok() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let add = |key| {
        tools::isolated("ssh-add")
            .env("SSH_AUTH_SOCK", &socket)
            .arg(path(&host, key))
            .run()
            .expect_code(0)
    };
    write(
        &host,
        "ssh_config.first",
        &format!("IdentityAgent {socket}"),
    );
    let no_file = json!({"ansible_private_key_file": null});
    add("other_key");
    fails(
        &host,
        no_file.clone(),
        ErrorKind::Login,
        "Permission denied",
    )
    .await;
    add("key");
    succeeds(&host, no_file).await;
}

#[tokio::test]
#[ignore = "needs root, for an account with a password: scripts/test-wine"]
async fn a_password_is_offered_once_and_only_to_the_target() {
    let host = TestHost::ssh();
    let password = format!("-p 'ä\"$(x)\\ %s {}", fastrand::u128(..));
    let hash = tools::isolated("perl")
        .args(["-e", "print crypt($ENV{WORD}, '$6$salt$')"])
        .env("WORD", &password)
        .run();
    append(&host, "passwd", "guest:x:0:0::/:/bin/sh");
    append(&host, "shadow", &format!("guest:{}:::::::", hash.stdout));
    let with = |password: &str, arguments: &str| json!({"ansible_user": "guest", "ansible_private_key_file": null, "ansible_password": password, "ansible_ssh_extra_args": arguments});
    let attempts = || host.sshd().log().matches(" password for ").count();

    succeeds(&host, with(&password, "")).await;
    fails(
        &host,
        with("wrong", "-o NumberOfPasswordPrompts=3"),
        ErrorKind::Login,
        "Permission denied",
    )
    .await;
    assert_eq!(attempts(), 2);

    add_jump_host(&host, "key");
    succeeds(&host, with(&password, "-J guest@jump")).await;
    assert_eq!(attempts(), 3);
    // This jump host's prompt is the very text of the target's.
    add_jump_host(&host, "other_key");
    fails(
        &host,
        with(&password, "-J guest@jump"),
        ErrorKind::Login,
        "jump host",
    )
    .await;
    write(&host, "known_hosts", "");
    fails(&host, with("yes", ""), ErrorKind::Trust, "is not known").await;
    assert_eq!(attempts(), 3);
}

#[tokio::test]
async fn host_keys_are_verified_unless_the_user_says_otherwise() {
    let host = TestHost::ssh();
    let other = format!(
        "[127.0.0.1]:{} {}",
        host.sshd().port(),
        read(&host, "other_key.pub")
    );
    write(&host, "known_hosts", &other);
    fails(&host, json!({}), ErrorKind::Trust, "has changed").await;

    write(&host, "known_hosts", "");
    fails(&host, json!({}), ErrorKind::Trust, "is not known").await;
    fails(
        &host,
        json!({"ansible_password": "yes"}),
        ErrorKind::Trust,
        "is not known",
    )
    .await;
    add_jump_host(&host, "key");
    fails(
        &host,
        json!({"ansible_ssh_extra_args": "-J jump"}),
        ErrorKind::Trust,
        "a jump host",
    )
    .await;
    assert_eq!(read(&host, "known_hosts"), "");

    for changes in [
        json!({"ansible_host_key_checking": "No"}),
        json!({"ansible_ssh_args": "-o StrictHostKeyChecking=accept-new"}),
    ] {
        write(&host, "known_hosts", "");
        succeeds(&host, changes).await;
    }
}

#[tokio::test]
async fn an_alias_and_a_jump_host_come_from_the_configuration() {
    let host = TestHost::ssh();
    add_jump_host(&host, "key");
    let alias = read(&host, "ssh_config.first").replace("jump", "alias");
    append(
        &host,
        "ssh_config.first",
        &format!("{alias}ProxyJump jump\nRequestTTY force\nRemoteCommand false"),
    );
    let changes = json!({"ansible_host": "alias", "ansible_port": null, "ansible_user": null, "ansible_private_key_file": null});
    succeeds(&host, changes).await;
    assert_eq!(host.sshd().connections(), 2);
}

#[tokio::test]
async fn arguments_bring_neither_a_terminal_nor_a_shared_logon() {
    let host = TestHost::ssh();
    let sharing = format!(
        "-C -o ControlMaster=auto -o ControlPersist=60s -o 'ControlPath={}'",
        path(&host, "shared")
    );
    for _ in 0..2 {
        succeeds(&host, json!({"ansible_ssh_args": sharing, "ansible_ssh_extra_args": "-qtt -o RequestTTY=force"})).await;
    }
    assert_eq!(host.sshd().log().matches("Accepted publickey").count(), 2);
}

#[tokio::test]
async fn failures_name_their_layer() {
    let host = TestHost::ssh();
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let closed = closed.local_addr().unwrap().port();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let silent = silent.local_addr().unwrap().port();
    for (changes, kind, cause) in [
        (
            json!({"ansible_port": closed}),
            ErrorKind::Network,
            "Connection refused",
        ),
        (
            json!({"ansible_port": silent, "ansible_ssh_timeout": 1}),
            ErrorKind::Network,
            "timed out",
        ),
        (
            json!({"ansible_ssh_args": "-o Nonsense=1"}),
            ErrorKind::Settings,
            "nonsense",
        ),
        (
            json!({"ansible_ssh_args": "-o A=b c"}),
            ErrorKind::Settings,
            "belongs to no option",
        ),
        (
            json!({"ansible_ssh_executable": "/absent/ssh"}),
            ErrorKind::Settings,
            "/absent/ssh",
        ),
        (
            json!({"ansible_password": "line\n"}),
            ErrorKind::Settings,
            "line break",
        ),
    ] {
        fails(&host, changes, kind, cause).await;
    }
}

#[tokio::test]
async fn a_host_or_user_that_looks_like_an_option_stays_text() {
    let host = TestHost::ssh();
    // Should this ssh take such a name at all, it leads to our server and not to DNS.
    write(&host, "ssh_config.first", "HostName 127.0.0.1");
    let log = path(&host, "taken-as-option");
    for name in ["ansible_host", "ansible_user"] {
        let changes = json!({name: format!("-E{log}"), "ansible_private_key_file": null});
        let error = log_on(&host, changes).await.unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::Settings | ErrorKind::Login),
            "{error:?}"
        );
        assert!(!fs::exists(&log).unwrap());
    }
}

#[tokio::test]
async fn one_launch_line_suits_either_default_shell_whatever_the_shell_type() {
    let host = TestHost::ssh();
    let interpreter = path(&host, "Program Files (x86) & it's.exe");
    fs::copy(tools::fixture("ssh/report"), &interpreter).unwrap();
    let changes = json!({"ansible_pwsh_interpreter": interpreter, "ansible_shell_type": "cmd"});
    succeeds(&host, changes.clone()).await;
    fs::remove_file(path(&host, "default-shell")).unwrap();
    std::os::unix::fs::symlink(path(&host, "bin/pwsh"), path(&host, "default-shell")).unwrap();
    succeeds(&host, changes).await;
}

#[test]
fn flags_and_configuration_reach_ssh() {
    let host = TestHost::ssh();
    let command = |configuration: &str| {
        write(&host, "known_hosts", "");
        write(&host, "ansible.cfg", configuration);
        let mut command = winvoke(["run", "all", "-i", "127.0.0.1,", "-m", "win_ping"]);
        command
            .env("ANSIBLE_CONFIG", path(&host, "ansible.cfg"))
            .env("ANSIBLE_REMOTE_PORT", host.sshd().port().to_string())
            .args([
                "--ssh-common-args",
                &format!("-F {}", path(&host, "ssh_config")),
            ]);
        command
    };
    let unreachable = |command: &mut std::process::Command, cause: &str| {
        let finished = command.run().expect_code(4);
        assert!(finished.stdout.contains(cause), "{finished}");
    };
    let unchecked = "[defaults]\nhost_key_checking = False\n";
    unreachable(&mut command(""), "is not known");
    unreachable(
        command(unchecked).env("ANSIBLE_HOST_KEY_CHECKING", "1"),
        "is not known",
    );
    unreachable(
        command("").env("ANSIBLE_SSH_HOST_KEY_CHECKING", "0"),
        "was refused",
    );
    unreachable(
        &mut command("[ssh_connection]\nssh_args = -o StrictHostKeyChecking=no\n"),
        "was refused",
    );
    unreachable(
        command("").args(["--ssh-extra-args", "-o StrictHostKeyChecking=no"]),
        "was refused",
    );
    let finished = command(unchecked)
        .args(["--private-key", &path(&host, "key")])
        .run()
        .expect_code(0);
    assert!(finished.stdout.contains("pong"), "{finished}");
}

#[tokio::test]
async fn keep_alives_end_a_link_that_has_gone_dead() {
    let host = TestHost::ssh();
    let relay = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let changes = json!({
        "ansible_port": relay.local_addr().unwrap().port(),
        "ansible_host_key_checking": false,
        "ansible_ssh_timeout": 3,
        "ansible_ssh_args": "-o ConnectTimeout=60",
        "ansible_pwsh_interpreter": tools::fixture("ssh/linger"),
    });
    let relay_until_started = async {
        let (mut near, _) = relay.accept().await.unwrap();
        let far = tokio::net::TcpStream::connect(("127.0.0.1", host.sshd().port()));
        let mut far = far.await.unwrap();
        while !host.sshd().log().contains("Starting session") {
            let copying = tokio::io::copy_bidirectional(&mut near, &mut far);
            tokio::time::timeout(Duration::from_millis(100), copying)
                .await
                .ok();
        }
        std::future::pending::<()>().await;
    };
    tokio::select! {
        () = fails(&host, changes, ErrorKind::Network, "not responding") => {}
        () = relay_until_started => unreachable!(),
    }
}

#[test]
fn every_variable_of_ansibles_plugin_is_read_or_gives_a_warning() {
    let mut doc = tools::isolated(tools::program("ansible-doc"));
    let doc = doc
        .args(["-t", "connection", "ssh", "-j"])
        .run()
        .expect_code(0);
    let doc: Value = serde_json::from_str(&doc.stdout).unwrap();
    let options = doc["ssh"]["doc"]["options"].as_object().unwrap();
    let names = options
        .values()
        .flat_map(|option| option["vars"].as_array().unwrap());
    let without_effect: Vec<_> = names
        .map(|variable| variable["name"].as_str().unwrap())
        .filter(|&name| {
            // No setting accepts a mapping.
            let variables = json!({name: {}, "ansible_connection": "smart"});
            host_settings(
                "host",
                variables.as_object().unwrap(),
                &ConnectionDefaults::default(),
            )
            .is_ok_and(|settings| settings.warnings.is_empty())
        })
        .collect();
    let needless = [
        "inventory_hostname",
        "ansible_pipelining",
        "ansible_ssh_pipelining",
        "ansible_ssh_transfer_method",
        "ansible_ssh_use_tty",
    ];
    assert_eq!(without_effect, needless);
}
