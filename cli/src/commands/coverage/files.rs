//! Finds data files, and puts reports in place.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;
use walkdir::WalkDir;
use winvoke_executor::CoverageData;

use crate::failure::{Failure, Result};
use crate::output::Console;

const COLLECT: &str = "Collect data with `winvoke run --coverage FOLDER ...`, \
                       then run `winvoke coverage FOLDER`.";

/// The data files that `given` names or holds, each once however often it is named.
pub(super) fn find_data(given: &[PathBuf], console: &mut Console) -> Result<BTreeSet<PathBuf>> {
    let mut found = BTreeSet::new();
    let mut empty = Vec::new();
    for place in given {
        let files = data_in(place).map_err(|error| {
            let cause = format!("Cannot read {}: {error}", place.display());
            Failure::error(cause).hint(COLLECT)
        })?;
        if files.is_empty() {
            empty.push(place.display().to_string());
        }
        found.extend(files);
    }
    let (places, suffix) = (empty.join(", "), CoverageData::SUFFIX);
    let cause = format!("No coverage data (*{suffix}) in {places}");
    if found.is_empty() {
        return Err(Failure::error(cause).hint(COLLECT));
    }
    if !empty.is_empty() {
        console.warn(&cause);
    }
    Ok(found)
}

fn data_in(place: &Path) -> io::Result<Vec<PathBuf>> {
    let place = fs::canonicalize(place)?;
    if place.is_file() {
        return Ok(vec![place]);
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(place) {
        let path = entry?.into_path();
        if is_data(&path) && path.is_file() {
            files.push(fs::canonicalize(path)?);
        }
    }
    Ok(files)
}

fn is_data(path: &Path) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    name.ends_with(CoverageData::SUFFIX)
}

/// Reports in temporary files. None replaces its predecessor until all are written.
#[derive(Default)]
pub(super) struct Outputs(Vec<(PathBuf, NamedTempFile)>);

impl Outputs {
    pub(super) fn prepare(
        &mut self,
        path: &Path,
        content: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> Result<()> {
        let write = || {
            let target = resolve(path)?;
            if self.0.iter().any(|(other, _)| *other == target) {
                return Err(io::Error::other("it is named for two reports"));
            }
            // Not `tempfile_in`, whose files only their owner can read.
            let mut file = tempfile::Builder::new()
                .make_in(target.parent().unwrap_or(&target), |path| {
                    File::create_new(path)
                })?;
            file.write_all(&content()?)?;
            file.as_file().sync_all()?;
            Ok((target, file))
        };
        let output = write().map_err(|error| cannot_write(path, error))?;
        self.0.push(output);
        Ok(())
    }

    pub(super) fn commit(self) -> Result<()> {
        self.0.into_iter().try_for_each(|(path, file)| {
            let placed = file.persist(&path).map(drop);
            placed.map_err(|error| cannot_write(&path, error.error))
        })
    }
}

/// The regular file that writing to `path` should replace, in a folder that exists.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let refuse = |cause| Err(io::Error::other(cause));
    // As in `--lcov data/*`, where the flag takes the first data file.
    if is_data(path) {
        return refuse("that is the name of collected data");
    }
    if path.is_file() {
        return fs::canonicalize(path);
    }
    if path == "-" || path.exists() || path.to_string_lossy().ends_with(path::is_separator) {
        return refuse("it is not a regular file");
    }
    let path = path::absolute(path)?;
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return refuse("it is not a file's name");
    };
    fs::create_dir_all(folder)?;
    Ok(fs::canonicalize(folder)?.join(name))
}

fn cannot_write(path: &Path, cause: impl Display) -> Failure {
    let cause = format!("Cannot write {}: {cause}", path.display());
    Failure::error(cause)
        .hint("Give each report a file name of its own, in a folder that you can write to.")
}
