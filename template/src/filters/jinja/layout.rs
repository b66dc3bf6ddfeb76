//! Filters that indent, shorten and display text.

use super::{at_least, flag, given, is_space};
use crate::call::PluginCall;
use crate::engine::check_size;
use crate::{Error, Result, Value, python};

/// Python's `splitlines`.
pub(super) fn lines(text: &str, keep_ends: bool, call: &mut PluginCall<'_>) -> Result<Vec<String>> {
    let lines = call.method(&text.into(), "splitlines", vec![keep_ends.into()])?;
    lines.iterate()?.iter().map(Value::to_text).collect()
}

pub(super) fn indent(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [width, first, blank] = call.bind(["width", "first", "blank"], 0)?;
    let (first, blank) = (flag(first, false)?, flag(blank, false)?);
    let margin = match width.unwrap_or(4.into()) {
        Value::Str(margin) => margin.to_string(),
        width => " ".repeat(check_size(width.need_int()?.max(0).unsigned_abs())?),
    };
    let mut lines = lines(&format!("{}\n", input.need_str()?), false, call)?;
    check_size(lines.len() as u128 * margin.len() as u128)?;
    for (index, line) in lines.iter_mut().enumerate() {
        if if index == 0 {
            first
        } else {
            blank || !line.is_empty()
        } {
            line.insert_str(0, &margin);
        }
    }
    Ok(lines.join("\n").into())
}

pub(super) fn truncate(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [length, mid_word, end, leeway] = call.bind(["length", "killwords", "end", "leeway"], 0)?;
    let end = end.as_ref().map_or(Ok("..."), Value::need_str)?;
    let length = at_least(&length.unwrap_or(255.into()), 0, "length")?;
    let room = length.checked_sub(end.chars().count());
    let room = room.ok_or_else(|| Error::new("'length' must be at least that of 'end'"))?;
    let leeway = at_least(&given(leeway).unwrap_or(5.into()), 0, "leeway")?;
    if python::length(input)? <= length.saturating_add(leeway) {
        return Ok(input.clone());
    }
    let mut kept = String::from_iter(input.need_str()?.chars().take(room));
    if !flag(mid_word, false)? {
        kept.truncate(kept.rfind(' ').unwrap_or(kept.len()));
    }
    Ok((kept + end).into())
}

/// Python's pretty printer does not know Ansible's lists and dicts, so it wraps only strings.
pub(super) fn pprint(input: &Value, call: &mut PluginCall<'_>) -> Result {
    const WIDTH: usize = 80;
    call.need([])?;
    let quote = |text: &str| python::repr(&text.into());
    let whole = python::repr(input)?;
    let Some(text) = input.as_str().filter(|_| whole.chars().count() > WIDTH) else {
        return Ok(whole.into());
    };
    let (mut pieces, mut left) = (Vec::new(), text.len());
    for line in lines(text, true, call)? {
        let mut piece = String::new();
        let characters = Vec::from_iter(line.chars());
        for word in characters.chunk_by(|&before, &after| !is_space(before) || is_space(after)) {
            let word = String::from_iter(word);
            left -= word.len();
            let brackets = if left == 0 { 2 } else { 1 };
            let longer = quote(&format!("{piece}{word}"))?;
            if !piece.is_empty() && longer.chars().count() + brackets > WIDTH {
                pieces.push(quote(&std::mem::take(&mut piece))?);
            }
            piece += &word;
        }
        pieces.push(quote(&piece)?);
    }
    Ok(match pieces.len() {
        1 => whole.into(),
        _ => format!("({})", pieces.join("\n ")).into(),
    })
}
