//! `debug`, `assert`, `fail` and `pause`.

use std::time::{Duration, Instant};

use winvoke_template::{Text, Value};

use super::{BuiltinArguments, answer, resolve, wrong_type};
use crate::attempt::{ActionResult, Attempt};
use crate::value::one_or_many;
use crate::{Error, Event, Result};

pub(super) fn debug(attempt: &Attempt<'_>) -> Result<ActionResult> {
    let args = BuiltinArguments::new(attempt, &["msg", "var", "verbosity"])?;
    let (message, variable) = (args.given("msg")?, args.get("var")?);
    if message.is_some() && variable.is_some() {
        return Err(Error::new("parameters are mutually exclusive: msg|var"));
    }
    if args.number("verbosity")?.unwrap_or(0.0) > attempt.engine.config().verbosity.into() {
        let reason = "Verbosity threshold not met.";
        return Ok(answer([
            ("skipped", true.into()),
            ("skipped_reason", reason.into()),
        ]));
    }
    let shown = match variable {
        None => answer([("msg", message.unwrap_or_else(|| "Hello world!".into()))]),
        Some(Value::Str(expression)) => {
            let value = match attempt.templar.evaluate(&expression, attempt.scope) {
                Err(error) if error.is_undefined() => {
                    let problem = format!("error 1 - {}", error.cause());
                    if !attempt.no_log {
                        let warning = format!("Encountered 1 template error.\n{problem}");
                        attempt.engine.events.warn(warning);
                    }
                    format!("<< {problem} >>").into()
                }
                other => other?,
            };
            answer([(&*expression, value)])
        }
        Some(_) => return Err(wrong_type("var", "an expression, without braces around it")),
    };
    Ok(shown.always_shown(true))
}

pub(super) fn assert(attempt: &Attempt<'_>) -> Result<ActionResult> {
    let args = BuiltinArguments::new(
        attempt,
        &["fail_msg", "msg", "quiet", "success_msg", "that"],
    )?;
    let that =
        (attempt.args.get("that")).ok_or_else(|| Error::new("missing required arguments: that"))?;
    // A single template may give the list of conditions.
    let listed = (that.as_str().filter(|text| text.starts_with("{{")))
        .and_then(|_| resolve(attempt, that).ok())
        .filter(|value| value.as_items().is_some());
    let on_failure = args.get("fail_msg")?.or(args.get("msg")?);
    let on_success = args.get("success_msg")?;
    let always_show = !args.flag("quiet", false)?;
    for condition in one_or_many(listed.as_ref().unwrap_or(that)) {
        if !attempt.templar.condition(&condition, attempt.scope)? {
            let failure = answer([
                ("failed", true.into()),
                ("evaluated_to", false.into()),
                (
                    "assertion",
                    condition.as_str().map_or(condition.clone(), Value::from),
                ),
                (
                    "msg",
                    on_failure.unwrap_or_else(|| "Assertion failed".into()),
                ),
            ]);
            return Ok(failure.always_shown(always_show));
        }
    }
    let success = answer([(
        "msg",
        on_success.unwrap_or_else(|| "All assertions passed".into()),
    )]);
    Ok(success.always_shown(always_show))
}

pub(super) fn fail(attempt: &Attempt<'_>) -> Result<ActionResult> {
    let message = BuiltinArguments::new(attempt, &["msg"])?.given("msg")?;
    let message = message.unwrap_or_else(|| "Failed as requested from task".into());
    Ok(answer([("failed", true.into()), ("msg", message)]))
}

pub(super) async fn pause(attempt: &Attempt<'_>) -> Result<ActionResult> {
    let args = BuiltinArguments::new(attempt, &["echo", "minutes", "prompt", "seconds"])?;
    let events = &attempt.engine.events;
    let echo = args.flag("echo", true)?;
    let prompt = args.text("prompt")?.filter(|_| !attempt.no_log);
    let (seconds, unit) = match (args.number("minutes")?, args.number("seconds")?) {
        (Some(_), Some(_)) => {
            return Err(Error::new(
                "parameters are mutually exclusive: minutes|seconds",
            ));
        }
        (Some(minutes), None) => (Some(minutes.trunc() * 60.0), "minutes"),
        (None, Some(seconds)) => (Some(seconds), "seconds"),
        (None, None) => (None, "minutes"),
    };
    let now = || {
        let position = attempt.task.level.position.clone();
        attempt
            .templar
            .evaluate(&Text::trusted("now() | string", position), attempt.scope)
    };
    let (start, clock) = (now()?, Instant::now());
    let hidden = if echo { "" } else { " (output is hidden)" };
    let mut typed = String::new();
    if let Some(seconds) = seconds {
        let seconds = (seconds as u64).max(1);
        events.show(Event::Message(format!(
            "Pausing for {seconds} seconds{hidden}"
        )));
        if let Some(prompt) = prompt {
            events.show(Event::Message(prompt));
        }
        tokio::time::sleep(Duration::from_secs(seconds)).await;
    } else {
        let prompt = prompt
            .as_deref()
            .unwrap_or("Press enter to continue, Ctrl+C to interrupt");
        let text = format!("{prompt}{hidden}:");
        match events.ask(text, echo).await? {
            Some(line) => typed = line,
            None => events.warn("Not waiting for response to prompt as stdin is not interactive"),
        }
    }
    let elapsed = clock.elapsed().as_secs_f64();
    let amount = if unit == "minutes" {
        elapsed / 60.0
    } else {
        elapsed
    };
    let amount = Value::from((amount * 100.0).round() / 100.0).to_text()?;
    let stdout = Value::from(format!("Paused for {amount} {unit}"));
    Ok(answer([
        ("rc", 0.into()),
        ("stderr", "".into()),
        ("stderr_lines", Vec::new().into()),
        ("stdout", stdout.clone()),
        ("stdout_lines", vec![stdout].into()),
        ("start", start),
        ("stop", now()?),
        ("delta", (elapsed as i64).into()),
        ("echo", echo.into()),
        ("user_input", typed.into()),
    ]))
}
