//! The module utils, against the answers of Ansible's own.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Map, Value, json};
use winvoke_executor::{SearchPaths, Session};
use winvoke_tests::{Call, Reference, TestHost, Tier, tools};

fn session_with_modules(host: &TestHost, modules: Vec<PathBuf>) -> Session {
    let mut paths = SearchPaths::default();
    paths.modules = modules;
    host.session_with(paths)
}

async fn succeed(session: &mut Session, module: &str, args: Value) -> Map<String, Value> {
    let result = session.run(&Call::new(module, args).task()).await.unwrap();
    assert!(!result.failed(), "{module}: {:?}", result.values());
    result.values().clone()
}

/// What a module in `fixtures/utils` reports under `key`: Ansible's answer, then ours.
async fn probe(tier: Tier, module: &str, key: &str) -> (Value, Value) {
    let mut theirs = Reference::new(module, tier)
        .modules(tools::fixture("utils"))
        .results(&[Call::new(module, json!({}))])
        .remove(0);
    assert_eq!(theirs["failed"], false, "under Ansible: {theirs}");

    let host = tier.start();
    let mut session = session_with_modules(&host, vec![tools::fixture("utils")]);
    let mut ours = succeed(&mut session, module, json!({})).await;
    session.close().await;
    (theirs[key].take(), ours[key].take())
}

