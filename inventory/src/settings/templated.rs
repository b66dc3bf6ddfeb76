//! Settings from variables that may be templates. Only those that are read are rendered.

use std::cell::RefCell;
use std::fmt;
use std::path::Path;

use indexmap::IndexMap;
use secrecy::ExposeSecret;
use serde_json::Value as Json;
use winvoke_executor::Become;
use winvoke_template::{Scope, Templar, Value};
use winvoke_yaml::{Position, Vault};

use super::variables::{VariableReader, VariableSource};
use super::{
    BecomeDefaults, BecomeKeywords, ConnectionDefaults, HostSettings, SettingsError, escalation,
};

/// What applies to a host, besides its variables.
#[derive(Clone, Copy, Debug)]
pub struct SettingsRequest<'a> {
    /// The host's name in the inventory.
    pub name: &'a str,
    /// The variables that somebody has set. A template also sees what stands in for the others.
    pub defined: &'a Scope,
    /// From keywords, flags and the configuration.
    pub connection: &'a ConnectionDefaults,
    /// The same, for become.
    pub escalation: (&'a BecomeKeywords, &'a BecomeDefaults),
}

/// A host's settings for one task.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ResolvedSettings {
    /// For opening a session.
    pub settings: HostSettings,
    /// For the task's `run_as`.
    pub run_as: Option<Become>,
    /// Tasks with equal keys can share a session.
    pub key: SessionKey,
}

/// Everything that a host's settings were made from, passwords included.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SessionKey(Vec<String>);

impl fmt::Debug for SessionKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("SessionKey")
    }
}

/// Renders only the variables that the host's connection reads.
pub fn templated_settings(
    request: SettingsRequest<'_>,
    templar: &Templar,
    scope: &Scope,
) -> Result<ResolvedSettings, SettingsError> {
    let source = Rendered {
        templar,
        scope,
        defined: request.defined,
        read: RefCell::default(),
    };
    let read = || {
        let settings = super::read(
            request.name,
            VariableReader::new(&source),
            request.connection,
        )?;
        let key = source.key(request);
        let (keywords, defaults) = request.escalation;
        let run_as = escalation::read(VariableReader::new(&source), keywords, defaults)?;
        Ok(ResolvedSettings {
            settings,
            run_as,
            key,
        })
    };
    read().map_err(|error: SettingsError| error.concealing(|value| source.is_secret(value)))
}

struct Rendered<'a> {
    templar: &'a Templar,
    scope: &'a Scope,
    defined: &'a Scope,
    read: RefCell<IndexMap<String, Json>>,
}

impl VariableSource for Rendered<'_> {
    fn get(&self, name: &str) -> Result<Option<Json>, SettingsError> {
        let Some(written) = self.defined.0.get(name) else {
            return Ok(None);
        };
        if let Some(known) = self.read.borrow().get(name) {
            return Ok(Some(known.clone()));
        }
        let rendered = self
            .templar
            .resolve(&written, self.scope)
            .and_then(|value| match value {
                Value::Omit => Ok(None),
                value => value.to_json().map(Some),
            });
        let json = rendered.map_err(|error| error.within(name))?;
        self.read
            .borrow_mut()
            .extend(json.clone().map(|json| (name.to_owned(), json)));
        Ok(json)
    }

    fn names_starting(&self, prefix: &str) -> Vec<String> {
        self.defined.0.names_starting(prefix)
    }
}

impl Rendered<'_> {
    fn key(&self, request: SettingsRequest<'_>) -> SessionKey {
        let defaults = request.connection;
        let secrets = [
            &defaults.password,
            &defaults.ssh.private_key,
            &defaults.ssh.private_key_passphrase,
        ];
        let mut parts = vec![request.name.to_owned(), format!("{defaults:?}")];
        parts.extend(secrets.map(|secret| {
            secret
                .as_ref()
                .map_or("", |secret| secret.expose_secret())
                .to_owned()
        }));
        parts.extend(
            self.read
                .borrow()
                .iter()
                .map(|(name, value)| format!("{name}={value}")),
        );
        SessionKey(parts)
    }

    /// A value counts as secret unless it stands unencrypted in the user's own text.
    fn is_secret(&self, quoted: &str) -> bool {
        let quoted = quoted.to_lowercase();
        let is_secret = |(name, rendered): (&String, &Json)| {
            let text = rendered
                .as_str()
                .map_or_else(|| rendered.to_string(), str::to_owned);
            text.to_lowercase().contains(&quoted)
                && self
                    .scope
                    .0
                    .get(name)
                    .is_some_and(|written| may_be_secret(&written, &text))
        };
        self.read.borrow().iter().any(is_secret)
    }
}

fn may_be_secret(written: &Value, rendered: &str) -> bool {
    let Value::Str(text) = written else {
        // Only text says which file it is from.
        return true;
    };
    let is_encrypted = |place: &Position| Vault::is_encrypted_file(Path::new(place.origin()));
    **text != *rendered || text.origin().is_some_and(is_encrypted)
}
