//! Each WinRM login against the listener's acceptors. Kerberos is in `logins_kerberos`.

use std::time::Duration;

use serde_json::{Map, Value, json};
use tempfile::TempDir;
use winvoke_connection::{Error, ErrorKind, Event, Program, Settings};
use winvoke_inventory::{ConnectionDefaults, host_settings};
use winvoke_tests::TestHost;

const DEADLINE: Duration = Duration::from_secs(120);

/// A listener, and the folder that it wrote its certificates and Kerberos settings to.
pub(crate) struct Site {
    pub(crate) host: TestHost,
    files: TempDir,
}

impl Site {
    pub(crate) fn start(options: &str) -> Self {
        let files = TempDir::new().unwrap();
        let mut arguments = vec!["--files", files.path().to_str().unwrap()];
        arguments.extend(options.split_whitespace());
        let host = TestHost::listener_with(&arguments);
        Self { host, files }
    }

    pub(crate) fn file(&self, name: &str) -> String {
        self.files.path().join(name).to_str().unwrap().to_owned()
    }

    /// The listener's own variables, with these changed. A null removes one.
    pub(crate) fn variables(&self, changes: &Value) -> Map<String, Value> {
        let mut variables = self.host.variables().clone();
        variables.extend(changes.as_object().unwrap().clone());
        variables
    }

    pub(crate) fn count(&self, event: &str) -> u64 {
        self.host.stats().operations(event)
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
        self.refuses(changes.clone(), ErrorKind::Trust, &["not trusted"])
            .await;
        changes["ansible_winrm_ca_trust_path"] = Value::Null;
        let hint = ["ansible_winrm_server_cert_validation=ignore"];
        self.refuses(changes.clone(), ErrorKind::Trust, &hint).await;
        assert_eq!(self.host.stats().since(&before).requests, 0);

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
    for transport in [Value::Null, json!("ssl")] {
        let changes = json!({"ansible_winrm_transport": transport});
        let words = ["unencrypted", "ansible_winrm_message_encryption=never"];
        site.refuses(changes, ErrorKind::Settings, &words).await;
    }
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
#[cfg_attr(not(feature = "credssp"), ignore = "needs the credssp feature")]
async fn credssp() {
    let site = Site::start("--https --offer ntlm credssp");
    site.checks_the_certificate("credssp").await;
    let changes = json!({"ansible_winrm_transport": "credssp", "ansible_password": "s3cret"});
    let words = ["refused the CredSSP login", "offers Negotiate, CredSSP"];
    site.refuses(changes, ErrorKind::Login, &words).await;
    assert_eq!(site.count("refused credssp"), 1);
    let changes = json!({"ansible_winrm_transport": "credssp", "ansible_winrm_scheme": "http"});
    site.refuses(changes, ErrorKind::Settings, &["only over HTTPS"])
        .await;
}

#[tokio::test]
#[cfg_attr(
    any(feature = "kerberos", feature = "credssp"),
    ignore = "needs a build without the kerberos and credssp features"
)]
async fn a_method_that_was_not_built_names_its_feature() {
    let site = Site::start("");
    for (method, package) in [("kerberos", "libkrb5-dev"), ("credssp", "libssl-dev")] {
        let words = [&format!("--features {method}"), package];
        site.refuses(site.method(method), ErrorKind::Settings, &words)
            .await;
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

    // The second logon goes straight to the method that worked.
    for _ in 0..2 {
        site.accepts(json!({"ansible_winrm_transport": list})).await;
        assert_eq!(site.count("refused basic"), 2);
    }
}

#[tokio::test]
async fn a_proxy_carries_http_and_https() {
    for (options, method) in [
        ("--proxy", "ntlm"),
        ("--proxy --https --offer basic", "basic"),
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
    use winvoke_tests::{Run, winvoke};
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
