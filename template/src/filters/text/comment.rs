//! `comment`.

use crate::call::PluginCall;
use crate::engine::check_size;
use crate::{Error, Result, Value, python};

pub(super) fn comment(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let text = input.need_str()?;
    // Ansible ignores options that it does not know.
    let options = std::mem::take(&mut call.named);
    let [style] = call.bind(["style"], 0)?;
    let style = style.as_ref().or(options.get("style"));
    let (beginning, decoration, end) = match style.map_or(Ok("plain"), Value::need_str)? {
        "plain" => ("", "# ", ""),
        "erlang" => ("", "% ", ""),
        "c" => ("", "// ", ""),
        "cblock" => ("/*", " * ", " */"),
        "xml" => ("<!--", " - ", "-->"),
        _ => {
            return Err(Error::new(
                "Invalid style: it must be plain, erlang, c, cblock or xml",
            ));
        }
    };
    let string = |name: &str, default| options.get(name).map_or(Ok(default), Value::need_str);
    let optional = |name: &str, default: &str| match options.get(name) {
        None => Ok(default.to_owned()),
        Some(value) if value.is_true()? => value.to_text(),
        Some(_) => Ok(String::new()),
    };
    let newline = string("newline", "\n")?;
    let decoration = string("decoration", decoration)?;
    let bare = decoration.trim_end();

    let mut comment = optional("beginning", beginning)?;
    if !comment.is_empty() {
        comment += newline;
    }
    let prefix = optional("prefix", bare)?;
    if !prefix.is_empty() {
        let count = options.get("prefix_count").map_or(Ok(1), whole_number)?;
        let line = if prefix == newline { "" } else { &prefix };
        comment += &repeat(&format!("{line}{newline}"), count)?;
    }
    check_size((text.matches(newline).count() as u128 + 1) * decoration.len() as u128)?;
    let lines = decoration.to_owned() + &text.replace(newline, &format!("{newline}{decoration}"));
    comment += &lines.replace(
        &format!("{decoration}{newline}"),
        &format!("{bare}{newline}"),
    );
    let count = options
        .get("postfix_count")
        .map_or(Ok(1), Value::need_int)?;
    comment += &repeat(&format!("{newline}{}", string("postfix", bare)?), count)?;
    let end = optional("end", end)?;
    if !end.is_empty() {
        comment.extend([newline, &end]);
    }
    Ok(comment.into())
}

/// Python's `int`.
fn whole_number(value: &Value) -> Result<i128> {
    match value {
        Value::Float(number) if number.is_finite() => Ok(*number as i128),
        Value::Str(text) => {
            python::parse_int(text, 10).ok_or_else(|| value.unexpected("an integer"))
        }
        other => other.need_int(),
    }
}

fn repeat(line: &str, count: i128) -> Result<String> {
    let count = check_size(count.max(0).unsigned_abs())?;
    check_size(count as u128 * line.len() as u128)?;
    Ok(line.repeat(count))
}
