//! Where the fixtures are, and the tools that `scripts/setup` installs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

/// Most of the tests' processor time goes to .NET's compiler, which optimises code for a long
/// life that these processes do not have. Numbers are hexadecimal.
const FRUGAL_DOTNET: [(&str, &str); 6] = [
    ("DOTNET_TieredPGO", "0"),
    ("DOTNET_TC_CallCountThreshold", "4000"),
    ("DOTNET_MultiCoreJitMinNumCpus", "1000"),
    ("DOTNET_EnableWriteXorExecute", "0"),
    ("DOTNET_gcConcurrent", "0"),
    ("DOTNET_GCgen0size", "2000000"),
];

/// The .NET settings of test hosts. An optimised build, and so every benchmark, has none.
pub(crate) fn dotnet_settings() -> &'static [(&'static str, &'static str)] {
    if cfg!(debug_assertions) {
        &FRUGAL_DOTNET
    } else {
        &[]
    }
}

/// The top of the repository.
pub fn root() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().expect("the package is in a workspace")
}

/// A file or folder under `tests/fixtures`.
pub fn fixture(path: &str) -> PathBuf {
    root().join("tests/fixtures").join(path)
}

/// A path under `.cache`, which need not exist.
pub fn cache(path: &str) -> PathBuf {
    root().join(".cache").join(path)
}

/// An installed program, such as `pwsh` or `ansible-playbook`.
pub fn program(name: &str) -> PathBuf {
    installed(&format!("env/bin/{name}"))
}

/// The folder that holds `ansible_collections`, with Galaxy's own modules.
pub fn collections() -> PathBuf {
    let mut path = installed("env/lib/python3.12/site-packages/ansible_collections");
    path.pop();
    path
}

/// One of ansible-core's integration test targets.
pub fn ansible_target(name: &str) -> PathBuf {
    installed(&format!(
        "sdist/ansible_core-2.21.6/test/integration/targets/{name}"
    ))
}

/// A command that sees the installed tools and collections, and none of the user's settings.
pub fn isolated(program: impl AsRef<OsStr>) -> Command {
    let home = cache("home");
    std::fs::create_dir_all(&home).expect("creating .cache/home");
    let path = [installed("env/bin"), "/usr/bin".into(), "/bin".into()];
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(env::var_os("TMPDIR").map(|temp| ("TMPDIR", temp)))
        .env(
            "PATH",
            env::join_paths(path).expect("a path without colons"),
        )
        .env("HOME", home)
        .env("LANG", "C.UTF-8")
        .env("ANSIBLE_CONFIG", root().join("tests/host/ansible.cfg"))
        .env("ANSIBLE_COLLECTIONS_PATH", collections())
        .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
        .env("POWERSHELL_UPDATECHECK", "Off")
        .envs(dotnet_settings().iter().copied())
        .stdin(Stdio::null());
    command
}

/// Waits for a condition, for up to two minutes.
#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        thread::sleep(Duration::from_millis(20));
    }
}

fn installed(path: &str) -> PathBuf {
    let path = cache(path);
    let shown = path.display();
    assert!(path.exists(), "{shown} is missing: run scripts/setup");
    path
}
