//! A play's `vars_prompt`.

use std::sync::Arc;

use winvoke_template::{Scope, Text, Value};

use crate::model::{Keyword, PROMPT_KEYS, Play, PlayState};
use crate::value::{self, to_vars};
use crate::{Engine, Error, Event, Result, Vars};

pub(super) async fn ask_all(engine: &Engine, play: &Arc<Play>) -> Result<Vars> {
    let mut answers = Vars::new();
    for entry in play.level.own_items(Keyword::VarsPrompt) {
        let scope = engine
            .vars
            .scope(&PlayState::before_start(play), &play.level, None)?;
        let answer = prompt(engine, play, &entry, &scope.with(answers.clone())).await;
        answers.extend(answer.map_err(|error| error.at(&play.level.position))?);
    }
    Ok(answers)
}

async fn prompt(
    engine: &Engine,
    play: &Play,
    entry: &Value,
    scope: &Scope,
) -> Result<Option<(String, Value)>> {
    let entry = to_vars(&engine.templar().resolve(entry, scope)?)?;
    if let Some(key) = entry
        .keys()
        .find(|key| !PROMPT_KEYS.contains(&key.as_str()))
    {
        return Err(Error::new(format!(
            "Invalid vars_prompt data structure, found unsupported key '{key}'"
        ))
        .with_hint(format!("use only {}", PROMPT_KEYS.join(", "))));
    }
    let get = |key: &str| entry.get(key).filter(|value| !value.is_none());
    let flag = |key, default| get(key).map_or(Ok(default), |value| value::flag(value, key));
    let name = get("name")
        .ok_or_else(|| Error::new("Invalid vars_prompt data structure, missing 'name' key"))?
        .to_text()?;
    if engine.vars.options.extra_vars.contains_key(&name) {
        return Ok(None);
    }
    let private = flag("private", true)?;
    let question = get("prompt").map_or(Ok(name.clone()), Value::to_text)?;
    let text = match get("default").filter(|_| !private) {
        Some(default) => format!("{question} [{}]: ", default.to_text()?),
        None => format!("{question}: "),
    };
    let ask = |text| engine.events.ask(text, !private);
    let typed = loop {
        let Some(typed) = ask(text.clone()).await? else {
            engine
                .events
                .warn_once("Not prompting as we are not in interactive mode".to_owned());
            break None;
        };
        if !flag("confirm", false)?
            || ask(format!("confirm {text}"))
                .await?
                .is_none_or(|again| again == typed)
        {
            break Some(typed);
        }
        engine.events.show(Event::Message(
            "***** VALUES ENTERED DO NOT MATCH ****".to_owned(),
        ));
    };
    let position = &play.level.position;
    let mut answer: Value = match (typed, get("default")) {
        (None, default) => default
            .map_or(Ok("None".to_owned()), Value::to_text)?
            .into(),
        (Some(typed), Some(default)) if typed.is_empty() => default.to_text()?.into(),
        (Some(typed), _) => {
            if private {
                engine.controller.vault.conceal(&typed);
            }
            if flag("unsafe", false)? {
                typed.into()
            } else {
                Text::trusted(typed, position.clone()).into()
            }
        }
    };
    if let Some(scheme) = get("encrypt") {
        let mut inputs = Vars::from([("secret".to_owned(), answer.to_text()?.into())]);
        inputs.insert("scheme".to_owned(), scheme.clone());
        inputs.extend(["salt", "salt_size"].map(|key| (key.to_owned(), get(key).cloned().into())));
        let hashing = Text::trusted(
            "secret | password_hash(scheme, salt, salt_size)",
            position.clone(),
        );
        answer = engine.templar().evaluate(&hashing, &Scope::new(inputs))?;
    }
    Ok(Some((name, answer)))
}
