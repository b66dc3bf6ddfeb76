//! Runs the calls in `fixtures/builtin` through Galaxy's modules and through the built-in ones,
//! both under winvoke, and compares whole results and the files that are left.

use std::fs;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use winvoke_executor::{SearchPaths, Session, Task};
use winvoke_tests::{Call, Placeholders, Run, TestHost, Tier, map_text, tools};

use crate::modules::differential::cases::Suite;
use crate::modules::differential::{differences, registered, without_trace};

const PREPARE: &str = include_str!("../../fixtures/builtin/prepare.ps1");
const MODULES: [&str; 7] = [
    "slurp",
    "win_acl",
    "win_command",
    "win_file",
    "win_shell",
    "win_stat",
    "win_tempfile",
];

#[tokio::test(flavor = "multi_thread")]
async fn file_modules_match_galaxys() {
    let mut pair = Pair::start(Tier::Native, None);
    pair.compare("portable").await;
    if !pair.is_windows() {
        pair.compare("linux").await;
    }
    pair.check("links").await;
    pair.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Wine: scripts/test-wine"]
async fn file_modules_match_galaxys_on_windows() {
    let mut pair = Pair::start(Tier::Wine, None);
    pair.compare("portable").await;
    pair.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Wine: scripts/test-wine"]
async fn windows_modules_match_galaxys() {
    let mut pair = Pair::start(Tier::Wine, None);
    pair.compare("windows").await;
    pair.check("registry").await;
    pair.check("programs").await;
    pair.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Wine: scripts/test-wine"]
async fn simulated_rules_links_and_shares_are_read_as_galaxy_reads_them() {
    let mut pair = Pair::start(Tier::Wine, Some("builtin/stand_ins"));
    pair.compare("simulated").await;
    pair.finish().await;
}

#[test]
fn the_documented_options_are_galaxys() {
    let mut command = tools::isolated(tools::program("ansible-doc"));
    let names = MODULES.map(|name| format!("ansible.windows.{name}"));
    let printed = command.arg("-j").args(&names).run().expect_code(0).stdout;
    let galaxy: Value = serde_json::from_str(&printed).unwrap();

    let without_prose = |options: &Value| {
        let mut options = options.clone();
        for option in options.as_object_mut().unwrap().values_mut() {
            let fields = option.as_object_mut().unwrap();
            fields.retain(|key, _| key != "description" && !key.starts_with("version_added"));
        }
        options
    };
    for (name, full_name) in MODULES.iter().zip(&names) {
        let file = tools::root().join(format!("modules/builtin/{name}.yml"));
        let ours = winvoke_yaml::load_file(&file).unwrap().to_json().unwrap();
        assert_eq!(
            without_prose(&ours["DOCUMENTATION"]["options"]),
            without_prose(&galaxy[full_name]["doc"]["options"]),
            "{name}"
        );
    }
}

/// A file in `stated`: calls with the values that they must return.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stated {
    case: Vec<StatedCase>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StatedCase {
    name: String,
    call: Call,
    /// `{ length = N }` stands for any text of N bytes. Unless it says so, the call must not fail.
    #[serde(default)]
    returns: Map<String, Value>,
    #[serde(default)]
    galaxy_too: bool,
}

/// Two sessions with one host, of which only the first finds the collections.
struct Pair {
    galaxy: Session,
    ours: Session,
    host: TestHost,
    problems: Vec<String>,
}

impl Pair {
    fn start(tier: Tier, utils: Option<&str>) -> Self {
        let host = tier.start();
        let mut paths = SearchPaths::default();
        paths.modules.push(tools::fixture("builtin/library"));
        paths.module_utils.extend(utils.map(tools::fixture));
        let ours = host.session_with(paths.clone());
        paths.collections.push(tools::collections());
        Self {
            galaxy: host.session_with(paths),
            ours,
            host,
            problems: Vec::new(),
        }
    }

    fn is_windows(&self) -> bool {
        self.host.temp_dir().contains('\\')
    }

    fn folder(&self, name: &str) -> Folder {
        Folder {
            separator: if self.is_windows() { '\\' } else { '/' },
            parent: self.host.temp_dir().to_owned(),
            name: name.to_owned(),
        }
    }

    async fn compare(&mut self, group: &str) {
        for suite in Suite::load_from(&tools::fixture("builtin").join(group)) {
            let [left, right] =
                ["a", "b"].map(|side| self.folder(&format!("{side}-{group}-{}", suite.name)));
            for case in &suite.cases {
                let (galaxy, ours) = tokio::join!(
                    left.observe(&mut self.galaxy, &case.call),
                    right.observe(&mut self.ours, &case.call)
                );
                let mut problems = Vec::from_iter(case.check_outcome(&galaxy));
                let [galaxy, ours] =
                    [galaxy, ours].map(|result| comparable(suite.mask(case, result)));
                problems.extend(differences("", Some(&galaxy), Some(&ours)));
                self.report(&format!("{group}/{}: {}", suite.name, case.name), &problems);
            }
        }
    }

    async fn check(&mut self, file: &str) {
        let text = fs::read_to_string(tools::fixture(&format!("builtin/stated/{file}.toml")));
        let text = text.unwrap().replace("@PADDING@", &"x".repeat(50_000));
        let folder = self.folder(file);
        for case in toml::from_str::<Stated>(&text).unwrap().case {
            let (galaxy, ours) = tokio::join!(
                async {
                    match case.galaxy_too {
                        true => Some(folder.run(&mut self.galaxy, &case.call).await),
                        false => None,
                    }
                },
                folder.run(&mut self.ours, &case.call)
            );
            for (side, result) in [("Galaxy", galaxy), ("built in", Some(ours))] {
                let problems = result.map_or(Vec::new(), |result| case.unmet(&result));
                self.report(&format!("stated/{file}: {} ({side})", case.name), &problems);
            }
        }
    }

    fn report(&mut self, case: &str, problems: &[String]) {
        if !problems.is_empty() {
            self.problems
                .push(format!("{case}\n{}", problems.join("\n")));
        }
    }

    async fn finish(mut self) {
        tokio::join!(self.galaxy.close(), self.ours.close());
        assert!(self.problems.is_empty(), "{}\n", self.problems.join("\n\n"));
    }
}

impl StatedCase {
    fn unmet(&self, result: &Value) -> Vec<String> {
        let mut wanted = self.returns.clone();
        wanted.entry("failed").or_insert(json!(false));
        let problem = |(key, wanted): (&String, &Value)| {
            let found = match wanted.get("length") {
                Some(_) => json!({"length": result[key].as_str().map(str::len)}),
                None => result[key].clone(),
            };
            let message = &result["msg"];
            (found != *wanted).then(|| format!("  {key} is {found}, not {wanted} (msg: {message})"))
        };
        wanted.iter().filter_map(problem).collect()
    }
}

/// What `@TEMP@` stands for in one file of cases. Its first case creates it.
struct Folder {
    separator: char,
    parent: String,
    name: String,
}

impl Folder {
    async fn run(&self, session: &mut Session, call: &Call) -> Value {
        let Self {
            separator,
            parent,
            name,
        } = self;
        let native = map_text(&json!(call), &|text| {
            text.replace("@TEMP@/", &format!("@TEMP@{separator}"))
        });
        let names = Placeholders::default().with("@TEMP@", &format!("{parent}{separator}{name}"));
        let call = names.fill(&serde_json::from_value(native).unwrap());
        let task = match call.args.get("script").filter(|_| call.module == "prepare") {
            // As part of the module's text, it can pass the check and save a process.
            Some(script) => Task::with_script(
                "prepare",
                &PREPARE.replace("'@SCRIPT@'", script.as_str().unwrap()),
            ),
            None => call.task(),
        };
        let result = session.run(&task).await;
        let result = result.unwrap_or_else(|error| panic!("{}: {error}", call.module));
        without_trace(names.restore(&registered(&result)))
    }

    /// The result and, under `left` for a module that writes files, all that is in the folder.
    async fn observe(&self, session: &mut Session, call: &Call) -> Value {
        let mut result = self.run(session, call).await;
        if ["win_file", "win_tempfile"].contains(&call.module.as_str()) {
            let listing = Call::new("tree", json!({"path": "@TEMP@"}));
            let listing = self.run(session, &listing).await;
            assert!(listing["entries"].is_array(), "{listing}");
            result["left"] = listing["entries"].clone();
        }
        result
    }
}

/// Sorts the listing, and removes the deliberate differences in why a program did not start:
/// Galaxy names its own method and repeats the code in hex, and its `win_shell` names no program.
fn comparable(mut result: Value) -> Value {
    if let Some(Value::Array(entries)) = result.get_mut("left") {
        entries.sort_by_key(Value::to_string);
    }
    if let Some(Value::String(message)) = result.get_mut("msg") {
        for (pattern, replacement) in [
            (
                r#"Exception calling "CreateProcess" with "7" argument\(s\): "(.*)"$"#,
                "$1",
            ),
            (r"(Win32ErrorCode \d+) - 0x[0-9A-F]+", "$1"),
            (
                r"^Failed to run: '(winvoke-none\.exe|C:.*cmd\.exe)':",
                "Failed to run: '':",
            ),
        ] {
            *message = Regex::new(pattern)
                .unwrap()
                .replace(message, replacement)
                .into();
        }
    }
    result
}
