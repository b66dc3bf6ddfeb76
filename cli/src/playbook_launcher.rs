//! `winvoke-playbook`: starts the `winvoke` beside it under this name, at which it is `winvoke play`.

use std::env;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let own = env::current_exe()
        .and_then(std::fs::canonicalize)
        .unwrap_or_default();
    let program = own.with_file_name(format!("winvoke{}", env::consts::EXE_SUFFIX));
    let mut command = Command::new(&program);
    #[cfg(unix)]
    let error = {
        use std::os::unix::process::CommandExt;
        let name = env::args_os()
            .next()
            .filter(|name| name.to_string_lossy().ends_with("ansible-playbook"));
        command
            .arg0(name.unwrap_or("winvoke-playbook".into()))
            .args(env::args_os().skip(1))
            .exec()
    };
    #[cfg(not(unix))]
    let error = match command.arg("play").args(env::args_os().skip(1)).status() {
        Ok(status) => return u8::try_from(status.code().unwrap_or(1)).unwrap_or(1).into(),
        Err(error) => error,
    };
    eprintln!("[ERROR]: Cannot start {}: {error}", program.display());
    eprintln!("Keep winvoke-playbook in the same folder as winvoke.");
    ExitCode::FAILURE
}
