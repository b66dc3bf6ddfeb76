use std::sync::Arc;

use crate::{Mapping, Position};

/// What a [`Node`] holds. Clones share their contents.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Value {
    /// `null`, `~` or nothing.
    Null,
    /// `true`, `yes`, `on` and their opposites.
    Bool(bool),
    /// An integer that fits 64 signed bits.
    Int(i64),
    /// Any other integer, in decimal.
    BigInt(Arc<str>),
    /// A float, possibly infinite or not a number.
    Float(f64),
    /// Text.
    String(Arc<str>),
    /// A date, or a date and time, as Python's `isoformat` writes it.
    Timestamp(Arc<str>),
    /// The bytes of a `!!binary` value.
    Binary(Arc<[u8]>),
    /// The ciphertext of a `!vault` value.
    Vault(Arc<str>),
    /// A list. A `!!set` is the list of its members.
    Sequence(Arc<[Node]>),
    /// A mapping, with its merge keys applied.
    Mapping(Arc<Mapping>),
}

impl Value {
    /// Reads `digits` in base `radix` (2 to 36). `None` if one is not a digit, or there are
    /// none or more than 4,300, which is Python's limit.
    pub fn integer(negative: bool, digits: &str, radix: u32) -> Option<Self> {
        crate::number::from_digits(negative, digits, radix)
    }

    /// The kind of value, with its article, for messages: "a list".
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "nothing",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::BigInt(_) | Self::Float(_) => "a number",
            Self::String(_) => "text",
            Self::Timestamp(_) => "a date",
            Self::Binary(_) => "binary data",
            Self::Vault(_) => "a vault value",
            Self::Sequence(_) => "a list",
            Self::Mapping(_) => "a mapping",
        }
    }
}

/// A value and where it was written. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Node {
    value: Value,
    position: Position,
    is_unsafe: bool,
}

impl Node {
    /// A value that was read from `position`.
    pub fn new(value: Value, position: Position) -> Self {
        Self {
            value,
            position,
            is_unsafe: false,
        }
    }

    /// The value.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Where the value starts. For an alias, that is where its anchor's value does.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// Whether this, or a collection around it, is tagged `!unsafe` and so is never a template.
    pub fn is_unsafe(&self) -> bool {
        self.is_unsafe
    }

    /// The text, if this is a string. A vault value is not one.
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// The items, if this is a list.
    pub fn as_sequence(&self) -> Option<&[Node]> {
        match &self.value {
            Value::Sequence(items) => Some(items),
            _ => None,
        }
    }

    /// The entries, if this is a mapping.
    pub fn as_mapping(&self) -> Option<&Mapping> {
        match &self.value {
            Value::Mapping(mapping) => Some(mapping),
            _ => None,
        }
    }

    /// The value under a string key, if this is a mapping that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_mapping()?.get(key)
    }

    /// Whether this is null.
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// A copy with this node and everything in it marked unsafe.
    #[doc(hidden)]
    #[must_use]
    pub fn to_unsafe(&self) -> Self {
        if self.is_unsafe {
            return self.clone();
        }
        let value = match &self.value {
            Value::Sequence(items) => Value::Sequence(items.iter().map(Self::to_unsafe).collect()),
            Value::Mapping(mapping) => Value::Mapping(Arc::new(mapping.map(Self::to_unsafe))),
            scalar => scalar.clone(),
        };
        Self {
            value,
            position: self.position.clone(),
            is_unsafe: true,
        }
    }
}
