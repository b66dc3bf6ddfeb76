//! `quote` and `ansible.windows.quote`.
//!
//! Playbooks depend on Ansible's exact output, so this is not `winvoke_shell`'s stricter quoting.

use std::iter::repeat_n;

use winvoke_conventions::python::{is_space, shell_word};

use super::to_text;
use crate::call::PluginCall;
use crate::{Error, Result, Value};

const CMD_SPECIALS: [char; 10] = ['(', ')', '%', '!', '^', '"', '<', '>', '&', '|'];
const POWERSHELL_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

pub(super) fn posix(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    let text = match input {
        Value::None => String::new(),
        other => to_text(other)?,
    };
    Ok(shell_word(&text).into())
}

pub(super) fn windows(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let shell = call.bind(["shell"], 0)?[0].take().unwrap_or_default();
    let quote = match shell.as_str() {
        Some("cmd") => for_cmd,
        Some("powershell") => for_powershell,
        _ if !shell.is_true()? => for_program,
        _ => return Err(Error::new("the shell must be none, cmd or powershell")),
    };
    let word = |value: &Value| -> Result<String> {
        Ok(quote(if value.is_true()? {
            value.need_str()?
        } else {
            ""
        }))
    };
    let arguments = input.as_items();
    let mut words = Vec::new();
    for argument in arguments
        .as_deref()
        .map_or(std::slice::from_ref(input), |items| items)
    {
        match argument.as_map() {
            None => words.push(word(argument)?),
            Some(properties) => {
                for (name, value) in properties.iter() {
                    words.push(format!("{}={}", name.to_text()?, word(value)?));
                }
            }
        }
    }
    Ok(words.join(" ").into())
}

fn needs_quotes(text: &str, specials: &[char]) -> bool {
    text.is_empty() || text.contains(is_space) || text.contains(specials)
}

fn for_program(text: &str) -> String {
    if !needs_quotes(text, &['"']) {
        return text.to_owned();
    }
    let mut word = String::from('"');
    for (index, piece) in text.split('"').enumerate() {
        if index > 0 {
            word.push_str("\\\"");
        }
        word.push_str(piece);
        // A quote follows, which would make these backslashes escapes.
        word.extend(repeat_n(
            '\\',
            piece.len() - piece.trim_end_matches('\\').len(),
        ));
    }
    word + "\""
}

fn for_cmd(text: &str) -> String {
    if text.is_empty() || !needs_quotes(text, &CMD_SPECIALS) {
        return for_program(text);
    }
    let mut word = String::new();
    for character in format!("\"{}\"", text.replace('"', "\\\"")).chars() {
        if CMD_SPECIALS.contains(&character) {
            word.push('^');
        }
        word.push(character);
    }
    word
}

fn for_powershell(text: &str) -> String {
    let doubled = |one| repeat_n(one, 1 + usize::from(POWERSHELL_QUOTES.contains(&one)));
    format!("'{}'", String::from_iter(text.chars().flat_map(doubled)))
}
