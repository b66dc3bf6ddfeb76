//! From the code in a payload to a manifest, once for each module.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use winvoke_conventions::{lock, names, pattern};
use winvoke_executor::{
    Error, Library, Manifest, SearchPaths, SourceFile, SourceKind, SuppliedUtils,
};

use crate::payload::{ModuleCode, PayloadFile};
use crate::protocol::PluginRequest;

/// Such a module calls into Ansible's own wrappers.
static NEEDS_WRAPPER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)^#AnsibleRequires\s+-Wrapper"));

#[derive(Default)]
pub(crate) struct Manifests(Mutex<HashMap<ModuleCode, Result<Arc<Manifest>, Error>>>);

impl Manifests {
    pub(crate) fn get(
        &self,
        code: ModuleCode,
        request: &PluginRequest,
    ) -> Result<Arc<Manifest>, Error> {
        let mut known = lock(&self.0);
        known
            .entry(code)
            .or_insert_with_key(|code| build(code, request).map(Arc::new))
            .clone()
    }
}

fn build(code: &ModuleCode, request: &PluginRequest) -> Result<Manifest, Error> {
    let given = &code.module;
    let module = match given.path {
        Some(_) => source(given, &given.name)?,
        None => locate(given, request)?,
    };
    let mut utils = SuppliedUtils::default();
    for util in &code.utils {
        let folder = if util.kind == SourceKind::CSharpUtil {
            "csharp"
        } else {
            "powershell"
        };
        let in_core = PathBuf::from("module_utils")
            .join(folder)
            .join(file_name(&util.name, util.kind));
        let original = std::fs::read(request.installation.package.join(in_core));
        let list = match original.ok() == Some(bytes(util)?) {
            true => &mut utils.core,
            false => &mut utils.own,
        };
        list.push(source(util, &full_name(&util.name, module.name()))?);
    }
    if (utils.own.iter().chain([&module])).any(|file| NEEDS_WRAPPER.is_match(file.text())) {
        return Err(Error::module("it needs Ansible's own wrappers", ""));
    }
    let name = module
        .name()
        .strip_prefix("ansible_collections.")
        .unwrap_or(module.name());
    Manifest::supplied(name.replacen(".plugins.modules.", ".", 1), module, &utils)
}

/// Before 2.19 a module comes without its full name. It gets that of the file with the same text.
fn locate(given: &PayloadFile, request: &PluginRequest) -> Result<SourceFile, Error> {
    let mut paths = SearchPaths::default();
    paths
        .collections
        .clone_from(&request.installation.collections);
    let (library, short) = (Library::new(paths), names::short(&given.name));
    let own = source(given, &format!("ansible.legacy.{short}"))?;
    let same = |name: String| {
        let manifest = library.manifest(&name).ok()?;
        manifest
            .files()
            .last()
            .filter(|file| file.text() == own.text())
            .cloned()
    };
    let listed = request
        .collections
        .iter()
        .map(|collection| format!("{collection}.{short}"));
    // An action that asks for `stat` gets `win_stat`.
    let mut candidates = listed.chain([given.name.clone(), format!("win_{short}")]);
    Ok(candidates.find_map(same).unwrap_or(own))
}

/// Before 2.19 a util keeps the name that imports it, such as `..module_utils.Process`.
fn full_name(util: &str, module: &str) -> String {
    match (util.strip_prefix('.'), module.split_once(".plugins.")) {
        (Some(rest), Some((collection, _))) => {
            format!(
                "{collection}.plugins.module_utils.{}",
                rest.trim_start_matches(".module_utils.")
            )
        }
        _ => util.to_owned(),
    }
}

fn source(file: &PayloadFile, name: &str) -> Result<SourceFile, Error> {
    let path = (file.path.clone()).unwrap_or_else(|| file_name(names::short(name), file.kind));
    SourceFile::from_bytes(name, file.kind, path, &bytes(file)?)
}

fn bytes(file: &PayloadFile) -> Result<Vec<u8>, Error> {
    (BASE64_STANDARD.decode(&file.base64))
        .map_err(|error| Error::module(format!("{}: {error}", file.name), ""))
}

fn file_name(name: &str, kind: SourceKind) -> PathBuf {
    format!("{name}.{}", kind.extension()).into()
}
