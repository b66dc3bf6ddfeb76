//! The two engines, given the same arguments.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tempfile::NamedTempFile;
use winvoke_tests::{Plugin, Run, tools, winvoke};

const PING_MODULE: &str = "ansible.windows.win_ping";
pub(crate) const PING: &str = "ansible.windows.win_ping:";
/// It changes an object of the whole process.
pub(crate) const UNSAFE_SCRIPT: &str =
    "ansible.windows.win_powershell: {script: '$PSStyle.OutputRendering = \"Ansi\"'}";
/// It also has PowerShell compile C#, which no other process can do for it.
pub(crate) const ADD_TYPE_SCRIPT: &str =
    "ansible.windows.win_powershell: {script: 'Add-Type \"public class Mine { }\"'}";
const DEADLINE: Duration = Duration::from_secs(1200);

thread_local! {
    static PLUGIN: Plugin = Plugin::install();
}

#[derive(Clone, Copy)]
pub(crate) enum Engine {
    Ansible,
    /// Ansible with winvoke's plugin.
    WithPlugin,
    Winvoke,
}

impl Engine {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ansible => "Ansible",
            Self::WithPlugin => "plugin",
            Self::Winvoke => "winvoke",
        }
    }

    fn command(self, program: &str, subcommand: &str, inventory: &Path) -> Command {
        let mut command = match self {
            Self::Ansible => tools::isolated(tools::program(program)),
            Self::WithPlugin => PLUGIN.with(|plugin| plugin.command(program)),
            Self::Winvoke => winvoke([subcommand]),
        };
        // Pipelining is Ansible's best setting for SSH; its other connections always use it.
        command
            .env("ANSIBLE_PIPELINING", "1")
            .env("PYTHONWARNINGS", "ignore")
            .env("KRB5_CONFIG", inventory.with_file_name("krb5.conf"))
            .args(["--forks", "10", "-i"])
            .arg(inventory);
        command
    }

    pub(crate) fn ping(self, inventory: &Path) {
        let mut command = self.command("ansible", "run", inventory);
        let finished = command
            .args(["all", "-m", PING_MODULE])
            .run()
            .expect_code(0);
        assert!(finished.stdout.contains("pong"), "{finished}");
    }

    /// Returns the lines of the recap. `run` is a variable that keeps runs on one host apart.
    pub(crate) fn play(self, inventory: &Path, playbook: &Path, run: &str) -> Vec<String> {
        let mut command = self.command("ansible-playbook", "play", inventory);
        let running = command.arg(playbook).arg(format!("-erun={run}")).start();
        let finished = running.wait_at_most(DEADLINE).expect_code(0);
        let lines = finished.stdout.lines();
        let recap = lines.filter(|line| line.contains(" unreachable="));
        recap.map(str::to_owned).collect()
    }
}

/// A playbook that repeats one task.
pub(crate) struct Repeated {
    file: NamedTempFile,
    count: usize,
}

impl Repeated {
    pub(crate) fn new(task: &str, count: usize) -> Self {
        let file = NamedTempFile::with_suffix(".yml").expect("a temporary file");
        let tasks = format!("    - {task}\n").repeat(count);
        let text = format!("- hosts: all\n  gather_facts: false\n  tasks:\n{tasks}");
        fs::write(&file, text).expect("writing the playbook");
        Self { file, count }
    }

    pub(crate) fn run(&self, engine: Engine, inventory: &Path, hosts: usize) {
        let recap = engine.play(inventory, self.file.path(), engine.name());
        let all_ok = format!(" ok={} ", self.count);
        let done = recap.iter().filter(|line| line.contains(&all_ok));
        assert_eq!(done.count(), hosts, "{recap:?}");
    }
}
