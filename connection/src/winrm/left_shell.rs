//! Lets another process delete the shells that this one leaves if it is killed.

use std::fmt;
use std::sync::Arc;

use super::own::OwnClient;
use super::{WinrmSettings, login};
use crate::Error;

/// What a Delete must name.
#[derive(Clone, Debug)]
pub struct ShellName {
    /// Its `ShellId`.
    pub id: String,
    /// Its `ResourceURI`.
    pub resource: String,
}

/// Is told of each shell that opens, and of the id of each that closes.
pub trait ShellObserver: Send + Sync {
    /// It must not block.
    fn opened(&self, shell: ShellName);
    /// It must not block.
    fn closed(&self, id: &str);
}

#[derive(Clone)]
pub(crate) struct SharedObserver(pub(crate) Arc<dyn ShellObserver>);

impl fmt::Debug for SharedObserver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ShellObserver")
    }
}

pub(crate) async fn delete(settings: &WinrmSettings, shell: &ShellName) -> Result<(), Error> {
    let settings = login::choose(settings, None).await?.settings;
    let client = OwnClient::new(&settings)?;
    let deleted = client.delete(&shell.resource, &shell.id).await;
    deleted.map_err(|error| error.explain(&settings))
}
