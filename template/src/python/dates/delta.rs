//! `datetime.timedelta`.

use std::cmp::Ordering;
use std::sync::Arc;

use super::out_of_range;
use crate::call::PluginCall;
use crate::python::methods::plain;
use crate::python::operate;
use crate::value::Object;
use crate::{Result, Value};

const SECOND: i64 = 1_000_000;
pub(super) const DAY: i64 = 86_400 * SECOND;

/// In microseconds.
#[derive(Debug)]
pub(super) struct Delta(pub(super) i64);

impl From<Delta> for Value {
    fn from(delta: Delta) -> Self {
        Self::Object(Arc::new(delta))
    }
}

impl Delta {
    fn parts(&self) -> [(&'static str, i64); 3] {
        [
            ("days", self.0.div_euclid(DAY)),
            ("seconds", self.0.rem_euclid(DAY) / SECOND),
            ("microseconds", self.0.rem_euclid(SECOND)),
        ]
    }

    fn rounded(micros: Value) -> Result {
        let micros = match micros {
            Value::Float(micros) => crate::python::numbers::truncate(micros.round_ties_even())?,
            whole => whole.need_int()?,
        };
        Ok(Self(micros.try_into().map_err(out_of_range)?).into())
    }
}

impl Object for Delta {
    fn type_name(&self) -> &'static str {
        "timedelta"
    }

    fn to_text(&self) -> String {
        let [days, seconds, micros] = self.parts().map(|(_, count)| count);
        let days = match days {
            0 => String::new(),
            1 | -1 => format!("{days} day, "),
            _ => format!("{days} days, "),
        };
        let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
        let text = format!("{days}{hours}:{minutes:02}:{:02}", seconds % 60);
        match micros {
            0 => text,
            _ => format!("{text}.{micros:06}"),
        }
    }

    fn repr(&self) -> String {
        let shown = self.parts().into_iter().filter(|(_, count)| *count != 0);
        let shown = Vec::from_iter(shown.map(|(name, count)| format!("{name}={count}")));
        match self.0 {
            0 => "datetime.timedelta(0)".into(),
            _ => format!("datetime.timedelta({})", shown.join(", ")),
        }
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        let (_, count) = self.parts().into_iter().find(|(part, _)| *part == name)?;
        Some(count.into())
    }

    fn call_method(&self, name: &str, call: &mut PluginCall<'_>) -> Option<Result> {
        (name == "total_seconds").then(|| plain(call, self.0 as f64 / 1e6))
    }

    fn operate(&self, operator: &str, other: &Value, reflected: bool) -> Option<Result> {
        let with = |other: &Value| operate(&self.0.into(), operator, other);
        let micros = match (operator, other.as_object::<Self>(), other) {
            ("/" | "//", Some(other), _) => return Some(with(&other.0.into())),
            ("+" | "-" | "%", Some(other), _) => with(&other.0.into()),
            ("*", _, Value::Int(_) | Value::Bool(_) | Value::Float(_)) => with(other),
            ("/", _, Value::Float(_)) | ("/" | "//", _, Value::Int(_) | Value::Bool(_))
                if !reflected =>
            {
                with(other)
            }
            _ => return None,
        };
        Some(micros.and_then(Self::rounded))
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        Some(self.0.cmp(&other.as_object::<Self>()?.0))
    }

    fn is_true(&self) -> bool {
        self.0 != 0
    }
}
