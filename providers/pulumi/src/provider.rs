//! The life cycle of a resource.

use std::time::Duration;

use prost::Message;
use prost_types::Any;
use pulumi_gestalt_proto::pulumi::pulumirpc::diff_response::DiffChanges;
use pulumi_gestalt_proto::pulumi::pulumirpc::property_diff::Kind;
use pulumi_gestalt_proto::pulumi::pulumirpc::{
    CheckFailure, CheckRequest, CheckResponse, ConfigureRequest, ConfigureResponse, CreateRequest,
    CreateResponse, DeleteRequest, DiffRequest, DiffResponse, ErrorResourceInitFailed,
    GetSchemaResponse, PropertyDiff, ReadResponse, UpdateRequest, UpdateResponse,
};
use serde_json::Value;
use tonic::{Code, Status};
use winvoke_provider_client::{
    Outcome, Resource, ResourceClient, ServeSettings, State, field, has_unknown,
};

use crate::package;
use crate::timed_read::TimedRead;
use crate::values::{PropertyCodec, camel_case, snake_case};

type Answer<T> = Result<T, Box<Status>>;

pub(crate) struct Provider {
    resources: Vec<Resource>,
    engine: ResourceClient,
}

impl Provider {
    pub(crate) fn new(resources: Vec<Resource>) -> Self {
        Self {
            resources,
            engine: ResourceClient::default(),
        }
    }

    pub(crate) fn schema(&self) -> GetSchemaResponse {
        GetSchemaResponse {
            schema: package::schema(&self.resources).to_string(),
        }
    }

    pub(crate) fn configure(&self, request: ConfigureRequest) -> ConfigureResponse {
        let config = PropertyCodec::default().read(request.args);
        let text = |name| Some(field(&config, name)?.as_str()?.to_owned());
        self.engine.configure(ServeSettings {
            inventory: text("inventory"),
            vault_id: text("vault_id"),
        });
        ConfigureResponse {
            accept_secrets: true,
            supports_preview: true,
            ..ConfigureResponse::default()
        }
    }

    /// A URN is `urn:pulumi:STACK::PROJECT::[PARENT$]TYPE::NAME`.
    fn resource(&self, urn: &str) -> Answer<(&Resource, PropertyCodec)> {
        let token = urn
            .split("::")
            .nth(2)
            .and_then(|types| types.rsplit('$').next())
            .unwrap_or(urn);
        let resource = self.resources.iter().find(|it| package::token(it) == token);
        let resource = resource.ok_or_else(|| Status::not_found(format!("No resource file declares {token}. Put it in `resources`, or name its folder in WINVOKE_RESOURCES.")))?;
        Ok((resource, PropertyCodec::of(resource)))
    }

    pub(crate) fn check(&self, request: CheckRequest) -> Answer<CheckResponse> {
        let (resource, mut codec) = self.resource(&request.urn)?;
        let mut inputs = codec.read(request.news);
        let mut failures = Vec::new();
        let mut refuse = |name: &str, problem: &str| {
            let property = camel_case(name);
            failures.push(CheckFailure {
                reason: format!("{property} {problem}"),
                property,
            });
        };
        for (name, value) in inputs
            .iter()
            .filter(|(_, it)| !it.is_null() && !has_unknown(it))
        {
            match name.as_str() {
                "host" if !value.is_string() => refuse(name, "must be a string"),
                "host_vars" if !value.is_object() => refuse(name, "must be a map"),
                "become" if !value.is_boolean() => refuse(name, "must be true or false"),
                "host" | "host_vars" | "become" => {}
                _ if resource.attributes.iter().any(|it| it.name == *name) => {}
                _ => refuse(name, "is not an attribute"),
            }
        }
        if field(&inputs, "host").is_none() {
            refuse("host", "is required");
        }
        for name in resource
            .keys()
            .map(|it| it.name.as_str())
            .chain(["host"])
            .filter(|it| codec.is_secret(it))
        {
            refuse(name, "cannot be a secret, as it is part of the ID");
        }
        for it in &resource.attributes {
            let value = field(&inputs, &it.name).or(it.default.as_ref()).cloned();
            it.problem(value.as_ref())
                .inspect(|problem| refuse(&it.name, problem));
            inputs.insert(it.name.clone(), value.unwrap_or_default());
        }
        Ok(CheckResponse {
            inputs: codec.write(inputs),
            failures,
        })
    }

    pub(crate) fn diff(&self, request: DiffRequest) -> Answer<DiffResponse> {
        let (resource, mut codec) = self.resource(&request.urn)?;
        let prior = codec.read(request.olds);
        let config = ignoring(codec.read(request.news), &prior, &request.ignore_changes);
        let plan = resource.plan(Some(&prior), &config);
        let detail = |name: &String| {
            let [in_place, replacing] = match (field(&prior, name), field(&plan.state, name)) {
                (None, _) => [Kind::Add, Kind::AddReplace],
                (_, None) => [Kind::Delete, Kind::DeleteReplace],
                _ => [Kind::Update, Kind::UpdateReplace],
            };
            let mut diff = PropertyDiff::default();
            diff.set_kind(if plan.replacing.contains(name) {
                replacing
            } else {
                in_place
            });
            (camel_case(name), diff)
        };
        let is_identity =
            |name: &String| name == "host" || resource.keys().any(|key| key.name == *name);
        let moves = |name: &String| is_identity(name) && !has_unknown(&plan.state[name]);
        Ok(DiffResponse {
            changes: if plan.changes.is_empty() {
                DiffChanges::DiffNone.into()
            } else {
                DiffChanges::DiffSome.into()
            },
            diffs: plan.changes.iter().map(|it| camel_case(it)).collect(),
            replaces: plan.replacing.iter().map(|it| camel_case(it)).collect(),
            // Two instances cannot have the same keys.
            delete_before_replace: !plan.replacing.is_empty() && !plan.replacing.iter().any(moves),
            detailed_diff: plan.changes.iter().map(detail).collect(),
            has_detailed_diff: true,
            stables: Vec::new(),
        })
    }

