//! Tests of paths on the controller.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use winvoke_yaml::Vault;

use crate::call::PluginCall;
use crate::{Error, Result, Value};

pub(super) fn check(
    input: &Value,
    call: &mut PluginCall<'_>,
    test: fn(&Path) -> bool,
) -> Result<bool> {
    call.need([])?;
    Ok(test(Path::new(input.need_str()?)))
}

/// The device, and the file on it.
#[cfg(unix)]
fn identity(path: impl AsRef<Path>) -> io::Result<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).map(|found| (found.dev(), found.ino()))
}

/// The drive, and the file on it. Hard links count as different files.
#[cfg(not(unix))]
fn identity(
    path: impl AsRef<Path>,
) -> io::Result<(Option<std::path::PathBuf>, std::path::PathBuf)> {
    let real = fs::canonicalize(path)?;
    Ok((real.ancestors().last().map(Into::into), real))
}

fn unreadable(error: io::Error) -> Error {
    Error::new(format!("cannot read the file: {error}"))
}

/// Its parent is on another device, or is itself.
pub(super) fn is_mount(path: &Path) -> bool {
    match (identity(path), identity(path.join(".."))) {
        (Ok(own), Ok(parent)) => !path.is_symlink() && (own.0 != parent.0 || own == parent),
        _ => false,
    }
}

pub(super) fn same_file(input: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    let [other] = call.need(["f2"])?;
    let identity = |path: &Value| identity(path.need_str()?).map_err(unreadable);
    Ok(identity(input)? == identity(&other)?)
}

pub(super) fn vaulted_file(input: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    call.need([])?;
    let path = input.need_str()?;
    // Opening a pipe could wait for ever.
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err(Error::new("the path is not a file"));
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    read.map_err(unreadable)?;
    Ok(Vault::is_encrypted(&start))
}
