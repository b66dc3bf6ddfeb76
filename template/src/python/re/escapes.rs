//! Reading a pattern or a replacement, and the escapes that both have.

use crate::Error;

pub(super) struct EscapeReader<'a> {
    source: &'a str,
    pub(super) rest: &'a str,
    what: &'static str,
}

impl<'a> EscapeReader<'a> {
    pub(super) fn new(source: &'a str, what: &'static str) -> Self {
        Self {
            source,
            rest: source,
            what,
        }
    }

    pub(super) fn error(&self, cause: &str) -> Error {
        let read = self.source[..self.source.len() - self.rest.len()]
            .chars()
            .count();
        Error::new(format!(
            "the {} is invalid at character {read}: {cause}",
            self.what
        ))
    }

    pub(super) fn bad_escape(&self) -> Error {
        self.error("bad escape")
            .with_hint("Double a backslash that is meant as text, as in a Windows path.")
    }

    pub(super) fn take(&mut self) -> Option<char> {
        let one = self.rest.chars().next()?;
        self.rest = &self.rest[one.len_utf8()..];
        Some(one)
    }

    pub(super) fn skip(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    pub(super) fn until(&mut self, end: char) -> Result<&'a str, Error> {
        let missing = || self.error(&format!("missing {end}"));
        let (taken, rest) = self.rest.split_once(end).ok_or_else(missing)?;
        self.rest = rest;
        Ok(taken)
    }

    pub(super) fn digits(&mut self, radix: u32, most: usize) -> &'a str {
        let count = self
            .rest
            .chars()
            .take(most)
            .take_while(|one| one.is_digit(radix))
            .count();
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        digits
    }

    /// After a backslash: a group's number. A leading zero or three octal digits mean a character.
    pub(super) fn group_number(&mut self) -> Option<usize> {
        match self.rest.as_bytes() {
            [b'0', ..] | [b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => None,
            _ => self.digits(10, 2).parse().ok(),
        }
    }

    /// After a backslash: an octal code, a control character, or anything but a letter or digit.
    pub(super) fn escaped(&mut self) -> Result<char, Error> {
        let octal = self.digits(8, 3);
        if !octal.is_empty() {
            return u8::from_str_radix(octal, 8)
                .map(char::from)
                .map_err(|_| self.bad_escape());
        }
        Ok(match self.take() {
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0b',
            Some(one) if !one.is_ascii_alphanumeric() => one,
            _ => return Err(self.bad_escape()),
        })
    }

    /// As [`escaped`](Self::escaped), or a hexadecimal code, which may be a surrogate's.
    pub(super) fn escaped_code(&mut self) -> Result<u32, Error> {
        if self.skip("N{") {
            return Err(self.error("characters by name are not supported"));
        }
        let lengths = [("x", 2), ("u", 4), ("U", 8)];
        let Some((_, length)) = lengths.into_iter().find(|(letter, _)| self.skip(letter)) else {
            return self.escaped().map(u32::from);
        };
        let digits = self.digits(16, length);
        let code = u32::from_str_radix(digits, 16).ok();
        code.filter(|&code| digits.len() == length && code <= char::MAX.into())
            .ok_or_else(|| self.bad_escape())
    }
}
