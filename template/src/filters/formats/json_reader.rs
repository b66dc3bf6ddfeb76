//! JSON as Python reads it, which unlike serde_json has NaN, infinity and exact large integers.

use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::pattern;

use super::deeper;
use crate::call::PluginCall;
use crate::{Error, Map, Result, Value};

/// Keys with which Ansible marks values of its own types.
const RESERVED_KEYS: [&str; 3] = ["__ansible_type", "__ansible_unsafe", "__ansible_vault"];

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$"));

pub(super) fn from_json(value: &Value, call: &mut PluginCall<'_>) -> Result {
    let [profile, strict] = call.bind(["profile", "strict"], 0)?;
    if profile.is_some_and(|name| !name.is_none() && name.as_str() != Some("tagless")) {
        return Err(Error::new("the only profile is 'tagless'"));
    }
    let strict = strict.map_or(Ok(true), |strict| strict.is_true())?;
    let bytes = match value {
        Value::Bytes(bytes) => bytes,
        other => other.need_str()?.as_bytes(),
    };
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => parse(&text, strict),
        _ => Err(Error::new("the bytes are not valid UTF-8")),
    }
}

/// Unless `strict`, strings may hold control characters.
pub(super) fn parse(text: &str, strict: bool) -> Result {
    let mut reader = JsonReader {
        text,
        rest: text,
        strict,
    };
    let value = reader.value(0)?;
    reader.skip_space();
    if reader.rest.is_empty() {
        Ok(value)
    } else {
        Err(reader.expected("the end"))
    }
}

struct JsonReader<'a> {
    text: &'a str,
    rest: &'a str,
    strict: bool,
}

impl JsonReader<'_> {
    fn value(&mut self, depth: usize) -> Result {
        if self.take("[") {
            let mut items = Vec::new();
            while self.has_more("]", items.is_empty())? {
                items.push(self.value(deeper(depth)?)?);
            }
            return Ok(items.into());
        }
        if self.take("{") {
            return self.object(deeper(depth)?);
        }
        if self.rest.starts_with('"') {
            return Ok(self.string()?.into());
        }
        self.word()
    }

    fn object(&mut self, depth: usize) -> Result {
        let mut entries = Map::new();
        while self.has_more("}", entries.is_empty())? {
            let key = self.string()?;
            if RESERVED_KEYS.contains(&key.as_str()) {
                return Err(Error::new(format!("the key '{key}' is reserved")));
            }
            if !self.take(":") {
                return Err(self.expected("':'"));
            }
            entries.insert(key.into(), self.value(depth)?);
        }
        Ok(entries.into())
    }

    fn has_more(&mut self, close: &str, is_first: bool) -> Result<bool> {
        if self.take(close) {
            Ok(false)
        } else if is_first || self.take(",") {
            Ok(true)
        } else {
            Err(self.expected(&format!("',' or '{close}'")))
        }
    }

    fn string(&mut self) -> Result<String> {
        self.skip_space();
        let mut escaped = true;
        let end = self.rest.bytes().position(|byte| {
            let closes = byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        });
        let (token, rest) = self.rest.split_at(end.map_or(0, |end| end + 1));
        let escape = |one: char| match one {
            ..' ' => format!("\\u{:04x}", u32::from(one)),
            _ => one.into(),
        };
        let text = if self.strict {
            serde_json::from_str(token)
        } else {
            serde_json::from_str(&String::from_iter(token.chars().map(escape)))
        };
        let text = text.map_err(|_| self.expected("a valid string in double quotes"))?;
        self.rest = rest;
        Ok(text)
    }

    fn word(&mut self) -> Result {
        let is_part = |one: char| one.is_ascii_alphanumeric() || "+-.".contains(one);
        let rest = self.rest.trim_start_matches(is_part);
        let value = match &self.rest[..self.rest.len() - rest.len()] {
            "null" => Value::None,
            "true" => true.into(),
            "false" => false.into(),
            "NaN" => f64::NAN.into(),
            "Infinity" => f64::INFINITY.into(),
            "-Infinity" => f64::NEG_INFINITY.into(),
            word if !NUMBER.is_match(word) => {
                return Err(self.expected("a value"));
            }
            word if word.contains(['.', 'e', 'E']) => word.parse::<f64>().ok().into(),
            word => Value::Int(
                word.parse()
                    .map_err(|_| self.expected("an integer within 128 bits"))?,
            ),
        };
        self.rest = rest;
        Ok(value)
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n']);
    }

    fn take(&mut self, token: &str) -> bool {
        self.skip_space();
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn expected(&self, what: &str) -> Error {
        let read = &self.text[..self.text.len() - self.rest.len()];
        let line = read.matches('\n').count() + 1;
        let column = read.chars().rev().take_while(|&one| one != '\n').count() + 1;
        Error::new(format!(
            "the text is not valid JSON: expected {what} at line {line}, column {column}"
        ))
    }
}
