//! What a task's template gives, as far as that can be told before the run.

use std::sync::Arc;

use indexmap::IndexSet;
use winvoke_template::{Scope, Value};

use super::{Survey, SurveyedPlay};
use crate::load::other_systems::windows_facts;
use crate::model::{Keyword, Level};

/// A value is rendered for so many hosts of each kind.
pub(super) const MOST_RENDERED: usize = 32;
/// No task can change these.
const FIXED: [&str; 6] = [
    "ansible_search_path",
    "groups",
    "inventory_dir",
    "playbook_dir",
    "role_name",
    "role_path",
];

impl Survey<'_> {
    /// Its text for each item of the task's loop, if no variable that may change takes part.
    pub(super) fn certain_texts(
        &self,
        play: &SurveyedPlay,
        level: &Arc<Level>,
        value: &Value,
    ) -> Option<Vec<String>> {
        let all = self.loader.vars.scope(&play.state, level, None).ok()?;
        let mut fixed = if play.branches.is_some() {
            windows_facts(false)
        } else {
            crate::Vars::new()
        };
        fixed.extend(
            FIXED
                .iter()
                .filter_map(|name| Some(((*name).to_owned(), all.0.get(name)?))),
        );
        // A call or a default may pass over what is undefined here.
        let written = [Some(value), level.own(Keyword::Loop)]
            .map(|it| it.and_then(|it| it.to_text().ok()).unwrap_or_default());
        let is_plain = !written
            .iter()
            .any(|text| text.contains('(') || text.contains("defined"));
        self.texts_in(&Scope::new(fixed), level, value)
            .filter(|_| is_plain)
    }

    /// Its texts with the variables as they are now. `None` if it cannot be rendered for some host.
    pub(super) fn present_texts(
        &self,
        play: &SurveyedPlay,
        level: &Arc<Level>,
        value: &Value,
    ) -> Option<Vec<String>> {
        let mut texts = IndexSet::new();
        for host in play
            .hosts
            .0
            .values()
            .flat_map(|names| names.iter().take(MOST_RENDERED))
        {
            let scope = self
                .loader
                .vars
                .scope(&play.state, level, Some(host))
                .ok()?;
            texts.extend(self.texts_in(&scope, level, value)?);
        }
        Some(texts.into_iter().collect())
    }

    fn texts_in(&self, scope: &Scope, level: &Level, value: &Value) -> Option<Vec<String>> {
        let templar = self.loader.vars.templar();
        let render = |scope: &Scope| match templar.resolve(value, scope).ok()? {
            Value::Omit => Some(String::new()),
            rendered => rendered.to_text().ok(),
        };
        templar.dry_run(|| {
            let Some(terms) = level.own(Keyword::Loop) else {
                return render(scope).map(|text| vec![text]);
            };
            let items = match (
                level.own(Keyword::LoopWith).and_then(Value::as_str),
                templar.resolve(terms, scope),
            ) {
                (_, Err(_)) => return render(scope).map(|text| vec![text]),
                (Some(lookup), Ok(_)) => templar.loop_items(lookup, terms, scope).ok()?,
                (None, Ok(items)) => items.as_items()?.to_vec(),
            };
            let control = level
                .own(Keyword::LoopControl)
                .and_then(Value::as_map)
                .unwrap_or_default();
            let name = control
                .get(&Value::from("loop_var"))
                .and_then(Value::as_str)
                .unwrap_or("item");
            items
                .into_iter()
                .map(|item| render(&scope.with([(name.to_owned(), item)].into())))
                .collect()
        })
    }
}
