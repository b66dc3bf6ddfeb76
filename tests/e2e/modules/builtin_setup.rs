//! The built-in `setup`: against Galaxy's under Wine, with parts that fail, and on made-up firmware.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use winvoke_executor::{SearchPaths, Session, TaskResult};
use winvoke_tests::{Call, TestHost, tools};

/// These change from one run to the next, so only their types are compared.
const CHANGING: [&str; 6] = [
    "ansible_date_time",
    "ansible_lastboot",
    "ansible_uptime_seconds",
    "ansible_memfree_mb",
    "ansible_pagefilefree_mb",
    "measure_info",
];

/// Galaxy's module gets these from services that Wine lacks. Where it can be, ours is checked alone.
const LOST_UNDER_WINE: [&str; 10] = [
    "ansible_architecture",
    "ansible_distribution",
    "ansible_machine_id",
    "ansible_os_install_date",
    "ansible_os_name",
    "ansible_owner_name",
    "ansible_processor_threads_per_core",
    "ansible_system_description",
    "ansible_win_rm_certificate_expires",
    "ansible_win_rm_certificate_thumbprint",
];

fn without_collections(host: &TestHost) -> Session {
    let mut paths = SearchPaths::default();
    paths.modules.push(tools::fixture("setup"));
    host.session_with(paths)
}

async fn succeed(session: &mut Session, module: &str, args: Value) -> TaskResult {
    let result = session.run(&Call::new(module, args).task()).await.unwrap();
    assert!(!result.failed(), "{module}: {:?}", result.values());
    result
}

fn facts(result: &TaskResult) -> &Map<String, Value> {
    result.values()["ansible_facts"].as_object().unwrap()
}

fn shape(value: &Value) -> Value {
    match value {
        Value::Object(members) => members.iter().map(|(k, v)| (k, shape(v))).collect(),
        Value::Number(_) => json!(0),
        Value::String(_) => json!(""),
        other => other.clone(),
    }
}

fn differences(ours: &TaskResult, galaxys: &TaskResult, wine: bool) -> Vec<String> {
    let names: BTreeSet<_> = facts(ours).keys().chain(facts(galaxys).keys()).collect();
    let mut found = Vec::new();
    for name in names {
        let pair = [ours, galaxys].map(|result| match facts(result).get(name) {
            Some(value) if CHANGING.contains(&name.as_str()) => Some(shape(value)),
            value => value.cloned(),
        });
        if pair[0] != pair[1] && !(wine && LOST_UNDER_WINE.contains(&name.as_str())) {
            found.push(format!("{name}: {:?}, not {:?}", pair[0], pair[1]));
        }
    }
    let mut expected = galaxys.warnings().to_vec();
    // These are about Wine's missing services.
    expected.retain(|warning| !(wine && warning.starts_with("Error ")));
    if ours.warnings() != expected {
        found.push(format!("warnings {:?}, not {expected:?}", ours.warnings()));
    }
    found
}

fn calls_to_compare(folder: &str) -> Vec<Value> {
    let subsets = [
        "!all,!min",
        "!all,!min,hardware,!bios",
        "!min,!hardware,bogus,!bogus",
        "!all,!platform,!distribution,EXTERNAL",
        "!all,!min,dns,all_ipv6_addresses,!network,winrm",
    ];
    let paths = [
        folder.to_owned(),
        format!(r"{folder}\no.ps1"),
        format!(r"{folder}\absent"),
    ];
    let subsets = subsets.map(|names| json!({"gather_subset": names, "_measure_subset": true}));
    let paths = paths.map(|path| json!({"gather_subset": "!all,!min,local", "fact_path": path}));
    let unknown = json!({"gather_subset": "!all,!min,user", "filter": "x", "fact_path": folder});
    [&subsets[..], &paths[..], &[unknown]].concat()
}

