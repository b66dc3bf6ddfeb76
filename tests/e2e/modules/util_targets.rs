//! ansible-core's own test modules for its utils, through Ansible and through winvoke.
//!
//! Not run: the targets for ArgvParser and CommandUtil (`setup_win_printargv`) and WebRequest
//! (`prepare_http_tests`), which download, and for Ansible.Service, which 2.21 does not ship.
//! Become's needs Windows: under Wine, its first child process never ends under Ansible.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use winvoke_executor::SearchPaths;
use winvoke_tests::{Call, Placeholders, Reference, Tier, tools};

/// Each target, with its module.
const TARGETS: [(&str, &str); 11] = [
    ("AccessToken", "ansible_access_token_tests"),
    ("Basic", "ansible_basic_tests"),
    ("ModuleUtils.AddType", "add_type_test"),
    ("ModuleUtils.Backup", "backup_file_test"),
    ("ModuleUtils.CamelConversion", "camel_conversion_test"),
    ("ModuleUtils.FileUtil", "file_util_test"),
    ("ModuleUtils.LinkUtil", "symbolic_link_test"),
    ("ModuleUtils.PrivilegeUtil", "privilege_util_test"),
    ("ModuleUtils.SID", "sid_utils_test"),
    ("Privilege", "ansible_privilege_tests"),
    ("Process", "ansible_process_tests"),
];

/// Those that Wine stops within a table of cases. They also run with `each_case.ps1`.
const CASE_BY_CASE: [&str; 3] = ["AccessToken", "Privilege", "Process"];
/// Those that Ansible fails without Win32, so that only Wine has something to compare.
const NEED_WIN32: [&str; 8] = [
    "ansible_access_token_tests",
    "ansible_privilege_tests",
    "ansible_process_tests",
    "backup_file_test",
    "file_util_test",
    "privilege_util_test",
    "sid_utils_test",
    "symbolic_link_test",
];
const FINAL_LOOP: &str = "foreach ($test_impl in $tests.GetEnumerator())";

fn library(target: &str) -> PathBuf {
    tools::ansible_target(&format!("module_utils_Ansible.{target}/library"))
}

/// The accounts that two targets would first create with `win_user`, which cannot run here.
fn call(module: &str) -> Call {
    let args = match module.trim_end_matches("_by_case") {
        "ansible_access_token_tests" => {
            json!({"test_username": "ansible-test", "test_password": "unused"})
        }
        "sid_utils_test" => json!({"sid_account": "S-1-0-0"}),
        _ => json!({}),
    };
    Call::new(module, args)
}

fn unmodified_calls() -> Vec<Call> {
    let legacy = [
        Call::new("testlist", json!({"value": "1, 2"})),
        Call::new("testpath", json!({"path": r"Q:\goodpath"})),
        Call::new("testpath", json!({"path": r"Q:\badpath*%@:\blar"})),
    ];
    (TARGETS.iter().map(|(_, module)| call(module)))
        .chain(legacy)
        .collect()
}

/// Ansible's result and ours, for each call.
async fn run_both(
    name: &str,
    tier: Tier,
    folders: Vec<PathBuf>,
    calls: &[Call],
) -> Vec<(Value, Value)> {
    let reference = (folders.iter().cloned()).fold(Reference::new(name, tier), Reference::modules);
    let answers = reference.results(calls);

    let host = tier.start();
    let mut paths = SearchPaths::default();
    paths.modules = folders;
    let mut session = host.session_with(paths);
    let mut pairs = Vec::new();
    for (call, theirs) in calls.iter().zip(answers) {
        let ours = session.run(&call.task()).await.unwrap();
        pairs.push((
            theirs,
            Placeholders::new(&host).restore(&json!(ours.values())),
        ));
    }
    session.close().await;
    pairs
}

fn outcome(result: &Value) -> String {
    if result["failed"] == true {
        format!(
            "stops at line {} of {}: {}",
            result["line"], result["test"], result["msg"]
        )
    } else {
        format!(
            "passes with {} {} {} {}",
            result["data"], result["res"], result["count"], result["path"]
        )
    }
}

