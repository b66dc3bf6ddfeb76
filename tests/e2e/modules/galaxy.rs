//! Every PowerShell module in the `ansible` package finds what it needs in our utils.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use winvoke_executor::{Library, Manifest, SearchPaths, SourceFile, SourceKind};
use winvoke_tests::{Call, Run, TestHost, tools};

const MODULES: usize = 191;
const COLLECTIONS: usize = 6;

/// The start of each finding that is expected, with its cause.
const EXCEPTIONS: &[(&str, &str)] = &[
    (
        "_ADObject: Ansible.Basic.AnsibleModule DefaultCredentialSet",
        ADDED,
    ),
    (
        "_ADObject: Ansible.Basic.AnsibleModule ServerCredentials",
        ADDED,
    ),
    ("user: Ansible.Basic.AnsibleModule ServerCredentials", ADDED),
    ("_ADObject: Ansible.Basic.AnsibleModule Option", NULL),
    ("win_route: Ansible.Basic.AnsibleModule metric", NULL),
    (
        "win_acl: Exit-Json obj message",
        "Ansible's has no -message either, and ignores it",
    ),
    (
        "win_stat: Fail-Json obj message",
        "it does not import Legacy, and never reaches the call",
    ),
];
const ADDED: &str = "microsoft.ad adds the property with Add-Member";
const NULL: &str = "Ansible's type lacks it too, so it reads as $null";

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

fn galaxy_paths() -> SearchPaths {
    let mut paths = SearchPaths::default();
    paths.collections = vec![tools::collections()];
    paths
}

/// The manifest of each `.ps1` module, by the name of its file.
fn manifests() -> BTreeMap<String, Arc<Manifest>> {
    let library = Library::new(galaxy_paths());
    let mut manifests = BTreeMap::new();
    for namespace in entries(&tools::collections().join("ansible_collections")) {
        for collection in entries(&namespace) {
            let files = entries(&collection.join("plugins/modules"));
            for file in files
                .iter()
                .filter(|file| file.extension().is_some_and(|it| it == "ps1"))
            {
                let name = [&namespace, &collection, file]
                    .map(|path| stem(path))
                    .join(".");
                let manifest = library.manifest(&name);
                manifests.insert(
                    name.clone(),
                    manifest.unwrap_or_else(|error| panic!("{name}: {error}")),
                );
            }
        }
    }
    manifests
}

#[test]
fn every_manifest_builds() {
    let manifests = manifests();
    let collections: BTreeSet<_> = (manifests
        .keys()
        .map(|name| name.rsplit_once('.').unwrap().0))
    .collect();
    assert_eq!((manifests.len(), collections.len()), (MODULES, COLLECTIONS));

    for (name, manifest) in &manifests {
        let module = manifest.files().last().unwrap();
        // Only ours can wait for a job and collect its coverage.
        let built_in = name == "ansible.windows.async_status";
        assert_eq!(module.path().is_none(), built_in, "is {name} built in?");
    }
    let mut notes = manifests.values().flat_map(|manifest| manifest.warnings());
    assert_eq!(notes.find(|note| note.contains("action plugin")), None);
}

/// What one script expects of the utils, in the forms that `ScriptNames.cs` describes.
#[derive(Deserialize)]
struct Names {
    members: Vec<String>,
    functions: Vec<String>,
}

fn galaxy_scripts(manifest: &Manifest) -> impl Iterator<Item = &Path> {
    let scripts = manifest
        .files()
        .filter(|file| file.kind() != SourceKind::CSharpUtil);
    scripts.filter_map(SourceFile::path)
}

fn collect_names(scripts: &BTreeSet<&Path>, scratch: &Path) -> BTreeMap<PathBuf, Names> {
    let list = scratch.join("scripts.txt");
    let lines: Vec<_> = scripts.iter().map(|path| path.to_str().unwrap()).collect();
    fs::write(&list, lines.join("\n")).unwrap();
    let mut pwsh = tools::isolated(tools::program("pwsh"));
    pwsh.args(["-NoProfile", "-File"])
        .arg(tools::fixture("galaxy/collect_names.ps1"))
        .arg(list)
        .arg(tools::collections().join("ansible/module_utils/powershell"));
    serde_json::from_str(&pwsh.run().expect_code(0).stdout).unwrap()
}

/// Whether a chain starts from a type in C# that the module or its scripts compile as they run.
fn is_defined_inline(chain: &str, manifest: &Manifest) -> bool {
    let full_name = chain.split([' ', '+']).next().unwrap().to_lowercase();
    let (namespace, name) = full_name.rsplit_once('.').unwrap();
    let mut scripts = manifest
        .files()
        .filter(|file| file.path().is_some() && file.kind() != SourceKind::CSharpUtil);
    scripts.any(|file| {
        let text = file.text().to_lowercase();
        let words: Vec<_> = (text.split(|it: char| !it.is_alphanumeric() && !"._".contains(it)))
            .filter(|word| !word.is_empty())
            .collect();
        let declares = |keyword, name| words.windows(2).any(|pair| pair == [keyword, name]);
        declares("namespace", namespace)
            && ["class", "enum", "struct", "interface"]
                .into_iter()
                .any(|kind| declares(kind, name))
    })
}

