//! A network and a listener that misbehave. Every task appends to a journal, which must show it
//! exactly once.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use winvoke_executor::{Error, ErrorKind, Session, Task, TaskResult};
use winvoke_tests::{Journal, TestHost};

/// Three chunks, under an envelope of 150 KB.
const LARGE: usize = 240_000;
const DEADLINE: Duration = Duration::from_secs(120);

struct Trial {
    host: TestHost,
    journal: Journal,
    session: Session,
    /// How many tasks have succeeded.
    done: usize,
    /// The process that ran the last of them.
    worker: Value,
}

impl Trial {
    /// `way` is a connection, and then any login but NTLM.
    fn new(way: &str, silence_timeout: u64) -> Self {
        let (connection, method) = way.split_once(' ').unwrap_or((way, "ntlm"));
        let host = TestHost::listener_with(&["--offer", method]);
        let mut changes = Journal::over(connection);
        (
            changes["ansible_winrm_transport"],
            changes["ansible_psrp_auth"],
        ) = (json!(method), json!(method));
        changes["winvoke_silence_timeout"] = json!(silence_timeout);
        Self {
            journal: Journal::new(&host),
            session: Journal::session(&host, changes),
            host,
            done: 0,
            worker: Value::Null,
        }
    }

    /// The next task, which sends and gets back `size` characters that deflate badly.
    fn task(&self, size: usize) -> Task {
        let mut random = fastrand::Rng::with_seed(1);
        let echo: String = (0..size).map(|_| random.alphanumeric()).collect();
        let mut task = self.journal.task(self.done);
        task.args.insert("echo".into(), json!(echo));
        task
    }

    /// Returns whether the task ran in the same worker as the one before.
    fn check(&mut self, task: &Task, outcome: Result<TaskResult, Error>) -> bool {
        let result = outcome.unwrap();
        assert!(!result.failed(), "{result:?}");
        assert_eq!(result.values()["line"], self.done);
        assert!(result.values()["echo"] == task.args["echo"]);
        self.done += 1;
        assert_eq!(self.journal.lines(), Vec::from_iter(0..self.done));
        let worker = result.values()["pid"].clone();
        std::mem::replace(&mut self.worker, worker) == self.worker
    }

    async fn run(&mut self, size: usize) -> bool {
        let task = self.task(size);
        let outcome = timeout(DEADLINE, self.session.run(&task)).await.unwrap();
        self.check(&task, outcome)
    }

    /// Runs tasks under `plan`, all in the worker that there is. Returns the bytes sent.
    async fn survive(&mut self, plan: Value, sizes: &[usize]) -> u64 {
        let (before, started) = (self.host.stats(), Instant::now());
        self.host.inject(plan.clone());
        for &size in sizes {
            let same = self.run(size).await;
            self.expect_worker_kept(same, &plan);
        }
        assert!(!self.calm().is_empty(), "{plan} never struck");
        println!("{plan}: {:.1?}", started.elapsed());
        self.host.stats().since(&before).request_bytes
    }

    /// Applies `plan` while a task is running, and only then lets that task end.
    async fn survive_during_a_task(&mut self, plan: Value) {
        let gate = format!("{}/gate{}", self.host.temp_dir(), self.done);
        let mut task = self.task(0);
        task.args.insert("gate".into(), json!(gate));
        let trouble = async {
            while self.journal.lines().len() == self.done {
                sleep(Duration::from_millis(10)).await;
            }
            self.host.inject(plan.clone());
            std::fs::write(gate, "").unwrap();
        };
        let both = async { tokio::join!(self.session.run(&task), trouble).0 };
        let outcome = timeout(DEADLINE, both).await.unwrap();
        let same = self.check(&task, outcome);
        self.expect_worker_kept(same, &plan);
        assert!(!self.calm().is_empty(), "{plan} never struck");
    }

    /// A PSRP shell with many abandoned pipelines is given up in good time, between tasks.
    fn expect_worker_kept(&mut self, same: bool, plan: &Value) {
        let notices = self.session.take_notices();
        let worn = matches!(&notices[..], [notice] if notice.contains("its shell was nearing a quota of the host"));
        assert!(same || worn, "{plan} cost the worker: {notices:?}");
    }

