//! Undoes what an upload left on the host when it was cut off: drafts, and a half-written file.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;

use super::source::UploadBatch;
use super::transfer::Transfer;
use crate::Task;
use crate::supervisor::Supervisor;

const DISCARD_LIMIT: Duration = Duration::from_secs(30);
/// Ending the worker sooner could leave a large file half restored.
const RESTORE_LIMIT: Duration = Duration::from_secs(600);

/// The pieces of an upload that may have left something which no worker's end removes.
pub(crate) struct UnfinishedUpload {
    task: Task,
    pieces: Vec<Value>,
    /// The host may have begun to overwrite a file.
    overwrites: bool,
}

impl UnfinishedUpload {
    /// While the host has not answered.
    pub(super) fn during(task: &Task, batch: &UploadBatch) -> Option<Self> {
        let files = batch.pieces.iter().filter(|one| one["draft"].is_string());
        Self::of(task, files, !batch.completes.is_empty())
    }

    /// Once it has. A refusal may have come before the host took over an earlier worker's draft.
    pub(super) fn after(task: &Task, batch: &UploadBatch, refused: bool) -> Option<Self> {
        let draft = match refused {
            true => (batch.pieces.first()).filter(|one| one["offset"].as_u64() > Some(0)),
            false => batch.unfinished.as_ref(),
        };
        Self::of(task, draft.into_iter(), false)
    }

    fn of<'a>(
        task: &Task,
        pieces: impl Iterator<Item = &'a Value>,
        overwrites: bool,
    ) -> Option<Self> {
        let pieces: Vec<_> = pieces
            .map(|piece| json!({"path": piece["path"], "draft": piece["draft"]}))
            .collect();
        (!pieces.is_empty()).then(|| Self {
            task: task.clone(),
            pieces,
            overwrites,
        })
    }
}

/// As far as the host can be reached. Returns a warning if a file may have stayed half-written.
pub(crate) async fn undo(
    supervisor: &mut Supervisor,
    unfinished: &mut Option<UnfinishedUpload>,
) -> Option<String> {
    // It stays noted until the end, as this future too may be dropped.
    let upload = unfinished.as_ref()?;
    let (task, pieces) = (upload.task.clone(), json!(upload.pieces));
    let overwrites = upload.overwrites;
    let limit = match overwrites {
        true => RESTORE_LIMIT,
        false => DISCARD_LIMIT,
    };
    let mut transfer = Transfer::new(supervisor, unfinished, &task);
    let outcome = timeout(limit, transfer.call("undo", pieces)).await;
    transfer.finish().await;
    *unfinished = None;
    let cause = match outcome {
        Ok(Ok(_)) => return None,
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("the host did not answer within {} s", limit.as_secs()),
    };
    overwrites.then(|| {
        format!(
            "a file may be half-written, with its old content in a file .winvoke-*.old \
                 beside it or in the temporary folder: {cause}"
        )
    })
}
