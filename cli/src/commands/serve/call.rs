//! The parameters of `run` and `close`.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use winvoke_controller::Call;
use winvoke_inventory::BecomeKeywords;

use super::rpc::Problem;

const YEAR: f64 = 365.0 * 86_400.0;
const RUN: &str = "run takes host, module, args, check, diff, no_log, become, timeout and vars";
const BECOME: &str = "become is true, false, or an object of user, method, password and flags";
const CLOSE: &str = "close takes host and vars";

pub(super) struct HostCall {
    pub(super) host: String,
    /// They override the inventory, which then need not know the host.
    pub(super) vars: Map<String, Value>,
    /// `None` closes the host.
    pub(super) run: Option<(Call, Option<BecomeKeywords>)>,
}

struct Params(Map<String, Value>, &'static str);

impl Params {
    fn of(params: Value, usage: &'static str) -> Result<Self, Problem> {
        match params {
            Value::Object(params) => Ok(Self(params, usage)),
            _ => Err(Problem::invalid_params("expected an object", usage)),
        }
    }

    /// The value is never quoted, as it may be a secret.
    fn take<T: DeserializeOwned>(&mut self, name: &str, wanted: &str) -> Result<T, Problem> {
        serde_json::from_value(self.0.shift_remove(name).unwrap_or_default())
            .map_err(|_| Problem::invalid_params(format!("'{name}' must be {wanted}"), self.1))
    }

    fn flag(&mut self, name: &str) -> Result<Option<bool>, Problem> {
        self.take(name, "true or false")
    }

    fn object(&mut self, name: &str) -> Result<Map<String, Value>, Problem> {
        Ok(self
            .take::<Option<_>>(name, "an object")?
            .unwrap_or_default())
    }

    /// A misspelt `check` must not change a host.
    fn end(self) -> Result<(), Problem> {
        self.0.keys().next().map_or(Ok(()), |name| {
            Err(Problem::invalid_params(
                format!("there is no parameter '{name:.80}'"),
                self.1,
            ))
        })
    }

    fn call(mut self, run: Option<(Call, Option<BecomeKeywords>)>) -> Result<HostCall, Problem> {
        let (host, mut vars) = (self.take("host", "a host's name")?, self.object("vars")?);
        vars.sort_keys();
        self.end().map(|()| HostCall { host, vars, run })
    }
}

impl HostCall {
    pub(super) fn run(params: Value) -> Result<Self, Problem> {
        let mut params = Params::of(params, RUN)?;
        let mut task = Call {
            module: params.take("module", "a module's name")?,
            args: params.object("args")?,
            check_mode: params.flag("check")? == Some(true),
            diff: params.flag("diff")?,
            // No call can switch off the setting.
            no_log: params.flag("no_log")?.filter(|&hides| hides),
            ..Call::default()
        };
        if let Some(seconds) = params.take::<Option<f64>>("timeout", "a number of seconds")? {
            let limit = Duration::try_from_secs_f64(seconds.min(YEAR));
            task.timeout =
                Some(limit.map_err(|_| Problem::invalid_params("'timeout' is negative", RUN))?);
        }
        let keywords = keywords(params.take("become", BECOME)?)?;
        params.call(Some((task, keywords)))
    }

    pub(super) fn close(params: Value) -> Result<Self, Problem> {
        Params::of(params, CLOSE)?.call(None)
    }
}

fn keywords(given: Value) -> Result<Option<BecomeKeywords>, Problem> {
    if given.is_null() {
        return Ok(None);
    }
    let mut keywords = BecomeKeywords::default();
    keywords.enabled = Some(given != false);
    if !given.is_boolean() {
        let mut params = Params::of(given, BECOME)?;
        keywords.method = params.take("method", "text")?;
        keywords.options.user = params.take("user", "text")?;
        keywords.options.flags = params.take("flags", "text")?;
        keywords.options.password = params
            .take::<Option<String>>("password", "text")?
            .map(Into::into);
        params.end()?;
    }
    Ok(Some(keywords))
}