    fn calm(&self) -> BTreeMap<String, u64> {
        self.host.inject(json!({}))
    }

    async fn finish(mut self) {
        self.session.close().await;
        self.host.expect_no_shells();
    }
}

fn rule(rule: Value) -> Value {
    json!({"rules": [rule]})
}

fn fault(operation: &str, name: &str, times: u32) -> Value {
    json!({"effect": "fault_before", "operation": operation, "fault": name, "times": times})
}

async fn a_warm_worker_survives(connection: &str) {
    let mut trial = Trial::new(connection, 60);
    trial.run(0).await;

    // From here on chunks are small, so that a large request takes several.
    let small = json!({"effect": "too_large", "larger_than": 150 * 1024, "times": null});
    trial.survive(rule(small), &[LARGE]).await;

    // Two tasks, since the first may be served by a Receive that was already waiting.
    trial
        .survive(rule(fault("Receive", "timed_out", 3)), &[0, 0])
        .await;
    trial
        .survive(rule(fault("Receive", "busy", 5)), &[0, 0])
        .await;
    for operation in ["Send", "Receive"] {
        for effect in ["cut_before", "cut_after", "orphan"] {
            let plan = json!({"effect": effect, "operation": operation});
            trial.survive(rule(plan), &[0, 0]).await;
            // In the middle of a frame.
            let plan = json!({"effect": effect, "operation": operation, "skip": 1});
            trial.survive(rule(plan), &[LARGE, 0]).await;
        }
    }

    let plain = trial
        .survive(rule(fault("Receive", "timed_out", 1)), &[LARGE, 0])
        .await;
    let late = json!({"effect": "fault_after", "operation": "Send", "fault": "timed_out"});
    let after_late = trial.survive(rule(late), &[LARGE, 0]).await;
    let after_busy = trial
        .survive(rule(fault("Send", "busy", 1)), &[LARGE, 0])
        .await;
    // PSRP starts a new pipeline instead, and so sends the whole request again.
    if connection == "winrm" {
        // What may have arrived is not sent again, and of a busy pipe's request only that chunk is.
        assert!(after_late < plain + 100_000, "{after_late} against {plain}");
        assert!(after_busy < plain + 250_000, "{after_busy} against {plain}");
    }

    // Connections that have lost their logon answer HTTP 400.
    trial.survive(json!({"stale": true}), &[0, 0]).await;

    for plan in [json!({"outage": 3}), json!({"unavailable": 3})] {
        trial.survive(plan, &[0]).await;
    }
    trial.survive_during_a_task(json!({"outage": 3})).await;

    trial.host.cut_requests(0.04, 1);
    let figures = Journal::new(&trial.host)
        .run(&mut trial.session, 100, || ())
        .await;
    assert!(figures.are_safe() && figures.are_reliable(), "{figures}");
    assert_eq!(trial.calm().len(), 2, "both kinds of cut must have struck");
    trial.finish().await;
}

async fn a_new_worker_starts_despite_faults(connection: &str) {
    let mut trial = Trial::new(connection, 60);
    trial.host.inject(json!({"rules": [
        fault("Create", "too_many_shells", 2),
        fault("Command", "too_many_operations", 1),
        {"effect": "too_large", "larger_than": 150 * 1024, "times": null},
        {"effect": "cut_before", "operation": "Delete"},
    ]}));
    trial.run(0).await;
    let hits = trial.calm();
    assert_eq!((hits["fault_before"], hits["cut_before"]), (3, 1));
    assert_eq!(trial.host.stats().operations("Create"), 4);

    // The shell vanishes between tasks.
    assert_eq!(trial.host.delete_shells(), 1);
    assert!(!trial.run(0).await);

    // The service is away just when a new worker is needed.
    trial.session.close().await;
    trial.host.inject(json!({"unavailable": 3}));
    assert!(!trial.run(0).await);
    assert!(trial.calm().contains_key("unavailable"));

    // An outage does not leave the shell behind.
    trial.host.inject(json!({"outage": 2}));
    trial.finish().await;
}

