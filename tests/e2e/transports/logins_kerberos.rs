//! Kerberos against an MIT KDC. The library reads the environment, so these run the command.

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};
use winvoke_tests::{Finished, Run, Site, tools, winvoke};

const PRINCIPAL: &str = "winvoke@WINVOKE.TEST";
const NEW_TICKETS: [&str; 2] = ["AS_REQ", "ISSUE"];

fn command(site: &Site, arguments: &[&str], hosts: &[Value]) -> std::process::Command {
    let mut common = site.login("winrm", "kerberos");
    common["ansible_winrm_transport"] = Value::Null;
    common["ansible_psrp_auth"] = Value::Null;
    let mut command = winvoke(arguments);
    site.in_realm(&mut command)
        .args(["-i", &site.inventory(&common, hosts)]);
    command
}

/// Pings one host for each set of changes, and checks that no ticket is left on the disk.
fn ping(site: &Site, hosts: &[Value]) -> Finished {
    let temp = site.file("temp");
    fs::create_dir_all(&temp).unwrap();
    let run = command(site, &["run", "all", "-m", "win_ping", "-f", "500"], hosts)
        .env("TMPDIR", &temp)
        .run();
    assert_eq!(fs::read_dir(temp).unwrap().count(), 0, "a cache was left");
    run
}

fn play(site: &Site, hosts: &[Value], tasks: Value) -> std::process::Command {
    let play = json!([{"hosts": "all", "gather_facts": false, "tasks": tasks}]);
    fs::write(site.file("play.json"), play.to_string()).unwrap();
    command(site, &["play", "-v", &site.file("play.json")], hosts)
}

#[track_caller]
fn expect_words(run: &Finished, words: &[&str]) {
    let output = format!("{}{}", run.stdout, run.stderr);
    for word in words {
        assert!(output.contains(word), "no `{word}` in {output}");
    }
}

#[test]
fn one_play_has_several_principals_realms_and_services() {
    let site = Site::start("--offer ntlm kerberos --service host/localhost");
    let other = Site::start("--offer kerberos --realm OTHER.TEST");
    site.kinit(&["second"]);
    let by_address = json!({
        "ansible_host": "127.0.0.1",
        "ansible_winrm_kerberos_hostname_override": "localhost",
        "ansible_winrm_service": "host",
    });
    let hosts = [
        json!({"ansible_connection": "psrp"}),
        json!({"ansible_connection": "psrp", "ansible_user": "second@WINVOKE.TEST", "ansible_password": null}),
        by_address,
        json!({"ansible_port": other.host.port(), "ansible_user": "winvoke@OTHER.TEST", "ansible_password": "{{ later }}"}),
    ];
    let tasks =
        json!([{"set_fact": {"later": other.host.password()}, "no_log": true}, {"win_ping": {}}]);
    let realms = format!("{}:{}", site.file("krb5.conf"), other.file("krb5.conf"));
    play(&site, &hosts, tasks)
        .env("KRB5_CONFIG", realms)
        .run()
        .expect_code(0);
    for (site, principal) in [
        (&site, PRINCIPAL),
        (&site, "second@WINVOKE.TEST"),
        (&other, "winvoke@OTHER.TEST"),
    ] {
        assert!(
            site.count(&format!("ticket of {principal}")) > 0,
            "{principal}"
        );
    }
    assert_eq!(site.kdc_count(&["AS_REQ", "ISSUE", PRINCIPAL]), 1);
    assert_eq!(
        [site.count("accepted ntlm"), site.count("delegated")],
        [0, 0]
    );
    expect_words(
        &ping(&site, &[json!({})]),
        &["the service HTTP/localhost", "ansible_winrm_service"],
    );
}

#[test]
fn a_ticket_is_delegated_when_asked_and_only_then() {
    let site = Site::start("--offer ntlm kerberos --libdefault forwardable=true");
    ping(&site, &[json!({})]).expect_code(0);
    assert_eq!(site.count("delegated"), 0);

    let site = Site::start("--https --offer ntlm kerberos");
    let kinit = tools::program("kinit");
    for changes in [
        json!({"ansible_winrm_kerberos_delegation": true}),
        json!({"ansible_winrm_kerberos_delegation": true, "ansible_winrm_kinit_cmd": kinit}),
        json!({"ansible_connection": "psrp", "ansible_psrp_negotiate_delegate": "yes"}),
    ] {
        let before = site.count("delegated");
        ping(&site, &[changes]).expect_code(0);
        assert!(site.count("delegated") > before);
    }
    assert_eq!(site.count("delegated"), site.count("accepted kerberos"));
}

