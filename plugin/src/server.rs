//! Answers the plugin on its socket, until Ansible ends.

use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, geteuid, test_kill_process};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use winvoke_executor::{CoverageData, CoverageFilter};

use crate::guard::ShellGuard;
use crate::protocol::{CallOutcome, PluginRequest, VERSION};
use crate::run::AnsibleRun;

const LINE_LIMIT: u64 = 16 << 20;
/// Twice what a worker takes, since the code in a payload is base64.
const INPUT_LIMIT: u64 = 256 << 20;
const READ_LIMIT: Duration = Duration::from_secs(600);
const LOOK_INTERVAL: Duration = Duration::from_millis(50);

/// The main process of a run.
#[derive(Clone, Copy)]
pub struct AnsibleProcess(pub i32);

impl AnsibleProcess {
    pub async fn ended(self) {
        while self.is_alive() {
            sleep(LOOK_INTERVAL).await;
        }
    }

    /// Its parent may be slow to collect it, and until then it can still be signalled.
    fn is_alive(self) -> bool {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0));
        let is_zombie = status.is_ok_and(|text| text.contains("\nState:\tZ"));
        !is_zombie && Pid::from_raw(self.0.max(0)).is_some_and(|pid| test_kill_process(pid).is_ok())
    }
}

pub struct PluginServer {
    listener: UnixListener,
    run: Arc<AnsibleRun>,
}

impl PluginServer {
    /// The plugin has made the socket, in Ansible's private folder, and passes it as standard input.
    pub fn on_standard_input(coverage: Option<CoverageFilter>) -> io::Result<Self> {
        let listener =
            std::os::unix::net::UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
        listener.local_addr()?;
        listener.set_nonblocking(true)?;
        Ok(Self {
            listener: UnixListener::from_std(listener)?,
            run: Arc::new(AnsibleRun::new(coverage, ShellGuard::start()?)),
        })
    }

    /// Then it stops the tasks that still run, and closes every shell.
    pub async fn serve_until(self, end: impl Future<Output = ()>) -> Vec<CoverageData> {
        let mut calls = JoinSet::new();
        let accepting = async {
            loop {
                match self.listener.accept().await {
                    Ok((stream, _)) => drop(calls.spawn(converse(Arc::clone(&self.run), stream))),
                    // Such as too many open files, which passes.
                    Err(_) => sleep(LOOK_INTERVAL).await,
                }
                while calls.try_join_next().is_some() {}
            }
        };
        tokio::select! {
            () = end => {}
            () = accepting => {}
        }
        calls.shutdown().await;
        self.run.close().await
    }
}

/// After an error nothing has run, and the plugin sees its connection end.
async fn converse(run: Arc<AnsibleRun>, stream: UnixStream) -> io::Result<()> {
    if stream.peer_cred()?.uid() != geteuid().as_raw() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut stream = BufReader::new(stream);
    let outcome = match timeout(READ_LIMIT, read_request(&mut stream)).await?? {
        Ok((request, input)) => tokio::select! {
            outcome = run.perform(&request, &input) => Ok(outcome),
            // Ansible has given the task up, as at its `timeout`.
            _ = stream.read_u8() => Err(request.host.clone()),
        },
        Err(cause) => Ok(run.decline(Some(cause))),
    };
    match outcome {
        Ok(outcome) => send(&run, outcome, stream.get_mut()).await,
        Err(host) => {
            run.reset(&host).await;
            Ok(())
        }
    }
}

async fn send(run: &AnsibleRun, outcome: CallOutcome, stream: &mut UnixStream) -> io::Result<()> {
    let mut line = serde_json::to_vec(&run.answer(outcome))?;
    line.push(b'\n');
    stream.write_all(&line).await
}

/// The inner error says why a request that has arrived whole is declined.
async fn read_request(
    stream: &mut BufReader<UnixStream>,
) -> io::Result<Result<(PluginRequest, Vec<u8>), String>> {
    let mut line = Vec::new();
    (&mut *stream)
        .take(LINE_LIMIT)
        .read_until(b'\n', &mut line)
        .await?;
    let fields: Value = serde_json::from_slice(&line)?;
    let size = fields["call"]["input_size"].as_u64().unwrap_or(0);
    let mut rest = stream.take(size);
    let refusal = if fields["version"] != VERSION {
        "The plugin is from another release of winvoke, so run `winvoke plugin install` again"
            .to_owned()
    } else if size > INPUT_LIMIT {
        format!(
            "A task is larger than winvoke's limit of {} MiB",
            INPUT_LIMIT >> 20
        )
    } else {
        let mut input = Vec::new();
        return match rest.read_to_end(&mut input).await? as u64 == size {
            true => Ok(Ok((serde_json::from_value(fields)?, input))),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        };
    };
    tokio::io::copy(&mut rest, &mut tokio::io::sink()).await?;
    Ok(Err(refusal))
}
