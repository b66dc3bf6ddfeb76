//! Backslash escapes in `key=value` words.

use winvoke_conventions::python::Escape;

pub(super) struct Decoded<'a> {
    pub(super) text: String,
    /// The first escape that stood for something other than its own second character.
    pub(super) first_surprise: Option<&'a str>,
    /// Whether a backslash started no escape, as those in Windows paths mostly don't.
    pub(super) has_plain_backslash: bool,
    /// The first escape that names no character we can produce. It is left as typed.
    pub(super) first_invalid: Option<&'a str>,
}

pub(super) fn decode(word: &str) -> Decoded<'_> {
    let mut decoded = Decoded {
        text: String::with_capacity(word.len()),
        first_surprise: None,
        has_plain_backslash: false,
        first_invalid: None,
    };
    let mut rest = word;
    while let Some(start) = rest.find('\\') {
        decoded.text.push_str(&rest[..start]);
        rest = &rest[start..];
        let (length, character) = escape_at(rest).unwrap_or((1, Some('\\')));
        let (escape, after) = rest.split_at(length);
        match character {
            Some(character) => decoded.text.push(character),
            None => {
                decoded.text.push_str(escape);
                decoded.first_invalid.get_or_insert(escape);
            }
        }
        match escape {
            "\\" => decoded.has_plain_backslash = true,
            "\\\\" | "\\'" | "\\\"" => {}
            _ => decoded.first_surprise = decoded.first_surprise.or(Some(escape)),
        }
        rest = after;
    }
    decoded.text.push_str(rest);
    decoded
}

/// The length and meaning of the escape that `text` starts with, if it is one.
fn escape_at(text: &str) -> Option<(usize, Option<char>)> {
    const LONGEST_CHARACTER_NAME: usize = 128;
    let rest = &text[1..];
    match Escape::read(rest) {
        // Ansible decodes no octal escape here.
        _ if rest.starts_with(|first: char| first.is_ascii_digit()) => None,
        Escape::Code(code, length) => Some((length + 1, char::from_u32(code))),
        Escape::Named => {
            let mut name = rest
                .strip_prefix("N{")?
                .bytes()
                .take(LONGEST_CHARACTER_NAME);
            let length = name.position(|byte| byte == b'}')?;
            (length > 0).then_some((length + 4, None))
        }
        _ => None,
    }
}
