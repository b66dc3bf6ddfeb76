//! The values of keywords, as a task's variables make them.

use winvoke_template::{Scope, Templar, Value};

use super::{Keyword, Level};
use crate::Result;
use crate::value::{flag, one_or_many};

impl RenderKeywords for Templar {
    fn templar(&self) -> &Templar {
        self
    }
}

pub(crate) trait RenderKeywords {
    fn templar(&self) -> &Templar;

    /// `None` for null and `omit`.
    fn given(&self, value: Option<&Value>, scope: &Scope) -> Result<Option<Value>> {
        let value = value
            .map(|value| self.templar().resolve(value, scope))
            .transpose()?;
        Ok(value.filter(|value| !matches!(value, Value::None | Value::Omit)))
    }

    fn own_keyword(&self, level: &Level, name: Keyword, scope: &Scope) -> Result<Option<Value>> {
        self.given(level.own(name), scope)
    }

    /// The innermost value that is not `omit`.
    fn keyword(&self, level: &Level, name: Keyword, scope: &Scope) -> Result<Option<Value>> {
        let mut values = level.inherited(name);
        values
            .find_map(|value| self.given(Some(value), scope).transpose())
            .transpose()
    }

    fn flag_keyword(&self, level: &Level, name: Keyword, scope: &Scope) -> Result<Option<bool>> {
        let value = self.keyword(level, name, scope)?;
        value
            .map(|value| flag(&value, name).map_err(|error| error.at(&level.position)))
            .transpose()
    }

    /// The first `when` that does not hold, from the outside in.
    fn false_condition(&self, level: &Level, scope: &Scope) -> Result<Option<Value>> {
        let levels = Vec::from_iter(level.inherited(Keyword::When));
        for condition in levels.into_iter().rev().flat_map(one_or_many) {
            if !self.templar().condition(&condition, scope)? {
                return Ok(Some(
                    condition.as_str().map_or(condition.clone(), Value::from),
                ));
            }
        }
        Ok(None)
    }

    /// Whether all the conditions of a keyword hold. `None` if it has none.
    fn holds(&self, conditions: Option<&Value>, scope: &Scope) -> Result<Option<bool>> {
        let conditions = conditions.map(one_or_many).unwrap_or_default();
        for condition in &conditions {
            if !self.templar().condition(condition, scope)? {
                return Ok(Some(false));
            }
        }
        Ok((!conditions.is_empty()).then_some(true))
    }
}
