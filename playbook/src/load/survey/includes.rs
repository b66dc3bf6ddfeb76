//! The tasks, roles, variables and templates that a task names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use winvoke_conventions::names::{self, FREE_FORM};
use winvoke_conventions::paths;
use winvoke_template::{Text, Value};

use super::guesses::{NamePattern, walk};
use super::{Survey, SurveyedPlay};
use crate::Vars;
use crate::load::certainty::{Certainty, collect};
use crate::load::check::literal;
use crate::load::files;
use crate::load::other_systems::{is_about_the_system, names_another_system};
use crate::load::reader::PlayReader;
use crate::load::tasks::written;
use crate::model::{Builtin, Keyword, Level, PlayTask};
use crate::value::one_or_many;

const FILE_KEYS: [&str; 2] = ["file", FREE_FORM];
const ROLE_PARTS: [(&str, &str); 4] = [
    ("tasks_from", "tasks"),
    ("handlers_from", "handlers"),
    ("vars_from", "vars"),
    ("defaults_from", "defaults"),
];

/// Where a task looks for a file that belongs in a folder named `kind`.
pub(super) fn folders(play: &SurveyedPlay, level: &Level, kind: &str) -> Vec<PathBuf> {
    let own = level.current_role().map(|role| role.folder.join(kind));
    own.into_iter()
        .chain(files::folders(&play.state.play.folder, level, kind))
        .collect()
}

/// Whether a fact about the system goes into a name, in a play of only Windows hosts.
fn chooses_by_system(play: &SurveyedPlay, level: &Level, name: &Value) -> bool {
    let mut sources = [name]
        .into_iter()
        .chain(level.own(Keyword::Loop))
        .chain(level.vars.values());
    play.branches.is_some()
        && sources.any(|value| value.to_text().is_ok_and(|text| is_about_the_system(&text)))
}

fn is_yaml(path: &Path) -> bool {
    (path.extension()).is_none_or(|end| {
        ["yml", "yaml", "json"]
            .iter()
            .any(|it| end.eq_ignore_ascii_case(it))
    })
}

