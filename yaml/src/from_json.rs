//! JSON, which differs from YAML 1.1 in tabs, `1e3` and surrogate pairs.
//!
//! serde_json checks the syntax and decodes the strings. It reports no positions, so a walk
//! over the checked text finds them.

use std::sync::Arc;

use crate::{Error, Mapping, Node, Position, Value, limits, number};

/// `None` if the text is not JSON.
pub(crate) fn load(text: &str, start: &Position) -> Option<Result<Node, Error>> {
    serde_json::from_str::<serde::de::IgnoredAny>(text).ok()?;
    let mut walk = JsonWalk {
        rest: text,
        position: start.clone(),
    };
    Some(walk.node(1))
}

/// For a `.json` file that is not YAML either, JSON's complaint is the one that helps.
pub(crate) fn syntax_error(text: &str, start: &Position) -> Option<Error> {
    if !start.origin().ends_with(".json") {
        return None;
    }
    let error = serde_json::from_str::<serde::de::IgnoredAny>(text).err()?;
    let message = error.to_string();
    let cause = message.split(" at line ").next()?;
    let position = start.moved_to(error.line(), error.column().max(1));
    let hint = r"JSON has no comments or trailing commas, and a backslash is written \\";
    Some(Error::at(&position, format!("invalid JSON: {cause}")).with_hint(hint))
}

struct JsonWalk<'a> {
    rest: &'a str,
    position: Position,
}

impl<'a> JsonWalk<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.position = self.position.after(taken);
        taken
    }

    fn skip_separators(&mut self) {
        let next = self
            .rest
            .trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        self.take(self.rest.len() - next.len());
    }

    fn at_end_of_collection(&mut self) -> bool {
        self.skip_separators();
        let at_end = self.rest.starts_with([']', '}']);
        self.take(usize::from(at_end));
        at_end
    }

    fn node(&mut self, depth: usize) -> Result<Node, Error> {
        self.skip_separators();
        let position = self.position.clone();
        if !self.rest.starts_with(['[', '{']) {
            let value = self.scalar().ok_or_else(|| {
                Error::at(&position, "this JSON value cannot be represented").with_hint(
                    "look for half of a surrogate pair, or a number of over 4,300 digits",
                )
            })?;
            return Ok(Node::new(value, position));
        }
        limits::check_depth(depth, &position)?;
        if self.take(1) == "[" {
            let mut items = Vec::new();
            while !self.at_end_of_collection() {
                items.push(self.node(depth + 1)?);
            }
            return Ok(Node::new(Value::Sequence(items.into()), position));
        }
        let mut mapping = Mapping::default();
        while !self.at_end_of_collection() {
            mapping.insert(self.node(depth + 1)?, self.node(depth + 1)?)?;
        }
        Ok(object(mapping, position))
    }

    fn scalar(&mut self) -> Option<Value> {
        if self.rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
            let text = strings.next()?.ok()?;
            self.take(strings.byte_offset());
            return Some(Value::String(text.into()));
        }
        let length = self.rest.find([' ', '\t', '\r', '\n', ',', ']', '}']);
        match self.take(length.unwrap_or(self.rest.len())) {
            "null" => Some(Value::Null),
            "true" => Some(Value::Bool(true)),
            "false" => Some(Value::Bool(false)),
            word if word.contains(['.', 'e', 'E']) => word.parse().ok().map(Value::Float),
            word => number::integer(word),
        }
    }
}

/// `ansible-inventory` writes `!unsafe` and `!vault` values as objects with one special key.
fn object(mapping: Mapping, position: Position) -> Node {
    if let Some(node) = mapping.get(crate::to_json::UNSAFE_KEY) {
        return node.to_unsafe();
    }
    match mapping
        .get(crate::to_json::VAULT_KEY)
        .and_then(Node::as_str)
    {
        Some(ciphertext) => Node::new(Value::Vault(ciphertext.into()), position),
        None => Node::new(Value::Mapping(Arc::new(mapping)), position),
    }
}
