//! The order of tasks across hosts, with a fake action in place of every module.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Map;
use winvoke_controller::{Config, Controller};
use winvoke_executor::{Action, ActionFuture, SearchPaths, Session, Task, TaskResult};
use winvoke_inventory::Inventory;
use winvoke_yaml::Vault;

use crate::{Engine, Event, Frontend, Prompt, Result, RunOptions};

/// `step: n=NAME`. It takes each host a fixed time, changes something, and fails on the hosts in
/// `fails`. The journal gets the host and the name as it ends.
#[derive(Default)]
struct Journal(Mutex<Vec<String>>);

impl Action for Journal {
    fn run<'a>(&'a self, session: &'a mut Session, task: &'a Task) -> ActionFuture<'a> {
        Box::pin(async move {
            let (host, text) = (session.host_name(), |name| {
                task.args.get(name).and_then(|it| it.as_str())
            });
            let seconds = [("a", 10), ("b", 3), ("c", 1)]
                .into_iter()
                .find(|it| it.0 == host);
            tokio::time::sleep(Duration::from_secs(seconds.unwrap().1)).await;
            self.0
                .lock()
                .unwrap()
                .push(format!("{host}{}", text("n").unwrap()));
            Ok(
                match text("fails").is_some_and(|hosts| hosts.contains(host)) {
                    true => TaskResult::failure("as planned"),
                    false => TaskResult::new(Map::from_iter([("changed".into(), true.into())])),
                },
            )
        })
    }
}

impl Frontend for Journal {
    fn show(&self, _: Event) {}

    fn ask(&self, _: Prompt) -> BoxFuture<'_, Result<Option<String>>> {
        Box::pin(async { Ok(None) })
    }
}

/// The journal and the exit code of a play on the hosts `a`, `b` and `c`, of which `a` is slowest.
async fn played(forks: usize, keywords: &str) -> (String, u8) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("site.yml");
    std::fs::write(
        &path,
        format!("- {{hosts: all, gather_facts: false, {keywords}}}"),
    )
    .unwrap();
    let (journal, mut config) = (Arc::new(Journal::default()), Config::default());
    config.forks = forks.try_into().unwrap();
    let controller = Controller::new(config, Vault::default(), Arc::new(drop));
    controller.add_action("step".into(), journal.clone());
    let inventory = Inventory::load(&["a,b,c,".into()]).unwrap();
    let engine = Engine::new(
        controller,
        inventory,
        RunOptions::default(),
        SearchPaths::default(),
        journal.clone(),
    );
    let playbook = engine.loader.load(&path).unwrap();
    let exit_code = super::run(&engine, &[playbook]).await;
    let steps = journal.0.lock().unwrap().join(" ");
    (steps, exit_code)
}

async fn expect(forks: usize, keywords: &str, steps: &str, exit_code: u8) {
    assert_eq!(
        played(forks, keywords).await,
        (steps.into(), exit_code),
        "{keywords}"
    );
}

const TWO: &str = "tasks: [step: n=1, step: n=2]";

#[tokio::test(start_paused = true)]
async fn strategies_and_limits_decide_who_waits() {
    expect(5, TWO, "c1 b1 a1 c2 b2 a2", 0).await;
    expect(1, TWO, "a1 b1 c1 a2 b2 c2", 0).await;
    expect(2, TWO, "b1 c1 a1 b2 c2 a2", 0).await;
    expect(5, &format!("strategy: free, {TWO}"), "c1 c2 b1 b2 a1 a2", 0).await;
    expect(
        2,
        &format!("strategy: host_pinned, {TWO}"),
        "b1 b2 c1 c2 a1 a2",
        0,
    )
    .await;
    expect(5, &format!("serial: [1, 2], {TWO}"), "a1 a2 c1 b1 c2 b2", 0).await;
    expect(5, "tasks: [{step: n=1, throttle: 1}]", "a1 b1 c1", 0).await;
    expect(
        5,
        "tasks: [{step: n=1, run_once: true}, step: n=2]",
        "a1 c2 b2 a2",
        0,
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_failure_stops_its_host_and_others_only_if_asked() {
    let tasks = "tasks: [step: n=1 fails=b, step: n=2]";
    expect(5, tasks, "c1 b1 a1 c2 a2", 2).await;
    expect(
        5,
        &format!("any_errors_fatal: true, {tasks}"),
        "c1 b1 a1",
        2,
    )
    .await;
    expect(
        5,
        &format!("max_fail_percentage: 34, {tasks}"),
        "c1 b1 a1 c2 a2",
        2,
    )
    .await;
    expect(
        5,
        &format!("max_fail_percentage: 33, {tasks}"),
        "c1 b1 a1",
        2,
    )
    .await;
    expect(5, &format!("serial: 1, {tasks}"), "a1 a2 b1", 2).await;
    expect(
        5,
        &format!("ignore_errors: true, {tasks}"),
        "c1 b1 a1 c2 b2 a2",
        0,
    )
    .await;
    let block = "tasks: [{block: [step: n=1 fails=b, step: n=2], rescue: [step: n=R], always: [step: n=A]}]";
    expect(5, block, "c1 b1 a1 c2 a2 bR cA bA aA", 0).await;
}

#[tokio::test(start_paused = true)]
async fn a_handler_runs_once_on_each_host_that_is_left() {
    let play = "handlers: [{name: h, step: n=H}], tasks: [{step: n=1, notify: h}, {step: n=2 fails=c, notify: h}]";
    expect(5, play, "c1 b1 a1 c2 b2 a2 bH aH", 2).await;
    expect(
        5,
        &format!("force_handlers: true, {play}"),
        "c1 b1 a1 c2 b2 a2 cH bH aH",
        2,
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_failed_task_runs_again_only_for_retries() {
    let task = "step: n=1 fails=c, when: inventory_hostname == 'c'";
    expect(5, &format!("tasks: [{{{task}}}]"), "c1", 2).await;
    expect(
        5,
        &format!("tasks: [{{{task}, retries: 2}}]"),
        "c1 c1 c1",
        2,
    )
    .await;
}
