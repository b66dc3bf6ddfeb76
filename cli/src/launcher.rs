//! What winvoke does when it is started as `winvoke-playbook` or `ansible-playbook`.

use std::ffi::OsString;
use std::path::Path;

use winvoke_controller::Config;
use winvoke_conventions::ANSIBLE_VERSION;

const NAMES: [&str; 2] = ["winvoke-playbook", "ansible-playbook"];

pub(crate) enum Launch {
    /// The arguments for the `winvoke` command.
    Arguments(Vec<OsString>),
    /// What `--version` prints.
    Version(String),
}

pub(crate) fn read(mut arguments: Vec<OsString>) -> Launch {
    let name = arguments
        .first()
        .and_then(|program| Path::new(program).file_stem()?.to_str());
    if !name.is_some_and(|name| NAMES.contains(&name)) {
        return Launch::Arguments(arguments);
    }
    if arguments
        .iter()
        .take_while(|it| *it != "--")
        .any(|it| it == "--version")
    {
        return Launch::Version(version());
    }
    arguments.insert(1, "play".into());
    Launch::Arguments(arguments)
}

/// Packer and Vagrant take Ansible's version from the first line.
fn version() -> String {
    let config = Config::load().ok();
    let file = config.as_ref().and_then(Config::file);
    format!(
        "ansible-playbook [core {ANSIBLE_VERSION}]\n  config file = {}\n  winvoke version = {}",
        file.map_or("None".into(), Path::to_string_lossy),
        env!("CARGO_PKG_VERSION")
    )
}
