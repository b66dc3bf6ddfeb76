//! An INI value is a Python literal if it reads as one, and otherwise text.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use winvoke_conventions::pattern;
use winvoke_yaml::{Mapping, Node, Position, Value};

use super::string_literal;

const MAX_DEPTH: usize = 128;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let digits = r"\d(?:_?\d)*";
    pattern(&format!(
        r"(?ix-u) ^ (?: 0[box] (?:_?[\da-f])+
                      | (?: {digits} (?: \. (?:{digits})? )? | \.{digits} ) (?: e[+-]?{digits} )? )"
    ))
});

pub(super) fn typed(text: &str, position: &Position) -> Node {
    let mut parser = LiteralParser {
        rest: text,
        position,
        depth: 0,
    };
    let value = parser.whole().unwrap_or_else(|| Value::String(text.into()));
    Node::new(value, position.clone())
}

/// Each method returns `None` when the text is not a literal. Tuples and sets become lists.
struct LiteralParser<'a> {
    rest: &'a str,
    position: &'a Position,
    depth: usize,
}

impl LiteralParser<'_> {
    fn whole(&mut self) -> Option<Value> {
        let first = self.value()?;
        if self.close("") {
            return Some(first);
        }
        self.list_after(first, "")
    }

    fn skip_spaces(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\x0c']);
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_spaces();
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// An empty `closer` stands for the end of the text, or a comment.
    fn close(&mut self, closer: &str) -> bool {
        self.eat(closer)
            && (!closer.is_empty() || self.rest.is_empty() || self.rest.starts_with('#'))
    }

    /// After an item: whether another follows.
    fn continues(&mut self, closer: &str) -> Option<bool> {
        let comma = self.eat(",");
        if self.close(closer) {
            return Some(false);
        }
        comma.then_some(true)
    }

    fn node(&self, value: Value) -> Node {
        Node::new(value, self.position.clone())
    }

    fn value(&mut self) -> Option<Value> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let value = if self.eat("(") {
            self.parenthesised()
        } else if self.eat("[") {
            self.list()
        } else if self.eat("{") {
            self.dict_or_set()
        } else {
            self.scalar()
        };
        self.depth -= 1;
        value
    }

    fn parenthesised(&mut self) -> Option<Value> {
        if self.eat(")") {
            return Some(Value::Sequence([].into()));
        }
        let first = self.value()?;
        if self.eat(")") {
            return Some(first);
        }
        self.list_after(first, ")")
    }

    fn list(&mut self) -> Option<Value> {
        if self.eat("]") {
            return Some(Value::Sequence([].into()));
        }
        let first = self.value()?;
        self.list_after(first, "]")
    }

    fn list_after(&mut self, first: Value, closer: &str) -> Option<Value> {
        let mut items = vec![self.node(first)];
        while self.continues(closer)? {
            let item = self.value()?;
            items.push(self.node(item));
        }
        Some(Value::Sequence(items.into()))
    }

    fn dict_or_set(&mut self) -> Option<Value> {
        let mut mapping = Mapping::default();
        let mut is_dict = true;
        let mut more = !self.eat("}");
        while more {
            let key = self.value()?;
            let has_value = self.eat(":");
            if !mapping.is_empty() && has_value != is_dict {
                return None;
            }
            is_dict = has_value;
            let value = if is_dict { self.value()? } else { Value::Null };
            mapping.insert(self.node(key), self.node(value)).ok()?;
            more = self.continues("}")?;
        }
        Some(if is_dict {
            Value::Mapping(Arc::new(mapping))
        } else {
            Value::Sequence(mapping.iter().map(|(key, _)| key.clone()).collect())
        })
    }

    fn scalar(&mut self) -> Option<Value> {
        if self.eat("True") {
            Some(Value::Bool(true))
        } else if self.eat("False") {
            Some(Value::Bool(false))
        } else if self.eat("None") {
            Some(Value::Null)
        } else if self.eat("...") {
            Some(Value::String("...".into()))
        } else if self.eat("set") {
            (self.eat("(") && self.eat(")")).then(|| Value::Sequence([].into()))
        } else if self
            .rest
            .starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
        {
            self.signed_number()
        } else {
            let (text, rest) = string_literal::read(self.rest)?;
            self.rest = rest;
            Some(Value::String(text.into()))
        }
    }

    fn signed_number(&mut self) -> Option<Value> {
        let negative = !self.eat("+") && self.eat("-");
        let mut parentheses = 0;
        while self.eat("(") {
            parentheses += 1;
        }
        let spelling = NUMBER.find(self.rest)?.as_str();
        self.rest = &self.rest[spelling.len()..];
        // Ansible turns an imaginary number into text.
        if !negative && parentheses == 0 && self.rest.starts_with('j') && self.depth > 1 {
            self.eat("j");
            return Some(Value::String(format!("{spelling}j").into()));
        }
        if !(0..parentheses).all(|_| self.eat(")")) {
            return None;
        }
        let digits = spelling.replace('_', "").to_ascii_lowercase();
        match digits.split_at_checked(2) {
            Some(("0b", digits)) => Value::integer(negative, digits, 2),
            Some(("0o", digits)) => Value::integer(negative, digits, 8),
            Some(("0x", digits)) => Value::integer(negative, digits, 16),
            _ if digits.contains(['.', 'e']) => {
                let number: f64 = digits.parse().ok()?;
                Some(Value::Float(if negative { -number } else { number }))
            }
            // Python has no `007`, so it stays text.
            _ if digits.starts_with('0') && digits.contains(|c| c != '0') => None,
            _ => Value::integer(negative, &digits, 10),
        }
    }
}
