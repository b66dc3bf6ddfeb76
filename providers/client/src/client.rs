//! Reads and changes instances, and says what a tool should remember of them.

use std::sync::OnceLock;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::server::ServeProcess;
use crate::{Resource, Result, ServeSettings, State, field, has_unknown};

/// One `winvoke serve`, started at the first call.
#[derive(Default)]
pub struct ResourceClient {
    settings: OnceLock<ServeSettings>,
    server: OnceCell<ServeProcess>,
}

/// What a call left.
#[derive(Default)]
pub struct Outcome {
    /// What is true now, also after an error. `None` if there is no instance.
    pub state: Option<State>,
    /// Why the call failed.
    pub error: Option<String>,
    /// For the user.
    pub warnings: Vec<String>,
}

/// The instance as the host has it, if the result says.
type Found = Option<Option<State>>;

impl ResourceClient {
    /// How long a call may take, unless the user says.
    pub const TIMEOUT: Duration = Duration::from_secs(20 * 60);

    /// Only the first call counts.
    pub fn configure(&self, settings: ServeSettings) {
        self.settings.get_or_init(|| settings);
    }

    /// What it was configured with.
    pub fn settings(&self) -> ServeSettings {
        self.settings.get().cloned().unwrap_or_default()
    }

    /// Reads the instance anew.
    pub async fn read(&self, resource: &Resource, state: &State, limit: Duration) -> Outcome {
        let args = keys(resource, state, "gathered");
        let (outcome, found) = self.call(resource, state, args, limit).await;
        let state = found.map_or_else(
            || Some(state.clone()),
            |found| Some(merged(resource, state, &found?)),
        );
        Outcome { state, ..outcome }
    }

    /// Removes the instance.
    pub async fn delete(&self, resource: &Resource, state: &State, limit: Duration) -> Outcome {
        self.call(resource, state, keys(resource, state, "absent"), limit)
            .await
            .0
    }

    /// Creates the instance, or with a `prior` state, updates it.
    pub async fn apply(
        &self,
        resource: &Resource,
        prior: Option<&State>,
        config: &State,
        mut planned: State,
        limit: Duration,
    ) -> Outcome {
        let mut args = keys(
            resource,
            &planned,
            if prior.is_some() {
                "present"
            } else {
                "created"
            },
        );
        let mut new_secrets = Vec::new();
        for it in &resource.attributes {
            let is_managed = field(config, &it.name).or(it.default.as_ref()).is_some();
            if let Some(value) = field(&planned, &it.name).filter(|_| is_managed) {
                args.insert(it.name.clone(), value.clone());
                // The host may be unable to read the old one.
                let is_new = prior.is_some_and(|prior| prior.get(&it.name) != Some(value));
                new_secrets.extend((it.secret && is_new).then_some(&it.name));
            }
        }
        args.insert("assume_changed".into(), json!(new_secrets));
        let (outcome, found) = self.call(resource, &planned, args, limit).await;

        planned.insert("id".into(), resource.id_of(&planned).into());
        let state = match (found, &outcome.error) {
            (Some(Some(found)), None) => {
                let open = planned.iter_mut().filter(|(_, value)| has_unknown(value));
                open.for_each(|(name, value)| {
                    *value = found.get(name).cloned().unwrap_or_default()
                });
                Some(planned)
            }
            (Some(Some(found)), Some(_)) => {
                for it in &resource.attributes {
                    let old = prior.and_then(|prior| prior.get(&it.name));
                    planned.insert(it.name.clone(), old.cloned().unwrap_or_default());
                }
                Some(merged(resource, &planned, &found))
            }
            _ => prior.cloned(),
        };
        Outcome { state, ..outcome }
    }

    async fn call(
        &self,
        resource: &Resource,
        state: &State,
        args: State,
        limit: Duration,
    ) -> (Outcome, Found) {
        let params = json!({
            "host": state.get("host"),
            "vars": state.get("host_vars"),
            "become": state.get("become"),
            "module": resource.file.to_string_lossy(),
            "args": args,
            "timeout": limit.as_secs_f64(),
        });
        let result = match self.run(params).await {
            Ok(result) => result,
            Err(error) => {
                return (
                    Outcome {
                        error: Some(error),
                        ..Outcome::default()
                    },
                    None,
                );
            }
        };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let host = state.get("host").map(text).unwrap_or_default();
        let listed = |name: &str| result[name].as_array().into_iter().flatten();
        for entry in listed("log") {
            eprintln!(
                "[{}] {host}: {}",
                text(&entry["level"]).to_uppercase(),
                text(&entry["message"]).escape_debug()
            );
        }
        let outcome = Outcome {
            state: None,
            error: (result["failed"] == true).then(|| format!("{host}: {}", text(&result["msg"]))),
            warnings: listed("warnings").map(text).collect(),
        };
        (
            outcome,
            result.get("resource").map(|it| it.as_object().cloned()),
        )
    }

    async fn run(&self, params: Value) -> Result<Value> {
        let start = || async { ServeProcess::start(&self.settings()) };
        self.server.get_or_try_init(start).await?.run(params).await
    }
}

fn keys(resource: &Resource, state: &State, wanted: &str) -> State {
    let keys = resource
        .keys()
        .map(|it| (it.name.clone(), json!(state.get(&it.name))));
    let options = [
        ("state".into(), wanted.into()),
        ("reveal_secrets".into(), true.into()),
    ];
    keys.chain(options).collect()
}

/// A value keeps its old spelling if it means the same, or if the host cannot read it.
fn merged(resource: &Resource, old: &State, found: &State) -> State {
    let mut state = old.clone();
    for it in &resource.attributes {
        let kept = state.entry(&it.name).or_insert(Value::Null);
        if let Some(value) = found.get(&it.name).filter(|value| !it.same(value, kept)) {
            kept.clone_from(value);
        }
    }
    state
}
