//! How to wait until a host can run modules.

use std::time::Duration;

/// The options of Ansible's `wait_for_connection`, with its defaults.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WaitOptions {
    /// The pause before the first attempt.
    pub delay: Duration,
    /// The pause between attempts.
    pub sleep: Duration,
    /// How long to keep trying.
    pub timeout: Duration,
    /// How long one attempt may take to connect.
    pub connect_timeout: Duration,
}

impl Default for WaitOptions {
    fn default() -> Self {
        Self {
            delay: Duration::ZERO,
            sleep: Duration::from_secs(1),
            timeout: Duration::from_secs(600),
            connect_timeout: Duration::from_secs(5),
        }
    }
}