/// Compares the unmodified modules. `as_far` judges a module that stops in both engines.
async fn compare_unmodified(tier: Tier, passes: usize, as_far: fn(&str, &Value, &Value) -> bool) {
    let targets = TARGETS.iter().map(|(target, _)| *target);
    let folders = targets.chain(["ModuleUtils.Legacy"]).map(library).collect();
    let mut calls = unmodified_calls();
    calls.retain(|call| tier == Tier::Wine || !NEED_WIN32.contains(&call.module.as_str()));
    let pairs = run_both("util-targets", tier, folders, &calls).await;

    let mut behind = Vec::new();
    for (call, (theirs, ours)) in calls.iter().zip(&pairs) {
        let row = format!(
            "{}\n  Ansible {}\n  winvoke {}",
            call.module,
            outcome(theirs),
            outcome(ours)
        );
        println!("{row}");
        // Legacy's modules only echo, and one of their calls is meant to fail.
        let must_agree = theirs["failed"] == false || call.module == "testpath";
        let is_fine = outcome(theirs) == outcome(ours)
            || !must_agree && (ours["failed"] == false || as_far(&call.module, theirs, ours));
        if !is_fine {
            behind.push(row);
        }
    }
    assert!(behind.is_empty(), "{}", behind.join("\n"));
    let passed = pairs.iter().filter(|(theirs, _)| theirs["failed"] == false);
    assert!(passed.count() >= passes, "Ansible passed too few");
}

fn stops_no_sooner(_: &str, theirs: &Value, ours: &Value) -> bool {
    let lines = theirs["line"].as_u64().zip(ours["line"].as_u64());
    lines.is_some_and(|(theirs, ours)| ours >= theirs)
}

#[tokio::test]
async fn ours_pass_wherever_ansibles_do() {
    compare_unmodified(Tier::Native, 5, stops_no_sooner).await;
}

#[tokio::test]
#[ignore = "needs Wine: scripts/test-wine"]
async fn under_wine_ours_get_at_least_as_far() {
    compare_unmodified(Tier::Wine, 5, |module, theirs, ours| {
        let by_case =
            |(target, name): &(&str, &str)| *name == module && CASE_BY_CASE.contains(target);
        TARGETS.iter().any(by_case) || stops_no_sooner(module, theirs, ours)
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Wine: scripts/test-wine"]
async fn under_wine_each_case_gets_at_least_as_far() {
    let folder = tools::cache("util-targets");
    fs::create_dir_all(&folder).unwrap();
    let each_case = fs::read_to_string(tools::fixture("utils/each_case.ps1")).unwrap();
    let mut calls = Vec::new();
    for (target, module) in TARGETS.iter().filter(|it| CASE_BY_CASE.contains(&it.0)) {
        let text = fs::read_to_string(library(target).join(format!("{module}.ps1"))).unwrap();
        let (cases, _) = text.rsplit_once(FINAL_LOOP).unwrap();
        let module = format!("{module}_by_case");
        fs::write(
            folder.join(format!("{module}.ps1")),
            format!("{cases}{each_case}"),
        )
        .unwrap();
        calls.push(call(&module));
    }
    let pairs = run_both("util-cases", Tier::Wine, vec![folder], &calls).await;

    let mut behind = Vec::new();
    for (call, (theirs, ours)) in calls.iter().zip(&pairs) {
        let [theirs, ours] = [theirs, ours].map(|result| {
            (result["stops"].as_object()).unwrap_or_else(|| panic!("{}: {result}", call.module))
        });
        let [their_passes, our_passes] =
            [theirs, ours].map(|it| it.values().filter(|line| line.is_null()).count());
        println!(
            "{}: of {} cases Ansible passes {their_passes}, winvoke {our_passes}",
            call.module,
            theirs.len()
        );
        assert!(their_passes > 0, "{}", call.module);
        for (case, line) in theirs {
            let reached = |line: &Value| line.as_u64().unwrap_or(u64::MAX);
            if reached(&ours[case]) < reached(line) {
                behind.push(format!(
                    "{case}: Ansible stops at {line}, winvoke at {}",
                    ours[case]
                ));
            }
        }
    }
    assert!(behind.is_empty(), "{behind:#?}");
}
