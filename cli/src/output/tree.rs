//! `--tree`: one file of JSON for each host.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result};

pub(super) struct ResultTree(PathBuf);

impl ResultTree {
    pub(super) fn create(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder).map_err(|error| cannot_write(&folder, &error))?;
        Ok(Self(folder))
    }

    pub(super) fn save(&self, host: &str, text: &str) -> Result<()> {
        let path = self.0.join(host);
        let write = || {
            if Path::new(host).file_name() != Some(host.as_ref()) {
                return Err(io::Error::other("the host's name is not a file name"));
            }
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            file.write_all(text.as_bytes())?;
            Ok(file.persist(&path).map(drop)?)
        };
        write().map_err(|error| cannot_write(&path, &error))
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::error(format!("Cannot write {}: {error}", path.display()))
        .hint("--tree needs a folder in which it can create a file named after each host.")
}
