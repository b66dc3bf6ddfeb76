//! Roles, with their parameters, dependencies and argument specs.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use winvoke_conventions::DiagnosticKind;
use winvoke_template::Value;
use winvoke_yaml::Node;

use super::reader::PlayReader;
use super::role_files::RoleFolder;
use super::tasks::flatten;
use super::wrong_kind;
use crate::model::{Keyword, Level, LevelKind, PlayStep, PlayTask, Role};
use crate::value::{self, one_or_many};
use crate::{Error, Result, Vars};

/// What `import_role` and `include_role` can choose.
#[derive(Default, Hash)]
struct Choices {
    /// `tasks_from`, `handlers_from`, `vars_from` and `defaults_from`.
    from: [Option<String>; 4],
    /// Set by every task, and so it also tells such a use from one in `roles`.
    allow_duplicates: Option<bool>,
    skips_validation: bool,
}

/// A role that has been found, and whose tasks are still to be read.
pub(super) struct RoleUse {
    pub(super) role: Arc<Role>,
    level: Level,
    dependencies: Vec<RoleUse>,
    tasks: Option<PathBuf>,
    handlers: Option<PathBuf>,
    /// The entry point's name, and its argument spec.
    spec: Option<(String, Node)>,
}

impl PlayReader<'_> {
    /// An entry of `roles` or `dependencies`.
    pub(super) fn role_entry(
        &mut self,
        node: &Node,
        around: &Arc<Level>,
        dependent: Option<(&RoleFolder, &[String])>,
    ) -> Result<RoleUse> {
        let mut level = Level::new(LevelKind::Role, node.position(), None);
        let others = self.fill(&mut level, node, Keyword::ROLE);
        level.keywords.shift_remove(&Keyword::Name);
        let mut parameters: Vars = others
            .into_iter()
            .map(|(name, _, value)| (name, Value::from_node(value)))
            .collect();
        parameters.shift_remove("role");
        let name = ["role", "name", "src"].iter().find_map(|key| node.get(key));
        let name = Value::from_node(name.unwrap_or(node));
        let home = self
            .resolve_name(&name, around, "the role")
            .and_then(|name| self.find_role(&name, around, dependent))
            .map_err(|error| error.at(node.position()))?;
        self.role(&home, level, parameters, &Choices::default(), around)
    }

    /// The name and the steps of the role that `import_role` or `include_role` names.
    pub(super) fn role_by_task(
        &mut self,
        args: &Vars,
        around: &Arc<Level>,
    ) -> Result<(String, Vec<PlayStep>)> {
        let given = |key: &str| args.get(key).filter(|value| !value.is_none());
        let flag = |key: &str, default: bool| match given(key) {
            Some(value) => value::flag(&self.resolve(value, around)?, key),
            None => Ok(default),
        };
        if !flag("rescuable", true)? {
            let refusal = Error::new("winvoke does not support `rescuable: false`");
            return Err(refusal
                .with_hint("remove it")
                .of_kind(DiagnosticKind::Unsupported));
        }
        let is_import = around.kind == LevelKind::Import;
        let is_private = self.loader.vars.config().private_role_vars;
        let is_public = is_private.map_or(is_import, |is_private| !is_private);
        let is_public = flag("public", is_public)?;
        let mut choices = Choices {
            allow_duplicates: Some(flag("allow_duplicates", true)?),
            skips_validation: !flag("rolespec_validate", true)?,
            ..Choices::default()
        };
        let keys = ["tasks_from", "handlers_from", "vars_from", "defaults_from"];
        for (key, from) in keys.into_iter().zip(&mut choices.from) {
            *from = given(key)
                .map(|name| self.resolve_name(name, around, key))
                .transpose()?;
        }
        let name = given("name").or(given("role")).unwrap_or(&Value::None);
        let name = self.resolve_name(name, around, "the role")?;
        let home = self.find_role(&name, around, None)?;
        let level = Level::new(LevelKind::Role, &around.position, None);
        let used = self.role(&home, level, Vars::new(), &choices, around)?;
        if is_public {
            self.public_roles.push(Arc::clone(&used.role));
        }
        Ok((name, self.role_steps(used, around)))
    }

    fn role(
        &mut self,
        home: &RoleFolder,
        mut level: Level,
        parameters: Vars,
        choices: &Choices,
        around: &Arc<Level>,
    ) -> Result<RoleUse> {
        if home.collection.is_none() {
            self.loader.modules.add_plugin_folder(&home.folder);
        }
        let meta = self.role_meta(home, "main")?.filter(|meta| !meta.is_null());
        if let Some(meta) = &meta {
            if meta.as_mapping().is_none() {
                return Err(wrong_kind(meta, "a role's metadata", "a mapping"));
            }
            self.refuse_others(meta, Keyword::ROLE_META, "keyword for a role's metadata");
        }
        let about = |key: &str| meta.as_ref()?.get(key).filter(|node| !node.is_null());
        let mut collections = Vec::from_iter(home.collection.clone());
        let named = about("collections")
            .map(Value::from_node)
            .unwrap_or_default();
        collections.extend(
            one_or_many(&named)
                .iter()
                .filter_map(|name| Some(name.as_str()?.to_owned())),
        );
        if !collections.is_empty() {
            level.keywords.insert(
                Keyword::Collections,
                collections.iter().map(String::as_str).collect(),
            );
        }
        let dependencies = self.within(&home.folder, &level.position, |reader| {
            let mut uses = Vec::new();
            for entry in reader.items(about("dependencies"), "'dependencies'") {
                if reader.admit(entry.position()) {
                    let used = reader.role_entry(entry, around, Some((home, &collections)));
                    uses.extend(reader.keep(used));
                }
            }
            Ok(uses)
        })?;

        let [tasks, handlers, vars, defaults] = choices.from.each_ref().map(Option::as_deref);
        let specs = match self.role_meta(home, "argument_specs")? {
            Some(file) => file.get("argument_specs").cloned(),
            None => about("argument_specs").cloned(),
        };
        let entry_point = tasks.unwrap_or("main");
        let spec = specs.as_ref().and_then(|specs| specs.get(entry_point));
        let spec = spec.filter(|spec| !choices.skips_validation && !spec.is_null());
        let allow_duplicates = match (choices.allow_duplicates, about("allow_duplicates")) {
            (Some(chosen), _) => chosen,
            (None, Some(node)) => value::flag(&Value::from_node(node), "allow_duplicates")
                .map_err(|error| error.at(node.position()))?,
            (None, None) => false,
        };
        let role = Role {
            name: home.name.clone(),
            collection: home.collection.clone(),
            folder: home.folder.clone(),
            defaults: self.role_variables(home, "defaults", defaults)?,
            vars: self.role_variables(home, "vars", vars)?,
            identity: identity(home, &level, &parameters, choices, around),
            parameters,
            dependencies: dependencies
                .iter()
                .map(|used| Arc::clone(&used.role))
                .collect(),
            allow_duplicates,
        };
        Ok(RoleUse {
            role: Arc::new(role),
            level,
            dependencies,
            tasks: home.entry("tasks", tasks)?,
            handlers: home.entry("handlers", handlers)?,
            spec: spec.map(|spec| (entry_point.to_owned(), spec.clone())),
        })
    }

    /// The steps of a role's dependencies, and then its own.
    pub(super) fn role_steps(&mut self, used: RoleUse, parent: &Arc<Level>) -> Vec<PlayStep> {
        let level = Arc::new(Level {
            role: Some(Arc::clone(&used.role)),
            parent: Some(Arc::clone(parent)),
            ..used.level
        });
        let mut steps = Vec::new();
        for dependency in used.dependencies {
            steps.extend(self.role_steps(dependency, &level));
        }
        let mut read = |path: Option<PathBuf>, handlers: bool| {
            let steps = self.file_steps(&path?, &level, handlers);
            self.keep(steps)
        };
        let handlers = read(used.handlers, true).unwrap_or_default();
        let mut own = Vec::from_iter(
            used.spec
                .map(|(name, spec)| validation(&used.role, &name, &spec, &level)),
        );
        own.extend(read(used.tasks, false).unwrap_or_default());
        flatten(&handlers, &mut self.handlers);
        steps.push(PlayStep::Role(used.role, own.into()));
        steps
    }
}

