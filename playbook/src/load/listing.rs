//! `--list-hosts`, `--list-tasks` and `--list-tags`.

use std::collections::BTreeSet;
use std::sync::Arc;

use winvoke_template::Value;

use super::tasks::flatten;
use crate::model::PlayState;
use crate::model::{Keyword, PlayTask};
use crate::value::one_or_many;
use crate::vars::{VariableManager, selects};
use crate::{Playbook, Result};

/// Which of the three flags were given.
#[derive(Clone, Copy)]
pub struct Listing {
    pub hosts: bool,
    pub tasks: bool,
    pub tags: bool,
}

/// What they print below the playbook's name.
pub fn listing(
    vars: &Arc<VariableManager>,
    playbook: &Playbook,
    wanted: Listing,
) -> Result<String> {
    let Listing { hosts, tasks, tags } = wanted;
    let mut text = String::new();
    for (index, play) in playbook.plays.iter().enumerate() {
        let state = PlayState::before_start(play);
        let pattern = vars.host_pattern(&state)?;
        let viewpoint = vars.at_play(&state);
        let name = viewpoint.name().unwrap_or_else(|| pattern.clone());
        let play_tags = joined(&viewpoint.tags()?, ",");
        text += &format!(
            "\n  play #{} ({pattern}): {name}\tTAGS: [{play_tags}]\n",
            index + 1
        );
        if hosts {
            let selected = vars
                .inventory
                .select(&pattern)
                .map_err(|error| error.at(&play.level.position))?;
            let patterns = one_or_many(&viewpoint.setting(Keyword::Hosts)?.unwrap_or_default());
            text += &format!("    pattern: {}\n", Value::from(patterns).to_text()?);
            text += &format!("    hosts ({}):\n", selected.len());
            text.extend(selected.iter().map(|host| format!("      {host}\n")));
        }
        if tasks || tags {
            text += &task_listing(vars, &state, tasks, tags)?;
        }
    }
    Ok(text)
}

fn task_listing(
    vars: &Arc<VariableManager>,
    state: &PlayState,
    tasks: bool,
    tags: bool,
) -> Result<String> {
    let mut text = String::from(if tasks { "    tasks:\n" } else { "" });
    let mut listed = Vec::new();
    for section in &state.play.sections {
        flatten(section, &mut listed);
    }
    // A list of tags is for choosing among them, so it also shows those beside `never`.
    let everything = ["all", "never"].map(String::from);
    let wanted = match &vars.config().tags[..] {
        [] if tags => &everything[..],
        chosen => chosen,
    };
    let mut all_tags = BTreeSet::new();
    for task in listed {
        let own = vars.at(state, &task.level, None).tags()?;
        if selects(wanted, &vars.config().skip_tags, &own) {
            if tasks {
                text += &format!("      {}\tTAGS: [{}]\n", title(&task)?, joined(&own, ", "));
            }
            all_tags.extend(own);
        }
    }
    if tags {
        text += &format!("      TASK TAGS: [{}]\n", joined(&all_tags, ", "));
    }
    Ok(text)
}

fn title(task: &PlayTask) -> Result<String> {
    match (task.level.own(Keyword::Name), task.level.current_role()) {
        (Some(name), Some(role)) => Ok(format!("{} : {}", role.name, name.to_text()?)),
        (Some(name), None) => name.to_text(),
        (None, _) => task.action.to_text(),
    }
}

fn joined(tags: &BTreeSet<String>, separator: &str) -> String {
    Vec::from_iter(tags.iter().map(String::as_str)).join(separator)
}
