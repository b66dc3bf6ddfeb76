//! Finds the installed Ansible, and the collections that came with it, without starting Python.

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use winvoke_conventions::{names, paths};

/// `ansible`.
pub static PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(|| on_path("ansible"));

/// The one that Ansible runs under, or else any.
pub static PYTHON: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let own = PROGRAM.as_deref().and_then(interpreter_of);
    own.or_else(|| on_path("python3"))
});

/// The folders on Python's path that hold collections or Ansible itself, in Python's order.
pub static SITE_PACKAGES: LazyLock<Vec<PathBuf>> = LazyLock::new(site_packages);

/// Whether it may have this module. Only its own, and those that it redirects to a collection,
/// can be known without asking it.
pub(crate) fn may_have_module(action: &str) -> bool {
    let short = names::core(action);
    let is_windows = names::short(short).starts_with("win_");
    let packages = SITE_PACKAGES.iter().map(|folder| folder.join("ansible"));
    let packages = Vec::from_iter(packages.filter(|package| package.join("modules").is_dir()));
    let is_in = |package: &PathBuf| {
        package.join(format!("modules/{short}.py")).is_file()
            || redirected(package).is_some_and(|names| names.contains(&format!("\n    {short}:\n")))
    };
    PROGRAM.is_some()
        && !is_windows
        && (short.contains('.') || packages.is_empty() || packages.iter().any(is_in))
}

/// Whether its package was found, and so also the collections beside it.
pub fn is_located() -> bool {
    SITE_PACKAGES
        .iter()
        .any(|folder| folder.join("ansible/plugins").is_dir())
}

/// Whether ansible-core or Jinja may have a filter, test or lookup of this short name.
pub fn may_have_plugin(kind: &str, name: &str) -> bool {
    let homes = Vec::from_iter(
        SITE_PACKAGES
            .iter()
            .filter(|folder| folder.join("ansible/plugins").is_dir()),
    );
    let mentions = |file: PathBuf, text: String| {
        std::fs::read_to_string(file).is_ok_and(|it| it.contains(&text))
    };
    let has = |home: &&PathBuf| {
        ["py", "yml"].iter().any(|end| {
            home.join(format!("ansible/plugins/{kind}/{name}.{end}"))
                .is_file()
        }) || mentions(
            home.join("ansible/config/ansible_builtin_runtime.yml"),
            format!("\n    {name}:\n"),
        ) || kind != "lookup"
            && (!home.join("jinja2").is_dir()
                || mentions(
                    home.join(format!("jinja2/{kind}s.py")),
                    format!("\"{name}\":"),
                ))
    };
    homes.is_empty() || homes.iter().any(has)
}

/// The programs of this name on the PATH, and then the one beside [`PROGRAM`].
pub fn programs(name: &str) -> impl Iterator<Item = PathBuf> {
    let beside = PROGRAM
        .as_ref()
        .and_then(|program| program.canonicalize().ok());
    let folders = listed_in("PATH")
        .into_iter()
        .chain(beside.and_then(|it| Some(it.parent()?.to_owned())));
    folders
        .map(move |folder| folder.join(name))
        .filter(|program| program.is_file())
}

/// The part of the routing table that lists modules. Parsing all of it would slow every start.
fn redirected(package: &Path) -> Option<String> {
    let table = std::fs::read_to_string(package.join("config/ansible_builtin_runtime.yml")).ok()?;
    let (_, rest) = table.split_once("\n  modules:")?;
    Some(rest.split("\n  module_utils:").next()?.to_owned())
}

fn site_packages() -> Vec<PathBuf> {
    let mut folders = listed_in("PYTHONPATH");
    // pipx and uv link to a script in an environment of its own.
    let ansible = PROGRAM.as_ref().and_then(|path| path.canonicalize().ok());
    let interpreter = ansible.as_deref().and_then(interpreter_of);
    let prefixes: Vec<&Path> = ansible
        .iter()
        .chain(&interpreter)
        .filter_map(|program| program.parent()?.parent())
        .collect();

    let user_base = std::env::var_os("PYTHONUSERBASE")
        .map_or_else(|| paths::expand_home("~/.local"), Into::into);
    let mut installations: Vec<PathBuf> = Vec::new();
    for prefix in &prefixes {
        // Debian's Python also looks in /usr/local, and does so first.
        installations.extend([prefix.join("local"), prefix.to_path_buf()]);
    }
    // A virtual environment's own packages win over the user's.
    let is_virtual = prefixes
        .iter()
        .any(|prefix| prefix.join("pyvenv.cfg").is_file());
    installations.insert(if is_virtual { installations.len() } else { 0 }, user_base);

    folders.extend(installations.iter().flat_map(|prefix| site_folders(prefix)));
    let mut found = Vec::new();
    for folder in folders {
        let holds = |package: &str| folder.join(package).is_dir();
        if (holds("ansible_collections") || holds("ansible/plugins")) && !found.contains(&folder) {
            found.push(folder);
        }
    }
    found
}

fn listed_in(variable: &str) -> Vec<PathBuf> {
    let list = std::env::var_os(variable).unwrap_or_default();
    std::env::split_paths(&list)
        .filter(|folder| folder != Path::new(""))
        .collect()
}

fn on_path(name: &str) -> Option<PathBuf> {
    let mut candidates = listed_in("PATH")
        .into_iter()
        .map(|folder| folder.join(name));
    candidates.find(|program| program.is_file())
}

/// Where its path is long, pip names it on the second line. A shim, as pyenv has, names none.
fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let lines = io::BufReader::new(std::fs::File::open(script).ok()?.take(8192)).lines();
    let start = Vec::from_iter(lines.take(2).map_while(Result::ok)).join(" ");
    let words = start.strip_prefix("#!")?.split_whitespace();
    words
        .map(|word| PathBuf::from(word.trim_matches(['"', '\''])))
        .find(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("python") && path.is_file()
        })
}

/// The package folders under an installation prefix, newest Python first.
fn site_folders(prefix: &Path) -> Vec<PathBuf> {
    let python = |(name, path): (String, PathBuf)| {
        let version = name.strip_prefix("python")?.split('.');
        let version: Vec<u32> = version.map_while(|part| part.parse().ok()).collect();
        Some((version, path))
    };
    let mut pythons = Vec::from_iter(paths::children(&prefix.join("lib")).filter_map(python));
    pythons.sort();
    let newest_first = pythons.into_iter().rev();
    newest_first
        .flat_map(|(_, lib)| [lib.join("site-packages"), lib.join("dist-packages")])
        .collect()
}
