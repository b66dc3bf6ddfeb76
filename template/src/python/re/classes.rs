//! Characters and sets of them, written so that fancy-regex finds no further syntax in them.

use super::escapes::EscapeReader;
use crate::Result;

pub(super) const NOTHING: &str = r"[^\x00-\x{10FFFF}]";

/// After a backslash: `\d`, `\s`, `\w` or the opposite of one.
pub(super) fn category(
    reader: &mut EscapeReader<'_>,
    ascii_flag: bool,
    ascii_text: bool,
) -> Option<String> {
    let letter = reader.rest.chars().next()?;
    let members = match letter.to_ascii_lowercase() {
        'd' if ascii_flag || ascii_text => "0-9",
        'd' => r"\p{Nd}",
        's' if ascii_flag => r"\x09-\x0D\x20",
        's' => r"\s\x1C-\x1F",
        'w' => word(ascii_flag || ascii_text),
        _ => return None,
    };
    reader.take();
    let not = if letter.is_ascii_uppercase() { "^" } else { "" };
    Some(format!("[{not}{members}]"))
}

pub(super) fn word(ascii: bool) -> &'static str {
    if ascii { "0-9A-Za-z_" } else { r"\p{L}\p{N}_" }
}

pub(super) fn literal(code: u32) -> String {
    match char::from_u32(code) {
        Some(one) if one.is_ascii_alphanumeric() => one.into(),
        Some(_) => format!(r"\x{{{code:X}}}"),
        None => NOTHING.into(),
    }
}

/// After `[`.
pub(super) fn set(
    reader: &mut EscapeReader<'_>,
    ascii_flag: bool,
    ascii_text: bool,
) -> Result<String> {
    let member = |reader: &mut EscapeReader<'_>| match reader.take() {
        None => Err(reader.error("unterminated character set")),
        Some('\\') => match category(reader, ascii_flag, ascii_text) {
            Some(class) => Ok(Member::Class(class)),
            None => reader.escaped_code().map(Member::Code),
        },
        Some(one) => Ok(Member::Code(one.into())),
    };
    let not = if reader.skip("^") { "^" } else { "" };
    let mut members = String::new();
    while members.is_empty() || !reader.skip("]") {
        let first = member(reader)?;
        let is_range = !reader.rest.starts_with("-]") && reader.skip("-");
        let last = is_range.then(|| member(reader)).transpose()?;
        members.push_str(&match (first, last) {
            (Member::Class(class), None) => class,
            (Member::Code(code), None) => literal(code),
            (Member::Code(low), Some(Member::Code(high))) if low <= high => range(low, high),
            _ => return Err(reader.error("bad character range")),
        });
    }
    Ok(format!("[{not}{members}]"))
}

enum Member {
    Code(u32),
    Class(String),
}

/// No text holds a surrogate, so the ends move out of their block.
fn range(low: u32, high: u32) -> String {
    let or = |code, instead| char::from_u32(code).map_or(instead, u32::from);
    match (or(low, 0xe000), or(high, 0xd7ff)) {
        (low, high) if low <= high => format!("{}-{}", literal(low), literal(high)),
        _ => NOTHING.into(),
    }
}
