//! One attribute of a resource, and the values that it takes.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Map, Value, json};
use winvoke_conventions::{boolean, json_items};

use crate::arguments::python_text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum AttributeKind {
    #[default]
    String,
    Integer,
    Number,
    Boolean,
    List,
    Map,
}

/// The host's half gets the fields that are serialised.
#[derive(Debug, Default, Serialize)]
pub(super) struct DeclaredAttribute {
    pub(super) name: String,
    pub(super) kind: AttributeKind,
    pub(super) key: bool,
    pub(super) read_only: bool,
    pub(super) secret: bool,
    pub(super) forces_replacement: bool,
    #[serde(skip)]
    pub(super) required: bool,
    #[serde(skip)]
    pub(super) default: Option<Value>,
    #[serde(skip)]
    pub(super) choices: Vec<Value>,
    #[serde(skip)]
    pub(super) help: Option<String>,
}

impl AttributeKind {
    pub(super) const NAMES: [(&str, Self); 6] = [
        ("string", Self::String),
        ("integer", Self::Integer),
        ("number", Self::Number),
        ("boolean", Self::Boolean),
        ("list", Self::List),
        ("map", Self::Map),
    ];

    pub(super) fn wanted(self) -> &'static str {
        match self {
            Self::String => "text",
            Self::Integer => "a whole number",
            Self::Number => "a number",
            Self::Boolean => "true or false",
            Self::List => "a list of texts",
            Self::Map => "a map of texts whose keys differ in more than letter case",
        }
    }

    /// As in Ansible, text may stand for any scalar, or for a list with commas.
    pub(super) fn convert(self, value: &Value) -> Option<Value> {
        let is_scalar = |it: &Value| !(it.is_null() || it.is_array() || it.is_object());
        let text = |it: &Value| is_scalar(it).then(|| python_text(it));
        Some(match (self, value) {
            (Self::List, Value::Array(items)) => items.iter().map(text).collect::<Option<_>>()?,
            (Self::List, _) => {
                Vec::from_iter(text(value)?.split_terminator(',').map(str::trim)).into()
            }
            (Self::Map, _) => {
                let (entries, mut seen) = (value.as_object()?.iter(), HashSet::new());
                let entry = |(key, it): (&String, _)| {
                    seen.insert(key.to_lowercase())
                        .then_some((key.clone(), text(it)?.into()))
                };
                entries.map(entry).collect::<Option<Map<_, _>>>()?.into()
            }
            (Self::String, _) => text(value)?.into(),
            (Self::Boolean, _) => boolean::parse(&text(value)?)?.into(),
            (Self::Integer, _) => {
                let text = text(value)?;
                text.trim()
                    .trim_end_matches(".0")
                    .parse::<i64>()
                    .ok()?
                    .into()
            }
            (Self::Number, _) => {
                let number = text(value)?.trim().parse::<f64>().ok();
                number.filter(|it| it.is_finite())?.into()
            }
        })
    }
}

impl DeclaredAttribute {
    /// The value in its type, or else what is wanted. That never quotes the value.
    pub(super) fn accept(&self, value: &Value) -> Result<Value, String> {
        let value = self.kind.convert(value).ok_or(self.kind.wanted())?;
        let items = json_items(&value);
        if self.choices.is_empty() || items.iter().all(|it| self.choices.contains(it)) {
            return Ok(value);
        }
        let choices = Vec::from_iter(self.choices.iter().map(python_text));
        Err(format!("one of {}", choices.join(", ")))
    }

    pub(super) fn schema(&self) -> Value {
        let mut schema = match self.kind {
            AttributeKind::List => json!({"type": "array", "items": {"type": "string"}}),
            AttributeKind::Map => {
                json!({"type": "object", "additionalProperties": {"type": "string"}})
            }
            scalar => json!({"type": scalar}),
        };
        if !self.choices.is_empty() {
            let chosen = if self.kind == AttributeKind::List {
                &mut schema["items"]
            } else {
                &mut schema
            };
            chosen["enum"] = json!(self.choices);
        }
        for (keyword, value) in [
            ("description", json!(self.help)),
            ("default", json!(self.default)),
            ("readOnly", json!(self.read_only.then_some(true))),
            ("x-winvoke-key", json!(self.key.then_some(true))),
            ("x-winvoke-secret", json!(self.secret.then_some(true))),
            (
                "x-winvoke-forces-replacement",
                json!(self.forces_replacement.then_some(true)),
            ),
        ] {
            if !value.is_null() {
                schema[keyword] = value;
            }
        }
        schema
    }
}