#[tokio::test]
#[ignore = "needs Wine: scripts/test-wine"]
async fn it_gives_galaxys_facts() {
    let host = TestHost::start_wine();
    let (mut ours, mut galaxys) = (without_collections(&host), host.session());
    let folder = format!(r"{}\facts", host.temp_dir());
    let files = json!({
        "Table.ps1": "@{ a = 1; b = @(1); c = [pscustomobject]@{ d = @{ e = 1.5 } } }",
        "nothing.ps1": "", "two.ps1": "1; 'x'", "one.ps1": ",@(1)", "no.ps1": "$false",
        "exit.ps1": "5; exit 3", "noisy.ps1": "Write-Warning a; Write-Host b; 3",
        "a.b-c d.ps1": "\"$ErrorActionPreference $($args.Count) $PSScriptRoot $PWD\"",
        "same.ps1": "'script'", "same.json": "\"data\"", "empty.json": "", "null.json": "null",
        "data.json": r#"{"a": [1, 2.5, null]}"#, "other.txt": "1",
    });
    let prepare = async {
        let write = json!({"folder": folder, "files": files});
        succeed(&mut ours, "write_files", write).await;
        succeed(&mut ours, "furnish_wine", json!({})).await
    };
    let (furnished, _) = tokio::join!(prepare, succeed(&mut galaxys, "win_ping", json!({})));

    let wine = furnished.values()["wine"] == true;

    let mut found = Vec::new();
    let mut everything = None;
    for args in [vec![json!({})], calls_to_compare(&folder)].concat() {
        let mut call = Call::new("setup", args);
        // A loaded machine must not cost either side its facts.
        call.args.insert("gather_timeout".into(), json!(120));
        call.environment.insert("FOLDER".into(), r"C:\a\".into());
        let task = call.task();
        let (mine, theirs) = tokio::join!(ours.run(&task), galaxys.run(&task));
        let (mine, theirs) = (mine.unwrap(), theirs.unwrap());
        assert!(!mine.failed() && !mine.changed(), "{:?}", mine.values());
        let label = |line| format!("{}: {line}", json!(call.args));
        found.extend(differences(&mine, &theirs, wine).into_iter().map(label));
        everything.get_or_insert(mine);
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
    let notices = ours.take_notices();
    assert!(!notices.concat().contains("replaced"), "{notices:?}");
    tokio::join!(ours.close(), galaxys.close());

    if wine {
        check_what_wine_was_given(&everything.unwrap(), furnished.values());
    }
}

fn check_what_wine_was_given(everything: &TaskResult, certificate: &Map<String, Value>) {
    let fact = |name: &str| &facts(everything)[&format!("ansible_{name}")];
    for (name, expected) in [
        ("architecture", json!("64-bit")),
        ("distribution", json!("Microsoft Windows 10")),
        ("os_name", json!("Microsoft Windows 10")),
        ("os_install_date", json!("2023-11-14T22:13:20Z")),
        ("owner_name", json!("Owner")),
        ("system_description", json!("Description")),
        ("system_vendor", json!("VMware, Inc.")),
        ("virtualization_type", json!("VMware")),
        ("reboot_pending", json!(true)),
        ("win_rm_certificate_expires", certificate["expires"].clone()),
        (
            "win_rm_certificate_thumbprint",
            certificate["thumbprint"].clone(),
        ),
    ] {
        assert_eq!(fact(name), &expected, "{name}");
    }
    assert!(
        fact("machine_id")
            .as_str()
            .unwrap()
            .starts_with("S-1-5-21-")
    );
}

#[tokio::test]
async fn a_part_that_fails_or_hangs_costs_only_its_own_facts() {
    let host = TestHost::start();
    let mut session = without_collections(&host);
    let folder = format!("{}/it's [1] $x", host.temp_dir());
    let files = json!({
        "a_throws.ps1": "1; throw 'hard'", "b_complains.ps1": "Write-Error soft; 2",
        "c_broken.json": "{", "d_sleeps.ps1": "Start-Sleep 600",
        "e_fine.PS1": "'é'\r\n", "f_fine.JSON": "[\"é\"]\r\n",
    });
    let write = json!({"folder": folder, "files": files, "utf16": true});
    succeed(&mut session, "write_files", write).await;
    succeed(&mut session, "setup", json!({"gather_timeout": 120})).await;

    let args = json!({"fact_path": folder, "gather_timeout": 5});
    let result = succeed(&mut session, "setup", args).await;
    let warnings = result.warnings();
    let causes = [
        ("a_throws.ps1", "hard"),
        ("b_complains.ps1", "soft"),
        ("c_broken.json", "JSON"),
        ("d_sleeps.ps1", "timeout"),
    ];
    assert_eq!(warnings.len(), causes.len(), "{warnings:?}");
    for (warning, (file, cause)) in warnings.iter().zip(causes) {
        assert!(
            warning.contains(file) && warning.contains(cause),
            "{warning}"
        );
    }
    for lost in ["ansible_a_throws", "ansible_c_broken", "ansible_d_sleeps"] {
        assert!(!facts(&result).contains_key(lost), "{lost}");
    }
    assert_eq!(facts(&result)["ansible_b_complains"], 2);
    assert_eq!(facts(&result)["ansible_e_fine"], "é");
    assert_eq!(facts(&result)["ansible_f_fine"], json!(["é"]));
    assert!(facts(&result)["ansible_hostname"].is_string());

    // PowerShell could stop that script. It cannot stop this one.
    let files = json!({"stuck.ps1": "[Threading.Thread]::Sleep(-1)"});
    let write = json!({"folder": folder, "files": files});
    succeed(&mut session, "write_files", write).await;
    let args = json!({"fact_path": format!("{folder}/stuck.ps1"), "gather_timeout": 3});
    let result = succeed(&mut session, "setup", args).await;
    assert!(result.warnings()[0].ends_with("stuck.ps1 due to timeout"));
    assert!(facts(&result)["ansible_hostname"].is_string());

    let no_time = Call::new("setup", json!({"gather_timeout": 0}));
    let refused = session.run(&no_time.task()).await.unwrap();
    let message = refused.values()["msg"].as_str().unwrap();
    assert!(refused.failed() && message.contains("gather_timeout"));
    // What was stuck has ended with its disposable process.
    let notices = session.take_notices();
    assert!(!notices.concat().contains("replaced"), "{notices:?}");
    session.close().await;
}

/// One SMBIOS structure: `fields` are bytes by offset.
fn structure(kind: u8, length: u8, fields: &[(usize, &[u8])], texts: &[&str]) -> Vec<u8> {
    let mut bytes = vec![0; length.into()];
    bytes[..2].copy_from_slice(&[kind, length]);
    for (offset, field) in fields {
        bytes[*offset..][..field.len()].copy_from_slice(field);
    }
    [&bytes, texts.join("\0").as_bytes(), &[0, 0]].concat()
}

/// What `GetSystemFirmwareTable` returns for them.
fn table(structures: &[Vec<u8>]) -> Vec<u8> {
    let body = [structures.concat(), structure(127, 4, &[], &[])].concat();
    let length = u32::try_from(body.len()).unwrap().to_le_bytes();
    [&[0, 3, 0, 0], &length, &body[..]].concat()
}

#[tokio::test]
async fn firmware_tables_and_dates_are_read_as_specified() {
    let bios = |date| structure(0, 0x18, &[(4, &[1, 2]), (8, &[3])], &["Maker", "1.0", date]);
    // The example of DSP0134, 7.2.1.
    let uuid = b"\x33\x22\x11\x00\x55\x44\x77\x66\x88\x99\xAA\xBB\xCC\xDD\xEE\xFF";
    let names = ["Microsoft Corporation", "Virtual Machine", "42"];
    let system = structure(1, 0x1B, &[(4, &[1, 2, 0, 3]), (8, uuid)], &names);
    let old_system = structure(1, 8, &[(4, &[1, 2, 0, 9])], &[names[0], "Surface Book 2"]);
    let empty_socket = structure(4, 0x30, &[], &[]);
    let (enabled, full): (&[u8], &[u8]) = (&[0x41], &[0xFF, 0xFF, 0xFF]);
    let wide: &[u8] = &[0x20, 1, 0x20, 1, 0x40, 2];
    let large = structure(4, 0x30, &[(0x18, enabled), (0x23, full), (0x2A, wide)], &[]);
    let small = structure(4, 0x28, &[(0x18, enabled), (0x23, &[4, 4, 8])], &["CPU0"]);

    let new = table(&[
        bios("08/09/2021"),
        system,
        empty_socket,
        large.clone(),
        large,
    ]);
    let mut tables = vec![new.clone(), table(&[bios("12/31/05"), old_system, small])];
    // A table that is cut short or damaged anywhere must not be fatal.
    for at in 0..new.len() {
        tables.push(new[..at].to_vec());
        tables.push([&new[..at], &[0xFE], &new[at + 1..]].concat());
    }
    let tables: Vec<_> = tables.iter().map(|b| json!({ "bytes": b })).collect();

    let host = TestHost::start();
    let mut session = without_collections(&host);
    let result = succeed(&mut session, "facts_logic", json!({ "tables": tables })).await;
    session.close().await;

    let read = result.values()["tables"].as_array().unwrap();
    assert_eq!(read.len(), tables.len());
    let expected = json!([{
        "BiosVersion": "1.0", "BiosDate": "08/09/2021", "Manufacturer": names[0],
        "Product": names[1], "Serial": "42", "Uuid": "00112233-4455-6677-8899-AABBCCDDEEFF",
        "Sockets": 2, "Cores": 288, "Threads": 576, "Hypervisor": "Hyper-V",
    }, {
        "BiosVersion": "1.0", "BiosDate": "12/31/1905", "Manufacturer": names[0],
        "Product": "Surface Book 2", "Serial": null, "Uuid": null,
        "Sockets": 1, "Cores": 4, "Threads": 8, "Hypervisor": null,
    }, {
        "BiosVersion": null, "BiosDate": null, "Manufacturer": null,
        "Product": null, "Serial": null, "Uuid": null,
        "Sockets": 0, "Cores": 0, "Threads": 0, "Hypervisor": null,
    }]);
    assert_eq!(json!(read[..3]), expected);

    let expected = json!({
        "date": "2024-02-08", "year": "2024", "month": "02", "day": "08",
        "time": "01:40:01", "hour": "01", "minute": "40", "second": "01",
        "epoch": "1707345601", "epoch_int": 1_707_345_601, "epoch_local": "1707356401",
        "iso8601": "2024-02-07T22:40:01Z", "iso8601_micro": "2024-02-07T22:40:01.000000Z",
        "iso8601_basic": "20240208T014001000000", "iso8601_basic_short": "20240208T014001",
        "tz": "East", "tz_offset": "+03:00",
        "weekday": "Thursday", "weekday_number": "4", "weeknumber": "5",
    });
    assert_eq!(result.values()["date_time"], expected);
}
