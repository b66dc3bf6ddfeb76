//! A module that Ansible has chosen, with the utils that it has found for it.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Manifest, SourceFile, SourceKind};

/// What replaces a [`Library`](super::Library)'s search for one task.
#[derive(Debug)]
pub struct SuppliedCall {
    /// From [`Manifest::supplied`].
    pub manifest: Arc<Manifest>,
    /// The arguments whose names start with `_ansible_`.
    pub internal_args: Map<String, Value>,
}

/// The utils that came with a module.
#[derive(Default)]
pub struct SuppliedUtils {
    /// Those of the project and its collections.
    pub own: Vec<SourceFile>,
    /// Those of ansible-core. Ours take their place, where we have them.
    pub core: Vec<SourceFile>,
}

impl SuppliedUtils {
    pub(super) fn named(files: &[SourceFile], kind: SourceKind, name: &str) -> Option<SourceFile> {
        let is_it =
            |file: &&SourceFile| file.kind() == kind && file.name().eq_ignore_ascii_case(name);
        files.iter().find(is_it).cloned()
    }
}
