//! How far a long task has come.

use std::fmt;
use std::sync::Arc;

/// How far a long task has come. Its text may come from the host.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is going on, such as "copying setup.msi".
    pub activity: String,
    /// The bytes done so far, and their total.
    pub bytes: Option<(u64, u64)>,
}

impl Progress {
    /// A step without a measure.
    pub fn new(activity: impl Into<String>) -> Self {
        Self {
            activity: activity.into(),
            bytes: None,
        }
    }
}

/// Is told of a session's [`Progress`]. It must not block.
#[derive(Clone)]
pub struct Observer(Arc<dyn Fn(Progress) + Send + Sync>);

impl Observer {
    /// Calls `observe` for each report.
    pub fn new(observe: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self(Arc::new(observe))
    }

    /// Passes one report on.
    pub fn observe(&self, progress: Progress) {
        self.0(progress);
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Observer")
    }
}
