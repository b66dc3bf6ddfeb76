//! Writes a file of the controller. One that exists stays the same file.

use std::fs::{File, FileTimes, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tempfile::{NamedTempFile, TempPath};
use winvoke_conventions::lock;

use crate::worker::aside;

/// Several hosts may fetch to one file, and their bytes must not mix.
static OVERWRITING: Mutex<()> = Mutex::new(());

/// Content on its way to a file. Unless finished, it goes with this value.
pub(super) struct Draft {
    file: Arc<File>,
    target: PathBuf,
    /// For a new file, which the draft becomes. Any other draft is private and has no name.
    name: Option<TempPath>,
}

impl Draft {
    pub(super) fn new(target: &Path) -> io::Result<Self> {
        let target = std::path::absolute(target)?;
        let (file, name) = match target.metadata() {
            // Opening a pipe would wait for ever.
            Ok(old) if !old.is_file() => return Err(io::Error::other("it is not a regular file")),
            Ok(_) => {
                // Before much is fetched in vain.
                OpenOptions::new().read(true).write(true).open(&target)?;
                let file = tempfile::tempfile_in(folder_of(&target));
                (file.or_else(|_| tempfile::tempfile())?, None)
            }
            Err(_) => {
                let mut builder = named(".tmp");
                #[cfg(unix)]
                builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
                let (file, name) = builder.tempfile_in(folder_of(&target))?.into_parts();
                (file, Some(name))
            }
        };
        let file = Arc::new(file);
        Ok(Self { file, target, name })
    }

    pub(super) fn file(&self) -> Arc<File> {
        Arc::clone(&self.file)
    }

    /// If this future is dropped, the write either never starts or is waited for.
    pub(super) async fn finish(self) -> io::Result<()> {
        let pending = Pending(Arc::new(Mutex::new(Some(self))));
        let shared = Arc::clone(&pending.0);
        aside(usize::MAX, move || {
            let mut held = lock(&shared);
            held.take().map_or(Ok(()), Self::write)
        })
        .await
    }

    fn write(self) -> io::Result<()> {
        let _alone = lock(&OVERWRITING);
        match self.name {
            Some(name) if self.target.symlink_metadata().is_err() => Ok(name.persist(self.target)?),
            _ => overwrite(&self.target, &self.file),
        }
    }
}

/// Keeps Ctrl-C from ending the process in the middle of a write.
struct Pending(Arc<Mutex<Option<Draft>>>);

impl Drop for Pending {
    fn drop(&mut self) {
        lock(&self.0).take();
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Makes private files, unless it is told otherwise.
fn named(suffix: &str) -> tempfile::Builder<'static, '_> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".winvoke-").suffix(suffix);
    builder
}

fn overwrite(target: &Path, content: &File) -> io::Result<()> {
    // A link that leads nowhere gets its target.
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(!target.exists());
    let file = options.open(target)?;
    let before = file.metadata()?;
    let old = save(&file, folder_of(target)).or_else(|_| save(&file, &std::env::temp_dir()))?;

    let outcome = replace(&file, content);
    if let Err(cause) = &outcome {
        if let Err(second) = replace(&file, old.as_file()) {
            let (_, kept) = old.keep()?;
            return Err(io::Error::other(format!(
                "{cause}, and the old content cannot be put back ({second}): it is in '{}'",
                kept.display()
            )));
        }
        if let Ok(time) = before.modified() {
            file.set_times(FileTimes::new().set_modified(time)).ok();
        }
    }
    // A write clears the set-user and set-group bits, and only the owner may set them again.
    if file.metadata()?.permissions() != before.permissions() {
        file.set_permissions(before.permissions()).ok();
    }
    outcome
}

fn save(file: &File, folder: &Path) -> io::Result<NamedTempFile> {
    let copy = named(".old").tempfile_in(folder)?;
    copy_range(file, copy.as_file(), 0, file.metadata()?.len())?;
    Ok(copy)
}

fn replace(file: &File, content: &File) -> io::Result<()> {
    let length = content.metadata()?.len();
    let overlap = length.min(file.metadata()?.len());
    file.set_len(overlap)?;
    // The end goes first, so that a full disk shows while the old bytes are still there.
    copy_range(content, file, overlap, length)?;
    copy_range(content, file, 0, overlap)?;
    file.sync_all()
}

fn copy_range(mut from: &File, mut to: &File, start: u64, end: u64) -> io::Result<()> {
    from.seek(SeekFrom::Start(start))?;
    to.seek(SeekFrom::Start(start))?;
    match io::copy(&mut from.take(end - start), &mut to)? == end - start {
        true => Ok(()),
        false => Err(io::Error::other(
            "a file became shorter while it was being read",
        )),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    #[test]
    fn a_write_that_fails_is_undone() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("target");
        fs::write(&target, "old and long").unwrap();
        let written = || target.metadata().unwrap().modified().unwrap();
        let before = written();
        // It cannot be read, which shows only after the target has been shortened.
        let mut content = File::create(folder.path().join("content")).unwrap();
        content.write_all(b"new").unwrap();

        overwrite(&target, &content).unwrap_err();
        assert_eq!(fs::read(&target).unwrap(), b"old and long");
        assert_eq!(written(), before);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
