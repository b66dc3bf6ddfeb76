use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Payload, Work};

fn new_manifest() -> Value {
    let action = |name, params| json!({"name": name, "params": params, "secure_params": {}});
    let mut runas = action(
        "become_wrapper.ps1",
        json!({"BecomeUser": "ann", "LogonType": "NewCredentials", "LogonFlags": "WithProfile, NetCredentialsOnly"}),
    );
    runas["secure_params"] = json!({"BecomePassword": "pw"});
    json!({
        "scripts": {
            "a.b.ps1": {"path": "/b.ps1", "script": "MQ=="},
            "module_wrapper.ps1": {"path": "x", "script": ""},
            "U.cs": {"path": "/U.cs", "script": "Mg=="},
        },
        "actions": [
            runas,
            action("async_wrapper.ps1", json!({"AsyncDir": "jobs", "AsyncJid": "j1", "StartupTimeout": 5})),
            action("async_watchdog.ps1", json!({"Timeout": 7})),
            action("module_wrapper.ps1", json!({
                "Script": "a.b.ps1", "Environment": {"A": 1}, "ForModule": true, "CSharpModules": ["U.cs"], "PowerShellModules": [],
                "Variables": [{"Name": "complex_args", "Value": {"data": 1}, "Scope": "Global"}],
            })),
        ],
        "signed_hashlist": [],
    })
}

fn new_payload(manifest: &Value) -> Vec<u8> {
    let params = json!({"MinOSVersion": null, "MinPSVersion": null, "TempPath": null});
    let bootstrap = json!({"name": "exec_wrapper", "script": "", "params": params});
    format!("{bootstrap}\n\0\0\0\0\n{manifest}").into()
}

fn old_manifest() -> Value {
    json!({
        "module_entry": "MQ==", "powershell_modules": {}, "csharp_utils": {"U": "Mg=="}, "csharp_utils_module": ["U"],
        "module_args": {"data": 1, "_ansible_module_name": "a.b"}, "environment": {"A": 1, "ANSIBLE_ASYNC_DIR": "jobs"},
        "actions": ["become_wrapper", "async_wrapper", "async_watchdog", "module_powershell_wrapper"],
        "encoded_output": false, "async_timeout_sec": 7, "become_user": "ann", "become_password": "pw",
        "become_flags": "logon_type=new_credentials logon_flags=with_profile,netcredentials_only",
    })
}

fn old_payload(manifest: &Value) -> Vec<u8> {
    format!("begin {{}}\n\0\0\0\0{manifest}").into()
}

#[test]
fn both_forms_give_the_same_task() {
    for input in [new_payload(&new_manifest()), old_payload(&old_manifest())] {
        let payload = Payload::read(&input).unwrap();
        let Work::Module { code, args } = payload.work else {
            panic!("no module")
        };
        assert_eq!([&code.module.name, &code.module.base64], ["a.b", "MQ=="]);
        assert_eq!(Vec::from_iter(code.utils.iter().map(|it| &it.name)), ["U"]);
        assert_eq!([&args["data"], &payload.environment["A"]], [1, 1]);
        let (run_as, job) = (payload.run_as.unwrap(), payload.job.unwrap());
        assert_eq!(
            (run_as.user.as_deref(), run_as.password.is_some()),
            (Some("ann"), true)
        );
        assert_eq!(
            run_as.flags.as_deref(),
            old_manifest()["become_flags"].as_str()
        );
        assert_eq!((job.seconds, job.folder.as_str()), (7, "jobs"));
    }
}

#[test]
fn one_unknown_part_makes_the_payload_unknown() {
    let changed = |mut manifest: Value, place: &str, key: &str, value: Value| {
        manifest.pointer_mut(place).unwrap()[key] = value;
        manifest
    };
    for (place, key, value) in [
        ("", "novelty", json!(1)),
        ("/actions/0", "name", json!("coverage_wrapper.ps1")),
        ("/actions/0/params", "Novelty", json!(1)),
        ("/actions/3/params", "Breakpoints", json!([])),
        ("/actions/3/params/Variables/0", "Name", json!("other")),
    ] {
        let manifest = changed(new_manifest(), place, key, value);
        assert!(Payload::read(&new_payload(&manifest)).is_none(), "{key}");
    }
    for (key, value) in [
        ("coverage", json!({})),
        ("actions", json!(["other"])),
        ("encoded_output", json!(true)),
    ] {
        let manifest = changed(old_manifest(), "", key, value);
        assert!(Payload::read(&old_payload(&manifest)).is_none(), "{key}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_payload_that_is_cut_short_is_unknown(cut: prop::sample::Index) {
        for input in [new_payload(&new_manifest()), old_payload(&old_manifest())] {
            prop_assert!(Payload::read(&input[..cut.index(input.len())]).is_none());
        }
    }
}
