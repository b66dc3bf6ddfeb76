//! Ansible's documentation markup, such as `C(code)`, as plain text.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use winvoke_conventions::pattern;

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    // Only the newer, semantic tags know backslash escapes.
    pattern(r"(?-u:\b)(?:(RV|[OVEP])\(((?:\\.|[^\\)])+)\)|([BCILMRU])\(([^)]+)\)|HORIZONTALLINE)")
});

/// A description is one paragraph or a list of them.
pub(super) fn paragraphs(description: &Value) -> Vec<String> {
    match description {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(paragraphs).collect(),
        Value::String(text) => vec![plain(text)],
        other => vec![other.to_string()],
    }
}

fn plain(text: &str) -> String {
    let one_line = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    MARKUP.replace_all(&one_line, replace).into_owned()
}

fn replace(found: &Captures<'_>) -> String {
    let (tag, body) = match (found.get(1), found.get(3)) {
        (Some(tag), _) => (tag.as_str(), unescape(&found[2])),
        (_, Some(tag)) => (tag.as_str(), found[4].to_owned()),
        _ => return "\n-------------\n".into(),
    };
    match (tag, body.rsplit_once(',')) {
        ("B", _) => format!("*{body}*"),
        ("M" | "U", _) => body,
        ("P", _) => body.split('#').next().unwrap_or_default().to_owned(),
        ("L", Some((title, address))) => format!("{title} <{}>", address.trim()),
        ("R", Some((title, _))) => title.to_owned(),
        ("O" | "RV", _) => option(&body),
        _ => format!("`{body}'"),
    }
}

/// `[plugin#kind: | ignore:]name[=value]`
fn option(body: &str) -> String {
    match body.split_once(':') {
        Some(("ignore", option)) => format!("`{option}'"),
        Some((owner, option)) if !owner.contains('=') => match owner.split_once('#') {
            Some((plugin, kind)) => format!("`{option}' (of {kind} {plugin})"),
            None => format!("`{body}'"),
        },
        _ => format!("`{body}'"),
    }
}

fn unescape(body: &str) -> String {
    let mut characters = body.chars();
    std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next(),
        other => Some(other),
    })
    .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_tag_becomes_text() {
        for (markup, text) in [
            (r"C(C:\temp\) I(a) B(b)", r"`C:\temp\' `a' *b*"),
            (r"V(f(x\)) V(a\\b) E(PATH)", r"`f(x)' `a\b' `PATH'"),
            ("O(at=1:2) O(ignore:a) RV(b)", "`at=1:2' `a' `b'"),
            ("O(a.b.c#module:path=x)", "`path=x' (of module a.b.c)"),
            (
                "M(a.b.c) P(a.b.d#lookup) U(http://x)",
                "a.b.c a.b.d http://x",
            ),
            ("L(a, b, http://x) R(guide,anchor)", "a, b <http://x> guide"),
            ("ABC(x) C(open", "ABC(x) C(open"),
        ] {
            assert_eq!(super::plain(markup), text);
        }
    }
}