fn assert_same_cases(theirs: &Value, ours: &Value, at_least: usize, except: &[&str]) {
    let compared: Vec<_> = (theirs.as_object().unwrap().iter())
        .filter(|(case, _)| !except.contains(&case.as_str()))
        .collect();
    assert!(compared.len() >= at_least, "{} cases", compared.len());
    let differences: Vec<String> = (compared.into_iter())
        .filter(|&(case, answer)| ours[case] != *answer)
        .map(|(case, answer)| format!("{case}\n  Ansible: {answer}\n  winvoke: {}", ours[case]))
        .collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[tokio::test]
async fn the_utils_answer_every_probe_as_ansibles_do() {
    let (theirs, ours) = probe(Tier::Native, "utils_probe", "cases").await;
    assert_same_cases(&theirs, &ours, 600, &[]);
}

#[tokio::test]
async fn web_requests_are_built_and_sent_as_ansibles_are() {
    let (theirs, ours) = probe(Tier::Native, "web_probe", "cases").await;
    // Ansible documents a timeout of 0 as infinite, but passes the 0 on.
    let no_timeout = "build 3 Timeout";
    assert!(ours[no_timeout].as_str().unwrap().contains(" GET -1 "));
    assert_same_cases(&theirs, &ours, 140, &[no_timeout]);
}

/// Ansible's util overwrites a backup from the same second, which its slower tasks never meet.
const REPEATED_BACKUPS: &str = "three at once";

#[tokio::test]
async fn backups_are_made_as_ansibles_are_and_never_overwritten() {
    let (theirs, ours) = probe(Tier::Native, "backup_sid_probe", "cases").await;
    assert_eq!(ours[REPEATED_BACKUPS], "Int32 3");
    assert_same_cases(&theirs, &ours, 7, &[REPEATED_BACKUPS]);
}

#[tokio::test]
#[ignore = "needs Wine: scripts/test-wine"]
async fn accounts_and_sids_convert_as_in_ansible() {
    let (theirs, ours) = probe(Tier::Wine, "backup_sid_probe", "cases").await;
    // For local names Ansible's util needs ADSI, which Wine lacks.
    let mut except: Vec<_> = (theirs.as_object().unwrap().iter())
        .filter(|(_, answer)| answer.as_str().unwrap().contains("Call failed"))
        .map(|(case, _)| case.as_str())
        .collect();
    except.push(REPEATED_BACKUPS);
    assert_same_cases(&theirs, &ours, 24, &except);

    let sid_of = |name: &str| ours[format!("to SID '{name}'")].as_str().unwrap();
    assert_eq!(sid_of("Everyone"), "String S-1-1-0");
    for name in [
        "Administrators",
        r".\Administrators",
        r"HOST\Administrators",
    ] {
        assert_eq!(sid_of(name), "String S-1-5-32-544", "{name}");
    }
    for name in ["USER", r".\USER", r"HOST\USER"] {
        assert_eq!(sid_of(name), ours["own SID"], "{name}");
    }
    for name in ["nobody", "nobody@nowhere", r".\S-1-5-18"] {
        assert!(sid_of(name).contains("is not a valid account"), "{name}");
    }
}

/// The beginnings of the lines of Ansible's surface that ours lacks, with the cause.
const NOT_IN_OURS: &[(&str, &str)] = &[(
    "Ansible.REPARSE_DATA_BUFFER",
    "a Win32 layout that no public member takes or returns, and no module names",
)];

#[tokio::test]
async fn everything_public_in_ansibles_utils_is_public_in_ours() {
    let (theirs, ours) = probe(Tier::Native, "public_surface", "surface").await;
    let [theirs, ours]: [BTreeSet<String>; 2] =
        [theirs, ours].map(|lines| serde_json::from_value(lines).unwrap());
    assert!(theirs.len() > 400, "only {} lines", theirs.len());

    let mut missing: Vec<_> = theirs.difference(&ours).collect();
    for (start, cause) in NOT_IN_OURS {
        let before = missing.len();
        missing.retain(|line| !line.starts_with(start));
        assert!(missing.len() < before, "no longer so: {start}: {cause}");
    }
    assert!(missing.is_empty(), "missing: {missing:#?}");
}

/// Reparse data laid out as in [MS-FSCC] 2.1.2.4 and 2.1.2.5. `fields` are the offset and length
/// of the substitute name, then of the print name, then a symbolic link's flags in two halves.
fn reparse_data(tag: u32, fields: &[u16], names: &str) -> Vec<u8> {
    let body: Vec<u16> = fields.iter().copied().chain(names.encode_utf16()).collect();
    let length = u16::try_from(body.len() * 2).unwrap();
    let units = [length, 0].into_iter().chain(body);
    tag.to_le_bytes()
        .into_iter()
        .chain(units.flat_map(u16::to_le_bytes))
        .collect()
}

#[tokio::test]
async fn reparse_data_follows_the_specification() {
    let junction = reparse_data(0xA000_0003, &[0, 16, 18, 8], "\\??\\C:\\é\0C:\\é\0");
    let absolute = reparse_data(0xA000_000C, &[8, 16, 0, 8, 0, 0], r"D:\x\??\D:\x");
    let relative = reparse_data(0xA000_000C, &[0, 2, 2, 2, 1, 0], "yy");
    let host = TestHost::start();
    let mut session = session_with_modules(&host, vec![tools::fixture("utils")]);

    let args = json!({"encode": r"C:\é", "decode": [junction, absolute, relative]});
    let result = succeed(&mut session, "reparse_data", args).await;
    session.close().await;

    assert_eq!(result["junction"], json!(junction));
    assert_eq!(
        result["links"],
        json!([
            {"type": "JunctionPoint", "substitute": r"\??\C:\é", "print": r"C:\é", "target": r"C:\é"},
            {"type": "SymbolicLink", "substitute": r"\??\D:\x", "print": r"D:\x", "target": r"D:\x"},
            {"type": "SymbolicLink", "substitute": "y", "print": "y", "target": "y"},
        ])
    );
}

#[tokio::test]
async fn the_built_in_win_ping_answers_and_crashes_on_request() {
    let host = TestHost::start();
    let mut session = session_with_modules(&host, Vec::new());

    assert_eq!(
        succeed(&mut session, "win_ping", json!({})).await["ping"],
        "pong"
    );
    assert_eq!(
        succeed(&mut session, "win_ping", json!({"data": "é"})).await["ping"],
        "é"
    );
    let crash = Call::new("win_ping", json!({"data": "crash"}));
    let result = session.run(&crash.task()).await.unwrap();
    session.close().await;

    assert!(result.failed());
    assert_eq!(
        result.values()["msg"],
        "Unhandled exception while executing module: boom"
    );
}
