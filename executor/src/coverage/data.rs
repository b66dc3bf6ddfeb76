//! The file that holds one host's line hits. Users keep these, so every version stays readable.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;
use winvoke_conventions::text::{self, ReadError};

use crate::{Error, ErrorKind};

const VERSION: u64 = 1;
/// Every module of ansible.windows and community.windows together takes about 3 MB.
const SIZE_LIMIT: usize = 256 * 1024 * 1024;

/// The line hits of one host in one run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CoverageData {
    /// The host's name in the inventory.
    pub host: String,
    /// The modules and PowerShell utils that were measured.
    pub files: Vec<CoveredFile>,
}

/// The line hits of a module or a PowerShell util.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CoveredFile {
    /// The file on the controller; `None` if it is built in.
    pub path: Option<PathBuf>,
    /// The full name, without an extension.
    pub name: String,
    /// The source as it ran. Its lines end in LF, CRLF or CR.
    pub text: String,
    /// Every line that can be hit, counted from 1, and how often it was.
    pub lines: BTreeMap<u32, u64>,
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

#[derive(Deserialize)]
struct Stored {
    host: String,
    files: Vec<StoredFile>,
}

#[derive(Deserialize)]
struct StoredFile {
    path: Option<PathBuf>,
    name: String,
    text: String,
    lines: Vec<(u32, u64)>,
}

impl CoverageData {
    /// How the name of every such file ends.
    pub const SUFFIX: &str = ".winvoke-coverage.json";

    /// Reads a file that this or an earlier winvoke wrote.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let decoded = text::read(path, SIZE_LIMIT as u64).map_err(|error| match error {
            ReadError::TooLarge(_) => too_large(path),
            _ => refusal(
                format!("cannot read {}: {error}", path.display()),
                "check the path and its permissions",
            ),
        })?;
        let damaged = |cause: &dyn Display| {
            refusal(
                format!(
                    "{} is damaged, or is not winvoke's coverage data: {cause}",
                    path.display()
                ),
                "remove it, and collect again with --coverage",
            )
        };
        let text = decoded.intact().map_err(|error| damaged(&error))?;
        let Header { version } = serde_json::from_str(&text).map_err(|error| damaged(&error))?;
        if version > VERSION {
            return Err(refusal(
                format!(
                    "{} has coverage format version {version}, and this winvoke reads up to version {VERSION}",
                    path.display()
                ),
                "read it with a newer winvoke",
            ));
        }
        if version == 0 {
            return Err(damaged(&"there is no version 0"));
        }
        let Stored { host, files } =
            serde_json::from_str(&text).map_err(|error| damaged(&error))?;
        let files = files
            .into_iter()
            .map(StoredFile::check)
            .collect::<Result<_, _>>()
            .map_err(|cause| damaged(&cause))?;
        Ok(Self { host, files })
    }

    /// Writes a new file in the existing `folder`, whole or not at all, and returns its path.
    pub fn save_in(&self, folder: &Path) -> Result<PathBuf, Error> {
        let files: Vec<_> = self
            .files
            .iter()
            .map(|file| {
                json!({
                    "path": file.path.as_deref().map(Path::to_string_lossy),
                    "name": file.name,
                    "text": file.text,
                    "lines": Vec::from_iter(&file.lines),
                })
            })
            .collect();
        let text = json!({"version": VERSION, "host": self.host, "files": files}).to_string();
        if text.len() >= SIZE_LIMIT {
            return Err(too_large(Path::new("the coverage data")));
        }
        write_new(folder, &file_stem(&self.host), &text).map_err(|error| {
            refusal(
                format!(
                    "cannot write coverage data in {}: {error}",
                    folder.display()
                ),
                "check the folder's permissions and free space",
            )
        })
    }
}

impl StoredFile {
    fn check(self) -> Result<CoveredFile, String> {
        let last = line_count(&self.text);
        let mut lines = BTreeMap::new();
        for (line, hits) in self.lines {
            if !(1..=last).contains(&(line as usize)) {
                return Err(format!("{:?} has no line {line}", self.name));
            }
            if lines.insert(line, hits).is_some() {
                return Err(format!("line {line} of {:?} is listed twice", self.name));
            }
        }
        Ok(CoveredFile {
            path: self.path,
            name: self.name,
            text: self.text,
            lines,
        })
    }
}

/// As PowerShell counts them: a lone CR ends a line too.
pub(super) fn line_count(text: &str) -> usize {
    text.lines()
        .map(|line| line.split_terminator('\r').count().max(1))
        .sum()
}

/// A host's name may hold anything, so only a harmless part of it reaches the file system.
fn file_stem(host: &str) -> String {
    let harmless = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let name = host.chars().map(|c| if harmless(c) { c } else { '_' });
    format!("host-{}-", String::from_iter(name.take(64)))
}

fn write_new(folder: &Path, stem: &str, text: &str) -> std::io::Result<PathBuf> {
    // Not `tempfile_in`, whose files only their owner can read.
    let mut file = tempfile::Builder::new()
        .prefix(stem)
        .rand_bytes(12)
        .suffix(".partial")
        .make_in(folder, |path| File::create_new(path))?;
    writeln!(file, "{text}")?;
    file.as_file().sync_all()?;
    let path = file.path().with_extension(&CoverageData::SUFFIX[1..]);
    file.persist(&path)?;
    Ok(path)
}

fn too_large(path: &Path) -> Error {
    refusal(
        format!("{} is larger than {} MiB", path.display(), SIZE_LIMIT >> 20),
        "collect fewer files at once, with --coverage-filter",
    )
}

fn refusal(cause: String, hint: &str) -> Error {
    Error::new(ErrorKind::Coverage, cause, hint)
}
