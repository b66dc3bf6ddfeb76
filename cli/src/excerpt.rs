//! The source line that an error points at.

use std::path::Path;
use std::sync::LazyLock;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use regex::Regex;
use winvoke_conventions::pattern;
use winvoke_yaml::{Position, Vault};

static SECRET_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)pass|pwd|\bpw\b|_pw|secret|token|cred|secure|[_-]key|apikey|bearer|://[^/\s]*@")
});
/// A name set to nothing but another variable, such as `ansible_password: "{{ vault_password }}"`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let variable = r"\{\{ *[\w.]+ *\}\}";
    pattern(&format!(
        r#"\w+"? *[:=] *(?:"{variable}"|'{variable}')(?:[\s,}}]|$)"#
    ))
});

/// With any value but a plain false.
static NO_LOG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)\bno_log["']?\s*:\s*(?:[^fn\s]|$)"#));

/// Whether the text came from a flag or a program, whose positions mean nothing to the user.
pub(crate) fn is_outside_files(position: &Position) -> bool {
    position.origin().starts_with(['-', '<'])
}

pub(crate) fn is_encrypted(position: &Position) -> bool {
    source(position).is_some_and(|text| Vault::is_encrypted(text.as_bytes()))
}

fn source(position: &Position) -> Option<String> {
    let path = Path::new(position.origin());
    let is_file = !is_outside_files(position) && path.is_file();
    is_file.then(|| winvoke_yaml::read_text(path).ok())?
}

/// The one line at `position`, which holds the value of `variable`, with a mark under the value.
/// `None` if the file is encrypted, or the line may hold a password.
pub(crate) fn render(position: &Position, variable: Option<&str>) -> Option<String> {
    let text = source(position)?;
    let line = text.lines().nth(position.line().checked_sub(1)?)?;
    if Vault::is_encrypted(text.as_bytes()) || may_hold_secret(line, variable) {
        return None;
    }
    if is_within_secret(&Vec::from_iter(text.lines()), position.line() - 1) {
        return None;
    }
    // A line of a long value may have been miscounted, and be another variable's.
    if variable.is_some() && !line.contains('{') {
        return None;
    }
    let (start, _) = line.char_indices().nth(position.column().checked_sub(1)?)?;
    let end = line[start..]
        .find("}}")
        .map_or(line.len(), |at| start + at + 2);
    let snippet = Snippet::source(line)
        .line_start(position.line())
        .annotation(AnnotationKind::Primary.span(start..end));
    Some(Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]))
}

/// Whether the line is in a task, block or play with `no_log`, or below a key such as `password`.
/// It goes by indentation, since the fault may be that the file cannot be parsed.
fn is_within_secret(lines: &[&str], index: usize) -> bool {
    let has_content = |line: &&&str| !matches!(line.trim().chars().next(), None | Some('#'));
    let indent = |line: &str| line.len() - line.trim_start().len();
    let key_column = |line: &str| line.len() - line.trim_start_matches([' ', '\t', '-']).len();
    if NO_LOG.is_match(lines[index]) {
        return true;
    }
    let mut inner = usize::MAX;
    for (at, line) in lines[..=index].iter().enumerate().rev() {
        let (column, is_item) = (key_column(line), key_column(line) > indent(line));
        if !has_content(&line) || column > inner || (column == inner && !is_item) {
            continue;
        }
        let key = line[column..].split_once(':').map(|(key, _)| key);
        if column < inner && at < index && key.is_some_and(|key| SECRET_WORD.is_match(key)) {
            return true;
        }
        inner = if is_item { column - 1 } else { column };
        let rest = lines[at + 1..].iter().filter(has_content);
        let rest = rest.take_while(|next| indent(next) >= column);
        let mut keys = [line].into_iter().chain(rest);
        if is_item && keys.any(|key| key_column(key) == column && NO_LOG.is_match(key)) {
            return true;
        }
    }
    false
}

fn may_hold_secret(line: &str, variable: Option<&str>) -> bool {
    // Its name is then on an earlier line.
    let continues_secret =
        variable.is_some_and(|name| SECRET_WORD.is_match(name) && !line.contains(name));
    continues_secret || SECRET_WORD.is_match(&REFERENCE.replace_all(line, " "))
}

#[cfg(test)]
mod tests {
    use super::{is_within_secret, may_hold_secret};

    #[test]
    fn lines_under_no_log_or_a_secret_key_are_hidden() {
        let lines = [
            "- hosts: all",
            "  tasks:",
            "  - a: hidden",
            "    no_log: true",
            "  - b: shown",
            "    no_log: false",
            "  - block:",
            "      - c:",
            "",
            "          d: hidden",
            "    no_log: '{{ quiet }}'",
            "  - name: Set the password",
            "    e:",
            "      password: >-",
            "        hidden",
            "      f: shown",
            "  - {g: hidden, no_log: yes}",
            "  - h: shown",
        ];
        for (index, line) in lines.iter().enumerate() {
            if line.contains("hidden") || line.contains("shown") {
                assert_eq!(
                    is_within_secret(&lines, index),
                    line.contains("hidden"),
                    "{line}"
                );
            }
        }
    }

    #[test]
    fn only_lines_without_a_possible_password_are_shown() {
        for (line, variable, hidden) in [
            (r#"url: "http://{{ site }}/x""#, "url", false),
            (
                r#"ansible_password: "{{ vault_pass }}""#,
                "ansible_password",
                false,
            ),
            (r#"ansible_password: "ab{{ c }}""#, "ansible_password", true),
            (r#"db_pass: "{{ a | default('b') }}""#, "db_pass", true),
            ("web a='{{ b }}' ansible_password=c", "a", true),
            (r#"url: "https://me:x@{{ site }}""#, "url", true),
            ("  ab{{ c }}", "admin_password", true),
        ] {
            assert_eq!(may_hold_secret(line, Some(variable)), hidden, "{line}");
        }
    }
}
