//! The case files, whose format `docs/testing.md` describes.

use std::fs;
use std::path::Path;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};
use winvoke_tests::{Call, map_text, tools};

/// One file of cases. They run in order and may build on each other, but not on other files.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Suite {
    #[serde(skip)]
    pub(crate) name: String,
    #[serde(default)]
    module: String,
    #[serde(default)]
    times: Vec<String>,
    random_name: Option<String>,
    #[serde(rename = "case")]
    pub(crate) cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Case {
    pub(crate) name: String,
    /// Guards against a case that agrees only because it goes wrong on both sides.
    expect: String,
    #[serde(default)]
    times: Vec<String>,
    #[serde(default)]
    pub(crate) call: Call,
}

impl Case {
    pub(crate) fn check_outcome(&self, ansible: &Value) -> Option<String> {
        let mut flags = ["failed", "skipped", "changed"].into_iter();
        let outcome = flags.find(|flag| ansible[flag] == true).unwrap_or("ok");
        let expected = &self.expect;
        (outcome != expected).then(|| format!("  not {expected} under Ansible: {ansible}"))
    }
}

impl Suite {
    pub(crate) fn load_all(folder: &str) -> Vec<Self> {
        Self::load_from(&tools::fixture("differential").join(folder))
    }

    pub(crate) fn load_from(folder: &Path) -> Vec<Self> {
        let files = fs::read_dir(folder).unwrap();
        let mut suites: Vec<_> = files
            .map(|file| Self::load(&file.unwrap().path()))
            .collect();
        assert!(!suites.is_empty());
        suites.sort_by(|a, b| a.name.cmp(&b.name));
        suites
    }

    fn load(path: &Path) -> Self {
        let mut suite: Self = toml::from_str(&fs::read_to_string(path).unwrap())
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        suite.name = path.file_stem().unwrap().to_string_lossy().into_owned();
        for case in &mut suite.cases {
            if case.call.module.is_empty() {
                case.call.module.clone_from(&suite.module);
            }
        }
        suite
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        self.cases.iter().map(|case| case.call.clone()).collect()
    }

    /// Blanks times and random names. Their presence and type still count.
    pub(crate) fn mask(&self, case: &Case, mut result: Value) -> Value {
        for pointer in self.times.iter().chain(&case.times) {
            if let Some(time) = result.pointer_mut(pointer) {
                blank(time);
            }
        }
        let Some(pattern) = &self.random_name else {
            return result;
        };
        let pattern = Regex::new(pattern).unwrap();
        map_text(&result, &|text| {
            pattern.replace_all(text, "<random>").into()
        })
    }
}

fn blank(time: &mut Value) {
    match time {
        Value::Number(_) => *time = json!("<time as a number>"),
        Value::String(_) => *time = json!("<time as text>"),
        Value::Object(parts) => parts.values_mut().for_each(blank),
        _ => {}
    }
}
