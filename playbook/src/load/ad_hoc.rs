//! The play of an ad hoc command.

use std::sync::Arc;

use winvoke_conventions::names::{self, FREE_FORM};
use winvoke_template::Value;

use super::reader::PlayReader;
use crate::model::{Builtin, Keyword, Level, LevelKind, Play, PlayTask, stray_words};
use crate::value::to_dict;
use crate::{Result, Vars};

/// Its values may be templates.
#[derive(Clone, Default)]
pub struct AdHocTask {
    pub module: String,
    pub args: Vars,
    pub environment: Vars,
    /// `async`, in seconds.
    pub job_limit: u32,
}

impl AdHocTask {
    /// Refuses words that are not `key=value`, unless the module takes them.
    pub fn check_free_form(&self) -> Result<()> {
        let module = &self.module;
        if !self.args.contains_key(FREE_FORM)
            || names::takes_command(module)
            || Builtin::named(module).is_some()
        {
            return Ok(());
        }
        Err(stray_words(module).with_hint(
            "Every word of -a must be key=value. Put quotes around a value that has spaces.",
        ))
    }
}

impl PlayReader<'_> {
    pub(super) fn ad_hoc_play(&mut self, pattern: &str, given: AdHocTask) -> Result<Arc<Play>> {
        self.folder = self.loader.vars.config().playbook_folder();
        let around = Arc::clone(&Play::ad_hoc(&self.folder, pattern).level);
        let mut level = Level::new(LevelKind::Task, &around.position, Some(&around));
        level.keywords.extend([
            (Keyword::Environment, to_dict(&given.environment)),
            (Keyword::Async, Value::Int(given.job_limit.into())),
        ]);
        let action = (given.module.into(), vec![to_dict(&given.args)]);
        let step = self.step(action, level, |task| PlayTask {
            is_last: true,
            ..task
        })?;
        Ok(Arc::new(Play {
            folder: self.folder.clone(),
            gather: PlayTask::gather(&around),
            level: around,
            sections: [Vec::new(), vec![step], Vec::new()],
            handlers: std::mem::take(&mut self.handlers),
            roles: std::mem::take(&mut self.public_roles),
        }))
    }
}
