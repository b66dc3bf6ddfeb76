//! Backslash escapes in string literals.

/// What follows a backslash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escape {
    /// A code point, which may be no character, and how many bytes spell it.
    Code(u32, usize),
    /// A line break, which goes with its backslash.
    Continuation,
    /// `\N`. winvoke has no table of names.
    Named,
    /// `\x`, `\u` or `\U` without its digits, or nothing at all.
    Malformed,
    /// The backslash stands for itself.
    Unknown,
}

impl Escape {
    /// `rest` follows the backslash.
    pub fn read(rest: &str) -> Self {
        let number = |start: usize, length: usize, radix: u32| {
            let add = |code: u32, digit: char| Some(code * radix + digit.to_digit(radix)?);
            let digits = rest.get(start..start + length);
            let code = digits.and_then(|digits| digits.chars().try_fold(0, add));
            code.map_or(Self::Malformed, |code| Self::Code(code, start + length))
        };
        let code = match rest.bytes().next() {
            None => return Self::Malformed,
            Some(b'\n') => return Self::Continuation,
            Some(b'N') => return Self::Named,
            Some(b'x') => return number(1, 2, 16),
            Some(b'u') => return number(1, 4, 16),
            Some(b'U') => return number(1, 8, 16),
            Some(b'0'..=b'7') => {
                let digits = rest.chars().take(3).take_while(|one| one.is_digit(8));
                return number(0, digits.count(), 8);
            }
            Some(itself @ (b'\\' | b'\'' | b'"')) => itself,
            Some(b'a') => 0x07,
            Some(b'b') => 0x08,
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(b'v') => 0x0b,
            Some(b'f') => 0x0c,
            Some(b'r') => b'\r',
            Some(_) => return Self::Unknown,
        };
        Self::Code(code.into(), 1)
    }
}

/// The text of a literal, or `None` if Python would refuse an escape. `unknown` spells a
/// character that follows a backslash and starts no escape.
pub fn unescape(typed: &str, unknown: impl Fn(char) -> String) -> Option<String> {
    let (mut text, mut rest) = (String::with_capacity(typed.len()), typed);
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let length = match Escape::read(escape) {
            Escape::Code(code, length) => {
                text.push(char::from_u32(code)?);
                length
            }
            Escape::Continuation => 1,
            Escape::Named | Escape::Malformed => return None,
            Escape::Unknown => {
                let letter = escape.chars().next()?;
                text.extend(["\\", &unknown(letter)]);
                letter.len_utf8()
            }
        };
        rest = &escape[length..];
    }
    Some(text + rest)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(16),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_survives_being_escaped(text: String) {
            let spelt = text.chars().map(|one| match u32::from(one) {
                code @ ..0x20 => format!("\\{code:03o}"),
                code @ ..0x100 => format!("\\x{code:02x}"),
                code @ ..0x10000 => format!("\\u{code:04X}"),
                code => format!("\\U{code:08x}"),
            });
            prop_assert_eq!(unescape(&String::from_iter(spelt), String::from), Some(text));
        }

        #[test]
        fn an_escape_ends_between_characters(rest in "[xuUN0-9a-fé\n+]{0,10}") {
            if let Escape::Code(_, length) = Escape::read(&rest) {
                prop_assert!(rest.is_char_boundary(length) && !rest[..length].contains('+'));
            }
        }
    }
}
