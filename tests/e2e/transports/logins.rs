//! Each WinRM login against the listener's acceptors. Kerberos is in `logins_kerberos`.

use std::time::Duration;

use serde_json::{Value, json};
use winvoke_connection::{Error, ErrorKind, Event, Program, Settings};
use winvoke_inventory::{ConnectionDefaults, host_settings};
use winvoke_tests::{Run, winvoke};

const DEADLINE: Duration = Duration::from_secs(120);

struct Site(winvoke_tests::Site);

impl std::ops::Deref for Site {
    type Target = winvoke_tests::Site;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Site {
    fn start(options: &str) -> Self {
        Self(winvoke_tests::Site::start(options))
    }

    /// Logs on and has PowerShell say a word.
    async fn log_on(&self, changes: &Value) -> Result<(), Error> {
        let variables = self.variables(changes);
        let settings = host_settings("host", &variables, &ConnectionDefaults::default()).unwrap();
        let program = Program::new("'wel' + 'come'", "'wel' + 'come'");
        let mut process = settings.connection.connection()?.start(&program);
        if matches!(settings.connection, Settings::Psrp(_)) {
            process.send(b"message\n".to_vec());
        }
        let mut output = Vec::new();
        while !String::from_utf8_lossy(&output).contains("welcome") {
            match tokio::time::timeout(DEADLINE, process.receive())
                .await
                .unwrap()?
            {
                Event::Stdout(bytes) => output.extend(bytes),
                Event::Exited(code) => panic!("PowerShell ended silently, with {code:?}"),
                _ => {}
            }
        }
        process.close().await;
        Ok(())
    }

    async fn accepts(&self, changes: Value) {
        if let Err(error) = self.log_on(&changes).await {
            panic!("{changes}: {error}\n{}", error.hint());
        }
    }

    async fn refuses(&self, changes: Value, kind: ErrorKind, words: &[&str]) {
        let error = self.log_on(&changes).await.expect_err("the login fails");
        let text = format!("{error}\n{}", error.hint());
        assert_eq!(error.kind(), kind, "{changes}: {text}");
        for word in words {
            assert!(text.contains(word), "{changes}: no `{word}` in {text}");
        }
        assert!(
            !text.contains(self.host.password()) && !text.contains("s3cret"),
            "{text}"
        );
    }

    fn method(&self, name: &str) -> Value {
        json!({
            "ansible_winrm_transport": name,
            "ansible_winrm_cert_pem": self.file("client.pem"),
            "ansible_winrm_cert_key_pem": self.file("client.key"),
        })
    }

    /// The method works with the CA bundle and with `ignore`, and never with neither.
    async fn checks_the_certificate(&self, method: &str) {
        let mut changes = self.method(method);
        changes["ansible_winrm_ca_trust_path"] = json!(self.file("other-ca.pem"));
        let before = self.host.stats();
        let tried =
            self.count(&format!("accepted {method}")) + self.count(&format!("refused {method}"));
        self.refuses(changes.clone(), ErrorKind::Trust, &["not trusted"])
            .await;
        changes["ansible_winrm_ca_trust_path"] = Value::Null;
        let hint = ["ansible_winrm_server_cert_validation=ignore"];
        self.refuses(changes.clone(), ErrorKind::Trust, &hint).await;
        // Each failure is followed by an anonymous look at the listener.
        let seen = self.host.stats().since(&before);
        assert_eq!(seen.requests, 2);
        assert_eq!(
            self.count(&format!("accepted {method}")) + self.count(&format!("refused {method}")),
            tried
        );

        changes["ansible_winrm_server_cert_validation"] = json!("ignore");
        self.accepts(changes).await;
        self.accepts(self.method(method)).await;
        assert!(self.count(&format!("accepted {method}")) >= 2);
    }

    async fn refuses_a_wrong_password_once(&self, method: &str, words: &[&str]) {
        let changes = json!({"ansible_winrm_transport": method, "ansible_password": "s3cret"});
        self.refuses(changes, ErrorKind::Login, words).await;
        assert_eq!(self.count(&format!("refused {method}")), 1);
    }
}

#[tokio::test]
async fn ntlm_over_https_is_bound_to_the_channel() {
    let site = Site::start("--https");
    site.checks_the_certificate("ntlm").await;
    // One method needs no trial request: each login deleted only its own shell.
    assert_eq!(site.count("Delete"), 2);
    let words = [
        "refused the NTLM login of `winvoke`",
        "offers Negotiate",
        "ansible_password",
    ];
    site.refuses_a_wrong_password_once("ntlm", &words).await;
}

#[tokio::test]
async fn basic_over_https() {
    let site = Site::start("--https --offer ntlm basic");
    site.checks_the_certificate("basic").await;
    let words = [
        "refused the Basic login",
        "offers Negotiate, Basic",
        "local accounts",
    ];
    site.refuses_a_wrong_password_once("basic", &words).await;
}

#[tokio::test]
async fn basic_over_http_must_be_asked_for() {
    let site = Site::start("--offer basic");
    let words = ["unencrypted", "ansible_winrm_message_encryption=never"];
    site.refuses(
        json!({"ansible_winrm_transport": "ssl"}),
        ErrorKind::Settings,
        &words,
    )
    .await;
    let psrp = json!({"ansible_connection": "psrp", "ansible_psrp_protocol": "http", "ansible_psrp_auth": "basic"});
    site.refuses(
        psrp,
        ErrorKind::Settings,
        &["ansible_psrp_message_encryption=never"],
    )
    .await;
    assert_eq!(site.host.stats().connections, 0);
    site.accepts(json!({"ansible_winrm_transport": "plaintext"}))
        .await;
}

#[tokio::test]
async fn client_certificate() {
    let site = Site::start("--https --offer certificate");
    site.checks_the_certificate("certificate").await;
    for name in ["unmapped", "stranger"] {
        let changes = json!({
            "ansible_winrm_transport": "ssl",
            "ansible_winrm_cert_pem": site.file(&format!("{name}.pem")),
            "ansible_winrm_cert_key_pem": site.file(&format!("{name}.key")),
            "ansible_user": null,
            "ansible_password": null,
        });
        let words = ["refused the Certificate login", "offers Certificate"];
        site.refuses(changes, ErrorKind::Login, &words).await;
    }
    let mut changes = site.method("certificate");
    changes["ansible_winrm_cert_key_pem"] = json!(site.file("absent.key"));
    site.refuses(changes, ErrorKind::Settings, &["absent.key"])
        .await;
}

#[tokio::test]
async fn http_without_a_named_login_uses_ntlm() {
    let site = Site::start("--offer ntlm basic");
    site.accepts(json!({"ansible_winrm_transport": null})).await;
    assert_eq!(site.count("accepted basic"), 0);
}

#[tokio::test]
async fn credssp_logs_on_once_for_each_connection() {
    for options in ["--https --offer ntlm credssp", "--offer ntlm credssp"] {
        let site = Site::start(options);
        site.accepts(site.method("credssp")).await;
        let stats = site.host.stats();
        assert_eq!(
            site.count("accepted credssp"),
            stats.connections,
            "{stats:?}"
        );
        if options.starts_with("--https") {
            site.checks_the_certificate("credssp").await;
        }
        let words = [
            "CredSSP login of `winvoke`",
            "ansible_password",
            "offers Negotiate, CredSSP",
        ];
        site.refuses_a_wrong_password_once("credssp", &words).await;
        let newer = json!({"ansible_winrm_transport": "credssp", "ansible_winrm_credssp_minimum_version": 7});
        site.refuses(newer, ErrorKind::Trust, &["version 6 of CredSSP"])
            .await;
    }
}

#[tokio::test]
async fn credssp_keeps_the_password_from_a_host_that_does_not_prove_its_key() {
    let site = Site::start("--offer credssp --flaw forged-binding");
    site.refuses(
        site.method("credssp"),
        ErrorKind::Trust,
        &["the password was not sent"],
    )
    .await;
    assert_eq!(
        [
            site.count("ntlm inside credssp"),
            site.count("accepted credssp")
        ],
        [1, 0]
    );
}

#[test]
fn a_host_judges_a_password_once_in_a_run() {
    let site = Site::start("--offer ntlm credssp");
    let delegated =
        json!({"win_ping": {}, "delegate_to": "h0", "loop": [1, 2], "ignore_unreachable": true});
    let tasks = json!([delegated, {"raw": "1", "delegate_to": "h0"}]);
    std::fs::write(
        site.file("play.json"),
        json!([{"hosts": "all", "gather_facts": false, "tasks": tasks}]).to_string(),
    )
    .unwrap();
    site.host.set_delay(Duration::from_millis(100));
    for (methods, tried) in [
        ("ntlm", [1, 0]),
        ("credssp", [1, 1]),
        ("ntlm,credssp", [2, 1]),
    ] {
        let common = json!({"ansible_password": "s3cret", "ansible_winrm_transport": methods});
        let inventory = site.inventory(&common, &vec![json!({}); 5]);
        winvoke(["play", "-i", &inventory, &site.file("play.json")])
            .run()
            .expect_code(4);
        assert_eq!(
            [site.count("refused ntlm"), site.count("refused credssp")],
            tried,
            "{methods}"
        );
    }
}

#[tokio::test]
async fn a_listener_that_asks_for_the_certificate_too_late_is_refused_at_once() {
    let site = Site::start("--https --offer certificate --flaw late-certificate");
    let words = ["netsh http update sslcert", "clientcertnegotiation=enable"];
    site.refuses(site.method("certificate"), ErrorKind::Settings, &words)
        .await;
    assert_eq!(site.host.stats().requests, 1);
    let inventory = site.inventory(&site.method("certificate"), &[json!({})]);
    let report = winvoke(["doctor", "all", "-i", &inventory])
        .run()
        .expect_code(4)
        .stdout;
    assert!(
        report.contains("FAILED   handshake") && report.contains(words[1]),
        "{report}"
    );
}

#[tokio::test]
async fn old_tls_is_named_by_both_clients() {
    for (flaw, cause) in [
        ("old-ciphers", "no TLS version or cipher"),
        ("short-key", "fewer than 2,048 bits"),
    ] {
        let site = Site::start(&format!("--https --offer ntlm credssp --flaw {flaw}"));
        for (method, validation) in [
            ("ntlm", "ignore"),
            ("ntlm", "validate"),
            ("credssp", "ignore"),
        ] {
            let changes = json!({"ansible_winrm_transport": method, "ansible_winrm_server_cert_validation": validation});
            site.refuses(changes, ErrorKind::Trust, &["too old", cause])
                .await;
        }
    }
}

#[tokio::test]
async fn a_list_is_tried_in_order_and_each_method_once() {
    let site = Site::start("--https");
    let list = json!(["basic", "basic", "certificate", "ntlm"]);
    let wrong = json!({"ansible_winrm_transport": list, "ansible_password": "s3cret"});
    let words = [
        "[Basic] ",
        "[Certificate] no client certificate",
        "[NTLM] ",
        "offers Negotiate",
    ];
    site.refuses(wrong, ErrorKind::Login, &words).await;
    assert_eq!(
        [site.count("refused basic"), site.count("refused ntlm")],
        [1, 1]
    );

    // A second logon in a run goes straight to the method that worked.
    let changes = json!({"ansible_winrm_transport": list});
    let _same_run = winvoke_tests::Journal::session(&site.host, changes.clone());
    for _ in 0..2 {
        site.accepts(changes.clone()).await;
        assert_eq!(site.count("refused basic"), 2);
    }
}

#[tokio::test]
async fn a_proxy_carries_http_and_https() {
    for (options, method) in [
        ("--proxy", "ntlm"),
        ("--proxy --https --offer basic", "basic"),
        ("--proxy --offer credssp", "credssp"),
        ("--proxy --https --offer credssp", "credssp"),
    ] {
        let site = Site::start(options);
        site.accepts(json!({
            "ansible_winrm_transport": method,
            "ansible_winrm_server_cert_validation": "ignore",
            "ansible_winrm_proxy": std::fs::read_to_string(site.file("proxy")).unwrap(),
        }))
        .await;
        assert!(site.count("proxied") >= site.host.stats().connections.max(1));
    }
}

#[test]
fn the_environments_proxy_is_used_unless_switched_off() {
    let site = Site::start("--proxy");
    let proxy = std::fs::read_to_string(site.file("proxy")).unwrap();
    // A refused login shows the route without the cost of a worker.
    let proxied = |no_proxy: &str, variables: &str| {
        let before = site.count("proxied");
        let run = winvoke([
            "run",
            "all",
            "-m",
            "win_ping",
            "-e",
            "ansible_password=s3cret",
        ])
        .args(["-e", variables, "-i"])
        .arg(site.host.inventory())
        .envs([("http_proxy", proxy.as_str()), ("no_proxy", no_proxy)])
        .run();
        assert!(run.stdout.contains("refused the NTLM login"), "{run}");
        site.count("proxied") > before
    };
    assert!(proxied("", "a=b"));
    assert!(!proxied("127.0.0.1", "a=b"));
    assert!(!proxied("", "ansible_winrm_proxy=None"));
}

#[tokio::test]
async fn ipv6() {
    let site = Site::start("--ipv6 --https");
    assert_eq!(site.host.variables()["ansible_host"], "::1");
    site.accepts(json!({})).await;
}

#[tokio::test]
async fn psrp_shares_the_logins() {
    let site = Site::start("--https");
    let mut changes = json!({"ansible_connection": "psrp"});
    site.refuses(changes.clone(), ErrorKind::Trust, &["ansible_psrp_ca_cert"])
        .await;
    changes["ansible_psrp_ca_cert"] = json!(site.file("ca.pem"));
    site.accepts(changes.clone()).await;
    changes["ansible_psrp_auth"] = json!("basic");
    let words = [
        "refused the Basic login",
        "offers Negotiate",
        "ansible_psrp_auth=ntlm",
    ];
    site.refuses(changes, ErrorKind::Login, &words).await;
}
