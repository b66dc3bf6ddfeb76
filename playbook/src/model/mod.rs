//! A loaded playbook. Nothing in it is templated yet, and static imports are already expanded.

mod builtin;
mod keyword;
mod names;
mod render;
mod state;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use winvoke_template::Value;
use winvoke_yaml::Position;

pub(crate) use self::builtin::{Builtin, MetaAction, Strategy};
pub(crate) use self::keyword::{Keyword, PROMPT_KEYS};
pub(crate) use self::names::NameSet;
pub(crate) use self::render::RenderKeywords;
pub(crate) use self::state::PlayState;
use crate::value::one_or_many;
use crate::{Error, Vars};

pub struct Playbook {
    pub(crate) path: PathBuf,
    pub(crate) plays: Vec<Arc<Play>>,
}

pub(crate) struct Play {
    /// The folder of the file that holds the play: `playbook_dir`.
    pub(crate) folder: PathBuf,
    /// Holds all its keywords, such as `hosts`, `serial`, `vars_files` and `vars_prompt`. Its
    /// parents are the `import_playbook` entries that led here.
    pub(crate) level: Arc<Level>,
    /// Gathers facts, unless the play or the configuration says not to.
    pub(crate) gather: Arc<PlayTask>,
    /// `pre_tasks`; roles and `tasks`; `post_tasks`. Handlers run after each.
    pub(crate) sections: [Vec<PlayStep>; 3],
    /// Those of roles first.
    pub(crate) handlers: Vec<Arc<PlayTask>>,
    /// The roles whose defaults and variables the whole play sees, in order.
    pub(crate) roles: Vec<Arc<Role>>,
}

#[derive(Clone)]
pub(crate) enum PlayStep {
    Task(Arc<PlayTask>),
    Block(Arc<Block>),
    /// One use of a role: its argument check and tasks. A host skips it if it has completed the
    /// same [`Role::identity`] in this play, unless duplicates are allowed. Dependencies are steps before it.
    Role(Arc<Role>, Arc<[PlayStep]>),
}

/// Also what `import_tasks` becomes.
pub(crate) struct Block {
    pub(crate) body: Arc<[PlayStep]>,
    pub(crate) rescue: Arc<[PlayStep]>,
    pub(crate) always: Arc<[PlayStep]>,
}

pub(crate) struct PlayTask {
    /// As written: `win_ping`, `ansible.builtin.debug`, or a template.
    pub(crate) action: Value,
    pub(crate) builtin: Option<Builtin>,
    /// Dicts, or templates that give one; later ones win. Free-form text is under `_raw_params`.
    pub(crate) args: Vec<Value>,
    pub(crate) level: Arc<Level>,
    pub(crate) is_handler: bool,
    /// It is all that an ad hoc command runs, so each host is closed as it finishes.
    pub(crate) is_last: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LevelKind {
    PlaybookImport,
    Play,
    Role,
    Block,
    /// `import_tasks` or `import_role`.
    Import,
    /// `include_tasks` or `include_role`. It holds only what the included tasks inherit: `vars`
    /// with the loop's variables, and the keywords of `apply`.
    Include,
    Task,
}

/// The keywords of a task, or of something around tasks.
pub(crate) struct Level {
    pub(crate) kind: LevelKind,
    pub(crate) position: Position,
    pub(crate) keywords: IndexMap<Keyword, Value>,
    pub(crate) vars: Vars,
    /// Set on a level of the kind `Role`.
    pub(crate) role: Option<Arc<Role>>,
    pub(crate) parent: Option<Arc<Level>>,
}

/// One use of a role.
pub(crate) struct Role {
    /// As task names show it.
    pub(crate) name: String,
    pub(crate) collection: Option<String>,
    pub(crate) folder: PathBuf,
    pub(crate) defaults: Vars,
    pub(crate) vars: Vars,
    /// Variables given inline in `roles:` or `dependencies:`.
    pub(crate) parameters: Vars,
    pub(crate) dependencies: Vec<Arc<Role>>,
    pub(crate) identity: String,
    pub(crate) allow_duplicates: bool,
}

impl Play {
    /// A play without tasks, whose variables an import at `level` sees.
    pub(crate) fn without_tasks(
        folder: &Path,
        level: &Arc<Level>,
        roles: &[Arc<Role>],
    ) -> Arc<Self> {
        let mut outwards = std::iter::successors(Some(level), |level| level.parent.as_ref());
        let level = outwards
            .find(|level| level.kind == LevelKind::Play)
            .unwrap_or(level);
        Arc::new(Self {
            folder: folder.to_owned(),
            level: Arc::clone(level),
            gather: PlayTask::gather(level),
            sections: Default::default(),
            handlers: Vec::new(),
            roles: roles.to_vec(),
        })
    }

