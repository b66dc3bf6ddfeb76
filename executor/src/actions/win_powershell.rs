//! `win_powershell`: a `path` on the controller becomes the module's `script`.

use winvoke_conventions::text;

use super::staging;
use crate::{Error, Options, Session, Task, TaskResult};

pub(super) async fn run(session: &mut Session, task: &Task) -> Result<TaskResult, Error> {
    let options = Options::of(task);
    // The module itself refuses `path` together with `script`.
    let name = match (options.text("path"), options.get("script")) {
        (Some(name), None) if options.flag("remote_src")? != Some(true) => name,
        _ => return session.run_module(task).await,
    };
    let path = task.find_file("files", &name)?;
    let content = staging::read(task, &path)?;
    let text = text::decode(&content).intact().map_err(|_| {
        let cause = format!("{} is neither UTF-8 nor UTF-16", path.display());
        Error::task(cause, "save it as UTF-8")
    })?;

    let mut inline = task.clone();
    inline.args.shift_remove("path");
    // The module takes an empty script for a missing one.
    let text = if text.is_empty() { "\n" } else { &text };
    inline.args.insert("script".into(), text.into());
    session.run_module(&inline).await
}
