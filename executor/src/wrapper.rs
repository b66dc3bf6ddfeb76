//! Code that stands between a request and its module, on the host.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::{Value, json};
use winvoke_conventions::lock;

use crate::Error;
use crate::library::{Unit, extension_units};

type Assemblies = Arc<[Unit]>;

static ASSEMBLIES: LazyLock<Mutex<HashMap<&str, Assemblies>>> = LazyLock::new(Mutex::default);

/// A call of the class `Wrapper` in one of the worker's extensions.
#[derive(Clone)]
pub(crate) struct Wrapper {
    extension: &'static str,
    options: Value,
}

/// A [`Wrapper`] with its code.
pub(crate) struct Linked {
    wrapper: Wrapper,
    assemblies: Assemblies,
}

impl Wrapper {
    pub(crate) fn new(extension: &'static str, options: Value) -> Self {
        Self { extension, options }
    }

    pub(crate) fn link(self) -> Result<Linked, Error> {
        let mut known = lock(&ASSEMBLIES);
        if !known.contains_key(self.extension) {
            known.insert(self.extension, extension_units(self.extension)?.into());
        }
        Ok(Linked {
            assemblies: Arc::clone(&known[self.extension]),
            wrapper: self,
        })
    }
}

impl Linked {
    pub(crate) fn to_json(&self, describe: impl FnMut(&Unit) -> Value) -> Value {
        json!({
            "class": format!("{}.Wrapper", self.wrapper.extension),
            "assemblies": self.assemblies.iter().map(describe).collect::<Value>(),
            "options": self.wrapper.options,
        })
    }
}
