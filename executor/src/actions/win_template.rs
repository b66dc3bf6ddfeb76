//! `win_template`: a `win_copy` of a rendered file.

use serde_json::json;

use super::win_copy::source::{CopySource, off_thread};
use super::win_copy::{CopyTarget, FileCopy, explain};
use crate::{Error, Options, Session, Task, TaskResult};

pub(super) async fn run(session: &mut Session, task: &Task) -> Result<TaskResult, Error> {
    let options = Options::of(task);
    if options.get("state").is_some() {
        return Ok(TaskResult::refusal(
            "'state' cannot be specified on a template",
        ));
    }
    let given = |name| options.text(name).filter(|text| !text.is_empty());
    let (Some(src), Some(_)) = (given("src"), given("dest")) else {
        return Ok(TaskResult::refusal("src and dest are required"));
    };
    let target = CopyTarget::of(task)?;
    let path = match task.find_file("templates", &src) {
        Ok(path) => path,
        Err(error) => return Ok(TaskResult::refusal(explain(&error))),
    };
    let sources = task.sources.clone().ok_or_else(|| {
        Error::task(
            "win_template has no variables to render with",
            "set Task::sources",
        )
    })?;
    let (template, args) = (path.clone(), task.args.clone());
    let rendered = off_thread(move || sources.render(&template, &args)).await?;

    let copy = FileCopy {
        source: CopySource::bytes(rendered),
        origin: Some(&path),
        target: &target,
    };
    let mut result = copy.run(session, task).await?;
    if task.diff && result.changed() {
        result.values_mut().entry("diff").or_insert(json!({}));
    }
    Ok(result)
}
