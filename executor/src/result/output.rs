//! Finds a module's result among whatever else it printed.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Deserializer, Map, Value};
use winvoke_conventions::pattern;

/// Parsed, each value costs about 100 bytes, however short its text.
const VALUE_LIMIT: usize = 4_000_000;

pub(super) struct FoundJson {
    pub(super) values: Map<String, Value>,
    pub(super) trailing: String,
}

/// The last JSON object that starts a line. Legacy modules leak other objects before theirs.
pub(super) fn find_result(stdout: &str) -> Result<FoundJson, String> {
    if count_values(stdout) > VALUE_LIMIT {
        return Err(format!("the result holds more than {VALUE_LIMIT} values"));
    }
    let text = without_lone_surrogates(stdout);
    let mut rest: &str = &text;
    let mut found = Err("No start of json char found".to_owned());
    let mut after_broken_object = false;
    while !rest.is_empty() {
        let line = rest.trim_start_matches([' ', '\t', '\u{feff}']);
        let mut lines_to_skip = 1;
        // An indented object may be a part of the broken one.
        if line.starts_with('{') && !(after_broken_object && line.len() < rest.len()) {
            let mut objects = Deserializer::from_str(line).into_iter::<Map<String, Value>>();
            match objects.next() {
                Some(Ok(values)) => {
                    rest = &line[objects.byte_offset()..];
                    found = Ok((values, rest));
                }
                // What is cut short may be the real result, so nothing before it counts.
                Some(Err(error)) if error.is_eof() => return Err(error.to_string()),
                Some(Err(error)) => {
                    after_broken_object = true;
                    lines_to_skip = error.line().saturating_sub(1).max(1);
                    if found.is_err() || line[1..].trim_start().starts_with('"') {
                        found = Err(error.to_string());
                    }
                }
                None => {}
            }
        }
        rest = rest
            .splitn(lines_to_skip + 1, '\n')
            .nth(lines_to_skip)
            .unwrap_or_default();
    }
    let (values, trailing) = found?;
    // Each of their lines becomes a value of `stdout_lines` or `stderr_lines`.
    let streams = ["stdout", "stderr"].map(|name| values.get(name).and_then(Value::as_str));
    if streams
        .into_iter()
        .flatten()
        .flat_map(lines)
        .nth(VALUE_LIMIT)
        .is_some()
    {
        return Err(format!("the result holds more than {VALUE_LIMIT} lines"));
    }
    Ok(FoundJson {
        values,
        trailing: trailing.trim().to_owned(),
    })
}

fn count_values(text: &str) -> usize {
    let (mut count, mut in_string, mut escaped) = (0, false, false);
    for byte in text.bytes() {
        match byte {
            b'\n' => in_string = false,
            b'"' if !escaped => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => count += 1,
            _ => {}
        }
        escaped = in_string && !escaped && byte == b'\\';
    }
    count
}

/// Windows allows them in names, and .NET writes them out, but they are not Unicode.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F]\w\w)")
    });
    if !text.contains(r"\ud") && !text.contains(r"\uD") {
        return Cow::Borrowed(text);
    }
    ESCAPES.replace_all(text, |found: &Captures| {
        if found.get(1).is_some() {
            r"\ufffd"
        } else {
            &found[0]
        }
        .to_owned()
    })
}

/// Splits as Python's `str.splitlines` does.
pub(super) fn split_lines(text: &str) -> Vec<&str> {
    lines(text).collect()
}

fn lines(mut rest: &str) -> impl Iterator<Item = &str> {
    const BREAKS: [char; 10] = [
        '\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}',
    ];
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (line, after) = rest.split_once(BREAKS).unwrap_or((rest, ""));
        rest = if rest[line.len()..].starts_with("\r\n") {
            &after[1..]
        } else {
            after
        };
        Some(line)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn found(stdout: &str) -> Result<(Value, String), String> {
        find_result(stdout).map(|found| (found.values.into(), found.trailing))
    }

    #[test]
    fn the_last_object_wins_over_earlier_output() {
        let stdout = "\u{feff}banner {\"no\":1}\nFalse\n{not json}\n{\"leak\":1}\r\n{\n  \"a\": [\n    {\"b\": 1}\n  ]\n}\r\nbye\n";
        assert_eq!(found(stdout), Ok((json!({"a": [{"b": 1}]}), "bye".into())));
    }

    #[test]
    fn a_broken_result_is_not_replaced_by_a_part_of_it_or_by_a_leak() {
        for stdout in [
            "{\"leak\":1}\n{\"a\": [\n {\"b\": 1}\n",
            "{\"leak\":1}\n{\"a\": oops, \"c\": [\n  {\"b\": 1}\n]}",
        ] {
            assert!(found(stdout).is_err(), "{stdout}");
        }
        assert_eq!(found("[1]"), Err("No start of json char found".into()));
    }

    #[test]
    fn lone_surrogates_are_replaced_and_pairs_kept() {
        let stdout = r#"{"a":"\ud800x\ud834\udd1e\\ud800"}"#;
        assert_eq!(found(stdout).unwrap().0, json!({"a": "\u{fffd}x𝄞\\ud800"}));
    }

    #[test]
    fn lines_split_as_in_python() {
        assert_eq!(
            split_lines("a\rb\x0cc\u{2028}d\r\n\n"),
            ["a", "b", "c", "d", ""]
        );
        assert!(split_lines("").is_empty());
    }
}
