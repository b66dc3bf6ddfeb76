//! winvoke's plugin, installed for one test.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::{Run, tools, winvoke};

/// A folder with the connection plugins in it.
pub struct Plugin(TempDir);

impl Plugin {
    /// As `winvoke plugin install` does.
    pub fn install() -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        winvoke(["plugin", "install"])
            .arg(folder.path())
            .run()
            .expect_code(0);
        Self(folder)
    }

    /// For `ANSIBLE_CONNECTION_PLUGINS`.
    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// One of the installed Python programs, whose Ansible finds the plugin.
    pub fn command(&self, program: &str) -> Command {
        let mut command = tools::isolated(tools::program(program));
        command
            .env("PYTHONWARNINGS", "ignore")
            .env("ANSIBLE_CONNECTION_PLUGINS", self.folder());
        command
    }

    /// The id and command line of each live process that a [`command`](Self::command) has led to.
    pub fn processes(&self) -> Vec<(i32, String)> {
        processes_with(self.folder())
    }
}

/// The id and command line of each live process whose environment names `folder`.
pub fn processes_with(folder: &Path) -> Vec<(i32, String)> {
    let text =
        |file: PathBuf| Some(String::from_utf8_lossy(&fs::read(file).ok()?).replace('\0', " "));
    let described = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        text(entry.path().join("environ")).filter(|it| it.contains(&*folder.to_string_lossy()))?;
        Some((id, text(entry.path().join("cmdline"))?))
    };
    fs::read_dir("/proc")
        .expect("the list of processes")
        .flatten()
        .filter_map(described)
        .collect()
}
