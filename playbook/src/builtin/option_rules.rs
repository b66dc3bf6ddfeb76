//! An argument spec's rules between the options inside one option.

use winvoke_template::Value;

use super::{listed, named, texts};
use crate::value;
use crate::{Error, Result, Vars};

/// The rules as the outer option states them.
pub(super) struct Rules<'a>(pub(super) &'a Vars);

impl Rules<'_> {
    fn groups(&self, rule: &str) -> Result<Vec<Vec<String>>> {
        let groups = listed(self.0.get(rule));
        groups.iter().map(|group| texts(Some(group))).collect()
    }

    /// `given` has no defaults. An option that is null counts.
    pub(super) fn exclusion(&self, given: &Vars) -> Result<Option<String>> {
        let mut groups = self.groups("mutually_exclusive")?;
        groups.retain(|group| count(group, given) > 1);
        let clashes = Vec::from_iter(groups.iter().map(|group| group.join("|")));
        Ok((!clashes.is_empty())
            .then(|| format!("parameters are mutually exclusive: {}", clashes.join(", "))))
    }

    /// The first breach of each rule. `values` are converted, and have their defaults.
    pub(super) fn requirements(&self, values: &Vars) -> Result<Vec<String>> {
        let together = self.groups("required_together")?.into_iter();
        let together = together
            .filter(|group| (1..group.len()).contains(&count(group, values)))
            .map(|group| format!("parameters are required together: {}", group.join(", ")))
            .next();
        let one_of = self.groups("required_one_of")?.into_iter();
        let one_of = one_of
            .filter(|group| count(group, values) == 0)
            .map(|group| format!("one of the following is required: {}", group.join(", ")))
            .next();
        let breaches = [
            together,
            one_of,
            self.required_if(values)?,
            self.required_by(values)?,
        ];
        Ok(breaches.into_iter().flatten().collect())
    }

    fn required_if(&self, values: &Vars) -> Result<Option<String>> {
        for rule in listed(self.0.get("required_if")) {
            let parts = listed(Some(&rule));
            let (name, wanted, needed, one_is_enough) = match &parts[..] {
                [name, wanted, needed] => (name, wanted, needed, false),
                [name, wanted, needed, any] => {
                    (name, wanted, needed, value::flag(any, "required_if")?)
                }
                _ => {
                    return Err(Error::new("an entry of 'required_if' is malformed")
                        .with_hint("write [option, value, [options that it needs]]"));
                }
            };
            let (name, needed) = (name.to_text()?, texts(Some(needed))?);
            let mut missing = needed.clone();
            missing.retain(|name| !values.contains_key(name));
            let is_met = missing.is_empty() || one_is_enough && missing.len() < needed.len();
            if values.get(&name) == Some(wanted) && !is_met {
                return Ok(Some(format!(
                    "{name} is {} but {} of the following are missing: {}",
                    wanted.to_text()?,
                    if one_is_enough { "any" } else { "all" },
                    missing.join(", ")
                )));
            }
        }
        Ok(None)
    }

    /// Only here does null count as left out.
    fn required_by(&self, values: &Vars) -> Result<Option<String>> {
        let is_set = |name: &String| values.get(name).is_some_and(|value| !value.is_none());
        for (name, needed) in named(self.0.get("required_by").unwrap_or(&Value::None))? {
            let mut missing = texts(Some(&needed))?;
            missing.retain(|name| !is_set(name));
            if is_set(&name) && !missing.is_empty() {
                let missing = missing.join(", ");
                return Ok(Some(format!(
                    "missing parameter(s) required by '{name}': {missing}"
                )));
            }
        }
        Ok(None)
    }
}

fn count(group: &[String], values: &Vars) -> usize {
    group
        .iter()
        .filter(|name| values.contains_key(*name))
        .count()
}
