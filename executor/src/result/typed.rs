//! A result as a Rust program wants it: a failure as an error, and values as its own types.

use serde::de::DeserializeOwned;
use serde_json::Value;
use winvoke_conventions::json_text;

use super::TaskResult;
use crate::{Error, ErrorKind};

impl TaskResult {
    /// This result, or if the task failed, an error of the kind [`ErrorKind::Failed`] that holds
    /// its `msg`, `rc` and `stderr`. Those come from the host, also under `no_log`.
    pub fn success(self) -> Result<Self, Error> {
        if !self.failed() {
            return Ok(self);
        }
        let text = |name| self.values.get(name).map(json_text).unwrap_or_default();
        let mut cause = self.message();
        for name in ["rc", "stderr"] {
            let value = text(name);
            if !value.trim().is_empty() {
                cause.push_str(&format!("\n{name}: {}", value.trim_end()));
            }
        }
        Err(Error::new(ErrorKind::Failed, cause, text("hint")))
    }

    /// All the [values](Self::values) as one type, such as a struct with a field for each key
    /// that matters.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(&self.values).map_err(|error| self.mismatch("the result", &error))
    }

    /// One value. An absent one counts as null, so ask for an `Option` if it may be absent.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<T, Error> {
        T::deserialize(self.values.get(key).unwrap_or(&Value::Null))
            .map_err(|error| self.mismatch(&format!("`{key}` in the result"), &error))
    }

    fn mismatch(&self, what: &str, error: &serde_json::Error) -> Error {
        let hint = if self.failed() {
            "the task failed: call `success` first to see why".to_owned()
        } else {
            let keys: Vec<_> = self.values.keys().map(String::as_str).collect();
            format!("its keys are {}", keys.join(", "))
        };
        let cause = format!("{what} does not fit the type: {error}");
        Error::new(ErrorKind::Mismatch, cause, hint)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn result(values: Value) -> TaskResult {
        TaskResult::new(serde_json::from_value(values).unwrap())
    }

    #[test]
    fn a_failure_becomes_an_error_that_says_why() {
        let failed = result(json!({"msg": "non-zero return code", "rc": 3, "stderr": "no\r\n"}));
        let error = failed.success().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Failed);
        assert_eq!(error.to_string(), "non-zero return code\nrc: 3\nstderr: no");
        assert!(!error.is_unreachable());
        assert!(result(json!({"rc": 0})).success().is_ok());
    }

    #[test]
    fn values_take_the_callers_types() {
        #[derive(serde::Deserialize)]
        struct Sized {
            changed: bool,
            size: u64,
        }
        let result = result(json!({"size": 5}));
        let Sized { changed, size } = result.parse().unwrap();
        assert_eq!((changed, size), (false, 5));
        assert_eq!(result.get::<Option<u64>>("absent").unwrap(), None);

        let error = result.get::<String>("size").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Mismatch);
        assert!(error.to_string().starts_with("`size` in the result"));
        assert_eq!(error.hint(), Some("its keys are size, changed, failed"));
    }
}
