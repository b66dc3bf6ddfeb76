//! The `diff` of one file.

use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

use super::source::{CopySource, unreadable};
use crate::{EntryKind, Error, Files, RemoteEntry, RemotePath};

/// Ansible's default for `max_diff_size`.
const LARGEST: u64 = 104_448;

pub(super) async fn between(
    files: &mut Files<'_>,
    old: &RemoteEntry,
    new: &CopySource,
    new_header: &str,
) -> Result<Value, Error> {
    let mut diff = Map::new();
    if old.kind != EntryKind::File {
        diff.insert("before".into(), json!(""));
    } else if old.size > LARGEST {
        diff.insert("dst_larger".into(), json!(LARGEST));
    } else {
        // It is private, and a download leaves it so.
        let copy = NamedTempFile::new().map_err(|why| unreadable(&std::env::temp_dir(), &why))?;
        let copy = copy.into_temp_path();
        files
            .download(RemotePath::literal(&old.path), &copy)
            .await?;
        let before = CopySource::open(&copy, None)?;
        describe(&mut diff, ["dst", "before"], &before, &old.path)?;
    }
    describe(&mut diff, ["src", "after"], new, new_header)?;
    Ok(diff.into())
}

fn describe(
    diff: &mut Map<String, Value>,
    [end, side]: [&str; 2],
    source: &CopySource,
    header: &str,
) -> Result<(), Error> {
    if source.size > LARGEST {
        diff.insert(format!("{end}_larger"), json!(LARGEST));
        return Ok(());
    }
    let mut bytes = Vec::new();
    source.read(|chunk| bytes.extend_from_slice(chunk))?;
    if bytes.contains(&0) {
        diff.insert(format!("{end}_binary"), json!(1));
    } else {
        diff.insert(format!("{side}_header"), json!(header));
        diff.insert(side.into(), json!(String::from_utf8_lossy(&bytes)));
    }
    Ok(())
}
