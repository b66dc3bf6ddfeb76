//! The filters, tests and lookups that templates use.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use winvoke_controller::installed;
use winvoke_conventions::{DiagnosticKind, names, pattern};
use winvoke_template::{Text, Value};
use winvoke_yaml::Position;

use super::{FindingKind, Survey};
use crate::Error;
use crate::load::files;
use crate::load::tasks::written;
use crate::model::{Builtin, Keyword, Level, PlayTask};
use crate::value::is_template;

/// How one template names another.
static OTHER_TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:\{%[-+]?\s*(?:include|import|extends|from)|template['"]\s*,)\s*['"]([^'"]+)['"]"#)
});

/// The same, by a variable.
static UNNAMED_TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?:\{%[-+]?\s*(?:include|import|extends)\s|template['"]\s*,)\s*(?:\w|['"][^'"]*['"]\s*[~+])"#,
    )
});

/// `folders` are always those in which a template is looked for.
impl Survey<'_> {
    /// The keywords and variables of a level, and of those around it.
    pub(super) fn levels(&mut self, innermost: &Arc<Level>, folders: &[PathBuf]) {
        for level in std::iter::successors(Some(innermost), |level| level.parent.as_ref()) {
            if self
                .levels
                .insert(Arc::as_ptr(level), Arc::clone(level))
                .is_some()
            {
                break;
            }
            for (keyword, value) in &level.keywords {
                self.keyword(*keyword, value, level, folders);
            }
            let mut roles = Vec::from_iter(level.role.as_ref());
            let mut all = vec![&level.vars];
            while let Some(role) = roles.pop() {
                all.extend([&role.parameters, &role.defaults, &role.vars]);
                roles.extend(&role.dependencies);
            }
            for (name, value) in all.into_iter().flatten() {
                self.variable(name, value, folders);
            }
        }
    }

    fn keyword(&mut self, keyword: Keyword, value: &Value, level: &Level, folders: &[PathBuf]) {
        match keyword {
            Keyword::When | Keyword::ChangedWhen | Keyword::FailedWhen | Keyword::Until => {
                self.value(value, true, folders)
            }
            Keyword::LoopControl => {
                for (key, value) in value.as_map().unwrap_or_default().iter() {
                    self.value(value, key.as_str() == Some("break_when"), folders);
                }
            }
            Keyword::LoopWith => {
                let call = format!("lookup({:?})", value.as_str().unwrap_or_default());
                self.value(
                    &Text::trusted(call, level.place_of(value).clone()).into(),
                    true,
                    folders,
                );
            }
            Keyword::BecomeMethod => self.become_method(value),
            Keyword::Debugger if value.as_str() != Some("never") => self.note(
                FindingKind::Keyword,
                "debugger",
                Some(level.place_of(value)),
                false,
            ),
            _ => self.value(value, false, folders),
        }
    }

    pub(super) fn arguments(&mut self, task: &PlayTask, folders: &[PathBuf]) {
        // A spec's descriptions are prose.
        if task.builtin == Some(Builtin::ValidateArgumentSpec) {
            return;
        }
        for layer in task
            .args
            .iter()
            .filter(|layer| layer.as_map().is_none())
            .chain([&task.action])
        {
            self.value(layer, false, folders);
        }
        for (name, value) in &written(&task.args) {
            let is_expression = matches!(
                (task.builtin, name.as_str()),
                (Some(Builtin::Assert), "that") | (Some(Builtin::Debug), "var")
            );
            self.value(value, is_expression, folders);
        }
    }

    pub(super) fn variable(&mut self, name: &str, value: &Value, folders: &[PathBuf]) {
        if name == "ansible_become_method" {
            self.become_method(value);
        }
        self.value(value, false, folders);
    }

    pub(super) fn value(&mut self, value: &Value, is_expression: bool, folders: &[PathBuf]) {
        if let Value::Str(text) = value {
            if (is_expression || is_template(text))
                && self.texts.insert((text.to_string(), is_expression))
            {
                self.text(text, is_expression, folders);
            }
        } else if let Some(items) = value.as_items() {
            items
                .iter()
                .for_each(|item| self.value(item, is_expression, folders));
        } else if let Some(map) = value.as_map() {
            map.values()
                .for_each(|item| self.value(item, false, folders));
        }
    }

    pub(super) fn template_file(&mut self, path: PathBuf, folders: &[PathBuf]) {
        if self.files.insert(path.clone())
            && let Ok(source) = self.loader.vars.controller.vault.read_text(&path)
        {
            let text = Text::trusted(source, Position::new(&path.to_string_lossy(), 1, 1));
            let beside = Vec::from_iter(path.parent().map(PathBuf::from));
            self.text(&text, false, &[&beside, folders].concat());
        }
    }

    fn text(&mut self, text: &Text, is_expression: bool, folders: &[PathBuf]) {
        for error in self.loader.vars.templar().check(text, is_expression) {
            self.missing_plugin(&error);
        }
        for found in OTHER_TEMPLATE.captures_iter(text) {
            if let Some(path) = files::first_file(folders, &found[1]) {
                self.template_file(path, folders);
            }
        }
        if UNNAMED_TEMPLATE.is_match(text) {
            let mut files = Vec::new();
            for folder in folders
                .iter()
                .filter(|folder| folder.ends_with("templates"))
            {
                super::guesses::walk(folder, super::guesses::MOST_DEPTH, &mut files);
            }
            files
                .into_iter()
                .for_each(|path| self.template_file(path, folders));
        }
        // From here on, any host's variables may be rendered.
        if text.contains("hostvars") && self.seen_hosts.insert(String::new()) {
            self.all_hosts()
                .iter()
                .for_each(|host| self.host_variables(host));
        }
    }

    /// A name that Ansible lacks too is a mistake, which the native engine finds sooner.
    pub(super) fn missing_plugin(&mut self, error: &Error) {
        let DiagnosticKind::MissingPlugin { sort, name } = error.kind() else {
            return;
        };
        let (modules, short) = (&self.loader.modules, names::core(name));
        let may_exist = match short.contains('.') {
            // Ansible brings collections of its own.
            true => !installed::is_located() || modules.in_collection(name, "plugins").is_some(),
            false => !modules.plugins(sort).is_empty() || installed::may_have_plugin(sort, short),
        };
        let kind = match *sort {
            "filter" => FindingKind::Filter,
            "test" => FindingKind::Test,
            _ => FindingKind::Lookup,
        };
        if may_exist {
            self.note(kind, name, error.position(), false);
        }
    }
}
