//! `-vvvv`: endpoints, logins and requests, on stderr.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const VERBOSITY: u8 = 4;

pub(crate) fn start(verbosity: u8) {
    if verbosity >= VERBOSITY {
        // What other libraries log may hold secrets.
        let ours = Targets::new().with_target("winvoke", Level::DEBUG);
        let lines = tracing_subscriber::fmt::layer()
            .with_target(false)
            .with_level(false)
            .with_ansi(false);
        let lines = lines.with_writer(std::io::stderr);
        tracing_subscriber::registry().with(lines).with(ours).init();
    }
}
