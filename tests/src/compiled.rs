//! The worker and utils, compiled once for all test hosts, since that takes each of them seconds.

use std::fs::{self, File};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use serde_json::json;
use winvoke_executor::Background;

use crate::{Call, TestHost, Tier, remembered, tools};

/// Only a debug build reads it.
pub(crate) const VARIABLE: &str = "winvoke_compiled_code";

/// `None` for a benchmark, whose hosts compile as real ones do.
pub(crate) fn file_for(tier: Tier) -> Option<PathBuf> {
    let sources = ["wrappers", "module_utils"].map(|folder| tools::root().join(folder));
    let name = format!("compiled-{tier:?}");
    let file = cfg!(debug_assertions).then(|| remembered::path(&name, "", &sources))?;
    let lock = File::create(file.with_extension("lock")).expect("a lock file");
    lock.lock().expect("the lock");
    if !file.exists() {
        // The caller may be in a runtime.
        let code = thread::spawn(move || compile(tier)).join();
        let draft = file.with_extension("draft");
        fs::write(&draft, code.expect("a worker that compiles")).expect("saving compiled code");
        fs::rename(draft, &file).expect("saving compiled code");
    }
    Some(file)
}

#[tokio::main(flavor = "current_thread")]
async fn compile(tier: Tier) -> String {
    let host = TestHost::cold(tier);
    let (mut session, file) = (host.session(), format!("{}/file", host.temp_dir()));
    let mut job = Call::new("win_ping", json!({})).task();
    job.background = Some(Background::new(
        Duration::from_secs(120),
        Duration::from_secs(1),
    ));
    let calls = [
        Call::new(
            "win_powershell",
            json!({"script": "[AppDomain]::CurrentDomain.Id"}),
        ),
        Call::new("win_copy", json!({"content": "a", "dest": file})),
        Call::new("win_stat", json!({"path": file})),
        Call::new("win_file", json!({"path": file, "state": "absent"})),
        Call::new("win_command", json!({"cmd": "hostname"})),
        Call::new("win_shell", json!({"_raw_params": "1"})),
        Call::new("setup", json!({"gather_subset": "!all"})),
    ];
    for task in calls.iter().map(Call::task).chain([job]) {
        // Also a module that needs Windows has its utils compiled.
        session.run(&task).await.expect("a result");
    }
    let code = session.compiled_code().await;
    session.close().await;
    code
}
