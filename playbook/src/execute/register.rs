//! `register`, and the variable `_task` that its expressions and a task's conditions read.

use winvoke_template::Value;

use super::item::TaskRun;
use crate::model::Keyword;
use crate::value::{to_vars, vars};
use crate::{Result, Vars};

impl TaskRun<'_> {
    /// What the task's conditions know of a result. The expressions of `register` stay templates.
    pub(super) fn known(&self, result: &Value, is_final: bool) -> Vars {
        let results = result
            .as_map()
            .and_then(|fields| fields.get("results")?.as_items());
        let mut task = vars([
            ("result", result.clone()),
            ("polymorphic_result", result.clone()),
        ]);
        if let Some(results) =
            results.filter(|_| is_final && self.level.own(Keyword::Loop).is_some())
        {
            task.extend(
                results
                    .last()
                    .map(|last| ("result".to_owned(), last.clone())),
            );
            task.insert("loop_result".into(), result.clone());
        }
        let mut known = vars([("_task", crate::value::to_dict(&task))]);
        match self.level.own(Keyword::Register) {
            Some(Value::Str(name)) => known.extend(vars([(name, result.clone())])),
            Some(expressions) => {
                let expressions = to_vars(expressions).unwrap_or_default().into_iter();
                known.extend(expressions.map(|(name, text)| (name, as_template(text))));
            }
            None => {}
        }
        known
    }

    /// The variables that `register` sets.
    pub(super) fn registered(&self, result: &Value) -> Result<Vars> {
        let expressions = match self.level.own(Keyword::Register) {
            None => return Ok(Vars::new()),
            Some(Value::Str(name)) => return Ok(vars([(name, result.clone())])),
            Some(expressions) => to_vars(expressions)?,
        };
        let scope = self.scope()?.with(self.known(result, true));
        let evaluate = |text| self.templar.resolve(&as_template(text), &scope);
        expressions
            .into_iter()
            .map(|(name, text)| Ok((name, evaluate(text)?)))
            .collect()
    }
}

fn as_template(expression: Value) -> Value {
    match &expression {
        Value::Str(text) if let Some(origin) = text.origin() => {
            let template = format!("{{{{ {} }}}}", &**text);
            winvoke_template::Text::trusted(template, origin.clone()).into()
        }
        _ => expression,
    }
}
