//! What the user asks for: a name, an archive, a folder or a repository.

use std::path::{Path, PathBuf};

use reqwest::Url;
use winvoke_conventions::paths::expand_home;

use crate::error::{Error, Result};
use crate::git::Repository;
use crate::name::Name;
use crate::server::web_url;
use crate::version::Range;

/// One argument, or one entry of a requirements file.
pub struct Requirement {
    pub(crate) source: CollectionSource,
    pub(crate) range: Range,
}

pub(crate) enum CollectionSource {
    /// With the name or URL of the only server to ask.
    Galaxy(Name, Option<String>),
    File(PathBuf),
    Url(Url),
    /// A collection, or a folder of them.
    Folder(PathBuf),
    Git(Repository),
}

impl Requirement {
    /// Reads a command-line argument, such as `ansible.windows:>=3.0.0`.
    pub fn parse(text: &str) -> Result<Self> {
        Self::new(text, None, None, None)
    }

    pub(crate) fn new(
        text: &str,
        kind: Option<&str>,
        version: Option<&str>,
        server: Option<&str>,
    ) -> Result<Self> {
        let text = text.trim();
        let mut range = version;
        let source = match kind.map_or_else(|| guess_kind(text), Ok)? {
            "galaxy" => {
                let (name, attached) = split_range(text);
                if !attached.is_empty() && version.is_some() {
                    return Err(Error::new("the version is given twice")
                        .with_hint("Remove it from `name`, or remove `version`."));
                }
                range = version.or(Some(attached));
                CollectionSource::Galaxy(name.parse()?, server.map(Into::into))
            }
            "file" | "url" if text.starts_with("file://") => {
                let path = Url::parse(text)
                    .ok()
                    .and_then(|url| url.to_file_path().ok());
                CollectionSource::File(
                    path.ok_or_else(|| Error::new(format!("'{text}' names no file")))?,
                )
            }
            "file" => CollectionSource::File(expand_home(text)),
            "url" => CollectionSource::Url(web_url(text)?),
            "dir" | "subdirs" => CollectionSource::Folder(expand_home(text)),
            "git" => CollectionSource::Git(Repository::parse(text, range.take())?),
            other => {
                return Err(
                    Error::new(format!("'{other}' is not a type of requirement"))
                        .with_hint("Use galaxy, file, url, dir, subdirs or git."),
                );
            }
        };
        let range = Range::parse(range.unwrap_or_default())?;
        Ok(Self { source, range })
    }
}

fn split_range(text: &str) -> (&str, &str) {
    let end = text.find([':', '<', '>', '=', '!']).unwrap_or(text.len());
    let (name, range) = text.split_at(end);
    (name.trim_end(), range.strip_prefix(':').unwrap_or(range))
}

fn guess_kind(text: &str) -> Result<&'static str> {
    let path = expand_home(text);
    if text.starts_with("git+") || text.starts_with("git@") {
        Ok("git")
    } else if text.contains("://") {
        Ok("url")
    } else if path.is_file() {
        Ok("file")
    } else if split_range(text).0.parse::<Name>().is_ok() {
        Ok("galaxy")
    } else if Path::is_dir(&path) {
        Ok("dir")
    } else {
        Err(Error::new(format!("'{text}' is not a collection's name, and no such file or folder exists"))
            .with_hint("Give <namespace>.<collection>, an archive, a folder, a URL or git+URL. Paths start from the current folder."))
    }
}
