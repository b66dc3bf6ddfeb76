//! Pulumi's property maps, to and from JSON.

use std::collections::HashSet;

use prost_types::value::Kind;
use prost_types::{ListValue, Struct, Value};
use serde_json::{Value as Json, json};
use winvoke_provider_client::{Resource, State, unknown};

/// Pulumi marks a secret by wrapping it in an object with this entry.
const SECRET: (&str, &str) = (
    "4dabf18193072939515e22adb298388d",
    "1b47061264138c4ac30d75fd1eb44270",
);
/// Its unknown string, and then those of the other types.
const UNKNOWN: [&str; 5] = [
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
];
const LARGEST_EXACT: f64 = 9_007_199_254_740_992.0;

pub(crate) fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| {
        name + &word.get(..1).unwrap_or_default().to_uppercase() + word.get(1..).unwrap_or_default()
    })
}

pub(crate) fn snake_case(name: &str) -> String {
    let letters = name.chars().flat_map(|it| {
        it.is_ascii_uppercase()
            .then_some('_')
            .into_iter()
            .chain([it.to_ascii_lowercase()])
    });
    letters.collect()
}

/// Remembers which properties are secret: those declared so, and those that arrive so.
#[derive(Default)]
pub(crate) struct PropertyCodec {
    secrets: HashSet<String>,
}

impl PropertyCodec {
    pub(crate) fn of(resource: &Resource) -> Self {
        let declared = resource
            .attributes
            .iter()
            .filter(|it| it.secret)
            .map(|it| it.name.clone());
        Self {
            secrets: declared.chain(["host_vars".into()]).collect(),
        }
    }

    pub(crate) fn is_secret(&self, name: &str) -> bool {
        self.secrets.contains(name)
    }

    /// Names that start with `__` are the engine's own.
    pub(crate) fn read(&mut self, properties: Option<Struct>) -> State {
        let fields = properties.unwrap_or_default().fields.into_iter();
        let entries = fields
            .filter(|(name, _)| !name.starts_with("__"))
            .map(|(name, value)| {
                let (name, mut is_secret) = (snake_case(&name), false);
                let value = to_json(value, &mut is_secret);
                self.secrets.extend(is_secret.then(|| name.clone()));
                (name, value)
            });
        entries.collect()
    }

    /// Pulumi keeps the ID apart.
    pub(crate) fn write(&self, state: State) -> Option<Struct> {
        let entries = state
            .into_iter()
            .filter(|(name, value)| name != "id" && !value.is_null());
        let fields = entries.map(|(name, mut value)| {
            if self.is_secret(&name) {
                value = json!({SECRET.0: SECRET.1, "value": value});
            }
            (camel_case(&name), from_json(value))
        });
        Some(Struct {
            fields: fields.collect(),
        })
    }
}

fn to_json(value: Value, is_secret: &mut bool) -> Json {
    match value.kind {
        None | Some(Kind::NullValue(_)) => Json::Null,
        Some(Kind::BoolValue(flag)) => flag.into(),
        Some(Kind::NumberValue(number))
            if number.fract() == 0.0 && number.abs() <= LARGEST_EXACT =>
        {
            (number as i64).into()
        }
        Some(Kind::NumberValue(number)) => number.into(),
        Some(Kind::StringValue(text)) if UNKNOWN.contains(&text.as_str()) => unknown(),
        Some(Kind::StringValue(text)) => text.into(),
        Some(Kind::ListValue(list)) => list
            .values
            .into_iter()
            .map(|it| to_json(it, is_secret))
            .collect(),
        Some(Kind::StructValue(object)) => {
            let entries = object
                .fields
                .into_iter()
                .map(|(name, it)| (name, to_json(it, is_secret)));
            let mut object: Json = entries.collect();
            let is_wrapper = object[SECRET.0] == SECRET.1;
            *is_secret |= is_wrapper;
            if is_wrapper {
                object["value"].take()
            } else {
                object
            }
        }
    }
}

fn from_json(value: Json) -> Value {
    let kind = match value {
        value if value == unknown() => Kind::StringValue(UNKNOWN[0].into()),
        Json::Null => Kind::NullValue(0),
        Json::Bool(flag) => Kind::BoolValue(flag),
        Json::Number(number) => Kind::NumberValue(number.as_f64().unwrap_or_default()),
        Json::String(text) => Kind::StringValue(text),
        Json::Array(items) => Kind::ListValue(ListValue {
            values: items.into_iter().map(from_json).collect(),
        }),
        Json::Object(entries) => Kind::StructValue(Struct {
            fields: entries
                .into_iter()
                .map(|(name, it)| (name, from_json(it)))
                .collect(),
        }),
    };
    Value { kind: Some(kind) }
}
