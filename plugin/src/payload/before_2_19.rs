//! ansible-core 2.16 to 2.18 send a script, four null bytes, and one flat object.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use winvoke_executor::SourceKind;

use super::{JobRequest, ModuleCode, Payload, PayloadFile, Work, runas};

/// The keys that hold Ansible's wrappers, and what a module's own text tells us too.
const NOT_NEEDED: [&str; 12] = [
    "async_jid",
    "async_startup_timeout",
    "async_watchdog",
    "async_wrapper",
    "become_wrapper",
    "csharp_utils_module",
    "exec_wrapper",
    "min_os_version",
    "min_ps_version",
    "module_powershell_wrapper",
    "module_script_wrapper",
    "module_wrapper",
];

#[derive(Deserialize)]
struct FlatManifest {
    actions: Vec<String>,
    module_entry: String,
    module_args: Map<String, Value>,
    powershell_modules: BTreeMap<String, String>,
    csharp_utils: BTreeMap<String, String>,
    environment: Map<String, Value>,
    encoded_output: bool,
    become_user: Option<String>,
    become_password: Option<String>,
    become_flags: Option<String>,
    async_timeout_sec: Option<u64>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

pub(super) fn read(manifest: &[u8]) -> Option<Payload> {
    let given: FlatManifest = serde_json::from_slice(manifest).ok()?;
    if given.encoded_output
        || given
            .others
            .keys()
            .any(|key| !NOT_NEEDED.contains(&key.as_str()))
    {
        return None;
    }
    let actions = Vec::from_iter(given.actions.iter().map(String::as_str));
    let (run_as, actions) = match &actions[..] {
        ["become_wrapper", rest @ ..] => (
            Some(runas(
                given.become_user,
                given.become_password,
                given.become_flags,
            )?),
            rest,
        ),
        all => (None, all),
    };
    let (job, actions) = match actions {
        ["async_wrapper", "async_watchdog", rest @ ..] => {
            let folder = given
                .environment
                .get("ANSIBLE_ASYNC_DIR")?
                .as_str()?
                .to_owned();
            (
                Some(JobRequest {
                    seconds: given.async_timeout_sec?,
                    folder,
                }),
                rest,
            )
        }
        all => (None, all),
    };
    let file = |kind| {
        move |(name, base64)| PayloadFile {
            name,
            kind,
            path: None,
            base64,
        }
    };
    let work = match actions {
        ["module_script_wrapper"] if job.is_none() => Work::Script(given.module_entry),
        ["module_powershell_wrapper"] => {
            let name = given
                .module_args
                .get("_ansible_module_name")?
                .as_str()?
                .to_owned();
            let scripts = given
                .powershell_modules
                .into_iter()
                .map(file(SourceKind::PowerShellUtil));
            let csharp = given
                .csharp_utils
                .into_iter()
                .map(file(SourceKind::CSharpUtil));
            Work::Module {
                code: ModuleCode {
                    module: file(SourceKind::Module)((name, given.module_entry)),
                    utils: scripts.chain(csharp).collect(),
                },
                args: given.module_args,
            }
        }
        _ => return None,
    };
    Some(Payload {
        work,
        environment: given.environment,
        run_as,
        job,
        interpreter: None,
        is_before_2_19: true,
    })
}
