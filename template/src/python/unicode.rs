//! Python's classes of characters.

use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::pattern;

pub(crate) use winvoke_conventions::python::is_space;

use crate::{Error, Result};

macro_rules! classes {
    ($($name:ident = $class:literal, |$one:ident| $ascii:expr;)*) => {$(
        pub(crate) fn $name($one: char) -> bool {
            static CLASS: LazyLock<Regex> =
                LazyLock::new(|| pattern($class));
            if $one.is_ascii() {
                $ascii
            } else {
                CLASS.is_match($one.encode_utf8(&mut [0; 4]))
            }
        }
    )*};
}

classes! {
    is_printable = r"[^\p{C}\p{Z}]", |one| !one.is_ascii_control();
    is_alpha = r"\p{L}", |one| one.is_ascii_alphabetic();
    is_decimal = r"\p{Nd}", |one| one.is_ascii_digit();
    is_digit = r"[\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨⑴-⑼⒈-⒐⓪⓵-⓽⓿❶-❾➀-➈➊-➒]", |one| one.is_ascii_digit();
    is_numeric = r"[\p{N}〇零一二三四五六七八九十百千万萬亿億兆]", |one| one.is_ascii_digit();
    is_title = r"\p{Lt}", |_one| false;
    starts_identifier = r"\p{XID_Start}", |one| one.is_ascii_alphabetic() || one == '_';
    continues_identifier = r"\p{XID_Continue}", |one| one.is_ascii_alphanumeric() || one == '_';
}

/// The value of a decimal digit of any script. Unicode keeps them in runs from zero to nine.
pub(super) fn decimal_value(one: char) -> Option<u32> {
    let before = (0..=u32::from(one)).rev().map_while(char::from_u32);
    let place = before.take_while(|&one| is_decimal(one)).count();
    Some(place.checked_sub(1)? as u32 % 10)
}

pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(starts_identifier) && text.chars().all(continues_identifier)
}

/// `chr(code)`.
pub(super) fn character(code: i128) -> Result<char> {
    let found = u32::try_from(code).ok().and_then(char::from_u32);
    found.ok_or_else(|| Error::new("the number is not the code of a character"))
}