async fn a_request_without_its_end_never_runs(connection: &str) {
    let mut trial = Trial::new(connection, 20);
    trial.run(0).await;
    let swallow = json!({"effect": "swallow", "operation": "Send", "skip": 1, "times": null});
    trial.host.inject(rule(swallow));
    let task = trial.task(600_000);
    let outcome = timeout(DEADLINE, trial.session.run(&task)).await.unwrap();
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::OutcomeUnknown);
    assert_eq!(trial.journal.lines(), [0]);
    trial.finish().await;
}

#[tokio::test]
async fn winrm_keeps_its_worker_through_faults() {
    a_warm_worker_survives("winrm").await;
}

#[tokio::test]
async fn winrm_starts_a_worker_despite_faults() {
    a_new_worker_starts_despite_faults("winrm").await;
}

#[tokio::test]
async fn winrm_never_runs_a_request_without_its_end() {
    a_request_without_its_end_never_runs("winrm").await;
}

#[tokio::test]
async fn psrp_keeps_its_worker_through_faults() {
    a_warm_worker_survives("psrp").await;
}

#[tokio::test]
async fn psrp_starts_a_worker_despite_faults() {
    a_new_worker_starts_despite_faults("psrp").await;
}

#[tokio::test]
async fn psrp_never_runs_a_request_without_its_end() {
    a_request_without_its_end_never_runs("psrp").await;
}

#[tokio::test]
async fn our_own_client_keeps_its_worker_through_faults() {
    a_warm_worker_survives("winrm credssp").await;
}

#[tokio::test]
async fn our_own_client_starts_a_worker_despite_faults() {
    a_new_worker_starts_despite_faults("psrp credssp").await;
}

#[tokio::test]
async fn a_pool_is_deleted_although_the_first_request_is_lost() {
    for way in ["psrp", "psrp credssp"] {
        let mut trial = Trial::new(way, 60);
        trial.run(0).await;
        trial
            .host
            .inject(rule(json!({"effect": "cut_before", "operation": "Delete"})));
        trial.finish().await;
    }
}

#[tokio::test]
async fn faults_of_a_receive_cost_the_task_only_after_the_operation_timeout() {
    let mut trial = Trial::new("winrm", 120);
    trial.run(0).await;
    // The pauses between these come to some ten seconds.
    trial
        .survive(rule(fault("Receive", "busy", 11)), &[0, 0])
        .await;

    trial.host.inject(rule(fault("Receive", "busy", 1000)));
    let error = trial
        .session
        .run_command("Start-Sleep 600", None)
        .await
        .unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("Die Ressource wird bereits verwendet. [InternalError]"),
        "{error}"
    );
    trial.finish().await;
}

#[tokio::test]
async fn a_full_quota_is_said_in_words_by_both_clients() {
    for (way, words) in [
        ("winrm", "a quota of WinRM is used up"),
        ("winrm credssp", "Trop d'interpréteurs"),
    ] {
        let mut trial = Trial::new(way, 60);
        trial
            .host
            .inject(rule(fault("Create", "too_many_shells", 1000)));
        let error = trial
            .session
            .connect_if_room(DEADLINE)
            .await
            .unwrap_err()
            .to_string();
        assert!(error.contains(words) && !error.contains('<'), "{error}");
    }
}

#[tokio::test]
async fn a_refusal_that_comes_after_the_host_acted_does_not_repeat_the_task() {
    for connection in ["winrm", "psrp"] {
        let mut trial = Trial::new(connection, 120);
        trial.run(0).await;
        let rule = json!({"effect": "fault_after", "operation": "Send", "fault": "access_denied"});
        trial.host.inject(json!({"rules": [rule]}));
        let mut task = trial.task(0);
        // The gate stays shut, so no reply can overtake the refusal.
        task.args.insert(
            "gate".into(),
            json!(format!("{}/shut", trial.host.temp_dir())),
        );
        let outcome = timeout(DEADLINE, trial.session.run(&task)).await.unwrap();
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::OutcomeUnknown);
        assert_eq!(trial.host.stats().operations("Create"), 1, "{connection}");
        trial.session.close().await;
    }
}
