//! Changes in a domain, which no worker can see from its own host.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use winvoke_conventions::names;

use crate::Manifest;

/// Their changes reach only logons and Kerberos tickets that are made afterwards.
const DOMAIN_MODULES: [&str; 7] = [
    "win_domain",
    "win_domain_computer",
    "win_domain_controller",
    "win_domain_group",
    "win_domain_group_membership",
    "win_domain_membership",
    "win_domain_user",
];

/// Joins the sessions of one run. When a task in any of them reports a change of a domain's
/// accounts or groups, all of them log on anew, with new tickets. Clones stay joined.
#[derive(Clone, Debug, Default)]
pub struct DomainChanges(Arc<AtomicU64>);

impl DomainChanges {
    pub(crate) fn count(&self) -> u64 {
        self.0.load(Ordering::SeqCst)
    }

    pub(crate) fn report(&self) {
        // First, so that no session logs on again with an old one.
        winvoke_connection::outdate_tickets();
        self.0.fetch_add(1, Ordering::SeqCst);
    }
}

pub(crate) fn changes_the_domain(manifest: &Manifest) -> bool {
    let short = names::short(manifest.name());
    manifest.name().starts_with("microsoft.ad.") || DOMAIN_MODULES.contains(&short)
}
