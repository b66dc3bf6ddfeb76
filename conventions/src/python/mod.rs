//! How Python reads and writes literals.

mod escape;
mod json;

pub use self::escape::{Escape, unescape};
pub use self::json::{JsonStyle, JsonWriter};

/// `repr(number)`.
pub fn float_text(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    let shortest = format!("{number:e}");
    match split_exponent(&shortest) {
        (_, -4..16) if number.fract() == 0.0 => format!("{number}.0"),
        (_, -4..16) => number.to_string(),
        (digits, exponent) => format!("{digits}e{exponent:+03}"),
    }
}

/// The two parts of what Rust's `{:e}` writes.
pub fn split_exponent(text: &str) -> (&str, i32) {
    let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
    (digits, exponent.parse().unwrap_or(0))
}

/// `str.isspace`, which also counts the four ASCII separators.
pub fn is_space(one: char) -> bool {
    one.is_whitespace() || ('\x1c'..='\x1f').contains(&one)
}

/// `shlex.quote(text)`.
pub fn shell_word(text: &str) -> String {
    let is_plain = |one: char| one.is_ascii_alphanumeric() || "_@%+=:,./-".contains(one);
    match !text.is_empty() && text.chars().all(is_plain) {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r#"'"'"'"#)),
    }
}

/// What lies between a pair of single or double quotes.
pub fn inside_quotes(text: &str) -> Option<&str> {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\''))
}
