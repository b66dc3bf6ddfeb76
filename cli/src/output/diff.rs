//! Renders a result's `diff`.

use std::time::Duration;

use serde_json::{Map, Value};
use similar::TextDiff;
use winvoke_conventions::json_items;
use winvoke_playbook::{HostResult, Status};

use super::console::{Color, Console};
use super::plain_text;
use winvoke_conventions::python::JsonStyle;

/// After this long, the diff is still right but no longer the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(2);

const SKIP_REASONS: [(&str, &str); 4] = [
    ("dst_binary", "destination file appears to be binary"),
    ("src_binary", "source file appears to be binary"),
    ("dst_larger", "destination file size is greater than"),
    ("src_larger", "source file size is greater than"),
];

type Line = (String, Option<Color>);

/// Prints the changes of a task that succeeded, if they were asked for.
pub(super) fn print(result: &HostResult, context: usize, console: &mut Console) {
    let is_wanted = result.show_diff && matches!(result.status, Status::Ok | Status::Changed);
    if let Some(diff) = result.values.get("diff").filter(|_| is_wanted) {
        for (line, color) in lines(diff, context) {
            console.print(&line, color);
        }
    }
}

/// `diff` is one change or a list of them.
fn lines(diff: &Value, context: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for change in json_items(diff).iter().filter_map(Value::as_object) {
        for (key, reason) in SKIP_REASONS {
            if let Some(value) = change.get(key) {
                let size = if key.ends_with("larger") {
                    format!(" {value}")
                } else {
                    String::new()
                };
                lines.push((format!("diff skipped: {reason}{size}"), None));
            }
        }
        lines.extend(unified(change, context).unwrap_or_default());
        let prepared = change.get("prepared").map(plain_text).unwrap_or_default();
        lines.extend(prepared.lines().map(|line| (line.to_owned(), None)));
    }
    lines
}

fn unified(change: &Map<String, Value>, context: usize) -> Option<Vec<Line>> {
    let side = |name: &str| {
        change.get(name).map(|value| match value {
            object @ Value::Object(_) => JsonStyle::INDENTED.write(object) + "\n",
            other => plain_text(other),
        })
    };
    let header = |name: &str| match change.get(&format!("{name}_header")) {
        Some(header) => format!("{name}: {}", plain_text(header)),
        None => name.to_owned(),
    };
    let (before, after) = (side("before")?, side("after")?);
    if before == after {
        return None;
    }
    let text = TextDiff::configure()
        .timeout(SEARCH_TIME)
        .diff_lines(&before, &after)
        .unified_diff()
        .context_radius(context)
        .header(&header("before"), &header("after"))
        .to_string();

    let mut color = None;
    let colored = text.lines().chain([""]).map(|line| {
        color = match line.chars().next() {
            Some('-') => Some(Color::RED),
            Some('+') => Some(Color::GREEN),
            Some('@') => Some(Color::CYAN),
            Some('\\') => color,
            _ => None,
        };
        (line.to_owned(), color)
    });
    Some(colored.collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn renders_each_kind_of_change_as_ansible_does() {
        let diff = json!([
            {"before": "a\nb\n", "after": "a\nc"},
            {"before": "same", "after": "same"},
            {"before": null, "after": {"k": 1}, "before_header": "x"},
            {"dst_larger": 5, "prepared": "text\n"},
        ]);
        let lines: Vec<String> = lines(&diff, 3).into_iter().map(|(line, _)| line).collect();
        assert_eq!(
            lines.join("\n"),
            "--- before\n+++ after\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n\n\
             --- before: x\n+++ after\n@@ -0,0 +1,3 @@\n+{\n+    \"k\": 1\n+}\n\n\
             diff skipped: destination file size is greater than 5\ntext"
        );
    }
}
