//! `winvoke_playbook`: runs a playbook on a host once, and again when a trigger changes.

use std::sync::Arc;

use async_trait::async_trait;
use tf_provider::schema::AttributeConstraint::{Computed, Optional, Required};
use tf_provider::schema::{AttributeType, Schema};
use tf_provider::value::ValueEmpty as Empty;
use tf_provider::{AttributePath, Diagnostics, map};
use winvoke_provider_client::{ResourceClient, unknown};

use crate::play;
use crate::shared::{self, attribute, sensitive, text_list, text_map};
use crate::wire::{self, Wire};

/// A change of one of these runs the playbook again.
const TRIGGERS: [&str; 6] = [
    "host",
    "playbook",
    "groups",
    "extra_vars",
    "secret_vars",
    "triggers",
];
const RESULTS: [&str; 2] = ["id", "recap"];

pub(crate) struct PlaybookResource(pub(crate) Arc<ResourceClient>);

#[async_trait]
impl tf_provider::Resource for PlaybookResource {
    type State<'a> = Wire;
    type PrivateState<'a> = Empty;
    type ProviderMetaState<'a> = Empty;

    fn schema(&self, _: &mut Diagnostics) -> Option<Schema> {
        let counts = AttributeType::Map(AttributeType::Number.into());
        let attributes = map! {
            "playbook" => attribute(AttributeType::String, Required, "The playbook's file."),
            "groups" => attribute(text_list(), Optional, "Groups that the host joins for the run."),
            "extra_vars" => attribute(text_map(), Optional, "Variables for the playbook."),
            "secret_vars" => sensitive(attribute(text_map(), Optional, "Variables that plans and errors hide.")),
            "triggers" => attribute(text_map(), Optional, "Any values. When one changes, the playbook runs again."),
            "recap" => attribute(counts, Computed, "How many tasks were ok, changed and so on."),
        };
        Some(shared::schema(
            "Waits until a host answers, and runs a playbook on it.",
            attributes,
            &["create"],
        ))
    }

    async fn validate<'a>(&self, diags: &mut Diagnostics, config: Wire) -> Option<()> {
        let config = wire::read(config);
        shared::check_timeouts(diags, &config);
        let is_plain = |it: char| it.is_alphanumeric() || "._-".contains(it);
        let host = config.get("host").and_then(|it| it.as_str());
        if host.is_some_and(|host| host.is_empty() || !host.chars().all(is_plain)) {
            let hint = "Use letters, digits, `.`, `_` and `-`. Give an address as ansible_host in host_vars.";
            diags.error(
                "This is not one host's name",
                hint,
                AttributePath::new("host"),
            );
        }
        Some(())
    }

    async fn read<'a>(
        &self,
        _: &mut Diagnostics,
        state: Wire,
        _: Empty,
        _: Empty,
    ) -> Option<(Wire, Empty)> {
        Some((state, Empty::Null))
    }

    async fn plan_create<'a>(
        &self,
        _: &mut Diagnostics,
        _: Wire,
        config: Wire,
        _: Empty,
    ) -> Option<(Wire, Empty)> {
        let mut planned = wire::read(config);
        planned.extend(RESULTS.map(|name| (name.into(), unknown())));
        Some((wire::write(Some(planned)), Empty::Null))
    }

    async fn plan_update<'a>(
        &self,
        _: &mut Diagnostics,
        prior: Wire,
        proposed: Wire,
        _: Wire,
        _: Empty,
        _: Empty,
    ) -> Option<(Wire, Empty, Vec<AttributePath>)> {
        let [prior, proposed] = [prior, proposed].map(wire::read);
        let changed = TRIGGERS
            .into_iter()
            .filter(|name| prior.get(*name) != proposed.get(*name));
        let paths = shared::paths(changed.map(Into::into));
        Some((wire::write(Some(proposed)), Empty::Null, paths))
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
        _: Wire,
        _: Empty,
        _: Empty,
    ) -> Option<(Wire, Empty)> {
        let mut state = wire::read(planned);
        let recap = play::run(
            &self.0.settings(),
            &state,
            shared::timeout(&state, "create"),
        )
        .await;
        let recap = recap
            .map_err(|error| diags.root_error("The playbook failed", error))
            .ok()?;
        let id = format!(
            "{}/{}",
            play::text(&state, "host"),
            play::text(&state, "playbook")
        );
        state.extend([("id".into(), id.into()), ("recap".into(), recap)]);
        Some((wire::write(Some(state)), Empty::Null))
    }

    async fn update<'a>(
        &self,
        _: &mut Diagnostics,
        _: Wire,
        planned: Wire,
        _: Wire,
        _: Empty,
        _: Empty,
    ) -> Option<(Wire, Empty)> {
        Some((planned, Empty::Null))
    }

    async fn destroy<'a>(&self, _: &mut Diagnostics, _: Wire, _: Empty, _: Empty) -> Option<()> {
        Some(())
    }
}
