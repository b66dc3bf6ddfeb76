//! What winvoke's providers share. It reaches winvoke only through `winvoke serve` and
//! `winvoke resource schema`, as anyone else's provider would.
//!
//! This crate serves those providers alone, and has no stable API.

mod client;
mod identity;
mod plan;
mod schema;
mod server;

#[doc(hidden)]
pub use {
    client::{Outcome, ResourceClient},
    plan::{Plan, has_unknown, unknown},
    schema::{Attribute, Kind, Resource},
    server::ServeSettings,
};

/// An instance's attributes, with `host`, `host_vars`, `become` and `id`. Absent is null.
#[doc(hidden)]
pub type State = serde_json::Map<String, serde_json::Value>;

/// An error is a message for the user.
#[doc(hidden)]
pub type Result<T> = std::result::Result<T, String>;

/// The value of `name`, unless it is null.
#[doc(hidden)]
pub fn field<'a>(state: &'a State, name: &str) -> Option<&'a serde_json::Value> {
    state.get(name).filter(|value| !value.is_null())
}
