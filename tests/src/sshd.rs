//! A real OpenSSH server on loopback. We accept the connections and start `sshd -i` for each.

use std::fs;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::command::wait_for_exit;
use crate::{Run, Tier, compiled, tools};

pub(crate) const HOST_NAME: &str = "testhost";
const DEADLINE: Duration = Duration::from_secs(10);

/// The server behind [`TestHost::ssh`](crate::TestHost::ssh).
pub struct Sshd {
    pub(crate) variables: Map<String, Value>,
    pub(crate) temp: String,
    folder: PathBuf,
    port: u16,
    shared: Arc<Shared>,
    acceptor: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    open: Mutex<Vec<(TcpStream, Child)>>,
    accepted: AtomicUsize,
    to_drop: AtomicUsize,
    stopping: AtomicBool,
}

impl Sshd {
    pub(crate) fn start(inventory: &Path, pwsh: &Path) -> Self {
        let folder = inventory.with_file_name("ssh");
        fs::create_dir(&folder).expect("a folder for sshd");
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port on loopback");
        let port = listener.local_addr().expect("its address").port();
        let prepared = tools::isolated(tools::root().join("tests/host/sshd/prepare"))
            .arg(&folder)
            .arg(port.to_string())
            .arg(pwsh)
            .run()
            .expect_code(0);

        let shown = folder.display();
        let mut variables = json!({
            "ansible_connection": "ssh",
            "ansible_host": "127.0.0.1",
            "ansible_port": port,
            "ansible_user": prepared.stdout.trim(),
            "ansible_shell_type": "powershell",
            "ansible_private_key_file": format!("{shown}/key"),
            "ansible_ssh_common_args": format!("-F {shown}/ssh_config"),
        });
        if let Some(file) = compiled::file_for(Tier::Native) {
            variables[compiled::VARIABLE] = json!(file);
        }
        let hosts = json!({"windows": {"hosts": {HOST_NAME: variables}}});
        fs::write(inventory, hosts.to_string()).expect("writing the inventory");

        let shared = Arc::new(Shared::default());
        let acceptor = thread::spawn({
            let (shared, folder, program) = (shared.clone(), folder.clone(), program());
            move || shared.accept(&listener, &program, &folder)
        });
        Self {
            variables: variables.as_object().expect("an object").clone(),
            temp: format!("{shown}/temp"),
            folder,
            port,
            shared,
            acceptor: Some(acceptor),
        }
    }

    /// The port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// One of the files that `tests/host/sshd/prepare` makes. A change applies to the next logon.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// What sshd has logged.
    pub fn log(&self) -> String {
        fs::read_to_string(self.file("sshd.log")).unwrap_or_default()
    }

    /// TCP connections accepted so far.
    pub fn connections(&self) -> usize {
        self.shared.accepted.load(SeqCst)
    }

    pub(crate) fn open_connections(&self) -> usize {
        let mut open = self.shared.open.lock().unwrap();
        open.retain_mut(|(_, child)| matches!(child.try_wait(), Ok(None)));
        open.len()
    }

    /// Cuts every open connection.
    pub fn cut(&self) {
        for (stream, _) in self.shared.open.lock().unwrap().iter() {
            stream.shutdown(Shutdown::Both).ok();
        }
    }

    /// Closes this many of the next connections as soon as they are accepted.
    pub fn drop_next(&self, count: usize) {
        self.shared.to_drop.store(count, SeqCst);
    }
}

impl Shared {
    fn accept(&self, listener: &TcpListener, program: &Path, folder: &Path) {
        for stream in listener.incoming().flatten() {
            if self.stopping.load(SeqCst) {
                return;
            }
            self.accepted.fetch_add(1, SeqCst);
            if self.to_drop.load(SeqCst) > 0 {
                self.to_drop.fetch_sub(1, SeqCst);
                continue;
            }
            let copy = || OwnedFd::from(stream.try_clone().expect("a copy of the socket"));
            let child = tools::isolated(tools::root().join("tests/host/sshd/serve"))
                .args([program, folder])
                .stdin(copy())
                .stdout(copy())
                .spawn()
                .expect("sshd starts");
            let mut open = self.open.lock().unwrap();
            open.retain_mut(|(_, child)| matches!(child.try_wait(), Ok(None)));
            open.push((stream, child));
        }
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.shared.stopping.store(true, SeqCst);
        if TcpStream::connect(("127.0.0.1", self.port)).is_ok() {
            self.acceptor.take().map(JoinHandle::join);
        }
        self.cut();
        for (_, child) in self.shared.open.lock().unwrap().iter_mut() {
            if wait_for_exit(child, DEADLINE).is_none() {
                child.kill().ok();
                child.wait().ok();
            }
        }
    }
}

fn program() -> PathBuf {
    ["/usr/sbin/sshd".into(), tools::cache("openssh/bin/sshd")]
        .into_iter()
        .find(|path| path.exists())
        .expect("sshd is missing: run scripts/setup")
}
