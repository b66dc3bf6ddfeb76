//! What a collection says of itself, in MANIFEST.json or galaxy.yml.

use std::path::Path;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::name::Name;
use crate::version::{self, Range, Version};

pub(crate) const MANIFEST: &str = "MANIFEST.json";
pub(crate) const FILES: &str = "FILES.json";
pub(crate) const GALAXY_YML: &str = "galaxy.yml";

pub(crate) type Dependencies = Vec<(Name, Range)>;

#[derive(Clone)]
pub(crate) struct Metadata {
    pub(crate) name: Name,
    pub(crate) version: Option<Version>,
    pub(crate) dependencies: Dependencies,
}

impl Metadata {
    /// Reads galaxy.yml's keys, which MANIFEST.json has under `collection_info`.
    pub(crate) fn new(info: &Value) -> Result<Self> {
        let part = |key| {
            info[key]
                .as_str()
                .ok_or_else(|| Error::new(format!("it has no '{key}'")))
        };
        Ok(Self {
            name: format!("{}.{}", part("namespace")?, part("name")?).parse()?,
            version: version_in(info)?,
            dependencies: dependencies(&info["dependencies"])?,
        })
    }

    /// `namespace.collection:version`
    pub(crate) fn label(&self) -> String {
        format!("{}:{}", self.name, version::shown(self.version.as_ref()))
    }
}

pub(crate) fn version_in(info: &Value) -> Result<Option<Version>> {
    match &info["version"] {
        Value::Null => Ok(None),
        Value::String(text) if text.is_empty() || text == "*" => Ok(None),
        Value::String(text) => version::parse(text).map(Some),
        _ => Err(Error::new("the version must be text such as 1.2.3")),
    }
}

pub(crate) fn dependencies(listed: &Value) -> Result<Dependencies> {
    let Some(entries) = listed.as_object() else {
        let is_empty = listed.is_null() || listed.as_array().is_some_and(Vec::is_empty);
        return is_empty
            .then(Vec::new)
            .ok_or_else(|| Error::new("the dependencies must map names to ranges"));
    };
    let each = entries.iter().map(|(name, range)| {
        let name = name.parse().map_err(|_: Error| {
            Error::new("a dependency is not a collection's name")
                .with_hint("Files and repositories cannot be dependencies. List them in requirements.yml instead.")
        })?;
        let range = match range {
            Value::Null => Range::any(),
            Value::String(text) => Range::parse(text)?,
            other => Range::parse(&other.to_string())?,
        };
        Ok((name, range))
    });
    each.collect()
}

/// The keys of a folder's MANIFEST.json, or else of its galaxy.yml.
pub(crate) fn info_in(folder: &Path) -> Result<Option<Value>> {
    let (manifest, galaxy_yml) = (folder.join(MANIFEST), folder.join(GALAXY_YML));
    if manifest.is_file() {
        let manifest = parse_json(
            winvoke_yaml::read_text(&manifest)?.as_bytes(),
            &manifest.to_string_lossy(),
        )?;
        Ok(Some(manifest["collection_info"].clone()))
    } else if galaxy_yml.is_file() {
        Ok(Some(winvoke_yaml::load_file(&galaxy_yml)?.to_json()?))
    } else {
        Ok(None)
    }
}

pub(crate) fn parse_json(bytes: &[u8], name: &str) -> Result<Value> {
    serde_json::from_slice(bytes)
        .map_err(|error| Error::new(format!("{name} is not JSON: {error}")))
}
