//! Every known way of leaving state, and random sequences of them beside new processes.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use serde_json::{Value, json};
use winvoke_executor::Isolation;
use winvoke_tests::{TestHost, tools};

use super::Tasks;
use super::restored::RESTORED;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    #[default]
    Disposable,
    Restored,
    Replaced,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Way {
    name: String,
    header: String,
    look: String,
    leave: String,
    files: BTreeMap<String, String>,
    outcome: Outcome,
    on_windows_too: bool,
}

fn ways() -> Vec<Way> {
    let text = fs::read_to_string(tools::fixture("isolation/ways.toml")).unwrap();
    let mut file: BTreeMap<String, Vec<Way>> = toml::from_str(&text).unwrap();
    file.remove("way").unwrap()
}

impl Way {
    /// The arguments of a `win_powershell` that gives its process, what it finds and what it leaves.
    fn args(&self, host: &TestHost, leaves: bool) -> Value {
        let (header, look) = (&self.header, &self.look);
        let leave = if leaves { &self.leave[..] } else { "" };
        let script = format!(
            "{header}\nparam ([string]$dir, [hashtable]$files)
            foreach ($name in $files.Keys) {{ Set-Content \"$dir/$name\" $files[$name] }}
            $Ansible.Result.pid = $PID
            $Ansible.Result.found = & {{ {look} }}
            $null = . {{ {leave} }}
            $Ansible.Result.left = & {{ {look} }}"
        );
        let parameters = json!({"dir": host.temp_dir(), "files": self.files});
        json!({"script": script, "parameters": parameters, "error_action": "stop"})
    }
}

async fn nothing_reaches_the_next_task(host: TestHost, ways: impl Iterator<Item = Way>) {
    let mut tasks = Tasks::new(&host);
    for way in ways {
        let name = &way.name;
        let worker = tasks.worker().await;
        let first = tasks.ok("win_powershell", way.args(&host, true)).await["result"].take();
        assert_ne!(first["found"], first["left"], "{name} leaves nothing");
        let next = tasks.ok("win_powershell", way.args(&host, false)).await["result"].take();
        assert_eq!(next["found"], first["found"], "{name}");

        // A look that has a process of its own would miss what stays in the worker.
        let is_kept = tasks.worker().await == worker;
        let outcome = match (first["pid"] == worker, is_kept) {
            (false, true) => Some(Outcome::Disposable),
            (true, true) if next["pid"] == worker => Some(Outcome::Restored),
            (true, false) => Some(Outcome::Replaced),
            _ => None,
        };
        let notices = tasks.0.take_notices();
        assert_eq!(outcome, Some(way.outcome), "{name}: {notices:?}");
    }
    tasks.0.close().await;
}

#[tokio::test]
async fn nothing_reaches_the_next_task_on_linux() {
    nothing_reaches_the_next_task(TestHost::start(), ways().into_iter()).await;
}

/// A process takes seconds there, so it tries those that depend on the system.
#[tokio::test]
#[ignore = "needs Wine: scripts/test-wine"]
async fn nothing_reaches_the_next_task_on_windows() {
    let ways = ways().into_iter().filter(|way| way.on_windows_too);
    nothing_reaches_the_next_task(TestHost::start_wine(), ways).await;
}

/// Each task reports the state that it finds, so any leak shows in some later result.
#[tokio::test]
async fn random_sequences_give_the_same_results_warm_and_in_new_processes() {
    let host = TestHost::start();
    let path = format!("{}/it's [here]", host.temp_dir());
    let mut pool = RESTORED
        .map(|part| ("test.isolation.state", json!({"disturb": part})))
        .to_vec();
    pool.extend(
        ways()
            .iter()
            .map(|way| ("win_powershell", way.args(&host, true))),
    );
    pool.extend([
        ("type_one", json!({})),
        ("type_two", json!({})),
        ("with_class", json!({})),
        ("win_ping", json!({"data": "crash"})),
        ("win_file", json!({"path": path, "state": "touch"})),
        ("win_file", json!({"path": path, "state": "file"})),
        ("leave", json!({"what": "open file", "path": path})),
    ]);
    // A seed costs a dozen PowerShell starts.
    let seeds = std::env::var("WINVOKE_TEST_SEEDS").map_or(1, |count| count.parse().unwrap());
    for seed in 1..=u64::max(seeds, 1) {
        let mut random = fastrand::Rng::with_seed(seed);
        // Each comes twice, since a task is best at seeing what it leaves itself.
        let chosen = [(); 5].map(|()| pool[random.usize(..pool.len())].clone());
        let mut sequence = [chosen.clone(), chosen].concat();
        random.shuffle(&mut sequence);
        sequence.insert(0, ("win_file", json!({"path": path, "state": "absent"})));
        let mut outcomes = Vec::new();
        for isolation in [Isolation::Worker, Isolation::Process] {
            let mut tasks = Tasks::with(&host, |options| options.isolation = isolation);
            let mut results = Vec::new();
            for (module, args) in &sequence {
                let mut result = tasks.any(module, args.clone()).await;
                for place in ["/pid", "/result/pid"] {
                    result.pointer_mut(place).map(Value::take);
                }
                results.push(result);
                assert!(isolation == Isolation::Worker || !tasks.0.is_connected());
            }
            tasks.0.close().await;
            outcomes.push(results);
        }
        // The first task only clears the way.
        for (index, task) in sequence.iter().enumerate().skip(1) {
            assert_eq!(
                outcomes[0][index], outcomes[1][index],
                "seed {seed}, task {index}: {task:?}"
            );
        }
    }
}
