//! Python's string and bytes literals, on one line.

use winvoke_conventions::python::Escape;

/// Reads adjacent literals as one, and returns the text after them.
pub(super) fn read(mut rest: &str) -> Option<(String, &str)> {
    let mut content = Vec::new();
    let first = Opening::read(rest)?.0;
    while let Some((opening, body)) = Opening::read(rest) {
        if opening.is_bytes != first.is_bytes {
            return None;
        }
        rest = opening
            .body(body, &mut content)?
            .trim_start_matches([' ', '\t']);
    }
    Some((String::from_utf8(content).ok()?, rest))
}

struct Opening {
    quote: &'static str,
    is_raw: bool,
    is_bytes: bool,
}

impl Opening {
    fn read(text: &str) -> Option<(Self, &str)> {
        let quoted = text.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let prefix = text[..text.len() - quoted.len()].to_ascii_lowercase();
        if !["", "u", "r", "b", "br", "rb"].contains(&prefix.as_str()) {
            return None;
        }
        let quote = ["'''", r#"""""#, "'", "\""]
            .into_iter()
            .find(|quote| quoted.starts_with(quote))?;
        let opening = Self {
            quote,
            is_raw: prefix.contains('r'),
            is_bytes: prefix.contains('b'),
        };
        Some((opening, &quoted[quote.len()..]))
    }

    fn body<'a>(&self, mut rest: &'a str, content: &mut Vec<u8>) -> Option<&'a str> {
        loop {
            if let Some(after) = rest.strip_prefix(self.quote) {
                return Some(after);
            }
            let byte = *rest.as_bytes().first()?;
            if self.is_bytes && !byte.is_ascii() {
                return None;
            }
            let length = match byte {
                b'\\' if !self.is_raw => {
                    rest = self.escape(&rest[1..], content)?;
                    continue;
                }
                b'\\' if rest[1..].starts_with(['\\', '\'', '"']) => 2,
                _ => rest.chars().next()?.len_utf8(),
            };
            content.extend(&rest.as_bytes()[..length]);
            rest = &rest[length..];
        }
    }

    /// `rest` follows a backslash. An unknown escape keeps it.
    fn escape<'a>(&self, rest: &'a str, content: &mut Vec<u8>) -> Option<&'a str> {
        let (code, length) = match Escape::read(rest) {
            _ if self.is_bytes && rest.starts_with(['u', 'U', 'N']) => ('\\'.into(), 0),
            Escape::Code(code, length) => (code, length),
            Escape::Unknown | Escape::Continuation => ('\\'.into(), 0),
            // `'C:\New'` is not a literal in Python either.
            Escape::Named | Escape::Malformed => return None,
        };
        if self.is_bytes {
            content.push(code as u8);
        } else {
            content.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).bytes());
        }
        Some(&rest[length..])
    }
}
