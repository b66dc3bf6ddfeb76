//! winvoke inside Ansible, and Ansible under `winvoke play`.

mod choice;
mod handover;
mod launchers;
mod lifetime;
mod tasks;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use winvoke_tests::{Finished, winvoke};

/// A folder of files that a test writes.
struct Project(TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        files
            .iter()
            .for_each(|(name, text)| project.write(name, text));
        project
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.file(name).parent().unwrap()).unwrap();
        fs::write(self.file(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap_or_default()
    }

    /// winvoke in this folder, with its default engine.
    fn winvoke(&self, arguments: &[&str]) -> Command {
        let mut command = winvoke(arguments);
        command
            .env_remove("WINVOKE_ENGINE")
            .env("PYTHONWARNINGS", "ignore")
            .current_dir(self.path());
        command
    }
}

/// A play for all hosts, without facts. `tasks` is a YAML list on one line, less its brackets.
fn play_of(tasks: &str) -> String {
    format!("- hosts: all\n  gather_facts: false\n  tasks: [{tasks}]\n")
}

#[track_caller]
fn expect_words(run: &Finished, words: &[&str]) {
    for word in words {
        assert!(
            run.stdout.contains(word) || run.stderr.contains(word),
            "no `{word}` in {run}"
        );
    }
}
