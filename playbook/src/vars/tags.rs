//! `--tags` and `--skip-tags`.

use std::collections::BTreeSet;
use std::sync::Arc;

use winvoke_template::Value;

use super::{VariableManager, Viewpoint};
use crate::Result;
use crate::model::{Keyword, PlayState, PlayTask};
use crate::value::{is_template, one_or_many};

/// Whether `--tags` and `--skip-tags` let a task run.
pub(crate) fn is_selected(
    vars: &Arc<VariableManager>,
    state: &PlayState,
    task: &PlayTask,
) -> Result<bool> {
    if task.is_handler {
        return Ok(true);
    }
    let (tags, config) = (vars.at(state, &task.level, None).tags()?, vars.config());
    Ok(selects(&config.tags, &config.skip_tags, &tags))
}

impl Viewpoint<'_> {
    /// The level's own tags, and those that it inherits.
    pub(crate) fn tags(&self) -> Result<BTreeSet<String>> {
        let mut tags = BTreeSet::new();
        for value in self.level.inherited(Keyword::Tags) {
            if let Some(list) = value.as_str().filter(|text| !is_template(text)) {
                tags.extend(list.split(',').map(|tag| tag.trim().to_owned()));
                continue;
            }
            for mut tag in one_or_many(value) {
                if tag.as_str().is_some_and(is_template) {
                    tag = self.resolve(&tag)?;
                }
                for tag in one_or_many(&tag)
                    .iter()
                    .filter(|tag| !matches!(tag, Value::Omit))
                {
                    tags.insert(tag.to_text()?);
                }
            }
        }
        Ok(tags)
    }
}

pub(crate) fn selects(wanted: &[String], skipped: &[String], tags: &BTreeSet<String>) -> bool {
    let (always, never) = (tags.contains("always"), tags.contains("never"));
    let is_untagged = tags.iter().all(|tag| tag == "untagged");
    let is_wanted = |name: &str| match name {
        _ if tags.contains(name) => true,
        "all" => !never,
        "tagged" => !is_untagged && !never,
        "untagged" => is_untagged,
        _ => false,
    };
    let is_skipped = |name: &str| match name {
        "all" => !always,
        "tagged" => !is_untagged,
        "untagged" if is_untagged => true,
        _ => tags.contains(name),
    };
    (always || (wanted.is_empty() && !never) || wanted.iter().any(|name| is_wanted(name)))
        && !skipped.iter().any(|name| is_skipped(name))
}
