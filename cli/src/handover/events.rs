//! From the lines that `plugin/python/callback.py` writes to the events of a run.

use std::time::Duration;

use serde_json::Value;
use winvoke_conventions::{json_list, json_text};
use winvoke_executor::Deprecation;
use winvoke_playbook::{Event, HostResult, Status, Tally};
use winvoke_yaml::Position;

pub(super) fn read(line: &str) -> Option<Event> {
    let mut fields: Value = serde_json::from_str(line).ok()?;
    let values = fields.get_mut("result").map(Value::take);
    let text = |name: &str| fields[name].as_str().map(str::to_owned);
    Some(match fields["event"].as_str()? {
        "playbook" => Event::PlaybookStart {
            path: text("path")?.into(),
            plays: 0,
        },
        "play" => Event::PlayStart {
            name: text("name")?,
        },
        "no_hosts_matched" => Event::NoHostsMatched,
        "no_hosts_left" => Event::NoHostsLeft,
        "task" => Event::TaskStart {
            id: fields["task"].as_u64()?,
            name: text("name")?,
            position: Position::new(&text("file")?, fields["line"].as_u64()?.try_into().ok()?, 1),
            is_handler: fields["handler"] == true,
            in_lockstep: true,
        },
        "item" => Event::Item(result(&fields, values?)?),
        "result" => Event::Result(result(&fields, values?)?),
        "retry" => Event::Retry {
            host: text("host")?,
            name: String::new(),
            left: fields["left"].as_u64()?,
        },
        "included" => Event::Included {
            what: text("name")?,
            hosts: fields["hosts"].as_array()?.iter().map(json_text).collect(),
            item: None,
        },
        "recap" => Event::Recap(
            fields["hosts"]
                .as_object()?
                .iter()
                .map(|(host, counts)| (host.clone(), tally(counts)))
                .collect(),
        ),
        _ => return None,
    })
}

fn result(fields: &Value, values: Value) -> Option<HostResult> {
    let Value::Object(mut values) = values else {
        return None;
    };
    let statuses = [
        Status::Ok,
        Status::Changed,
        Status::Skipped,
        Status::Failed,
        Status::Unreachable,
    ];
    let status = statuses
        .into_iter()
        .find(|status| fields["status"] == <&str>::from(status))?;
    // Ansible leaves these out for callbacks.
    match status {
        Status::Skipped => values.insert("skipped".into(), true.into()),
        Status::Unreachable => None,
        _ => values.insert("failed".into(), (status == Status::Failed).into()),
    };
    let notices = json_list(values.shift_remove("deprecations").unwrap_or_default());
    let deprecation = |notice: &Value| {
        let mut deprecation = Deprecation::default();
        deprecation.msg = json_text(notice.get("msg").unwrap_or(notice));
        deprecation
    };
    Some(HostResult {
        task_id: fields["task"].as_u64()?,
        host: fields["host"].as_str()?.to_owned(),
        delegated_to: fields["delegated_to"].as_str().map(str::to_owned),
        action: json_text(&fields["action"]),
        ignored: fields["ignored"] == true,
        label: Some(fields["label"].clone()).filter(|label| !label.is_null()),
        is_loop: values.contains_key("results"),
        duration: Duration::try_from_secs_f64(fields["seconds"].as_f64()?).ok()?,
        deprecations: notices.iter().map(deprecation).collect(),
        status,
        values,
        ..HostResult::default()
    })
}

fn tally(counts: &Value) -> Tally {
    let count = |name: &str| counts[name].as_u64().unwrap_or(0);
    Tally {
        ok: count("ok"),
        changed: count("changed"),
        unreachable: count("unreachable"),
        failed: count("failures"),
        skipped: count("skipped"),
        rescued: count("rescued"),
        ignored: count("ignored"),
    }
}
