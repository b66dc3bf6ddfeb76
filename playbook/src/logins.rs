//! How hosts will be reached, as far as that can be known before a run.

use std::sync::Arc;

use winvoke_controller::TargetKeywords;
use winvoke_inventory::HostSettings;
use winvoke_template::Value;

use crate::Engine;
use crate::model::{Keyword, Play, PlayState, Playbook, RenderKeywords};
use crate::value::{one_or_many, to_vars};

/// Each host's settings at the start of each play, and outside any, since any may be delegated to.
/// What cannot be worked out yet is left out, and no lookup has an effect.
pub fn planned_settings(engine: &Engine, playbooks: &[Playbook]) -> Vec<HostSettings> {
    let everyone = Vec::from_iter(engine.vars.inventory.read().host_names().map(str::to_owned));
    let outside = Play::ad_hoc(&engine.config().playbook_folder(), "all");
    engine.templar().dry_run(|| {
        let mut settings = settings_in(engine, &PlayState::before_start(&outside), &everyone);
        for play in playbooks.iter().flat_map(|playbook| &playbook.plays) {
            let state = with_answers(play);
            let pattern = engine.vars.host_pattern(&state);
            let hosts = pattern.map(|pattern| engine.vars.inventory.preview(&pattern));
            settings.extend(settings_in(engine, &state, &hosts.unwrap_or_default()));
        }
        settings
    })
}

/// That each prompt will have an answer is enough to know.
fn with_answers(play: &Arc<Play>) -> PlayState {
    let prompts = play.level.own(Keyword::VarsPrompt).map(one_or_many);
    let answers = prompts.into_iter().flatten().filter_map(|prompt| {
        let name = to_vars(&prompt).ok()?.get("name")?.as_str()?.to_owned();
        Some((name, Value::from("unanswered")))
    });
    PlayState {
        prompted: Arc::new(answers.collect()),
        ..PlayState::before_start(play)
    }
}

fn settings_in(engine: &Engine, state: &PlayState, hosts: &[String]) -> Vec<HostSettings> {
    let level = &state.play.level;
    let settings = hosts.iter().filter_map(|name| {
        let host = engine.vars.host_variables(state, level, name).ok()?;
        let keyword = |name| {
            engine
                .templar()
                .keyword(level, name, &host.all)
                .ok()??
                .to_text()
                .ok()
        };
        let keywords = TargetKeywords {
            connection: keyword(Keyword::Connection),
            remote_user: keyword(Keyword::RemoteUser),
            ..TargetKeywords::default()
        };
        Some(
            engine
                .controller
                .target(host, &keywords)
                .ok()?
                .resolved
                .settings,
        )
    });
    settings.collect()
}
