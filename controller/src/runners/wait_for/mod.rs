//! `wait_for` on the controller: a port, a path, text in either, the end of connections, or only time.

mod tcp_table;

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::bytes::{Regex, RegexBuilder};
use serde_json::{Map, Value as Json, json};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::{Instant, sleep, timeout};
use winvoke_conventions::paths::expand_text;
use winvoke_executor::{Error, Options, Task, TaskResult};

use super::arguments::{folder, object, result, texts};

type Result<T> = std::result::Result<T, Error>;

const OPTIONS: [&str; 12] = [
    "host",
    "port",
    "path",
    "state",
    "timeout",
    "connect_timeout",
    "delay",
    "sleep",
    "msg",
    "search_regex",
    "exclude_hosts",
    "active_connection_states",
];
const YEAR: f64 = 365.0 * 86_400.0;
const ACTIVE: &str = "ESTABLISHED,FIN_WAIT1,FIN_WAIT2,SYN_RECV,SYN_SENT,TIME_WAIT";
/// How much of what a port sends is searched at once.
const WINDOW: usize = 1 << 20;

/// Ansible is left the patterns that only Python reads, such as look-ahead, and wrong options.
pub(super) fn is_native(options: Options<'_>) -> bool {
    options.unknown(&OPTIONS).is_empty()
        && pattern(options).is_ok()
        && options
            .get("state")
            .is_none_or(|state| match state.as_str() {
                Some("started" | "present" | "stopped" | "absent") => true,
                Some("drained") => Path::new(tcp_table::FILES[0]).exists(),
                _ => false,
            })
}

fn pattern(options: Options<'_>) -> Result<Option<Regex>> {
    let build = |text: String| {
        // Python takes these for plain characters.
        if ["\\<", "\\>", "[[", "&&", "~~"]
            .iter()
            .any(|it| text.contains(it))
        {
            return Err(Error::task("the pattern needs Python", ""));
        }
        let built = RegexBuilder::new(&text)
            .multi_line(true)
            .unicode(false)
            .build();
        built.map_err(|error| Error::task(error.to_string(), ""))
    };
    options.text("search_regex").map(build).transpose()
}

enum Goal {
    Time,
    Port {
        port: u16,
        open: bool,
    },
    Path {
        path: PathBuf,
        exists: bool,
    },
    Drained {
        port: u16,
        own: Vec<IpAddr>,
        excluded: Vec<IpAddr>,
        states: Vec<String>,
    },
}

struct Watch {
    goal: Goal,
    host: String,
    pattern: Option<Regex>,
    connect_timeout: Duration,
}

pub(super) async fn run(task: &Task) -> Result<TaskResult> {
    let options = Options::of(task);
    if task.check_mode {
        return Ok(result(
            json!({"skipped": true, "msg": "remote module (wait_for) does not support check mode"}),
        ));
    }
    let seconds = |name, default| {
        let given = options.number(name)?.unwrap_or(default);
        Ok::<_, Error>(Duration::from_secs_f64(given.clamp(0.0, YEAR)))
    };
    let host = options.text("host").unwrap_or("127.0.0.1".into());
    let port = options.text("port").map(|port| port.trim().parse::<u16>());
    let port = (port.transpose()).map_err(|_| Error::task("'port' must be from 0 to 65535", ""))?;
    let path = options
        .text("path")
        .map(|path| expand_text(&path, &task.environment));
    let state = options.text("state").unwrap_or("started".into());
    let search = options.text("search_regex");
    let wanted = matches!(&*state, "started" | "present");

    let refusal = |msg: &str| Ok(result(json!({"failed": true, "elapsed": 0, "msg": msg})));
    let found_in = |place: &str| {
        search
            .as_ref()
            .map(|text| format!("search string {text} in {place}"))
    };
    let (goal, awaited) = match (port.filter(|&port| port > 0), &path, &*state) {
        (Some(_), Some(_), _) => {
            return refusal("port and path parameter can not both be passed to wait_for");
        }
        (_, Some(_), "stopped" | "drained") => {
            return refusal(&format!(
                "state={state} should only be used for checking a port in the wait_for module"
            ));
        }
        (None, None, "drained") => return refusal("state=drained needs a port"),
        (Some(port), _, "drained") => (
            draining(options, &host, port).await?,
            format!("{host}:{port} to drain"),
        ),
        _ if options.get("exclude_hosts").is_some() => {
            return refusal("exclude_hosts should only be with state=drained");
        }
        (Some(port), ..) => {
            let place = format!("{host}:{port}");
            let awaited = if wanted {
                found_in(&place).unwrap_or(place)
            } else {
                format!("{place} to stop.")
            };
            (Goal::Port { port, open: wanted }, awaited)
        }
        (_, Some(path), _) => {
            let awaited = if wanted {
                found_in(path).unwrap_or(format!("file {path}"))
            } else {
                format!("{path} to be absent.")
            };
            (
                Goal::Path {
                    path: folder(task).join(path),
                    exists: wanted,
                },
                awaited,
            )
        }
        _ => (Goal::Time, String::new()),
    };
    let wait = Watch {
        goal,
        host,
        pattern: pattern(options)?.filter(|_| wanted),
        connect_timeout: seconds("connect_timeout", 5.0)?,
    };
    let pause = seconds("sleep", 1.0)?.max(Duration::from_millis(10));

    let started = Instant::now();
    sleep(seconds("delay", 0.0)?).await;
    let waiting = async {
        loop {
            match wait.look().await {
                Some(found) => return found,
                None => sleep(pause).await,
            }
        }
    };
    let left = seconds("timeout", 300.0)?.saturating_sub(started.elapsed());
    let found = timeout(left, waiting).await.ok();
    let elapsed = started.elapsed().as_secs();
    let Some(found) = found.or(matches!(wait.goal, Goal::Time).then(Map::new)) else {
        let msg = options
            .text("msg")
            .unwrap_or(format!("Timeout when waiting for {awaited}"));
        return Ok(result(
            json!({"failed": true, "elapsed": elapsed, "msg": msg}),
        ));
    };
    let mut done = result(json!({
        "state": state, "port": port, "path": path, "elapsed": elapsed,
        "search_regex": search, "match_groups": [], "match_groupdict": {},
    }));
    done.values_mut().extend(found);
    Ok(done)
}

