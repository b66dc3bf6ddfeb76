//! `dsc3`: a `config_file` on the controller is on the host while the module runs.

use super::staging::Staging;
use crate::{Error, Options, Session, Task, TaskResult};

pub(super) async fn run(session: &mut Session, task: &Task) -> Result<TaskResult, Error> {
    let options = Options::of(task);
    let name = match options.text("config_file") {
        Some(name) if options.flag("remote_config_file")? == Some(false) => name,
        _ => return session.run_module(task).await,
    };
    if task.background.is_some() {
        return Ok(TaskResult::failure(
            "async operations are not supported with local config_file",
        ));
    }
    let file = task.find_file("files", &name)?;

    let staging = Staging::new();
    let saved = staging.save(session, task, &file).await?;
    let mut outcome = match saved.values().get("path") {
        Some(path) if !saved.failed() => {
            let mut remote = task.clone();
            remote.args.insert("config_file".into(), path.clone());
            session.run_module(&remote).await
        }
        _ => Ok(saved),
    };
    match &mut outcome {
        Ok(result) => staging.remove(session, task, result).await,
        Err(error) if error.is_unreachable() => {}
        Err(_) => {
            let mut unreported = TaskResult::default();
            staging.remove(session, task, &mut unreported).await;
        }
    }
    outcome
}
