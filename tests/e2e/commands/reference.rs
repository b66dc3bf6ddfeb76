//! What is generated from the definition of the command line: the reference and completions.

use std::fmt::Write;
use std::{env, fs};

use winvoke_tests::{Run, tools, winvoke};

const UPDATE: &str = "WINVOKE_UPDATE_DOCS";
const REGENERATE: &str = "WINVOKE_UPDATE_DOCS=1 scripts/test --test e2e commands::reference";

/// The whole name and the long help of `command`, and of each command below it.
fn helps(command: &str) -> Vec<(String, String)> {
    let mut asked = winvoke(["help"]);
    asked.args(command.split(' ').skip(1));
    let help = asked.run().expect_code(0).stdout;
    let below: Vec<_> = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .flat_map(|name| helps(&format!("{command} {name}")))
        .collect();
    [vec![(command.to_owned(), help)], below].concat()
}

fn reference() -> String {
    let mut page = format!(
        "# Command reference\n\n\
         What `--help` prints for each command. [The command](cli.md) explains arguments, output,\n\
         exit codes and settings. This page is generated, and a test fails when it is out of date:\n\n\
         ```sh\n{REGENERATE}\n```\n\n"
    );
    let helps = helps("winvoke");
    assert!(helps.iter().any(|(name, _)| name == "winvoke play"));
    for (name, _) in &helps[1..] {
        writeln!(page, "- [`{name}`](#{})", name.replace(' ', "-")).unwrap();
    }
    for (name, help) in &helps {
        let help = Vec::from_iter(help.lines().map(str::trim_end)).join("\n");
        writeln!(page, "\n## {name}\n\n```text\n{help}\n```").unwrap();
    }
    page
}

#[test]
fn the_reference_is_up_to_date() {
    let (path, wanted) = (tools::root().join("docs/cli-reference.md"), reference());
    if env::var_os(UPDATE).is_some() {
        fs::write(&path, &wanted).unwrap();
    }
    assert!(
        fs::read_to_string(&path).unwrap() == wanted,
        "docs/cli-reference.md is out of date. Run: {REGENERATE}"
    );
}

#[test]
fn completions_need_no_readable_settings() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("ansible.cfg");
    fs::write(&config, "no section\n").unwrap();
    let run = |args: [&str; 2]| winvoke(args).env("ANSIBLE_CONFIG", &config).run();

    assert!(run(["doc", "-l"]).stderr.contains("[ERROR]"));
    for shell in ["bash", "elvish", "fish", "PowerShell", "zsh"] {
        let script = run(["completions", shell]).expect_code(0);
        assert!(script.stdout.contains("start-at-task"), "{script}");
        assert_eq!(script.stderr, "");
    }
    let refused = run(["completions", "csh"]).expect_code(2);
    assert!(refused.stderr.contains("bash, elvish, fish"), "{refused}");
}

#[test]
fn bash_and_powershell_complete_commands_and_flags() {
    let folder = tempfile::tempdir().unwrap();
    for (shell, program, driver) in [
        ("bash", "bash", "complete.bash"),
        ("powershell", "pwsh", "complete.ps1"),
    ] {
        let script = folder.path().join(driver);
        let generated = winvoke(["completions", shell]).run().expect_code(0);
        fs::write(&script, generated.stdout).unwrap();
        let offered = tools::isolated(program)
            .arg(tools::fixture("completions").join(driver))
            .arg(script)
            .args(["winvoke inv", "winvoke play --start"])
            .run()
            .expect_code(0);
        assert_eq!(offered.stdout, "inventory\n--start-at-task\n", "{shell}");
    }
}