fn validation(role: &Role, entry_point: &str, spec: &Node, parent: &Arc<Level>) -> PlayStep {
    let mut name = format!("Validating arguments against arg spec '{entry_point}'");
    if let Some(description) = spec.get("short_description").and_then(Node::as_str) {
        name = format!("{name} - {description}");
    }
    let mut level = Level::new(LevelKind::Task, spec.position(), Some(parent));
    level.keywords.extend([
        (Keyword::Name, name.into()),
        (Keyword::Tags, Value::from_iter(["always"])),
    ]);
    let options = spec.get("options").filter(|options| !options.is_null());
    let context = Value::dict([
        ("argument_spec_name", entry_point.into()),
        ("name", role.name.as_str().into()),
        ("path", role.folder.display().to_string().into()),
        ("type", "role".into()),
    ]);
    PlayStep::Task(Arc::new(PlayTask::new(
        "ansible.builtin.validate_argument_spec".into(),
        vec![Value::dict([
            (
                "argument_spec",
                options.map_or_else(|| Value::dict(Vars::new()), Value::from_node),
            ),
            ("provided_arguments", Value::dict(role.parameters.clone())),
            ("validate_args_context", context),
        ])],
        Arc::new(level),
    )))
}

/// Equal for two uses of a role that count as the same one.
fn identity(
    home: &RoleFolder,
    level: &Level,
    parameters: &Vars,
    choices: &Choices,
    around: &Level,
) -> String {
    let by_task = choices.allow_duplicates.is_some();
    let vars = if by_task { &around.vars } else { &level.vars };
    let listed = |keyword| Value::from(level.own_items(keyword));
    let parts = [
        Value::dict(parameters.clone()),
        Value::dict(vars.clone()),
        listed(Keyword::When),
        listed(Keyword::Tags),
    ];
    let mut hasher = DefaultHasher::new();
    (by_task, &choices.from, parts.each_ref().map(digest)).hash(&mut hasher);
    format!("{}#{:x}", home.folder.display(), hasher.finish())
}

/// It does not depend on the order of a dict's keys.
fn digest(value: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    if let Some(map) = value.as_map() {
        let mut entries =
            Vec::from_iter(map.iter().map(|(key, value)| (digest(key), digest(value))));
        entries.sort_unstable();
        ("dict", entries).hash(&mut hasher);
    } else if let Some(items) = value.as_items() {
        ("list", Vec::from_iter(items.iter().map(digest))).hash(&mut hasher);
    } else if let Value::Str(text) | Value::Vault(text) = value {
        str::hash(text, &mut hasher);
    } else {
        (value.type_name(), value.to_text().ok()).hash(&mut hasher);
    }
    hasher.finish()
}
