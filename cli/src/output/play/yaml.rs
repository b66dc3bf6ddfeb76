//! Results as `callback_result_format = yaml` shows them.

use libyaml_safer::ScalarStyle;
use serde_json::{Map, Value};
use winvoke_conventions::Diagnostic;
use winvoke_yaml::writer::{YamlWriter, document};

const INDENT: usize = 4;
const TAB_WIDTH: usize = 8;

/// Starts with a line break, and is indented.
pub(super) fn text(mut values: Map<String, Value>) -> Option<String> {
    for stream in ["stdout", "stderr"] {
        if values.contains_key(stream)
            && let Some(lines) = values.get_mut(&format!("{stream}_lines"))
        {
            *lines = "<omitted>".into();
        }
    }
    let text = document(|writer| {
        writer.emitter.set_indent(INDENT as i32);
        writer.begin(None, [false; 2])?;
        add(&values.into(), writer)
    });
    let text = textwrap::indent(text.ok()?.trim_end(), &" ".repeat(INDENT));
    Some(format!("\n{text}"))
}

fn add(value: &Value, writer: &mut YamlWriter) -> Result<(), Diagnostic> {
    match value {
        Value::Object(object) => {
            writer.open(true, false, None)?;
            let mut entries = Vec::from_iter(object);
            entries.sort_by_key(|(key, _)| *key);
            for (key, value) in entries {
                add_text(key, writer)?;
                add(value, writer)?;
            }
            writer.close()
        }
        Value::Array(items) => {
            writer.open(false, false, None)?;
            items.iter().try_for_each(|item| add(item, writer))?;
            writer.close()
        }
        Value::String(text) => add_text(text, writer),
        // A plain scalar is written without its kind.
        other => writer.scalar("null", &other.to_string(), ScalarStyle::Plain),
    }
}

fn add_text(text: &str, writer: &mut YamlWriter) -> Result<(), Diagnostic> {
    if !text.contains('\n') {
        return writer.scalar("str", text, ScalarStyle::Plain);
    }
    let lines = Vec::from_iter(text.trim_end().lines().map(readable));
    writer.scalar("str", &lines.join("\n"), ScalarStyle::Literal)
}

/// A literal block cannot hold control characters, or spaces at the end of a line.
fn readable(line: &str) -> String {
    let (mut shown, mut column) = (String::new(), 0);
    for one in line.chars() {
        let (one, count) = match one {
            '\t' => (' ', TAB_WIDTH - column % TAB_WIDTH),
            _ => (one, usize::from(!one.is_control())),
        };
        shown.extend(std::iter::repeat_n(one, count));
        column += count;
    }
    shown.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn lines_are_shown_as_ansible_shows_them() {
        let values = json!({
            "stdout": "a \r\nb\tc\u{1}\r\n",
            "stdout_lines": ["a"],
            "k": [1, null, "1", "", {"x": "é"}],
        });
        assert_eq!(
            text(values.as_object().unwrap().clone()).unwrap(),
            "\n    k:\n    - 1\n    - null\n    - '1'\n    - ''\n    -   x: é\
             \n    stdout: |-\n        a\n        b       c\n    stdout_lines: <omitted>"
        );
    }
}
