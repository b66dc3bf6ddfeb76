//! `Ansible.Basic`: ansible-core's own suite for it, and what that suite leaves out.

use std::path::PathBuf;

use serde_json::{Value, json};
use winvoke_executor::{SearchPaths, Session};
use winvoke_tests::{Call, TestHost, tools};

fn session_with_modules(host: &TestHost, modules: Vec<PathBuf>) -> Session {
    let mut paths = SearchPaths::default();
    paths.modules = modules;
    host.session_with(paths)
}

async fn run(session: &mut Session, module: &str, args: Value) -> Value {
    let result = session.run(&Call::new(module, args).task()).await.unwrap();
    Value::Object(result.values().clone())
}

async fn value_from(session: &mut Session, args: Value) -> Value {
    let mut result = run(session, "basic_values", args).await;
    assert!(result.get("value").is_some(), "{result}");
    result["value"].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn ansibles_own_suite_passes_unmodified() {
    let host = TestHost::start();
    let library = tools::ansible_target("module_utils_Ansible.Basic").join("library");
    let mut session = session_with_modules(&host, vec![library, tools::fixture("basic")]);

    let result = run(&mut session, "ansible_basic_tests", json!({})).await;
    assert_eq!(result["data"], "success", "{result}");

    // The suite leaves its own Exit and WriteLine hooks in place.
    let next = value_from(&mut session, json!({ "kind": "json", "json": "1" })).await;
    assert_eq!(next, 1);
    session.close().await;
}

/// One worker serves all of these, since starting PowerShell costs far more than they do.
#[tokio::test(flavor = "multi_thread")]
async fn results_secrets_and_tmpdirs() {
    let host = TestHost::start();
    let mut session = session_with_modules(&host, vec![tools::fixture("basic")]);
    odd_values_become_plain_json(&mut session).await;
    endless_values_are_cut_short(&mut session).await;
    large_values_arrive_whole(&mut session).await;
    json_survives_a_round_trip(&mut session).await;
    secrets_are_masked_in_failures(&mut session).await;
    tmpdir_is_deleted_however_the_module_ends(&mut session, host.temp_dir()).await;
    session.close().await;
}

async fn odd_values_become_plain_json(session: &mut Session) {
    let expected = json!({
        "bytes": [1, 255],
        "custom": { "inner": { "list": [1] } },
        "enum": 2,
        "guid": "00000000-0000-0000-0000-000000000000",
        "half_pair": "a\u{fffd}b",
        "lines": ["one", "two"],
        "lists": [null, [], [null]],
        "long": i64::MAX,
        "nan": "NaN",
        "no_output": null,
        "number_keys": { "1": "one" },
        "secure": { "Length": 6 },
    });
    assert_eq!(
        value_from(session, json!({ "kind": "odd" })).await,
        expected
    );
}

async fn endless_values_are_cut_short(session: &mut Session) {
    let value = value_from(session, json!({ "kind": "endless" })).await;
    let cut = "System.Collections.Hashtable";
    assert_eq!(value["loop"], json!({ "name": "loop", "self": cut }));
    assert_eq!(value["shared"], json!([{ "a": 1 }, { "a": 1 }]));
    assert_eq!(value["tangle"]["others"][1]["id"], 2);
    assert_eq!(value["file"]["Name"], "lines.txt");
    assert!(value["file"]["Directory"]["Root"].is_string());
    assert_eq!(value["type"], "System.Int32");
}

async fn large_values_arrive_whole(session: &mut Session) {
    let value = value_from(session, json!({ "kind": "large" })).await;
    assert_eq!(value.as_str().map(str::len), Some(20 << 20));
}

async fn json_survives_a_round_trip(session: &mut Session) {
    let mut random = Random(0x5eed);
    let values: Vec<Value> = (0..300).map(|_| random.value(4)).collect();
    let text = serde_json::to_string_pretty(&values).unwrap();
    let returned = value_from(session, json!({ "kind": "json", "json": text })).await;
    assert_eq!(returned.as_array().map(Vec::len), Some(values.len()));
    for (index, value) in values.iter().enumerate() {
        assert_eq!(&returned[index], value);
    }

    let too_deep = "[".repeat(100_000);
    for (text, cause) in [("[1,]", "character 4"), (&too_deep, "512 levels deep")] {
        let args = json!({ "kind": "json", "json": text });
        let result = run(session, "basic_values", args).await;
        assert!(result["msg"].to_string().contains(cause), "{result}");
    }
}

async fn secrets_are_masked_in_failures(session: &mut Session) {
    let args = json!({ "tokens": "abc,abcdef", "login": { "PASSWORD": "hunter2" } });
    let result = run(session, "basic_secrets", args).await;
    assert_eq!(result["msg"], "tried ******** and ******** with ********");

    let args = json!({ "hunter2": true, "login": { "password": "hunter2" } });
    let result = run(session, "basic_secrets", args).await.to_string();
    assert!(result.contains("Unsupported parameters"), "{result}");
    assert!(result.contains("module: ********."), "{result}");
}

async fn tmpdir_is_deleted_however_the_module_ends(session: &mut Session, directory: &str) {
    let note = format!("{directory}/note");
    for ending in ["ExitJson", "FailJson", "throw", "exit"] {
        let call = Call::new("basic_tmpdir", json!({ "ending": ending, "note": note }));
        let outcome = session.run(&call.task()).await;
        let succeeded = outcome.is_ok_and(|result| !result.failed());
        assert_eq!(succeeded, ending == "ExitJson", "{ending}");

        let args = json!({ "ending": "inspect", "note": note });
        let result = run(session, "basic_tmpdir", args).await;
        assert_eq!(result["remains"], false, "after {ending}: {result}");
    }
}

/// A seeded source of JSON values that parsers tend to get wrong.
struct Random(u64);

impl Random {
    const TEXTS: [&str; 12] = [
        "a",
        "A",
        "\"",
        "\\",
        "\\u0041",
        "\r\n\t",
        "\0\u{1f}\u{7f}",
        "é\u{2028}\u{feff}",
        "𝄞",
        "2020-01-02T03:04:05Z",
        "/Date(0)/",
        "{{ x }}",
    ];

    fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    fn text(&mut self) -> String {
        (0..self.below(4))
            .map(|_| Self::TEXTS[self.below(Self::TEXTS.len())])
            .collect()
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth == 0 { 5 } else { 7 }) {
            0 => Value::Null,
            1 => json!(self.below(2) == 0),
            2 => json!(self.next().cast_signed() >> self.below(64)),
            3 => json!(self.below(1000) as f64 - 500.25),
            4 => json!(self.text()),
            5 => (0..self.below(4)).map(|_| self.value(depth - 1)).collect(),
            _ => (0..self.below(4))
                .map(|_| (self.text(), self.value(depth - 1)))
                .collect(),
        }
    }
}
