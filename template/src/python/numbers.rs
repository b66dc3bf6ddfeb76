//! Numbers from and to text.

use super::unicode::{decimal_value, is_space};
use crate::{Error, Result};

/// `int(text, base)`.
pub(crate) fn parse_int(text: &str, base: u32) -> Option<i128> {
    let text = in_ascii(text)?;
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let sign = &text[..text.len() - unsigned.len()];
    let announced = match unsigned.get(..2) {
        Some("0x") => Some(16),
        Some("0o") => Some(8),
        Some("0b") => Some(2),
        _ => None,
    };
    let (digits, radix) = match announced.filter(|&radix| base == 0 || base == radix) {
        Some(radix) => {
            let digits = &unsigned[2..];
            (digits.strip_prefix('_').unwrap_or(digits), radix)
        }
        None => (unsigned, if base == 0 { 10 } else { base }),
    };
    let is_group = |group: &str| !group.is_empty() && group.chars().all(|one| one.is_digit(radix));
    if !(2..=36).contains(&radix) || !digits.split('_').all(is_group) {
        return None;
    }
    let number = i128::from_str_radix(&format!("{sign}{}", digits.replace('_', "")), radix).ok()?;
    let looks_octal = base == 0 && radix == 10 && digits.starts_with('0') && number != 0;
    (!looks_octal).then_some(number)
}

/// `float(text)`.
pub(crate) fn parse_float(text: &str) -> Option<f64> {
    let text = in_ascii(text)?;
    let is_digit = |one: char| one.is_ascii_digit();
    let between_digits =
        |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    if !text.match_indices('_').all(between_digits) {
        return None;
    }
    text.replace('_', "").parse().ok()
}

fn in_ascii(text: &str) -> Option<String> {
    let convert = |one: char| match one.is_ascii() {
        true => Some(one.to_ascii_lowercase()),
        false => char::from_digit(decimal_value(one)?, 10),
    };
    text.trim_matches(is_space).chars().map(convert).collect()
}

/// `int(number)`.
pub(super) fn truncate(number: f64) -> Result<i128> {
    let fits = number.abs() < i128::MAX as f64;
    let refusal = || Error::new("the float is not a number, or is beyond 128 bits");
    fits.then_some(number as i128).ok_or_else(refusal)
}
