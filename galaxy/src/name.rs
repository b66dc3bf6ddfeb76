use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use winvoke_conventions::names;

use crate::error::{Error, Result};

const LONGEST_PART: usize = 100;

/// `namespace.collection`. Each part is safe in a path and in a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    pub(crate) namespace: String,
    pub(crate) collection: String,
}

impl Name {
    pub(crate) fn folder_in(&self, root: &Path) -> PathBuf {
        root.join(&self.namespace).join(&self.collection)
    }
}

fn is_identifier(part: &str) -> bool {
    part.len() <= LONGEST_PART && names::is_identifier(part)
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('.') {
            Some((namespace, collection))
                if is_identifier(namespace) && is_identifier(collection) =>
            {
                Ok(Self {
                    namespace: namespace.into(),
                    collection: collection.into(),
                })
            }
            _ => Err(
                Error::new(format!("Invalid collection name '{text:.200}'")).with_hint(
                    "A name is <namespace>.<collection>, each of letters, digits and underscores.",
                ),
            ),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.namespace, self.collection)
    }
}
