//! Code that a host has compiled, kept for its next worker. It never leaves its session.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::Worker;

/// Compiling again is quicker than waiting any longer.
const ASKING_LIMIT: Duration = Duration::from_secs(2);
/// The worker and all of our utils take about 0.3 MB.
const SIZE_LIMIT: usize = 4 << 20;

/// Assemblies in base64. They are only text to us.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Compiled {
    /// A worker of another origin compiles for itself.
    pub(super) origin: String,
    pub(super) worker: String,
    /// By the hash of their source, and then by name.
    pub(super) images: HashMap<String, HashMap<String, String>>,
}

impl Compiled {
    pub(crate) fn read(file: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(file).ok()?).ok()
    }

    fn is_acceptable(&self) -> bool {
        let sources = self.images.iter().map(|(hash, images)| {
            let sizes = images.iter().map(|(name, image)| name.len() + image.len());
            hash.len() + sizes.sum::<usize>()
        });
        let parts = [&self.origin, &self.worker];
        // A null byte separates the parts of the first message.
        !parts.iter().any(|part| part.contains('\0'))
            && parts
                .map(String::len)
                .into_iter()
                .chain(sources)
                .sum::<usize>()
                <= SIZE_LIMIT
    }
}

impl Worker {
    /// Adds what this worker has compiled to what it inherited, if it can still be asked.
    pub(crate) async fn collect_compiled(&mut self) {
        let has_news = self.inherited.worker.is_empty() || self.was_sent_new_code;
        if !(self.idle && has_news) {
            return;
        }
        let request = br#"{"wrappers": [], "bequeath": true}"#.to_vec();
        let reply = timeout(ASKING_LIMIT, self.ask(request, ASKING_LIMIT)).await;
        if let Ok(Ok(reply)) = reply
            && let Some(mut compiled) = reply.compiled
        {
            // It knows only those of the inherited sources that it has used.
            compiled.images.extend(self.inherited.images.clone());
            if compiled.is_acceptable() {
                self.inherited = compiled;
            }
        }
    }
}