#[test]
fn a_password_that_the_kdc_refuses_is_tried_once_for_500_hosts() {
    let site = Site::start("--offer ntlm kerberos credssp");
    let ways = [
        json!({}),
        json!({"ansible_connection": "psrp"}),
        json!({"ansible_winrm_transport": "credssp"}),
        json!({"ansible_winrm_transport": "kerberos,ntlm", "ansible_winrm_kerberos_delegation": true}),
    ];
    let hosts = Vec::from_iter(
        ways.iter()
            .cycle()
            .take(500)
            .enumerate()
            .map(|(number, way)| {
                let mut host = way.clone();
                host["ansible_password"] = json!("s3cret");
                // Sessions with the very same settings would wait for each other.
                host["ansible_winrm_kerberos_hostname_override"] = json!(format!("h{number}"));
                host["ansible_psrp_negotiate_hostname_override"] = json!(format!("h{number}"));
                host
            }),
    );
    let run = ping(&site, &hosts).expect_code(4);
    assert_eq!(run.stdout.matches("UNREACHABLE").count(), 500);
    expect_words(
        &run,
        &[
            "cannot get a Kerberos ticket for `winvoke@WINVOKE.TEST`",
            "check ansible_password",
        ],
    );
    assert_eq!(site.kdc_count(&["PREAUTH_FAILED"]), 1);
    assert_eq!(
        [site.count("refused ntlm"), site.count("refused credssp")],
        [0, 0]
    );
}

#[test]
fn the_users_own_cache_is_bound_to_the_channel() {
    let site = Site::start("--https --offer ntlm kerberos");
    let verified = json!({"ansible_password": null});
    let run = ping(&site, std::slice::from_ref(&verified));
    expect_words(
        &run,
        &["no usable Kerberos ticket", "offers Negotiate, Kerberos"],
    );

    site.kinit(&[PRINCIPAL]);
    let hosts = [
        verified,
        json!({"ansible_winrm_kinit_mode": "manual", "ansible_winrm_ca_trust_path": null, "ansible_winrm_server_cert_validation": "ignore"}),
        json!({"ansible_password": null, "ansible_user": "second@WINVOKE.TEST"}),
        json!({"ansible_password": null, "ansible_winrm_send_cbt": false}),
    ];
    let words = [
        "h0 | SUCCESS",
        "h1 | SUCCESS",
        "cache belongs to `winvoke@WINVOKE.TEST`",
        "h3 | UNREACHABLE",
    ];
    expect_words(&ping(&site, &hosts), &words);
    assert_eq!(site.count("accepted ntlm"), 0);
}

#[test]
fn a_run_outlives_its_ticket() {
    let site = Site::start("--offer kerberos --libdefault ticket_lifetime=8s");
    let tasks = json!([{"win_ping": {}}, {"pause": {"seconds": 9}}, {"meta": "reset_connection"}, {"win_ping": {}}]);
    play(&site, &[json!({})], tasks).run().expect_code(0);
    assert!(site.kdc_count(&NEW_TICKETS) >= 2);
}

#[test]
fn a_change_in_the_domain_brings_a_new_ticket_for_every_host() {
    let site = Site::start("--offer kerberos");
    let change = json!({"change": "{{ inventory_hostname == 'h0' }}"});
    let tasks =
        json!([{"win_ping": {}}, {"test.isolation.win_domain_group": change}, {"win_ping": {}}]);
    let mut command = play(&site, &[json!({}), json!({})], tasks);
    let run = command
        .env("ANSIBLE_COLLECTIONS_PATH", tools::fixture("isolation"))
        .run()
        .expect_code(0);
    expect_words(
        &run,
        &[
            "<h0> the worker was replaced",
            "<h1> the worker was replaced",
        ],
    );
    assert_eq!(site.kdc_count(&NEW_TICKETS), 2);
}

#[test]
fn a_domain_that_is_not_the_default_realm_never_reaches_its_kdc() {
    let site = Site::start("--offer kerberos");
    let as_user = |user| [json!({"ansible_user": user, "ansible_winrm_transport": "kerberos"})];
    for other in [r"LAB\winvoke", r".\winvoke"] {
        expect_words(
            &ping(&site, &as_user(other)),
            &["is not in the default Kerberos realm"],
        );
    }
    assert_eq!(site.kdc_count(&["AS_REQ"]), 0);
    ping(&site, &as_user(r"WINVOKE\winvoke")).expect_code(0);
}

