//! The variables of a task under `delegate_to`.

use winvoke_template::{Scope, Templar, Value, Variables};

use super::item::TaskRun;
use crate::model::Keyword;
use crate::value::vars;
use crate::{Error, Result, Vars};

/// These are the delegate's, unless a variable of the task's own host sets them.
const CONNECTION: [&str; 10] = [
    "ansible_connection",
    "ansible_host",
    "ansible_password",
    "ansible_port",
    "ansible_shell_executable",
    "ansible_ssh_host",
    "ansible_ssh_port",
    "ansible_ssh_user",
    "ansible_timeout",
    "ansible_user",
];

struct Delegated {
    templar: Templar,
    own: Scope,
    /// `own`, without what only stands in for a variable.
    defined: Scope,
    delegate: Scope,
}

impl Variables for Delegated {
    fn get(&self, name: &str) -> Option<Value> {
        if CONNECTION.contains(&name)
            && self.defined.0.get(name).is_none()
            && let Some(value) = self.delegate.0.get(name)
        {
            let value = self.templar.resolve(&value, &self.delegate);
            return Some(value.unwrap_or_else(Value::Marker));
        }
        self.own.0.get(name)
    }

    fn names(&self) -> Vec<String> {
        self.own.0.names()
    }
}

impl TaskRun<'_> {
    /// A template must give a name, lest a task meant for another host run on its own.
    fn delegate(&self, scope: &Scope) -> Result<Option<String>> {
        for written in self.level.inherited(Keyword::DelegateTo) {
            if written.as_str() == Some("") {
                break;
            }
            let name = match self.templar.resolve(written, scope)? {
                Value::Omit => continue,
                Value::None => String::new(),
                name => name.to_text()?,
            };
            if name.is_empty() {
                let cause = format!(
                    "Empty hostname produced from delegate_to: \"{}\"",
                    written.to_text()?
                );
                return Err(Error::new(cause).with_hint("give `omit` to run on the host itself"));
            }
            return Ok(Some(name));
        }
        Ok(None)
    }

    /// For a failure: the delegate, or else the template that did not give one.
    pub(super) fn intended_delegate(&self, scope: &Scope) -> Option<String> {
        self.delegate(scope).unwrap_or_else(|_| {
            let written = self.level.inherited(Keyword::DelegateTo).next()?;
            written.to_text().ok()
        })
    }

    /// The host that `delegate_to` names, if any, and the task's variables with it.
    pub(super) fn delegation(
        &self,
        scope: &Scope,
        loop_vars: &Vars,
    ) -> Result<Option<(String, Scope)>> {
        let (engine, level) = (self.engine, self.level);
        let Some(name) = self.delegate(scope)? else {
            return Ok(None);
        };
        let delegate = engine
            .vars
            .scope(self.state, level, Some(&name))?
            .with(loop_vars.clone())
            .with(vars([("inventory_hostname", self.host.into())]));
        let all = Value::dict([(name.as_str(), Value::Scope(delegate.clone()))]);
        let scope = Scope::new(Delegated {
            templar: self.templar.clone(),
            own: scope.with(vars([("ansible_delegated_vars", all)])),
            defined: engine
                .vars
                .host_variables(self.state, level, self.host)?
                .defined
                .with(loop_vars.clone()),
            delegate,
        });
        Ok(Some((name, scope)))
    }
}
