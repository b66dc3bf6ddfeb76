//! File transfer through the worker. docs/actions.md describes its guarantees.

mod download;
mod local;
mod source;
mod transfer;
mod types;
mod undo;
mod upload;

use std::fmt::Display;
use std::path::Path;

use serde_json::json;

use self::transfer::Transfer;
pub use self::types::{
    Content, Downloaded, EntryKind, Query, RemoteEntry, RemotePath, Upload, Uploaded,
};
pub(crate) use self::undo::{UnfinishedUpload, undo};
use crate::supervisor::Supervisor;
use crate::{Error, ErrorKind, Task};

/// Keeps a request and its reply far below a frame's limit.
const QUERIES_PER_REQUEST: usize = 20_000;

/// The files of a session's host. What cannot be read or written is an error of the kind
/// [`Transfer`](crate::ErrorKind::Transfer).
pub struct Files<'a> {
    pub(crate) supervisor: &'a mut Supervisor,
    pub(crate) unfinished: &'a mut Option<UnfinishedUpload>,
    pub(crate) task: &'a Task,
}

impl Files<'_> {
    /// Answers each query, in order. One exchange carries up to 20,000.
    pub async fn inspect(&mut self, queries: &[Query]) -> Result<Vec<RemoteEntry>, Error> {
        let mut transfer = Transfer::new(self.supervisor, self.unfinished, self.task);
        let outcome = async {
            let mut entries = Vec::new();
            for batch in queries.chunks(QUERIES_PER_REQUEST) {
                let answer = transfer.call("inspect", json!(batch)).await?;
                entries.extend(answer.items(batch.len())?);
            }
            Ok(entries)
        };
        let outcome = outcome.await;
        transfer.finish().await;
        outcome
    }

    /// Writes each item, in order, whatever the task's check mode. A file that exists is written in
    /// place, and gets its old content back if that fails. After an error, the items before it stay.
    pub async fn upload(&mut self, items: &[Upload]) -> Result<Vec<Uploaded>, Error> {
        let earlier = undo(self.supervisor, self.unfinished).await;
        self.supervisor.notices.extend(earlier);
        let mut transfer = Transfer::new(self.supervisor, self.unfinished, self.task);
        let outcome = upload::run(&mut transfer, items).await;
        transfer.finish().await;
        match (outcome, undo(self.supervisor, self.unfinished).await) {
            (Err(error), Some(warning)) => {
                let (cause, hint) = (format!("{error}; {warning}"), error.hint());
                Err(Error::new(error.kind(), cause, hint.unwrap_or_default()))
            }
            (outcome, _) => outcome,
        }
    }

    /// Gives `local`, whose folder must exist, the content that a file of the host had at the
    /// start. If it exists, it is written in place once all has arrived.
    pub async fn download(
        &mut self,
        remote: impl Into<RemotePath>,
        local: &Path,
    ) -> Result<Downloaded, Error> {
        let mut transfer = Transfer::new(self.supervisor, self.unfinished, self.task);
        let outcome = download::run(&mut transfer, &remote.into(), local).await;
        transfer.finish().await;
        outcome
    }
}

fn failure(cause: impl Into<String>, hint: &str) -> Error {
    Error::new(ErrorKind::Transfer, cause, hint)
}

fn local_failure(verb: &str, path: &Path, cause: impl Display) -> Error {
    let cause = format!(
        "cannot {verb} '{}' on the controller: {cause}",
        path.display()
    );
    failure(cause, "")
}
