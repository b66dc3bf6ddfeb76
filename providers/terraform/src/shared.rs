//! What every resource has: its host, its ID and its timeouts.

use std::collections::HashMap;
use std::time::Duration;

use tf_provider::schema::AttributeConstraint::{self, Computed, Optional, Required};
use tf_provider::schema::{Attribute, AttributeType, Block, NestedBlock, Schema};
use tf_provider::{AttributePath, Diagnostics, map};
use winvoke_provider_client::{ResourceClient, State};

/// The version of what Terraform stores. A change of it needs `Resource::upgrade`.
const STATE_FORMAT: i64 = 1;

pub(crate) fn attribute(
    kind: AttributeType,
    constraint: AttributeConstraint,
    help: &str,
) -> Attribute {
    Attribute {
        attr_type: kind,
        description: help.into(),
        constraint,
        ..Attribute::default()
    }
}

pub(crate) fn sensitive(attribute: Attribute) -> Attribute {
    Attribute {
        sensitive: true,
        ..attribute
    }
}

pub(crate) fn text_list() -> AttributeType {
    AttributeType::List(AttributeType::String.into())
}

pub(crate) fn text_map() -> AttributeType {
    AttributeType::Map(AttributeType::String.into())
}

pub(crate) fn schema(
    help: &str,
    mut attributes: HashMap<String, Attribute>,
    steps: &[&str],
) -> Schema {
    let host_vars = attribute(
        text_map(),
        Optional,
        "Variables such as ansible_host. With them, the inventory need not know the host.",
    );
    attributes.extend([
        (
            "host".into(),
            attribute(
                AttributeType::String,
                Required,
                "The host's name in the inventory.",
            ),
        ),
        ("host_vars".into(), sensitive(host_vars)),
        (
            "id".into(),
            attribute(
                AttributeType::String,
                Computed,
                "What identifies this instance.",
            ),
        ),
    ]);
    let limit = attribute(
        AttributeType::String,
        Optional,
        "Such as 90s or 1h. The default is 20m.",
    );
    let timeouts = Block {
        description: "How long each step may take.".into(),
        attributes: steps
            .iter()
            .map(|step| (step.to_string(), limit.clone()))
            .collect(),
        ..Block::default()
    };
    let block = Block {
        description: help.into(),
        attributes,
        blocks: map! {"timeouts" => NestedBlock::Optional(timeouts)},
        ..Block::default()
    };
    Schema {
        version: STATE_FORMAT,
        block,
    }
}

fn parse_timeout(text: &str) -> Option<Duration> {
    humantime::parse_duration(text)
        .ok()
        .filter(|it| !it.is_zero())
}

pub(crate) fn timeout(state: &State, step: &str) -> Duration {
    let text = state
        .get("timeouts")
        .and_then(|blocks| blocks[0][step].as_str());
    text.and_then(parse_timeout)
        .unwrap_or(ResourceClient::TIMEOUT)
}

pub(crate) fn check_timeouts(diags: &mut Diagnostics, config: &State) {
    let block = config
        .get("timeouts")
        .and_then(|blocks| blocks[0].as_object());
    for (step, text) in block.into_iter().flatten() {
        if text
            .as_str()
            .is_some_and(|text| parse_timeout(text).is_none())
        {
            let path = AttributePath::new("timeouts")
                .index(0)
                .attribute(step.clone());
            diags.error(
                "This is not a time limit",
                "Write it as 90s, 10m or 1h30m.",
                path,
            );
        }
    }
}

pub(crate) fn paths(names: impl IntoIterator<Item = String>) -> Vec<AttributePath> {
    names.into_iter().map(AttributePath::new).collect()
}
