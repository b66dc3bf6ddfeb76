//! The methods that cut a string into pieces.

use super::{exactly, limit, tuple};
use crate::call::PluginCall;
use crate::python::unicode::is_space;
use crate::{Error, Result, Value};

fn separator(value: &Value) -> Result<&str> {
    match value.need_str()? {
        "" => Err(Error::new("empty separator")),
        text => Ok(text),
    }
}

pub(super) fn split(text: &str, call: &mut PluginCall<'_>, backwards: bool) -> Result {
    let [given, cuts] = call.bind(["sep", "maxsplit"], 0)?;
    let most = limit(cuts)?.saturating_add(1);
    let mut pieces = match given.filter(|given| !given.is_none()) {
        Some(given) if backwards => text.rsplitn(most, separator(&given)?).collect(),
        Some(given) => text.splitn(most, separator(&given)?).collect(),
        None => words(text, most, backwards),
    };
    if backwards {
        pieces.reverse();
    }
    Ok(pieces.into_iter().collect())
}

fn words(mut rest: &str, most: usize, backwards: bool) -> Vec<&str> {
    let mut words = Vec::new();
    loop {
        let cut = if backwards {
            rest = rest.trim_end_matches(is_space);
            rest.rsplit_once(is_space).map(|(rest, word)| (word, rest))
        } else {
            rest = rest.trim_start_matches(is_space);
            rest.split_once(is_space)
        };
        let Some((word, others)) = cut.filter(|_| words.len() + 1 < most) else {
            words.extend(Some(rest).filter(|rest| !rest.is_empty()));
            return words;
        };
        words.push(word);
        rest = others;
    }
}

pub(super) fn lines(mut rest: &str, call: &mut PluginCall<'_>) -> Result {
    let [keep] = call.bind(["keepends"], 0)?;
    let keep = keep.unwrap_or_default().is_true()?;
    let is_break =
        |one| matches!(one, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut lines = Vec::new();
    while let Some((at, mark)) = rest.match_indices(is_break).next() {
        let end = at + mark.len() + usize::from(rest[at..].starts_with("\r\n"));
        lines.push(&rest[..if keep { end } else { at }]);
        rest = &rest[end..];
    }
    lines.extend(Some(rest).filter(|rest| !rest.is_empty()));
    Ok(lines.into_iter().collect())
}

pub(super) fn partition(text: &str, call: &mut PluginCall<'_>, backwards: bool) -> Result {
    let [given] = exactly(call)?;
    let mark = separator(&given)?;
    let (cut, uncut) = match backwards {
        true => (text.rsplit_once(mark), ["", "", text]),
        false => (text.split_once(mark), [text, "", ""]),
    };
    Ok(tuple(
        cut.map_or(uncut, |(before, after)| [before, mark, after]),
    ))
}