#[test]
fn credssp_has_kerberos_inside_for_a_principal() {
    let site = Site::start("--offer kerberos credssp");
    let credssp = |mechanism| {
        [
            json!({"ansible_winrm_transport": "credssp", "ansible_winrm_credssp_auth_mechanism": mechanism}),
        ]
    };
    for mechanism in ["auto", "kerberos"] {
        ping(&site, &credssp(mechanism)).expect_code(0);
    }
    assert_eq!(
        site.count("kerberos inside credssp"),
        site.count("accepted credssp")
    );
    let [mut local] = credssp("auto");
    local["ansible_user"] = json!(site.host.user());
    ping(&site, &[local]).expect_code(0);
    assert!(site.count("ntlm inside credssp") > 0);
}

#[test]
fn without_the_library_only_that_login_fails_and_names_the_package() {
    let site = Site::start("--offer ntlm kerberos credssp");
    fs::write(site.file("libgssapi_krb5.so.2"), "").unwrap();
    let hosts = [
        json!({}),
        site.login("winrm", "credssp"),
        site.login("psrp", "ntlm"),
    ];
    let run = command(&site, &["run", "all", "-m", "win_ping"], &hosts)
        .env("LD_LIBRARY_PATH", site.file(""))
        .run();
    expect_words(
        &run,
        &["install libgssapi-krb5-2", "h1 | SUCCESS", "h2 | SUCCESS"],
    );
}

#[test]
fn doctor_explains_each_fault_of_a_domain_login() {
    let site = Site::start("--offer ntlm kerberos --libdefault clockskew=2 --clock-offset 900");
    let doctor = |changes: Value, words: &[&str]| {
        expect_words(
            &command(&site, &["doctor", "all"], &[changes])
                .run()
                .expect_code(4),
            words,
        );
    };
    doctor(
        json!({"ansible_winrm_service": "cifs"}),
        &["FAILED   ticket", "cifs/localhost", "setspn -L"],
    );
    let elsewhere = json!({"ansible_winrm_kerberos_hostname_override": "elsewhere"});
    doctor(
        elsewhere,
        &[
            "FAILED   login",
            "setspn -Q",
            "HTTP/elsewhere",
            "clock is 1",
            "minutes from the controller's",
        ],
    );
    site.kinit(&["-F", PRINCIPAL]);
    let own_ticket = json!({"ansible_password": null, "ansible_winrm_kerberos_delegation": true});
    doctor(own_ticket, &["cannot be forwarded", "kinit -f"]);
    doctor(
        json!({"ansible_winrm_transport": "credssp"}),
        &["but not credssp", "Enable-WSManCredSSP -Role Server"],
    );

    // The ticket is too old when it arrives.
    site.host.set_delay(Duration::from_secs(8));
    doctor(json!({}), &["Clock skew too great", "w32tm /resync"]);
    site.host.set_delay(Duration::ZERO);

    let settings = fs::read_to_string(site.file("krb5.conf")).unwrap();
    let closed = regex::Regex::new(r"kdc = 127.0.0.1:\d+")
        .unwrap()
        .replace(&settings, "kdc = 127.0.0.1:1");
    fs::write(site.file("krb5.conf"), &*closed).unwrap();
    doctor(
        json!({}),
        &["FAILED   ticket", "Cannot contact any KDC", "port 88"],
    );
}

#[test]
fn ansible_logs_on_through_the_same_acceptors() {
    let site = Site::start("--offer ntlm kerberos credssp");
    let ways = ["winrm", "psrp"]
        .map(|connection| ["kerberos", "credssp"].map(|method| site.login(connection, method)));
    let mut hosts = ways.concat();
    for host in &mut hosts {
        host.as_object_mut()
            .unwrap()
            .retain(|_, value| !value.is_null());
    }
    // Ansible gives kinit no other variable.
    let common = json!({"ansible_winrm_kinit_env_vars": ["KRB5_CONFIG"]});
    let mut ansible = tools::isolated(tools::program("ansible"));
    site.in_realm(&mut ansible).args([
        "all",
        "-m",
        "win_ping",
        "-i",
        &site.inventory(&common, &hosts),
    ]);
    assert_eq!(
        ansible.run().expect_code(0).stdout.matches("pong").count(),
        4
    );
    assert!(site.count("accepted kerberos") >= 2 && site.count("accepted credssp") >= 2);
}
