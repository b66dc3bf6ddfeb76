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