/// The modules that use one set of utils.
#[derive(Default)]
struct Group {
    scripts: Vec<String>,
    /// Each name, with the files that use it.
    members: BTreeMap<String, BTreeSet<String>>,
    functions: BTreeMap<String, BTreeSet<String>>,
}

/// Groups the modules by the directives that would load their utils.
fn groups(scratch: &Path) -> BTreeMap<String, Group> {
    let manifests = manifests();
    assert_eq!(manifests.len(), MODULES);
    let scripts = manifests.values().flat_map(|it| galaxy_scripts(it));
    let names = collect_names(&scripts.collect(), scratch);

    let mut groups = BTreeMap::<String, Group>::new();
    for manifest in manifests.values() {
        let of_kind = |kind| -> BTreeSet<_> {
            (manifest.files().filter(|file| file.kind() == kind))
                .map(SourceFile::name)
                .collect()
        };
        let scripts = of_kind(SourceKind::PowerShellUtil);
        let directives: Vec<_> = (of_kind(SourceKind::CSharpUtil).iter())
            .map(|name| format!("#AnsibleRequires -CSharpUtil {name}"))
            .chain(
                scripts
                    .iter()
                    .map(|name| format!("#AnsibleRequires -PowerShell {name}")),
            )
            .collect();
        let group = groups.entry(directives.join("\n")).or_default();
        group.scripts = scripts.into_iter().map(str::to_owned).collect();
        for script in galaxy_scripts(manifest) {
            let members = names[script].members.iter();
            for chain in members.filter(|chain| !is_defined_inline(chain, manifest)) {
                group
                    .members
                    .entry(chain.clone())
                    .or_default()
                    .insert(stem(script).to_owned());
            }
            for call in &names[script].functions {
                group
                    .functions
                    .entry(call.clone())
                    .or_default()
                    .insert(stem(script).to_owned());
            }
        }
    }
    groups
}

#[tokio::test]
#[ignore = "needs Wine: scripts/test-wine"]
async fn every_util_loads_and_has_all_that_modules_name() {
    let scratch = tempfile::tempdir().unwrap();
    let mut groups = groups(scratch.path());
    groups.remove("");
    let body = fs::read_to_string(tools::fixture("galaxy/check_names.ps1")).unwrap();
    let host = TestHost::start_wine();
    let mut paths = galaxy_paths();
    paths.modules = vec![scratch.path().to_owned()];
    let mut session = host.session_with(paths);

    let mut findings = BTreeSet::new();
    for (index, (directives, group)) in groups.iter().enumerate() {
        let module = format!("utils_{index}");
        fs::write(
            scratch.path().join(format!("{module}.ps1")),
            format!("{directives}\n{body}"),
        )
        .unwrap();
        // Made-up names prove that the check can fail.
        let decoys = [
            "Ansible.Basic.AnsibleModule Create Decoy",
            "Exit-Json Decoy",
        ];
        let with_decoy = |names: &BTreeMap<String, _>, decoy| -> Vec<String> {
            names.keys().cloned().chain([String::from(decoy)]).collect()
        };
        let args = json!({
            "members": with_decoy(&group.members, decoys[0]),
            "functions": with_decoy(&group.functions, decoys[1]),
        });
        let result = session.run(&Call::new(&module, args).task()).await.unwrap();
        let result = json!(result.values());
        if result["failed"] == true {
            findings.insert(format!("cannot load: {}\n{directives}", result["msg"]));
            continue;
        }
        for script in &group.scripts {
            assert!(
                result["imported"]
                    .as_array()
                    .unwrap()
                    .contains(&json!(script)),
                "{script}: {result}"
            );
        }
        let mut missing: BTreeSet<String> =
            serde_json::from_value(result["missing"].clone()).unwrap();
        assert!(
            decoys.iter().all(|decoy| missing.remove(*decoy)),
            "{result}"
        );
        for name in missing {
            let users = group.members.get(&name).or(group.functions.get(&name));
            findings.extend(users.unwrap().iter().map(|file| format!("{file}: {name}")));
        }
    }
    session.close().await;

    let members: BTreeSet<_> = groups.values().flat_map(|it| it.members.keys()).collect();
    let calls: BTreeSet<_> = groups.values().flat_map(|it| it.functions.keys()).collect();
    println!(
        "{} sets of utils, {} member chains, {} calls",
        groups.len(),
        members.len(),
        calls.len()
    );
    assert!(members.len() > 100 && calls.len() > 100);
    for (start, cause) in EXCEPTIONS {
        let before = findings.len();
        findings.retain(|finding| !finding.starts_with(start));
        assert!(findings.len() < before, "no longer so: {start}: {cause}");
    }
    assert!(findings.is_empty(), "{findings:#?}");
}
