//! A client of `winvoke serve`.

use std::collections::HashMap;
use std::io;
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin};
use tokio::sync::{Mutex, oneshot};

use crate::Result;

const BINARY_VARIABLE: &str = "WINVOKE_BINARY";

/// A provider's own settings. Where one is absent, `ansible.cfg` applies.
#[derive(Clone, Default)]
pub struct ServeSettings {
    /// As `-i`.
    pub inventory: Option<String>,
    /// As `--vault-id`.
    pub vault_id: Option<String>,
}

impl ServeSettings {
    /// `winvoke SUBCOMMAND` with these settings.
    pub fn command(&self, subcommand: &str) -> Command {
        let mut command = winvoke();
        command.arg(subcommand);
        command.args(self.inventory.iter().map(|it| format!("--inventory={it}")));
        command.args(self.vault_id.iter().map(|it| format!("--vault-id={it}")));
        command
    }
}

pub(crate) fn winvoke() -> Command {
    let mut command =
        Command::new(std::env::var_os(BINARY_VARIABLE).unwrap_or_else(|| "winvoke".into()));
    command.env("ANSIBLE_FORCE_COLOR", "false");
    command
}

pub(crate) fn cannot_start(error: io::Error) -> String {
    format!("Cannot start winvoke: {error}. Put it on the PATH, or name it in {BINARY_VARIABLE}.")
}

/// The calls that wait for an answer, or else why none will come.
type Waiting = Arc<Mutex<Result<HashMap<u64, oneshot::Sender<Value>>>>>;

/// It ends by itself once this process has gone, as its input then ends.
pub(crate) struct ServeProcess {
    /// With the last ID.
    input: Mutex<(ChildStdin, u64)>,
    waiting: Waiting,
}

impl ServeProcess {
    pub(crate) fn start(settings: &ServeSettings) -> Result<Self> {
        let mut command = tokio::process::Command::from(settings.command("serve"));
        // On Ctrl-C, the tool lets changes under way finish, so that it can record them.
        #[cfg(unix)]
        command.process_group(0);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().map_err(cannot_start)?;
        let input = child.stdin.take().ok_or("winvoke has no input")?;
        let waiting = Arc::new(Mutex::new(Ok(HashMap::new())));
        tokio::spawn(listen(child, Arc::clone(&waiting)));
        Ok(Self {
            input: Mutex::new((input, 0)),
            waiting,
        })
    }

    pub(crate) async fn run(&self, params: Value) -> Result<Value> {
        let (sender, answer) = oneshot::channel();
        let mut input = self.input.lock().await;
        input.1 += 1;
        let id = input.1;
        self.waiting
            .lock()
            .await
            .as_mut()
            .map_err(|cause| cause.clone())?
            .insert(id, sender);
        let line = json!({"jsonrpc": "2.0", "id": id, "method": "run", "params": params});
        // If it has ended, `listen` knows why.
        let _ = input.0.write_all(format!("{line}\n").as_bytes()).await;
        drop(input);

        let Ok(mut answer) = answer.await else {
            return Err(self
                .waiting
                .lock()
                .await
                .as_ref()
                .err()
                .cloned()
                .unwrap_or_default());
        };
        match (
            answer["error"]["message"].as_str(),
            answer["error"]["data"]["hint"].as_str(),
        ) {
            (Some(message), Some(hint)) => Err(format!("{message}\nhint: {hint}")),
            (Some(message), None) => Err(message.into()),
            (None, _) => Ok(answer["result"].take()),
        }
    }
}

async fn listen(mut child: Child, waiting: Waiting) -> Option<()> {
    let mut output = BufReader::new(child.stdout.take()?).lines();
    let mut errors = BufReader::new(child.stderr.take()?).lines();
    let answers = async {
        while let Ok(Some(line)) = output.next_line().await {
            let answer: Value = serde_json::from_str(&line).unwrap_or_default();
            let mut waiting = waiting.lock().await;
            let caller = waiting.as_mut().ok().zip(answer["id"].as_u64());
            if let Some(caller) = caller.and_then(|(calls, id)| calls.remove(&id)) {
                let _ = caller.send(answer);
            }
        }
    };
    let last_error = async {
        let mut error = String::new();
        while let Ok(Some(line)) = errors.next_line().await {
            eprintln!("{line}");
            if line.starts_with("[ERROR]") || !error.is_empty() {
                error.extend(["\n", &line]);
            }
        }
        error
    };
    let ((), error) = tokio::join!(answers, last_error);
    *waiting.lock().await = Err(format!("`winvoke serve` has ended.{error}"));
    child.wait().await.ok().map(drop)
}
