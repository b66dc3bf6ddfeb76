//! The branches of a role that are for other systems than Windows.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use winvoke_conventions::pattern;
use winvoke_template::{Scope, Text, Value};
use winvoke_yaml::Position;

use crate::Vars;
use crate::model::{Keyword, Level, PlayState};
use crate::value::one_or_many;
use crate::vars::VariableManager;

static OTHER_SYSTEM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)alma|alpine|amazon|centos|darwin|debian|fedora|gentoo|linux|macos|redhat|rhel|rocky|sles|solaris|suse|ubuntu|unix|bsd",
    )
});
static WINDOWS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)win(dows|32|\b|_)|microsoft|server|20\d\d"));

static ABOUT_SYSTEM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)os_family|(ansible_|facts\W+)(system|distribution|connection|service_mgr|pkg_mgr)|is_?(linux|windows)"#,
    )
});
/// With these, a variable that only the run will set would count as undefined, and not as unknown.
static EXCUSES_UNDEFINED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"defined|default|\bd\(|\.get\(|lookup|query|\bq\(| in ansible_facts")
});
static FACT_WITH_DEFAULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"((?:os_family|system|distribution)(?:['"]\])?)\s*\|\s*(?:default|d)\([^()]*\)"#)
});

/// Whether a condition or a file's name speaks of another system, and not of Windows.
pub(super) fn names_another_system(text: &str) -> bool {
    OTHER_SYSTEM.is_match(text) && !WINDOWS.is_match(text)
}

pub(super) fn is_about_the_system(text: &str) -> bool {
    ABOUT_SYSTEM.is_match(text)
}

/// The facts that every Windows host has alike. `with_vague` adds stand-ins for those that only
/// differ from every other system's.
pub(super) fn windows_facts(with_vague: bool) -> Vars {
    let facts = [
        ("os_family", "Windows"),
        ("system", "Win32NT"),
        ("service_mgr", "none"),
        ("pkg_mgr", "none"),
        ("distribution", "Microsoft Windows"),
    ];
    let facts = facts[..if with_vague { 5 } else { 4 }]
        .iter()
        .map(|(name, value)| (*name, Value::from(*value)));
    let mut vars = Vars::from_iter(
        facts
            .clone()
            .map(|(name, value)| (format!("ansible_{name}"), value)),
    );
    vars.insert("ansible_facts".into(), Value::dict(facts));
    vars
}

/// For one play, all of whose hosts are Windows.
pub(super) struct WindowsBranches {
    hosts: Vec<String>,
    /// Whether each condition is false on all of them.
    verdicts: HashMap<String, bool>,
}

impl WindowsBranches {
    pub(super) fn new(hosts: Vec<String>) -> Self {
        Self {
            hosts,
            verdicts: HashMap::new(),
        }
    }

    pub(super) fn leave_out(
        &mut self,
        vars: &Arc<VariableManager>,
        state: &PlayState,
        level: &Arc<Level>,
    ) -> bool {
        let conditions = level.inherited(Keyword::When).flat_map(one_or_many);
        let mut conditions = conditions.filter_map(|it| {
            Some(
                it.as_str()
                    .filter(|text| is_about_the_system(text))?
                    .to_owned(),
            )
        });
        conditions.any(|text| {
            let hosts = &self.hosts;
            *self.verdicts.entry(text).or_insert_with_key(|text| {
                let text = FACT_WITH_DEFAULT.replace_all(text, "$1");
                let facts = windows_facts(names_another_system(&text));
                let condition = Text::trusted(&*text, Position::new("", 1, 1)).into();
                let is_false = |scope: Scope| {
                    vars.templar()
                        .condition(&condition, &scope)
                        .is_ok_and(|holds| !holds)
                };
                let is_false_on = |host: &String| {
                    vars.scope(state, level, Some(host))
                        .is_ok_and(|scope| is_false(scope.with(facts.clone())))
                };
                !EXCUSES_UNDEFINED.is_match(&text)
                    && vars.templar().dry_run(|| {
                        is_false(Scope::new(facts.clone())) || hosts.iter().all(is_false_on)
                    })
            })
        })
    }
}
