//! `fetch`: brings a file from the host to the controller.

mod layout;

use std::fs;
use std::path::{Path, PathBuf};

use md5::Md5;
use serde_json::{Value, json};
use sha1::{Digest, Sha1};
use winvoke_conventions::paths::expand_home;

use super::result;
use super::win_copy::explain;
use super::win_copy::source::{off_thread, read_chunks};
use crate::{EntryKind, Error, ErrorKind, Options, Query, RemotePath, Session, Task, TaskResult};

const IS_A_FOLDER: &str = "remote file is a directory, fetch cannot work on directories";
const IGNORED: &str = "not transferring, ignored";

pub(super) async fn run(session: &mut Session, task: &Task) -> Result<TaskResult, Error> {
    if task.check_mode {
        let message = "check mode not (yet) supported for this module";
        return Ok(result(json!({"skipped": true, "msg": message})));
    }
    let options = Options::of(task);
    let refusal = match (options.get("src"), options.get("dest")) {
        (Some(Value::String(src)), Some(Value::String(dest))) => {
            return match fetch(session, task, src, dest).await {
                Err(error) if error.kind() == ErrorKind::Transfer => {
                    Ok(TaskResult::failure(explain(&error)))
                }
                other => other,
            };
        }
        (None, _) | (_, None) => "src and dest are required",
        (Some(Value::String(_)), _) => "Invalid type supplied for dest option, it must be a string",
        _ => "Invalid type supplied for source option, it must be a string",
    };
    Ok(TaskResult::failure(refusal))
}

async fn fetch(
    session: &mut Session,
    task: &Task,
    src: &str,
    dest: &str,
) -> Result<TaskResult, Error> {
    let options = Options::of(task);
    let flat = options.flag("flat")?.unwrap_or(false);
    let fail_on_missing = options.flag("fail_on_missing")?.unwrap_or(true);
    // Every download is verified, against the bytes that the host read for it.
    options.flag("validate_checksum")?;

    let (remote, src) = locate(session, task, src).await?;
    let base = local_path(task, dest);
    let local = match (flat, dest.ends_with(std::path::is_separator)) {
        (false, _) => layout::by_host(&base, session.host_name(), &src)?,
        (true, true) => layout::flat(&base, &src)?,
        (true, false) if base.is_dir() => {
            return Ok(TaskResult::failure(
                "dest is an existing directory, use a trailing slash if you want to fetch src into that directory",
            ));
        }
        (true, false) => base,
    };

    let old = fs::metadata(&local).ok().filter(fs::Metadata::is_file);
    let query = match &old {
        // Reading the file tells the host's failures, which are to be ignored, from ours.
        _ if !fail_on_missing => Query::new(remote.clone()).with_checksum(None),
        Some(old) => Query::new(remote.clone()).with_checksum(Some(old.len())),
        None => Query::new(remote.clone()),
    };
    let mut files = session.files(task);
    let entry = match files.inspect(&[query]).await.map(|mut found| found.pop()) {
        Ok(Some(entry)) if entry.kind == EntryKind::File => entry,
        Ok(Some(entry)) if entry.kind == EntryKind::Folder => {
            return Ok(match fail_on_missing {
                true => TaskResult::failure(IS_A_FOLDER),
                false => result(json!({"msg": format!("{IS_A_FOLDER}, {IGNORED}")})),
            });
        }
        Ok(_) => {
            let message = format!("the remote file does not exist, {IGNORED}");
            return Ok(match fail_on_missing {
                true => TaskResult::failure(message),
                false => result(json!({"file": src, "msg": message})),
            });
        }
        Err(error) if error.kind() == ErrorKind::Transfer && !fail_on_missing => {
            return Ok(result(
                json!({"file": src, "msg": format!("{error}, {IGNORED}")}),
            ));
        }
        Err(error) => return Err(error),
    };

    let shown = local.to_string_lossy();
    if let (Some(_), Some(theirs)) = (old, entry.checksum) {
        let (checksum, md5sum) = digests(&local).await?;
        if checksum == theirs {
            return Ok(result(
                json!({"file": src, "dest": shown, "checksum": checksum, "md5sum": md5sum}),
            ));
        }
    }
    let folder = local.parent().unwrap_or(&local);
    if let Err(why) = fs::create_dir_all(folder) {
        let folder = folder.display();
        let message = format!("cannot make the folder '{folder}' on the controller: {why}");
        return Ok(TaskResult::failure(message));
    }
    let fetched = files.download(remote, &local).await?;
    let (checksum, md5sum) = digests(&local).await?;
    Ok(result(json!({
        "changed": true,
        "file": src,
        "dest": shown,
        "checksum": checksum,
        "md5sum": md5sum,
        "remote_checksum": fetched.checksum,
        "remote_md5sum": null,
    })))
}

/// The file on the host, and its name for the result and the layout. Only for `~` does that
/// name hold text from the host.
async fn locate(
    session: &mut Session,
    task: &Task,
    src: &str,
) -> Result<(RemotePath, String), Error> {
    let (mut typed, mut name) = (src.to_owned(), src.to_owned());
    if src.starts_with("~/") || src.starts_with("~\\") {
        let homes = ["%USERPROFILE%", "%HOME%"];
        let found = session.files(task).inspect(&homes.map(Query::new)).await?;
        let mut found = homes.iter().zip(found);
        if let Some((variable, home)) = found.find(|(_, home)| home.kind == EntryKind::Folder) {
            typed.replace_range(..1, variable);
            name.replace_range(..1, &home.path);
        }
    }
    if !name.starts_with('/') {
        name = name.replace('/', "\\");
    }
    Ok((RemotePath::new(typed), name))
}

/// A relative `dest` starts at the end of the search path, which is the playbook's folder.
fn local_path(task: &Task, dest: &str) -> PathBuf {
    let start = task.search_path.last().cloned();
    let start = start.unwrap_or_else(|| std::env::current_dir().unwrap_or_default());
    start.join(expand_home(dest)).components().collect()
}

/// The SHA-1 and the MD5.
async fn digests(path: &Path) -> Result<(String, String), Error> {
    let path = path.to_owned();
    off_thread(move || {
        let (mut sha1, mut md5) = (Sha1::new(), Md5::new());
        read_chunks(&path, |chunk| {
            sha1.update(chunk);
            md5.update(chunk);
        })?;
        Ok((hex::encode(sha1.finalize()), hex::encode(md5.finalize())))
    })
    .await
}
