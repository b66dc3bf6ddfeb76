//! Kerberos against an MIT KDC. The library reads the environment, so these run the command.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use winvoke_tests::{Finished, Run, tools, winvoke};

use crate::transports::logins::Site;

const PRINCIPAL: &str = "winvoke@WINVOKE.TEST";

fn in_realm<'a>(site: &Site, command: &'a mut Command) -> &'a mut Command {
    command
        .env("KRB5_CONFIG", site.file("krb5.conf"))
        .env("KRB5CCNAME", site.file("own-cache"))
}

/// Pings one host for each set of changes, in order, and checks that no cache is left.
fn ping(site: &Site, hosts: &[Value]) -> Finished {
    let common = site.variables(&json!({
        "ansible_host": "localhost",
        "ansible_user": PRINCIPAL,
        "ansible_winrm_transport": null,
    }));
    let hosts = hosts.iter().enumerate();
    let hosts: Value = hosts
        .map(|(index, host)| (format!("h{index}"), host.clone()))
        .collect();
    let (inventory, temp) = (site.file("hosts.json"), site.file("temp"));
    fs::write(
        &inventory,
        json!({"all": {"vars": common, "hosts": hosts}}).to_string(),
    )
    .unwrap();
    fs::create_dir_all(&temp).unwrap();
    let mut command = winvoke(["run", "all", "-m", "win_ping", "-f", "1", "-i", &inventory]);
    let run = in_realm(site, &mut command).env("TMPDIR", &temp).run();
    assert_eq!(fs::read_dir(temp).unwrap().count(), 0, "a cache was left");
    run
}

#[track_caller]
fn expect_words(run: &Finished, words: &[&str]) {
    let output = format!("{}{}", run.stdout, run.stderr);
    for word in words {
        assert!(output.contains(word), "no `{word}` in {output}");
    }
}

#[test]
#[cfg_attr(not(feature = "kerberos"), ignore = "needs the kerberos feature")]
fn a_password_uses_a_private_cache_and_one_principal() {
    let site = Site::start("--offer ntlm kerberos");
    let others = [
        json!({}),
        json!({"ansible_user": "second@WINVOKE.TEST"}),
        json!({"ansible_host": "127.0.0.1"}),
        json!({"ansible_winrm_kinit_mode": "manual"}),
    ];
    let words = [
        "h0 | SUCCESS",
        "ansible_user is `second@WINVOKE.TEST`, but one run can use only one",
        "the service HTTP/127.0.0.1",
        "another in this run logs on by password",
    ];
    expect_words(&ping(&site, &others), &words);
    assert!(site.count("accepted kerberos") > 0);
    assert!(!fs::exists(site.file("own-cache")).unwrap());

    let wrong = json!({"ansible_password": "s3cret"});
    let run = ping(&site, &[wrong.clone(), wrong]);
    expect_words(
        &run,
        &["h0 | UNREACHABLE", "h1 | UNREACHABLE", "Password incorrect"],
    );
    let log = fs::read_to_string(site.file("kdc.log")).unwrap();
    assert_eq!(log.matches("PREAUTH_FAILED").count(), 1, "{log}");
}

#[test]
#[cfg_attr(not(feature = "kerberos"), ignore = "needs the kerberos feature")]
fn the_users_own_cache_is_bound_to_the_channel() {
    let site = Site::start("--https --offer ntlm kerberos");
    let verified = json!({"ansible_password": null});
    let run = ping(&site, std::slice::from_ref(&verified));
    expect_words(
        &run,
        &["no usable Kerberos ticket", "offers Negotiate, Kerberos"],
    );

    fs::write(site.file("password"), site.host.password()).unwrap();
    in_realm(&site, &mut tools::isolated(tools::program("kinit")))
        .arg(PRINCIPAL)
        .stdin(fs::File::open(site.file("password")).unwrap())
        .run()
        .expect_code(0);
    let hosts = [
        verified,
        json!({"ansible_winrm_kinit_mode": "manual", "ansible_winrm_ca_trust_path": null, "ansible_winrm_server_cert_validation": "ignore"}),
        json!({"ansible_password": null, "ansible_connection": "psrp", "ansible_psrp_ca_cert": site.file("ca.pem")}),
        json!({"ansible_password": null, "ansible_user": "second@WINVOKE.TEST"}),
    ];
    let words = [
        "h0 | SUCCESS",
        "h1 | SUCCESS",
        "h2 | SUCCESS",
        "cache belongs to `winvoke@WINVOKE.TEST`",
    ];
    expect_words(&ping(&site, &hosts), &words);
    assert_eq!(site.count("accepted ntlm"), 0);
}

#[test]
#[cfg_attr(not(feature = "kerberos"), ignore = "needs the kerberos feature")]
fn a_change_in_the_domain_brings_a_new_ticket_for_every_host() {
    let site = Site::start("--offer kerberos");
    let common = site.variables(&json!({
        "ansible_host": "localhost",
        "ansible_user": PRINCIPAL,
        "ansible_winrm_transport": "kerberos",
    }));
    let (inventory, playbook) = (site.file("hosts.json"), site.file("play.json"));
    let hosts = json!({"all": {"vars": common, "hosts": {"dc": {}, "member": {}}}});
    fs::write(&inventory, hosts.to_string()).unwrap();
    let change = json!({"change": "{{ inventory_hostname == 'dc' }}"});
    let tasks =
        json!([{"win_ping": {}}, {"test.isolation.win_domain_group": change}, {"win_ping": {}}]);
    let play = json!([{"hosts": "all", "gather_facts": false, "tasks": tasks}]);
    fs::write(&playbook, play.to_string()).unwrap();

    let mut command = winvoke(["play", "-v", "-i", &inventory, &playbook]);
    command.env("ANSIBLE_COLLECTIONS_PATH", tools::fixture("isolation"));
    let run = in_realm(&site, &mut command).run().expect_code(0);
    let replaced = ["dc", "member"].map(|host| format!("<{host}> the worker was replaced"));
    expect_words(&run, &[&replaced[0], &replaced[1]]);
    let log = fs::read_to_string(site.file("kdc.log")).unwrap();
    let issued = log
        .lines()
        .filter(|line| line.contains("AS_REQ") && line.contains("ISSUE"));
    assert_eq!(issued.count(), 2, "{log}");
}
