//! A module's or a util's text.

use std::fmt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use winvoke_conventions::text::{self, ReadError};

use super::comments;
use crate::Error;

/// The largest of Galaxy's modules is under 100 KB.
const SIZE_LIMIT: u64 = 16 * text::MIB;

/// The role of a [`SourceFile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[non_exhaustive]
pub enum SourceKind {
    /// The module itself.
    #[serde(rename = "module")]
    Module,
    /// A PowerShell util.
    #[serde(rename = "powershell_util")]
    PowerShellUtil,
    /// A C# util.
    #[serde(rename = "csharp_util")]
    CSharpUtil,
}

impl SourceKind {
    /// That of its files.
    #[doc(hidden)]
    pub fn extension(self) -> &'static str {
        match self {
            Self::Module => "ps1",
            Self::PowerShellUtil => "psm1",
            Self::CSharpUtil => "cs",
        }
    }
}

impl fmt::Display for SourceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Module => "module",
            Self::PowerShellUtil => "PowerShell util",
            Self::CSharpUtil => "C# util",
        })
    }
}

/// A module or a util, as it is shipped.
#[derive(Clone, Debug)]
pub struct SourceFile {
    name: String,
    kind: SourceKind,
    path: Option<PathBuf>,
    text: String,
    /// Where each file of a built-in C# util ends in `text`.
    part_ends: Vec<usize>,
    sha256: String,
}

impl SourceFile {
    pub(super) fn built_in(name: &str, kind: SourceKind, parts: &[&str]) -> Self {
        let text = parts.concat();
        let part_ends = parts
            .iter()
            .scan(0, |end, part| {
                *end += part.len();
                Some(*end)
            })
            .collect();
        Self {
            name: name.to_owned(),
            kind,
            path: None,
            sha256: sha256(&text),
            text,
            part_ends,
        }
    }

    pub(super) fn read(name: &str, kind: SourceKind, path: PathBuf) -> Result<Self, Error> {
        Self::decoded(name, kind, text::read(&path, SIZE_LIMIT), path)
    }

    /// The file at `path`, whose bytes somebody else has read.
    #[doc(hidden)]
    pub fn from_bytes(
        name: &str,
        kind: SourceKind,
        path: PathBuf,
        bytes: &[u8],
    ) -> Result<Self, Error> {
        Self::decoded(name, kind, Ok(text::decode(bytes)), path)
    }

    fn decoded(
        name: &str,
        kind: SourceKind,
        read: Result<text::DecodedText, ReadError>,
        path: PathBuf,
    ) -> Result<Self, Error> {
        let text = read.and_then(|decoded| {
            let harmless = match decoded.has_replacements {
                true => comments::ranges(&decoded.text, &path),
                false => Vec::new(),
            };
            decoded.intact_except(|offset| {
                let next = harmless.partition_point(|range| range.end <= offset);
                harmless
                    .get(next)
                    .is_some_and(|range| range.start <= offset)
            })
        });
        let text = text.map_err(|error| {
            let hint = match error {
                ReadError::Io(_) => "check its name and permissions",
                ReadError::TooLarge(_) => "move its data into a file that is copied to the host",
                ReadError::Damaged { .. } => {
                    "save it as UTF-8, or as UTF-16 with a byte order mark"
                }
            };
            Error::module(format!("cannot read {}: {error}", path.display()), hint)
        })?;
        Ok(Self {
            path: Some(path),
            ..Self::built_in(name, kind, &[&text])
        })
    }

    pub(crate) fn as_util(&self) -> Self {
        Self {
            kind: SourceKind::PowerShellUtil,
            ..self.clone()
        }
    }

    /// The full name, without an extension.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether this is the module or a util.
    pub fn kind(&self) -> SourceKind {
        self.kind
    }

    /// The file on the controller; `None` if it is built in.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The SHA-256 of [`text`](Self::text), in hexadecimal.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// The source, without a byte order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &str> {
        let starts = std::iter::once(0).chain(self.part_ends.iter().copied());
        starts
            .zip(&self.part_ends)
            .map(|(start, &end)| &self.text[start..end])
    }

    /// The name that PowerShell shows in errors and stack traces.
    pub(crate) fn script_name(&self) -> String {
        format!("{}.{}", self.name, self.kind.extension())
    }

    /// What a message calls this file.
    pub(crate) fn origin(&self) -> String {
        self.path
            .as_ref()
            .map_or_else(|| self.script_name(), |path| path.display().to_string())
    }
}

pub(super) fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
