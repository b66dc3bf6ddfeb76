//! Sources that only Ansible's Python can read, which go to an installed `ansible-inventory`.

use std::io;
use std::path::Path;
use std::process::Command;

use winvoke_yaml::Vault;

use crate::graph::GroupGraph;
use crate::{Error, program, script};

const PROGRAM: &str = "ansible-inventory";
const INSTALL_HINT: &str = "install ansible-core, or export the source where it is installed, \
     with `ansible-inventory -i SOURCE --list --yaml --output hosts.yml`";

/// `earlier` are the sources that the plugin builds on.
pub(crate) fn read(
    graph: &mut GroupGraph,
    path: &Path,
    earlier: &[String],
    vault: &Vault,
) -> Result<(), Error> {
    let output = list(path, earlier, vault).map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => format!("this source needs {PROGRAM}, which is not on PATH"),
            _ => format!("cannot run {PROGRAM}: {error}"),
        };
        Error::in_file(path, cause, INSTALL_HINT)
    })?;
    // Its other lines quote the source, passwords included.
    let said = (output.stderr.lines()).filter_map(|line| {
        line.strip_prefix("[WARNING]: ")
            .or(line.strip_prefix("[ERROR]: "))
    });
    if !output.status.success() {
        let said = Vec::from_iter(said).join("\n");
        let cause = format!("{PROGRAM} ended with {}\n{said}", output.status);
        let hint = format!("try `{PROGRAM} -i {} --list`", path.display());
        return Err(Error::in_file(path, cause.trim_end(), &hint));
    }
    graph
        .warnings
        .extend(said.map(|line| format!("{}: {line}", path.display())));

    let listing = script::parse(&output.stdout, path)?;
    script::declare_top_groups(graph, &listing)?;
    let hosts = script::read_groups(graph, &listing)?;
    script::read_hostvars(graph, &listing, &hosts).map(drop)
}

fn list(path: &Path, earlier: &[String], vault: &Vault) -> io::Result<program::ProgramOutput> {
    let mut command = Command::new(PROGRAM);
    command
        .args(["--list", "--export"])
        .args(earlier.iter().map(|source| format!("--inventory={source}")))
        .arg("--inventory")
        .arg(std::path::absolute(path)?)
        .env("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED", "true")
        .env("ANSIBLE_ASK_VAULT_PASS", "false")
        .env("ANSIBLE_VERBOSITY", "0")
        .env("ANSIBLE_FORCE_COLOR", "false");
    let folder = tempfile::tempdir()?;
    lend_secrets(&mut command, vault, folder.path())?;
    program::run(&mut command, program::DEADLINE)
}

/// Each password goes through the environment, to a script that prints it.
#[cfg(unix)]
fn lend_secrets(command: &mut Command, vault: &Vault, folder: &Path) -> io::Result<()> {
    use std::ffi::OsStr;
    use std::fs;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::PermissionsExt;

    let secrets = vault.secrets().filter(|(_, secret)| !secret.contains(&0));
    for (index, (id, secret)) in secrets.enumerate() {
        let variable = format!("WINVOKE_VAULT_SECRET_{index}");
        let script = folder.join(&variable);
        fs::write(&script, format!("#!/bin/sh\nexec printenv {variable}\n"))?;
        fs::set_permissions(&script, fs::Permissions::from_mode(0o700))?;
        command.env(variable, OsStr::from_bytes(secret));
        command.arg(format!("--vault-id={id}@{}", script.display()));
    }
    Ok(())
}

/// Ansible does not run on Windows.
#[cfg(not(unix))]
fn lend_secrets(_: &mut Command, _: &Vault, _: &Path) -> io::Result<()> {
    Ok(())
}