impl Survey<'_> {
    pub(super) fn vars_files(&mut self, play: &SurveyedPlay) {
        let level = &play.state.play.level;
        for name in level
            .own_items(Keyword::VarsFiles)
            .iter()
            .flat_map(one_or_many)
        {
            for path in self.candidates(play, level, "vars", &name) {
                self.variables_file(play, level, path);
            }
        }
    }

    pub(super) fn named_files(
        &mut self,
        play: &mut SurveyedPlay,
        task: &PlayTask,
        certainty: Certainty,
    ) {
        let (level, args) = (&task.level, written(&task.args));
        // Arguments that are one template may name anything.
        let hidden = task.args.iter().find(|layer| layer.as_map().is_none());
        let argument = |keys: &[&str]| keys.iter().find_map(|key| args.get(*key)).or(hidden);
        let found = |keys: &[&str], kind| {
            argument(keys)
                .map(|name| self.candidates(play, level, kind, name))
                .unwrap_or_default()
        };
        let is_template = literal(&task.action)
            .is_some_and(|name| matches!(names::short(name), "win_template" | "template"));
        match task.builtin {
            Some(Builtin::IncludeTasks) => {
                let certainty = certainty.only_if(argument(&FILE_KEYS).and_then(literal).is_some());
                for path in found(&FILE_KEYS, "tasks")
                    .into_iter()
                    .filter(|path| is_yaml(path))
                {
                    let mut args = args.clone();
                    args.retain(|key, _| key == "apply");
                    args.insert("file".into(), Value::from(&*path.to_string_lossy()));
                    self.follow(play, task, &args, certainty);
                }
            }
            Some(Builtin::IncludeRole) => {
                let name = argument(&["name", "role"]).cloned().unwrap_or_default();
                for role in self.role_names(play, level, &name) {
                    self.follow_role(
                        play,
                        task,
                        &args,
                        &role,
                        certainty.only_if(literal(&name).is_some()),
                    );
                }
            }
            Some(Builtin::IncludeVars) => {
                let mut paths = found(&FILE_KEYS, "vars");
                if let Some(name) = args.get("dir").and_then(Value::as_str) {
                    let name = format!("{}/{{{{ file }}}}", name.trim_end_matches('/'));
                    paths = self.candidates(
                        play,
                        level,
                        "vars",
                        &Text::trusted(name, level.position.clone()).into(),
                    );
                }
                paths
                    .into_iter()
                    .for_each(|path| self.variables_file(play, level, path));
            }
            None if is_template => {
                for path in found(&["src"], "templates") {
                    self.template_file(path, &folders(play, level, "templates"));
                }
            }
            _ => {}
        }
    }

    /// Every file that `name` could be.
    fn candidates(
        &self,
        play: &SurveyedPlay,
        level: &Arc<Level>,
        kind: &str,
        name: &Value,
    ) -> Vec<PathBuf> {
        let folders = folders(play, level, kind);
        let existing = |names: Vec<String>| {
            Vec::from_iter(
                names
                    .iter()
                    .filter_map(|name| files::first_file(&folders, name)),
            )
        };
        let Some(text) = name.as_str() else {
            return Vec::new();
        };
        if let Some(names) = literal(name)
            .map(|it| vec![it.to_owned()])
            .or_else(|| self.certain_texts(play, level, name))
        {
            return existing(names);
        }
        let roots = [
            Some(&play.state.play.folder),
            level.current_role().map(|role| &role.folder),
        ];
        let roots = Vec::from_iter(roots.into_iter().flatten().map(PathBuf::as_path));
        let mut found = NamePattern::of(text).files(&folders, &roots);
        if chooses_by_system(play, level, name) {
            found.retain(|path| {
                let inside = folders
                    .iter()
                    .filter_map(|folder| path.strip_prefix(folder).ok());
                !inside
                    .min_by_key(|it| it.as_os_str().len())
                    .is_some_and(|it| names_another_system(&it.to_string_lossy()))
            });
        }
        // A variable may also lead out of those folders.
        found.extend(existing(
            self.present_texts(play, level, name).unwrap_or_default(),
        ));
        found
    }

    fn role_names(&self, play: &SurveyedPlay, level: &Arc<Level>, name: &Value) -> Vec<String> {
        if let Some(name) = literal(name) {
            return vec![name.to_owned()];
        }
        if let Some(names) = self.certain_texts(play, level, name) {
            return names;
        }
        let pattern = NamePattern::of(name.as_str().unwrap_or_default());
        let mut folders = vec![play.state.play.folder.join("roles")];
        folders.extend_from_slice(&self.loader.vars.config().roles_path.0);
        folders.extend(
            level
                .current_role()
                .and_then(|role| role.folder.parent())
                .map(PathBuf::from),
        );
        let roles = folders.iter().flat_map(|folder| paths::children(folder));
        let mut names = Vec::from_iter(
            roles
                .map(|(name, _)| name)
                .filter(|name| pattern.matches(name.as_ref())),
        );
        // Such as `my.collection.{{ name }}`.
        let start = name
            .as_str()
            .unwrap_or_default()
            .split("{{")
            .next()
            .unwrap_or_default();
        if let Some((collection, any)) = self
            .loader
            .modules
            .in_collection(&format!("{start}x"), "roles")
        {
            names.extend(
                paths::children(any.parent().unwrap_or(&any))
                    .map(|(name, _)| format!("{collection}.{name}")),
            );
        }
        names.extend(self.present_texts(play, level, name).unwrap_or_default());
        names.sort();
        names
    }

    fn follow_role(
        &mut self,
        play: &mut SurveyedPlay,
        task: &PlayTask,
        given: &Vars,
        role: &str,
        certainty: Certainty,
    ) {
        let mut args = given.clone();
        args.retain(|key, value| {
            key != "role" && (value.as_str().is_none() || literal(value).is_some())
        });
        args.insert("name".into(), role.into());
        let home =
            PlayReader::new(self.loader, Some(&play.state)).find_role(role, &task.level, None);
        let templated = ROLE_PARTS
            .iter()
            .filter(|(key, _)| given.contains_key(*key) && !args.contains_key(*key));
        for ((key, part), home) in templated.flat_map(|part| Some((part, home.as_ref().ok()?))) {
            let (folder, mut files) = (home.folder.join(part), Vec::new());
            walk(&folder, 2, &mut files);
            for name in files
                .iter()
                .filter_map(|file| file.strip_prefix(&folder).ok()?.to_str())
            {
                if !(chooses_by_system(play, &task.level, &given[*key])
                    && names_another_system(name))
                {
                    let mut args = args.clone();
                    args.insert((*key).into(), name.into());
                    self.follow(play, task, &args, Certainty::UNKNOWN);
                }
            }
        }
        self.follow(
            play,
            task,
            &args,
            certainty.only_if(args.len() >= given.len()),
        );
    }

    fn follow(
        &mut self,
        play: &mut SurveyedPlay,
        task: &PlayTask,
        args: &Vars,
        certainty: Certainty,
    ) {
        let named =
            Vec::from_iter(args.values().filter_map(|value| value.to_text().ok())).join("\n");
        let role = task
            .level
            .current_role()
            .filter(|_| task.builtin == Some(Builtin::IncludeTasks));
        if !play
            .followed
            .insert((named, role.map(|role| role.folder.clone())))
        {
            return;
        }
        let mut reader = PlayReader::new(self.loader, Some(&play.state));
        let included = reader.include(task, args, &Vars::new());
        let (included, errors) = (reader.keep(included), reader.errors);
        self.errors(errors);
        if let Some(included) = included {
            let mut tasks = Vec::new();
            collect(&included.steps, certainty, &mut tasks);
            play.queue(tasks, &included.handlers);
        }
    }

    fn variables_file(&mut self, play: &SurveyedPlay, level: &Level, path: PathBuf) {
        if is_yaml(&path)
            && self.files.insert(path.clone())
            && let Ok(root) = self.loader.parse(&path)
        {
            let folders = folders(play, level, "templates");
            for (name, value) in Value::from_node(&root).as_map().unwrap_or_default().iter() {
                let name = name.as_str().unwrap_or_default();
                self.variable(name, value, &folders);
                if let ("ansible_connection", Some(connection)) = (name, literal(value)) {
                    self.late_connection(connection, level.place_of(value));
                }
            }
        }
    }
}