    pub(crate) async fn create(&self, request: CreateRequest) -> Answer<CreateResponse> {
        let (resource, mut codec) = self.resource(&request.urn)?;
        let config = codec.read(request.properties);
        let mut state = resource.plan(None, &config).state;
        if !request.preview {
            let outcome = self
                .engine
                .apply(resource, None, &config, state, limit(request.timeout));
            state = applied(outcome.await, &codec, config.clone())?;
        }
        Ok(CreateResponse {
            id: id_in(&state),
            properties: codec.write(state),
            ..CreateResponse::default()
        })
    }

    pub(crate) async fn update(&self, request: UpdateRequest) -> Answer<UpdateResponse> {
        let (resource, mut codec) = self.resource(&request.urn)?;
        let mut prior = codec.read(request.olds);
        prior.insert("id".into(), request.id.into());
        let config = ignoring(codec.read(request.news), &prior, &request.ignore_changes);
        let mut state = resource.plan(Some(&prior), &config).state;
        if !request.preview {
            let outcome = self.engine.apply(
                resource,
                Some(&prior),
                &config,
                state,
                limit(request.timeout),
            );
            state = applied(outcome.await, &codec, config.clone())?;
        }
        Ok(UpdateResponse {
            properties: codec.write(state),
            ..UpdateResponse::default()
        })
    }

    /// A refresh brings the state; an import, only the ID.
    pub(crate) async fn read(
        &self,
        TimedRead { request, timeout }: TimedRead,
    ) -> Answer<ReadResponse> {
        let (resource, mut codec) = self.resource(&request.urn)?;
        let (mut known, given) = (codec.read(request.properties), codec.read(request.inputs));
        if field(&known, "host").is_none() {
            known.extend(
                resource
                    .import(&request.id)
                    .map_err(Status::invalid_argument)?,
            );
        }
        let outcome = self.engine.read(resource, &known, limit(timeout)).await;
        let Some(state) = succeeded(outcome)? else {
            return Ok(ReadResponse::default());
        };
        let is_input = |name: &String| match given.is_empty() {
            true => !resource
                .attributes
                .iter()
                .any(|it| it.name == *name && it.read_only),
            false => given.contains_key(name),
        };
        let inputs = state
            .clone()
            .into_iter()
            .filter(|(name, _)| is_input(name))
            .collect();
        Ok(ReadResponse {
            id: request.id,
            inputs: codec.write(inputs),
            properties: codec.write(state),
            ..ReadResponse::default()
        })
    }

    pub(crate) async fn delete(&self, request: DeleteRequest) -> Answer<()> {
        let (resource, mut codec) = self.resource(&request.urn)?;
        let state = codec.read(request.properties);
        succeeded(
            self.engine
                .delete(resource, &state, limit(request.timeout))
                .await,
        )
        .map(drop)
    }
}

fn limit(seconds: f64) -> Duration {
    let given = Duration::try_from_secs_f64(seconds).ok();
    given
        .filter(|it| !it.is_zero())
        .unwrap_or(ResourceClient::TIMEOUT)
}

fn id_in(state: &State) -> String {
    field(state, "id")
        .and_then(Value::as_str)
        .unwrap_or_default()
        .into()
}

fn ignoring(mut config: State, prior: &State, ignored: &[String]) -> State {
    for name in ignored.iter().map(|name| snake_case(name)) {
        config.extend(prior.get(&name).map(|value| (name, value.clone())));
    }
    config
}

fn succeeded(outcome: Outcome) -> Answer<Option<State>> {
    outcome
        .warnings
        .iter()
        .for_each(|it| eprintln!("warning: {it}"));
    outcome.error.map_or(
        Ok(outcome.state),
        |error| Err(Status::unknown(error).into()),
    )
}

/// If a change fails and leaves an instance, Pulumi is told what that is like now.
fn applied(outcome: Outcome, codec: &PropertyCodec, inputs: State) -> Answer<State> {
    let (Some(error), Some(state)) = (&outcome.error, &outcome.state) else {
        return succeeded(outcome).map(Option::unwrap_or_default);
    };
    let partial = ErrorResourceInitFailed {
        id: id_in(state),
        properties: codec.write(state.clone()),
        reasons: vec![error.clone()],
        inputs: codec.write(inputs),
        ..ErrorResourceInitFailed::default()
    };
    let detail = Any {
        type_url: "type.googleapis.com/pulumirpc.ErrorResourceInitFailed".into(),
        value: partial.encode_to_vec(),
    };
    let status = tonic_types::Status {
        code: Code::Unknown as i32,
        message: error.clone(),
        details: vec![detail],
    };
    Err(Status::with_details(Code::Unknown, error, status.encode_to_vec().into()).into())
}
