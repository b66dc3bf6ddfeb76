//! A PowerShell resource as a Terraform resource.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value as Json, json};
use tf_provider::schema::AttributeConstraint::{Computed, Optional, OptionalComputed, Required};
use tf_provider::schema::{Attribute, AttributeType, Schema};
use tf_provider::value::ValueEmpty as Empty;
use tf_provider::{AttributePath, Diagnostics};
use winvoke_provider_client::{Kind, Outcome, Resource, ResourceClient, field, has_unknown};

use crate::shared::{self, attribute, timeout};
use crate::wire::{self, Wire};

pub(crate) struct Managed {
    pub(crate) resource: Resource,
    pub(crate) engine: Arc<ResourceClient>,
}

impl Managed {
    fn report(
        &self,
        diags: &mut Diagnostics,
        verb: &str,
        outcome: Outcome,
    ) -> Option<(Wire, Empty)> {
        outcome
            .warnings
            .into_iter()
            .for_each(|it| diags.root_warning_short(it));
        if let Some(error) = outcome.error {
            diags.root_error(format!("Cannot {verb} the {}", self.resource.name), error);
        }
        Some((wire::write(outcome.state), Empty::Null))
    }
}

#[async_trait]
impl tf_provider::Resource for Managed {
    type State<'a> = Wire;
    type PrivateState<'a> = Empty;
    type ProviderMetaState<'a> = Empty;

    fn schema(&self, _: &mut Diagnostics) -> Option<Schema> {
        let declared = self.resource.attributes.iter().map(|it| {
            let kind = match it.kind {
                Kind::String => AttributeType::String,
                Kind::Integer | Kind::Number => AttributeType::Number,
                Kind::Boolean => AttributeType::Bool,
                Kind::List => shared::text_list(),
                Kind::Map => shared::text_map(),
            };
            let constraint = match (it.read_only, it.required) {
                (true, _) => Computed,
                (_, true) => Required,
                _ => OptionalComputed,
            };
            (
                it.name.clone(),
                Attribute {
                    sensitive: it.secret,
                    ..attribute(kind, constraint, &it.help)
                },
            )
        });
        let escalates = attribute(
            AttributeType::Bool,
            Optional,
            "Run as the user in the host's become variables.",
        );
        let attributes = declared.chain([("become".into(), escalates)]).collect();
        Some(shared::schema(
            &self.resource.help,
            attributes,
            &["create", "read", "update", "delete"],
        ))
    }

    async fn validate<'a>(&self, diags: &mut Diagnostics, config: Wire) -> Option<()> {
        let config = wire::read(config);
        shared::check_timeouts(diags, &config);
        for it in &self.resource.attributes {
            if let Some(problem) = it.problem(field(&config, &it.name)) {
                diags.error_short(
                    format!("{} {problem}", it.name),
                    AttributePath::new(it.name.clone()),
                );
            }
        }
        Some(())
    }

    async fn read<'a>(
        &self,
        diags: &mut Diagnostics,
        state: Wire,
        _: Empty,
        _: Empty,
    ) -> Option<(Wire, Empty)> {
        let state = wire::read(state);
        let outcome = self
            .engine
            .read(&self.resource, &state, timeout(&state, "read"));
        self.report(diags, "read", outcome.await)
    }

    async fn plan_create<'a>(
        &self,
        _: &mut Diagnostics,
        _: Wire,
        config: Wire,
        _: Empty,
    ) -> Option<(Wire, Empty)> {
        let plan = self.resource.plan(None, &wire::read(config));
        Some((wire::write(Some(plan.state)), Empty::Null))
    }

    async fn plan_update<'a>(
        &self,
        _: &mut Diagnostics,
        prior: Wire,
        _: Wire,
        config: Wire,
        _: Empty,
        _: Empty,
    ) -> Option<(Wire, Empty, Vec<AttributePath>)> {
        let plan = self
            .resource
            .plan(Some(&wire::read(prior)), &wire::read(config));
        Some((
            wire::write(Some(plan.state)),
            Empty::Null,
            shared::paths(plan.replacing),
        ))
    }

    async fn plan_destroy<'a>(
        &self,
        _: &mut Diagnostics,
        _: Wire,
        _: Empty,
        _: Empty,
    ) -> Option<Empty> {
        Some(Empty::Null)
    }

    async fn create<'a>(
        &self,
        diags: &mut Diagnostics,
        planned: Wire,
        config: Wire,
        _: Empty,
        _: Empty,
    ) -> Option<(Wire, Empty)> {
        let (planned, config) = (wire::read(planned), wire::read(config));
        let outcome = self.engine.apply(
            &self.resource,
            None,
            &config,
            planned,
            timeout(&config, "create"),
        );
        self.report(diags, "create", outcome.await)
    }

    async fn update<'a>(
        &self,
        diags: &mut Diagnostics,
        prior: Wire,
        planned: Wire,
        config: Wire,
        _: Empty,
        _: Empty,
    ) -> Option<(Wire, Empty)> {
        let [prior, planned, config] = [prior, planned, config].map(wire::read);
        if planned.iter().all(|(name, it)| {
            name == "timeouts" || (!has_unknown(it) && prior.get(name) == Some(it))
        }) {
            return Some((wire::write(Some(planned)), Empty::Null));
        }
        let outcome = self.engine.apply(
            &self.resource,
            Some(&prior),
            &config,
            planned,
            timeout(&config, "update"),
        );
        self.report(diags, "update", outcome.await)
    }

    async fn destroy<'a>(
        &self,
        diags: &mut Diagnostics,
        prior: Wire,
        _: Empty,
        _: Empty,
    ) -> Option<()> {
        let prior = wire::read(prior);
        let outcome = self
            .engine
            .delete(&self.resource, &prior, timeout(&prior, "delete"));
        self.report(diags, "delete", outcome.await).map(drop)
    }

    async fn import<'a>(&self, diags: &mut Diagnostics, id: String) -> Option<(Wire, Empty)> {
        let state = self.resource.import(&id);
        let mut state = state
            .map_err(|error| diags.root_error("Cannot import", error))
            .ok()?;
        let declared = self.resource.attributes.iter().map(|it| it.name.as_str());
        for name in declared.chain(["host_vars", "become"]) {
            state.entry(name).or_insert(Json::Null);
        }
        state.insert("timeouts".into(), json!([]));
        Some((wire::write(Some(state)), Empty::Null))
    }
}
