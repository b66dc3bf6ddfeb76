//! `include_tasks` and `include_role`.

use std::sync::Arc;

use winvoke_template::Value;

use super::reader::PlayReader;
use super::{Included, fault};
use crate::model::{Builtin, Keyword, Level, LevelKind, PlayTask};
use crate::{Result, Vars};

/// Includes within each other.
const MAX_DEPTH: usize = 256;

impl PlayReader<'_> {
    pub(super) fn include(
        &mut self,
        task: &PlayTask,
        args: &Vars,
        loop_vars: &Vars,
    ) -> Result<Included> {
        let position = &task.level.position;
        let around = task.level.outwards();
        if around
            .filter(|level| level.kind == LevelKind::Include)
            .count()
            >= MAX_DEPTH
        {
            return Err(fault(
                position,
                format!("includes are nested more than {MAX_DEPTH} deep"),
                "give the include a 'when' that ends the recursion",
            ));
        }
        let mut level = Level::new(LevelKind::Include, position, task.level.parent.as_ref());
        if let Some(collections) = task.level.own(Keyword::Collections) {
            level
                .keywords
                .insert(Keyword::Collections, collections.clone());
        }
        if let Some(apply) = args.get("apply").filter(|apply| !apply.is_none()) {
            self.apply(apply, &mut level)?;
        }
        level.vars.extend(task.level.vars.clone());
        level.vars.extend(loop_vars.clone());
        let level = Arc::new(level);
        let loaded = if task.builtin == Some(Builtin::IncludeRole) {
            self.role_by_task(args, &level)
        } else {
            self.task_file(args, &level, task.is_handler)
                .and_then(|path| {
                    let steps = self.file_steps(&path, &level, task.is_handler)?;
                    Ok((path.display().to_string(), steps))
                })
        };
        let (what, steps) = loaded.map_err(|error| error.at(position))?;
        Ok(Included {
            what,
            steps: steps.into(),
            handlers: std::mem::take(&mut self.handlers),
            public_roles: std::mem::take(&mut self.public_roles),
        })
    }

    fn apply(&mut self, apply: &Value, level: &mut Level) -> Result<()> {
        let position = level.position.clone();
        let as_map = |value: &Value, what: &str| {
            let hint = "write it as `name: value` lines";
            value
                .as_map()
                .ok_or_else(|| fault(&position, format!("'{what}' must be a mapping"), hint))
        };
        for (key, value) in as_map(apply, "apply")?.iter() {
            let name = key.to_text()?;
            match Keyword::APPLY.find(&name) {
                Some(Keyword::Vars) => {
                    for (name, value) in as_map(value, "vars")?.iter() {
                        level.vars.insert(name.to_text()?, value.clone());
                    }
                }
                Some(keyword) => drop(level.keywords.insert(keyword, value.clone())),
                None => self.errors.push(Keyword::APPLY.unknown(
                    &name,
                    "keyword for 'apply'",
                    &position,
                )),
            }
        }
        Ok(())
    }
}