async fn draining(options: Options<'_>, host: &str, port: u16) -> Result<Goal> {
    let list = |value: &Json| {
        let texts = texts(value);
        let words = texts.iter().flat_map(|text| text.split(',')).map(str::trim);
        Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_owned))
    };
    let states = list(
        options
            .get("active_connection_states")
            .unwrap_or(&ACTIVE.into()),
    );
    if let Some(state) = states.iter().find(|state| !tcp_table::is_state(state)) {
        return Err(Error::task(
            format!("unknown active_connection_state ({state}) defined"),
            "",
        ));
    }
    let mut excluded = Vec::new();
    for name in options.get("exclude_hosts").map(list).unwrap_or_default() {
        excluded.extend(addresses(&name).await?);
    }
    Ok(Goal::Drained {
        port,
        own: addresses(host).await?,
        excluded,
        states,
    })
}

async fn addresses(host: &str) -> Result<Vec<IpAddr>> {
    let found = lookup_host((host, 0)).await;
    let found =
        found.map_err(|error| Error::task(format!("cannot resolve `{host}`: {error}"), ""))?;
    Ok(found.map(|address| address.ip().to_canonical()).collect())
}

impl Watch {
    /// What the result gains, once the goal is met.
    async fn look(&self) -> Option<Map<String, Json>> {
        let met = match &self.goal {
            Goal::Time => std::future::pending().await,
            Goal::Port { port, open } => {
                let connecting = TcpStream::connect((&*self.host, *port));
                let stream = timeout(self.connect_timeout, connecting).await;
                match (stream.ok().and_then(|stream| stream.ok()), &self.pattern) {
                    (Some(stream), Some(pattern)) => sends(stream, pattern).await,
                    (stream, _) => stream.is_some() == *open,
                }
            }
            Goal::Path {
                path,
                exists: false,
            } => !path.exists(),
            Goal::Path { path, .. } => {
                let mut found = attributes(&path.metadata().ok()?);
                if let Some(pattern) = &self.pattern {
                    found.extend(groups(pattern, &std::fs::read(path).ok()?)?);
                }
                return Some(found);
            }
            Goal::Drained {
                port,
                own,
                excluded,
                states,
            } => !tcp_table::connections().iter().any(|it| {
                it.local.port() == *port
                    && own
                        .iter()
                        .any(|own| own.is_unspecified() || *own == it.local.ip())
                    && !excluded.contains(&it.remote.ip())
                    && states.iter().any(|state| state == it.state)
            }),
        };
        met.then(Map::new)
    }
}

async fn sends(mut stream: TcpStream, pattern: &Regex) -> bool {
    let mut received = Vec::with_capacity(8192);
    while stream
        .read_buf(&mut received)
        .await
        .is_ok_and(|count| count > 0)
    {
        if pattern.is_match(&received) {
            return true;
        }
        if received.len() > WINDOW {
            received.drain(..WINDOW / 2);
        }
    }
    false
}

fn groups(pattern: &Regex, bytes: &[u8]) -> Option<Map<String, Json>> {
    let found = pattern.captures(bytes)?;
    let text = |part: Option<regex::bytes::Match<'_>>| {
        json!(part.map(|part| String::from_utf8_lossy(part.as_bytes())))
    };
    let names = pattern.capture_names().flatten();
    Some(object(json!({
        "match_groups": Json::from_iter(found.iter().skip(1).map(text)),
        "match_groupdict": Json::from_iter(names.map(|name| (name, text(found.name(name))))),
    })))
}

fn attributes(file: &std::fs::Metadata) -> Map<String, Json> {
    let kind = if file.is_dir() { "directory" } else { "file" };
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut all = object(json!({"state": kind, "size": file.len()}));
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let owner = nix::unistd::User::from_uid(file.uid().into())
            .ok()
            .flatten();
        let group = nix::unistd::Group::from_gid(file.gid().into())
            .ok()
            .flatten();
        all.extend(object(json!({
            "uid": file.uid(),
            "gid": file.gid(),
            "owner": owner.map_or(file.uid().to_string(), |it| it.name),
            "group": group.map_or(file.gid().to_string(), |it| it.name),
            "mode": format!("0{:03o}", file.mode() & 0o7777),
        })));
    }
    all
}
