//! Kerberos, through the system's MIT library, which is loaded at its first use.

mod cache;
mod context;
mod failure;
mod kinit;
mod library;
mod tickets;

pub(crate) use self::context::KerberosContext;
pub use self::tickets::outdate_tickets;
use crate::{Error, WinrmSettings};

/// Gets a ticket for the host's service. Nothing goes to the host yet.
pub(crate) async fn begin(
    settings: &WinrmSettings,
    channel_binding: Option<Vec<u8>>,
) -> Result<KerberosContext, Error> {
    let cache = tickets::obtain(settings).await?;
    let own = settings.clone();
    // The library waits for the KDC on its caller's thread.
    let making =
        tokio::task::spawn_blocking(move || KerberosContext::new(&own, cache, channel_binding));
    in_time(settings, making).await?
}

async fn in_time<T>(
    settings: &WinrmSettings,
    work: impl Future<Output = Result<T, tokio::task::JoinError>>,
) -> Result<T, Error> {
    match tokio::time::timeout(settings.connect_timeout, work).await {
        Ok(Ok(done)) => Ok(done),
        _ => Err(failure::KerberosFailure::silence().about_user(&settings.user)),
    }
}
