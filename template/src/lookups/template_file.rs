//! What a template file is rendered with.

use std::fs::Metadata;
use std::path::PathBuf;
use std::time::SystemTime;

use indexmap::IndexMap;
use winvoke_conventions::paths::normalise;

use super::search::FileSearch;
use crate::{Error, Result, Scope, Value, python};

/// A template file that was found, and what it needs to be rendered.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TemplateFile {
    pub path: PathBuf,
    /// `ansible_managed` and the `template_*` variables, for [`Scope::with`].
    pub variables: IndexMap<String, Value>,
    /// For [`FileOptions::search_path`](crate::FileOptions).
    pub search_path: Vec<PathBuf>,
}

impl TemplateFile {
    /// Finds a task's `src` as the `template` action does. `destination` is its `dest`.
    pub fn find(name: &str, destination: Option<&str>, scope: &Scope) -> Result<Self> {
        let search = FileSearch::new(scope);
        let path = search.need("templates", name)?;
        let unreadable = |error| Error::new(format!("cannot read '{}': {error}", path.display()));
        let metadata = path.metadata().map_err(unreadable)?;
        #[cfg(unix)]
        let host = nix::unistd::gethostname().unwrap_or_default();
        #[cfg(not(unix))]
        let host = std::env::var_os("COMPUTERNAME").unwrap_or_default();
        let variables = [
            ("template_host", Value::from(&*host.to_string_lossy())),
            ("template_path", name.into()),
            (
                "template_mtime",
                local(metadata.modified().map_err(unreadable)?),
            ),
            ("template_uid", owner(&metadata)),
            ("template_run_date", local(SystemTime::now())),
            ("template_destpath", destination.into()),
            (
                "template_fullpath",
                Value::from(&*normalise(&path).to_string_lossy()),
            ),
        ];
        let mut variables = IndexMap::from(variables.map(|(name, value)| (name.to_owned(), value)));
        if scope.0.get("ansible_managed").is_none() {
            variables.insert("ansible_managed".into(), "Ansible managed".into());
        }
        let own_folder = path.parent().map(PathBuf::from);
        let roots = search
            .folders
            .into_iter()
            .chain([search.base])
            .chain(own_folder);
        Ok(Self {
            search_path: roots
                .flat_map(|root| [root.join("templates"), root])
                .collect(),
            path,
            variables,
        })
    }
}

#[cfg(unix)]
fn owner(metadata: &Metadata) -> Value {
    let id = std::os::unix::fs::MetadataExt::uid(metadata);
    match nix::unistd::User::from_uid(id.into()) {
        Ok(Some(user)) => user.name.into(),
        _ => Value::Int(id.into()),
    }
}

#[cfg(not(unix))]
fn owner(_: &Metadata) -> Value {
    Value::None
}

fn local(time: SystemTime) -> Value {
    jiff::ZonedDateTime::try_from(time).map_or(Value::None, |time| {
        python::timestamp(&time.strftime("%Y-%m-%dT%H:%M:%S.%6f").to_string())
    })
}
