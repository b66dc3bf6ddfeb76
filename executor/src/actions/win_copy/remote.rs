//! `remote_src`: a script finds what differs, and the host then copies it as it writes any upload.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{CopyTarget, explain, object};
use crate::{Content, Error, ErrorKind, RemotePath, Session, Task, TaskResult, Upload};

/// A file to copy or, without a source, a folder to make.
#[derive(Deserialize)]
struct RemoteStep {
    from: Option<String>,
    to: String,
}

pub(super) async fn copy(
    session: &mut Session,
    task: &Task,
    src: &str,
    target: &CopyTarget,
) -> Result<TaskResult, Error> {
    let script = |measure: bool| {
        let args =
            json!({"src": src, "dest": target.dest, "force": target.force, "measure": measure});
        task.calling_script("winvoke.win_copy", include_str!("remote.ps1"), object(args))
    };
    let mut result = session.run_module(&script(false)).await?;
    let Some(steps) = result.values_mut().shift_remove("steps") else {
        return Ok(result);
    };
    let Ok(steps) = Vec::<RemoteStep>::deserialize(steps) else {
        return Ok(TaskResult::failure("the host's list of files is malformed"));
    };
    let is_tree = result.values().get("operation") == Some(&json!("folder_copy"));
    let upload = |step: RemoteStep| {
        let source = step.from.map(RemotePath::literal);
        let content = source.map_or(Content::Folder, Content::HostFile);
        let mut upload = Upload::new(RemotePath::literal(step.to), content);
        upload.backup = target.backup && !is_tree;
        upload
    };
    let uploads: Vec<_> = steps.into_iter().map(upload).collect();

    let last = match session.files(task).upload(&uploads).await {
        Ok(mut copied) => copied.pop(),
        Err(error) if error.kind() == ErrorKind::Transfer => {
            let failure = json!({"failed": true, "changed": is_tree, "msg": explain(&error)});
            result.values_mut().shift_remove("diff");
            result.values_mut().extend(object(failure));
            return Ok(result);
        }
        Err(error) => return Err(error),
    };
    let size = match is_tree {
        true => {
            let measured = session.run_module(&script(true)).await?;
            if measured.failed() {
                return Ok(measured);
            }
            measured.values().get("size").cloned()
        }
        false => last.as_ref().map(|file| json!(file.size)),
    };
    let values = result.values_mut();
    values.insert("size".into(), size.unwrap_or(Value::Null));
    let backup = last.and_then(|file| file.backup);
    values.extend(backup.map(|name| ("backup_file".into(), name.into())));
    Ok(result)
}
