use std::sync::Arc;

use indexmap::IndexMap;

use crate::{Error, Node, Value};

/// Keys and values in the order written. Keys are scalars of any type.
#[derive(Debug, Clone, Default)]
pub struct Mapping {
    entries: IndexMap<KeyIdentity, (Node, Node)>,
}

/// Keys are equal when Python's are: `1`, `1.0` and `true` are one key, and `"1"` is another.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum KeyIdentity {
    Null,
    Number(String),
    Text(Arc<str>),
    Timestamp(Arc<str>),
    Binary(Arc<[u8]>),
}

impl KeyIdentity {
    fn of(key: &Node) -> Result<Self, Error> {
        Ok(match key.value() {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Number(u8::from(*flag).to_string()),
            Value::Int(number) => Self::Number(number.to_string()),
            Value::BigInt(digits) => Self::Number(digits.to_string()),
            // Adding zero turns -0.0 into 0.0.
            Value::Float(number) => Self::Number((number + 0.0).to_string()),
            Value::String(text) => Self::Text(Arc::clone(text)),
            Value::Timestamp(text) => Self::Timestamp(Arc::clone(text)),
            Value::Binary(bytes) => Self::Binary(Arc::clone(bytes)),
            other => {
                let hint = match other {
                    Value::Mapping(_) => crate::syntax::QUOTE_TEMPLATE,
                    _ => "put the key in quotes",
                };
                let cause = format!("{} cannot be a key", other.kind());
                return Err(Error::at(key.position(), cause).with_hint(hint));
            }
        })
    }
}

impl Mapping {
    /// Sets a key, and returns the value that it had. A repeated key keeps its first place.
    /// Fails if the key is a collection or a vault value.
    pub fn insert(&mut self, key: Node, value: Node) -> Result<Option<Node>, Error> {
        let identity = KeyIdentity::of(&key)?;
        if let Some((_, old)) = self.entries.get_mut(&identity) {
            return Ok(Some(std::mem::replace(old, value)));
        }
        self.entries.insert(identity, (key, value));
        Ok(None)
    }

    /// The value under a string key.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let (_, value) = self.entries.get(&KeyIdentity::Text(key.into()))?;
        Some(value)
    }

    /// The keys and values, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Node, &Node)> {
        self.entries.values().map(|(key, value)| (key, value))
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn map(&self, change: impl Fn(&Node) -> Node) -> Self {
        let entries = self
            .entries
            .iter()
            .map(|(identity, (key, value))| (identity.clone(), (change(key), change(value))))
            .collect();
        Self { entries }
    }
}