    /// The play of a command that has no playbook. Its hosts work in step, whatever the settings say.
    pub(crate) fn ad_hoc(folder: &Path, pattern: &str) -> Arc<Self> {
        let mut level = Level::new(LevelKind::Play, &Position::new("", 1, 1), None);
        level.keywords.extend([
            (Keyword::Name, "Ansible Ad-Hoc".into()),
            (Keyword::Hosts, pattern.into()),
            (Keyword::GatherFacts, false.into()),
            (Keyword::Strategy, "linear".into()),
        ]);
        Self::without_tasks(folder, &Arc::new(level), &[])
    }
}

impl PlayTask {
    pub(crate) fn new(action: Value, args: Vec<Value>, level: Arc<Level>) -> Self {
        Self {
            builtin: action.as_str().and_then(Builtin::named),
            action,
            args,
            level,
            is_handler: false,
            is_last: false,
        }
    }

    pub(crate) fn gather(play: &Arc<Level>) -> Arc<Self> {
        let mut level = Level::new(LevelKind::Task, &play.position, Some(play));
        level.keywords.extend([
            (Keyword::Name, "Gathering Facts".into()),
            (Keyword::RunOnce, false.into()),
        ]);
        // A play with tags of its own gathers facts only when those are selected.
        if play
            .inherited(Keyword::Tags)
            .all(|tags| one_or_many(tags).is_empty())
        {
            level
                .keywords
                .insert(Keyword::Tags, Value::from_iter(["always"]));
        }
        let options = [
            Keyword::GatherSubset,
            Keyword::GatherTimeout,
            Keyword::FactPath,
        ]
        .into_iter();
        let args = options.filter_map(|name| Some((name.to_string(), play.own(name)?.clone())));
        Arc::new(Self::new(
            "gather_facts".into(),
            vec![Value::dict(args)],
            Arc::new(level),
        ))
    }

    /// [`PlayTask::builtin`], also where a template gave the `action`. It cannot give one that
    /// changes the order of tasks.
    pub(crate) fn builtin_for(&self, action: &str) -> Option<Builtin> {
        let is_plain = |it: &Builtin| !it.is_import() && !it.is_include() && *it != Builtin::Meta;
        self.builtin
            .or_else(|| Builtin::named(action).filter(is_plain))
    }

    /// As written.
    pub(crate) fn argument(&self, name: &str) -> Option<Value> {
        let mut layers = self.args.iter().rev();
        layers.find_map(|args| args.as_map()?.get(&Value::from(name)).cloned())
    }
}

impl Level {
    pub(crate) fn new(kind: LevelKind, position: &Position, parent: Option<&Arc<Self>>) -> Self {
        Self {
            kind,
            position: position.clone(),
            keywords: IndexMap::new(),
            vars: Vars::new(),
            role: None,
            parent: parent.cloned(),
        }
    }

    /// This level, and then each one around it.
    pub(crate) fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |level| level.parent.as_deref())
    }

    /// A keyword that is not inherited, such as `register`. Null counts as absent.
    pub(crate) fn own(&self, keyword: Keyword) -> Option<&Value> {
        self.keywords.get(&keyword).filter(|value| !value.is_none())
    }

    /// The items of [`Self::own`], which may be one value alone.
    pub(crate) fn own_items(&self, keyword: Keyword) -> Vec<Value> {
        self.own(keyword).map(one_or_many).unwrap_or_default()
    }

    /// Where a value of this level was written, as nearly as is known.
    pub(crate) fn place_of<'a>(&'a self, value: &'a Value) -> &'a Position {
        match value {
            Value::Str(text) if let Some(origin) = text.origin() => origin,
            _ => &self.position,
        }
    }

    /// Every value of a keyword, innermost first. `become` takes the first that is not `omit`,
    /// and `when`, `tags` and `environment` add up.
    pub(crate) fn inherited(&self, keyword: Keyword) -> impl Iterator<Item = &Value> {
        self.outwards().filter_map(move |level| level.own(keyword))
    }

    /// The innermost role.
    pub(crate) fn current_role(&self) -> Option<&Arc<Role>> {
        self.outwards().find_map(|level| level.role.as_ref())
    }
}

/// The error for arguments that are not `key=value`.
pub(crate) fn stray_words(action: &str) -> Error {
    Error::new(format!("Action '{action}' does not support raw params."))
        .with_hint("write each argument as key=value, with quotes around a value that has spaces")
}
