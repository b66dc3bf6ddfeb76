//! What a transfer is asked, and what it answers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A path on the host: a part that the user typed, and then names that are taken literally.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct RemotePath {
    start: String,
    expand: bool,
    names: Vec<String>,
}

impl RemotePath {
    /// A path in which the host expands `%VAR%`, once.
    pub fn new(typed: impl Into<String>) -> Self {
        Self {
            start: typed.into(),
            expand: true,
            names: Vec::new(),
        }
    }

    /// A path in which nothing is expanded, such as [`RemoteEntry::path`].
    pub fn literal(path: impl Into<String>) -> Self {
        Self {
            expand: false,
            ..Self::new(path)
        }
    }

    /// Appends a relative path whose names are separated by `/`. Nothing in it is expanded, and a
    /// name that the host would not store as it stands is an error.
    #[must_use]
    pub fn join(&self, relative: &str) -> Self {
        let names = relative.split('/').filter(|name| !name.is_empty());
        let mut joined = self.clone();
        joined.names.extend(names.map(str::to_owned));
        joined
    }

    /// Its last name, for showing progress.
    pub(super) fn name(&self) -> &str {
        let last = self.names.last().unwrap_or(&self.start);
        last.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

impl From<&str> for RemotePath {
    fn from(typed: &str) -> Self {
        Self::new(typed)
    }
}

/// A question for [`Files::inspect`](super::Files::inspect).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Query {
    /// What to look at. Links are followed.
    pub path: RemotePath,
    /// Whether to compute a file's SHA-1.
    pub checksum: bool,
    /// Compute it only if the file has this size.
    pub only_if_size: Option<u64>,
}

impl Query {
    /// Asks for the kind and size only.
    pub fn new(path: impl Into<RemotePath>) -> Self {
        Self {
            path: path.into(),
            checksum: false,
            only_if_size: None,
        }
    }

    /// Also asks for the SHA-1 of a file, if it has this size or none is given.
    #[must_use]
    pub fn with_checksum(self, only_if_size: Option<u64>) -> Self {
        Self {
            checksum: true,
            only_if_size,
            ..self
        }
    }
}

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EntryKind {
    /// Nothing.
    Missing,
    /// A file.
    File,
    /// A folder.
    Folder,
}

/// The answer to a [`Query`]. Its text comes from the host.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct RemoteEntry {
    /// The path, with variables expanded and names joined.
    pub path: String,
    /// What is there.
    pub kind: EntryKind,
    /// A file's size in bytes; otherwise 0.
    pub size: u64,
    /// The SHA-1 in lower-case hex, if it was asked for.
    pub checksum: Option<String>,
}

/// What an [`Upload`] puts on the host.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// A folder, with any parents that are missing.
    Folder,
    /// This file of the controller.
    File(PathBuf),
    /// These bytes.
    Bytes(Vec<u8>),
    /// This file of the host itself, with its time of last write and its Windows attributes.
    HostFile(RemotePath),
}

/// Bytes may be secret, so they are left out.
impl std::fmt::Debug for Content {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Folder => formatter.write_str("Folder"),
            Self::File(path) => formatter.debug_tuple("File").field(path).finish(),
            Self::Bytes(bytes) => write!(formatter, "Bytes({} of them)", bytes.len()),
            Self::HostFile(path) => formatter.debug_tuple("HostFile").field(path).finish(),
        }
    }
}

/// One item for [`Files::upload`](super::Files::upload).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Upload {
    /// Where it goes. A file's folder must exist, or be an earlier item.
    pub dest: RemotePath,
    /// What goes there.
    pub content: Content,
    /// Keep a file that is replaced, as `NAME.PID.yyyyMMdd-HHmmss.bak`.
    pub backup: bool,
    /// Give a copy of a [`Content::File`] that file's time of last write, and not the present.
    pub keep_time: bool,
}

impl Upload {
    /// An item without a backup.
    pub fn new(dest: impl Into<RemotePath>, content: Content) -> Self {
        Self {
            dest: dest.into(),
            content,
            backup: false,
            keep_time: false,
        }
    }
}

/// What became of an [`Upload`].
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Uploaded {
    /// The path, with variables expanded and names joined.
    pub path: String,
    /// A file's size in bytes; otherwise 0.
    pub size: u64,
    /// A file's SHA-1 in lower-case hex, unless it came from the host itself.
    pub checksum: Option<String>,
    /// Where the old file is, if one was kept.
    pub backup: Option<String>,
}

/// What [`Files::download`](super::Files::download) fetched.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Downloaded {
    /// The path on the host, with variables expanded. Never use it as a path on the controller.
    pub path: String,
    /// The size in bytes.
    pub size: u64,
    /// The SHA-1 in lower-case hex, on which host and controller agreed.
    pub checksum: String,
}
