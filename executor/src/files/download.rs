//! Fetches a file. The host announces its size and checksum first, so bytes that change on the
//! way, or on the host's disk, cannot go unnoticed.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;
use sha1::{Digest, Sha1};

use super::local::Draft;
use super::transfer::Transfer;
use super::{Downloaded, RemoteEntry, RemotePath, failure, local_failure};
use crate::Error;
use crate::worker::aside;

pub(super) async fn run(
    transfer: &mut Transfer<'_>,
    remote: &RemotePath,
    local: &Path,
) -> Result<Downloaded, Error> {
    let unwritable = |error: io::Error| local_failure("write", local, error);
    // Only this future owns the draft, so it goes the moment that the future is dropped.
    let draft = Draft::new(local).map_err(unwritable)?;

    let first = json!([{"path": remote, "offset": 0, "length": transfer.chunk()}]);
    let answer = transfer.call("announce", first).await?;
    let announced: RemoteEntry = answer.items(1)?.remove(0);
    let (mut bytes, mut received, mut hash) = (answer.bytes, 0, Sha1::new());
    loop {
        // The file may have grown since.
        let left = announced.size - received;
        bytes.truncate(left.try_into().unwrap_or(usize::MAX));
        received += bytes.len() as u64;
        let length = (announced.size - received).min(transfer.chunk() as u64);
        let more = length > 0 && !bytes.is_empty();
        transfer.report("fetching", remote.name(), received, announced.size);

        let file = draft.file();
        let writing = aside(bytes.len(), move || {
            hash.update(&bytes);
            (&*file).write_all(&bytes).map(|()| hash)
        });
        if !more {
            hash = writing.await.map_err(unwritable)?;
            break;
        }
        let next = json!([{"path": remote, "offset": received, "length": length}]);
        let (written, answer) = tokio::join!(writing, transfer.call("read", next));
        (hash, bytes) = (written.map_err(unwritable)?, answer?.bytes);
    }

    let checksum = hex::encode(hash.finalize());
    if received != announced.size || Some(&checksum) != announced.checksum.as_ref() {
        return Err(failure(
            format!("'{}' changed while it was being read", announced.path),
            "fetch it again when nothing is rewriting it",
        ));
    }
    draft.finish().await.map_err(unwritable)?;
    Ok(Downloaded {
        path: announced.path,
        size: received,
        checksum,
    })
}
