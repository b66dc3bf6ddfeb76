//! Finds the comments of a source, in which a byte of a legacy code page does no harm.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::pattern;

const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
const DOUBLE_QUOTES: [char; 4] = ['"', '“', '”', '„'];

/// In order. A file of documentation is never sent, so all of it counts.
pub(super) fn ranges(text: &str, path: &Path) -> Vec<Range<usize>> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("cs") => csharp(text),
        Some("py" | "yml" | "yaml") => Vec::from_iter(Some(0..text.len())),
        _ => powershell(text),
    }
}

fn csharp(text: &str) -> Vec<Range<usize>> {
    static COMMENT_OR_STRING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?s)//[^\r\n]*|/\*.*?\*/",
            r#"|@\$?"(?:""|[^"])*"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#,
        ))
    });
    let tokens = COMMENT_OR_STRING.find_iter(text);
    let comments = tokens.filter(|token| token.as_str().starts_with('/'));
    comments.map(|token| token.range()).collect()
}

fn powershell(text: &str) -> Vec<Range<usize>> {
    // For each open bracket or double quote, whether it is a quote: `"$( "..." )"` nests.
    let mut open: Vec<bool> = Vec::new();
    let (mut comments, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let (start, in_string) = (at, open.last() == Some(&true));
        at += first.len_utf8();
        let rest = &text[at..];
        let past = |end: &str| rest.find(end).map_or(rest.len(), |found| found + end.len());
        let starts_word = || {
            let before = &text[..start];
            // A word ends at a string or a bracket, and in an expression at a number.
            let word =
                before.trim_end_matches(|one: char| one.is_ascii_alphanumeric() || one == '_');
            let is_assigned =
                word.trim_end().ends_with('=') && before[word.len()..].parse::<u64>().is_ok();
            is_assigned
                || before
                    .chars()
                    .next_back()
                    .is_none_or(|one| one.is_whitespace() || ";(){}|,]'\"".contains(one))
        };
        match first {
            '`' => at += rest.chars().next().map_or(0, char::len_utf8),
            '$' if rest.starts_with('{') => at += past("}"),
            _ if DOUBLE_QUOTES.contains(&first) && in_string => drop(open.pop()),
            _ if DOUBLE_QUOTES.contains(&first) => open.push(true),
            '(' if !in_string || text[..start].ends_with('$') => open.push(false),
            _ if in_string => {}
            ')' => drop(open.pop()),
            '@' if rest.starts_with('\'') => at += past("\n'@"),
            '@' if rest.starts_with('"') => at += past("\n\"@"),
            _ if SINGLE_QUOTES.contains(&first) => {
                let mut parts = rest.split_inclusive(SINGLE_QUOTES);
                at += parts.next().map_or(0, str::len);
            }
            '<' if rest.starts_with('#') => {
                at += past("#>");
                comments.push(start..at);
            }
            '#' if starts_word() => {
                at += rest.find(['\r', '\n']).unwrap_or(rest.len());
                comments.push(start..at);
            }
            _ => {}
        }
    }
    comments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_within_a_string_or_a_word_starts_no_comment() {
        let script = "a #1\r\n<#2\n#> '#x' \" #x$(b \" #x\" <#3#>) `\" #x\" a#x ${ #x} @'\n' #x\n'@ ‘ #x’ #4\n$a=1#5\n$a=\"x\"#6\n$a[0]#7\necho 1#x";
        let code = "a; //1\n@\"\\\" /*2*/ \"\\\"//x\" '\"' //3";
        for (text, file, expected) in [
            (
                script,
                "a.PS1",
                &["#1", "<#2\n#>", "<#3#>", "#4", "#5", "#6", "#7"][..],
            ),
            (code, "a.cs", &["//1", "/*2*/", "//3"]),
        ] {
            let found = ranges(text, Path::new(file)).into_iter();
            assert_eq!(Vec::from_iter(found.map(|range| &text[range])), expected);
        }
    }
}
