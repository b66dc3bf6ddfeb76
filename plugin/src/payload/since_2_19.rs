//! ansible-core 2.19 and later send a bootstrap, four null bytes, and scripts with a list of actions.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use winvoke_executor::SourceKind;

use super::{JobRequest, ModuleCode, Payload, PayloadFile, Work, runas};
use crate::command_line::Chore;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bootstrap {
    name: String,
    #[serde(rename = "script")]
    _script: IgnoredAny,
    params: BootstrapParams,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BootstrapParams {
    #[serde(rename = "PwshPath")]
    interpreter: Option<String>,
    // A module's own text and arguments tell us these.
    #[serde(rename = "MinOSVersion")]
    _windows: IgnoredAny,
    #[serde(rename = "MinPSVersion")]
    _powershell: IgnoredAny,
    #[serde(rename = "TempPath")]
    _temp: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ActionManifest {
    scripts: BTreeMap<String, ScriptEntry>,
    actions: Vec<ActionEntry>,
    /// It matters only under application control, where no worker starts.
    #[serde(rename = "signed_hashlist")]
    _signed: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScriptEntry {
    path: PathBuf,
    script: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ActionEntry {
    name: String,
    params: Map<String, Value>,
    secure_params: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all_fields = "PascalCase")]
enum ManifestAction {
    #[serde(rename = "become_wrapper.ps1")]
    Become {
        become_user: Option<String>,
        become_password: Option<String>,
        logon_type: Option<String>,
        logon_flags: Option<String>,
    },
    #[serde(rename = "async_wrapper.ps1")]
    Async {
        async_dir: String,
        #[serde(rename = "AsyncJid")]
        _id: IgnoredAny,
        #[serde(rename = "StartupTimeout")]
        _startup: IgnoredAny,
    },
    #[serde(rename = "async_watchdog.ps1")]
    Watchdog { timeout: u64 },
    #[serde(rename = "module_wrapper.ps1")]
    Run {
        script: String,
        environment: Map<String, Value>,
        #[serde(default)]
        for_module: bool,
        #[serde(default)]
        variables: Vec<VariableEntry>,
        #[serde(default, rename = "CSharpModules")]
        _csharp: IgnoredAny,
        #[serde(default, rename = "PowerShellModules")]
        _powershell: IgnoredAny,
    },
    #[serde(rename = "powershell_mkdtemp.ps1")]
    MakeFolder { directory: String, name: String },
    #[serde(rename = "powershell_expand_user.ps1")]
    ExpandHome { path: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct VariableEntry {
    name: String,
    value: Map<String, Value>,
}

pub(super) fn read(bootstrap: &[u8], manifest: &[u8]) -> Option<Payload> {
    let bootstrap: Bootstrap = serde_json::from_slice(bootstrap).ok()?;
    let ActionManifest {
        mut scripts,
        actions,
        ..
    } = serde_json::from_slice(manifest).ok()?;
    if bootstrap.name != "exec_wrapper" {
        return None;
    }
    let (mut run_as, mut job_folder, mut job, mut variables_set) = (None, None, None, Map::new());
    let mut actions = actions.into_iter().map(ActionEntry::typed);
    let work = loop {
        match actions.next()?? {
            ManifestAction::Become {
                become_user,
                become_password,
                logon_type,
                logon_flags,
            } => {
                let flags = [("logon_type", logon_type), ("logon_flags", logon_flags)];
                let flags =
                    flags.map(|(name, value)| value.map(|it| format!("{name}={}", as_flag(&it))));
                let flags = Vec::from_iter(flags.into_iter().flatten()).join(" ");
                run_as = Some(runas(become_user, become_password, Some(flags))?);
            }
            ManifestAction::Async { async_dir, .. } => job_folder = Some(async_dir),
            ManifestAction::Watchdog { timeout } => {
                job = Some(JobRequest {
                    seconds: timeout,
                    folder: job_folder.take()?,
                })
            }
            ManifestAction::MakeFolder { directory, name } => {
                break Work::Chore(Chore::MakeFolder {
                    parent: directory,
                    name,
                });
            }
            ManifestAction::ExpandHome { path } => break Work::Chore(Chore::ExpandHome { path }),
            ManifestAction::Run {
                script,
                environment,
                for_module,
                variables,
                ..
            } => {
                variables_set = environment;
                let entry = scripts.remove(&script)?;
                if !for_module && variables.is_empty() && job.is_none() {
                    break Work::Script(entry.script);
                }
                let [VariableEntry { name, value: args }] = <[_; 1]>::try_from(variables).ok()?;
                if !for_module || name != "complex_args" {
                    return None;
                }
                let module = file(script.strip_suffix(".ps1")?, SourceKind::Module, entry);
                let utils = scripts.into_iter().filter_map(util).collect();
                break Work::Module {
                    code: ModuleCode { module, utils },
                    args,
                };
            }
        }
    };
    (actions.next().is_none() && job_folder.is_none()).then_some(Payload {
        work,
        environment: variables_set,
        run_as,
        job,
        interpreter: bootstrap.params.interpreter,
        is_before_2_19: false,
    })
}

impl ActionEntry {
    fn typed(mut self) -> Option<ManifestAction> {
        self.params.append(&mut self.secure_params);
        serde_json::from_value(Value::from_iter([(self.name, Value::Object(self.params))])).ok()
    }
}

fn util((name, entry): (String, ScriptEntry)) -> Option<PayloadFile> {
    match name.rsplit_once('.')? {
        (name, "psm1") => Some(file(name, SourceKind::PowerShellUtil, entry)),
        (name, "cs") => Some(file(name, SourceKind::CSharpUtil, entry)),
        _ => None,
    }
}

fn file(name: &str, kind: SourceKind, entry: ScriptEntry) -> PayloadFile {
    PayloadFile {
        name: name.to_owned(),
        kind,
        path: Some(entry.path),
        base64: entry.script,
    }
}

/// From the names of .NET, such as `WithProfile, NetCredentialsOnly`, to those of `become_flags`.
fn as_flag(value: &str) -> String {
    let words = [
        ("NetworkCleartext", "network_cleartext"),
        ("NewCredentials", "new_credentials"),
        ("WithProfile", "with_profile"),
        ("NetCredentialsOnly", "netcredentials_only"),
        (" ", ""),
    ];
    let replaced = words.iter().fold(value.to_owned(), |text, (theirs, ours)| {
        text.replace(theirs, ours)
    });
    replaced.to_lowercase()
}
