//! The Python files, in a folder where Ansible finds them.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, iter};

use winvoke_conventions::paths;

/// Each takes the place of Ansible's plugin of that name.
pub const CONNECTIONS: [&str; 3] = ["winrm", "psrp", "ssh"];
/// The callback that reports a run's events.
pub const CALLBACK: &str = "winvoke_events";

const CONNECTION_SOURCE: &str = include_str!("../python/connection.py");
const CALLBACK_SOURCE: &str = include_str!("../python/callback.py");
/// Every release starts its plugins with this.
const MARK: &[u8] = b"# Written by `winvoke plugin install`.";
const PROGRAM_PLACE: &str = r#""PROGRAM PATH""#;

pub fn is_ours(file: &Path) -> bool {
    fs::read(file).is_ok_and(|text| text.starts_with(MARK))
}

fn connection_files(folder: &Path) -> [PathBuf; 3] {
    CONNECTIONS.map(|name| folder.join(format!("{name}.py")))
}

/// `program` is the winvoke that they start. Somebody else's plugin is never replaced.
pub fn install(folder: &Path, program: &Path) -> io::Result<()> {
    let files = connection_files(folder);
    if let Some(other) = files.iter().find(|file| file.exists() && !is_ours(file)) {
        let cause = format!("{} is another plugin", other.display());
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, cause));
    }
    // Python reads a JSON string as it does its own, where nothing is escaped as a surrogate.
    let quoted = serde_json::to_string(program)?;
    let text = CONNECTION_SOURCE.replacen(PROGRAM_PLACE, &quoted, 1);
    files.iter().try_for_each(|file| write(file, &text))
}

pub fn install_callback(folder: &Path) -> io::Result<()> {
    write(&folder.join(format!("{CALLBACK}.py")), CALLBACK_SOURCE)
}

/// Whether there was anything to remove.
pub fn remove(folder: &Path) -> io::Result<bool> {
    let (compiled, mut found) = (folder.join("__pycache__"), false);
    for (name, file) in
        iter::zip(CONNECTIONS, connection_files(folder)).filter(|(_, file)| is_ours(file))
    {
        fs::remove_file(file)?;
        found = true;
        for (_, file) in
            paths::children(&compiled).filter(|(it, _)| it.split('.').next() == Some(name))
        {
            fs::remove_file(file)?;
        }
    }
    // It stays if it holds other plugins.
    fs::remove_dir(compiled).ok();
    Ok(found)
}

fn write(file: &Path, text: &str) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(0o644))
        .tempfile_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.persist(file)?;
    Ok(())
}
