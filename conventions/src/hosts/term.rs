//! The syntax of host patterns.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use super::Address;
use crate::Diagnostic;

static COLON_SEPARATED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:\[[^\]]*\]|[^\s:\[\]])+").expect("the pattern is valid"));
static SUBSCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(.+)\[(?:(-?[0-9]+)|([0-9]+)([:-])([0-9]*))\]$").expect("the pattern is valid")
});

/// Commas separate terms. Without any, colons and spaces do, unless the whole is one address.
pub fn split(pattern: &str) -> Vec<String> {
    let terms: Vec<&str> = if pattern.contains(',') || Address::parse(pattern).is_some() {
        pattern.split(',').map(str::trim).collect()
    } else {
        COLON_SEPARATED
            .find_iter(pattern)
            .map(|term| term.as_str())
            .collect()
    };
    terms
        .into_iter()
        .filter(|term| !term.is_empty())
        .map(str::to_owned)
        .collect()
}

/// One term, without its `&` or `!`.
pub(super) struct Term<'a> {
    /// The term without its subscript.
    pub(super) text: &'a str,
    pub(super) name: Matcher<'a>,
    pub(super) subscript: Subscript,
}

impl<'a> Term<'a> {
    pub(super) fn parse(
        term: &'a str,
        warnings: &mut IndexSet<String>,
    ) -> Result<Self, Diagnostic> {
        if term.is_empty() {
            return Err(
                Diagnostic::new("invalid host pattern: nothing follows a ! or &")
                    .with_hint("put the name right after it, as in 'web:!web1'"),
            );
        }
        let (mut text, mut subscript) = (term, Subscript::All);
        if let Some(parts) = SUBSCRIPT.captures(term).filter(|_| !term.starts_with('~')) {
            let part = |index| parts.get(index).map_or("", |part| part.as_str());
            let number = |index| part(index).parse().unwrap_or(isize::MAX);
            if part(4) == "-" {
                let warning =
                    "Use [x:y] inclusive subscripts instead of [x-y] which has been removed";
                warnings.insert(warning.to_owned());
            }
            text = part(1);
            subscript = match (part(2), number(5)) {
                // Ansible reads [2:0] as [2].
                ("", 0) => Subscript::Index(number(3)),
                ("", last) => Subscript::Slice(number(3).unsigned_abs(), last.unsigned_abs()),
                _ => Subscript::Index(number(2)),
            };
        }
        let name = Matcher::parse(text)?;
        Ok(Self {
            text,
            name,
            subscript,
        })
    }
}

pub(super) enum Matcher<'a> {
    Exact(&'a str),
    Pattern(Regex),
}

impl<'a> Matcher<'a> {
    fn parse(text: &'a str) -> Result<Self, Diagnostic> {
        let expression = match text.strip_prefix('~') {
            Some(expression) => expression.replace(r"\Z", r"\z"),
            None if text.contains(['*', '?', '[']) => wildcard_expression(text),
            None => return Ok(Self::Exact(text)),
        };
        Regex::new(&expression).map(Self::Pattern).map_err(|error| {
            let error = error.to_string();
            let cause = error.rsplit("error: ").next().unwrap_or_default();
            Diagnostic::new(format!("Invalid host list pattern: {text} ({cause})")).with_hint(
                "~ starts a regular expression; to leave hosts out, add a term that starts with !",
            )
        })
    }

    /// An expression need only match a name's start.
    pub(super) fn find<'n>(
        &self,
        exact: impl FnOnce(&str) -> Option<&'n str>,
        all: impl Iterator<Item = &'n str>,
    ) -> Vec<&'n str> {
        match self {
            Self::Exact(name) => Vec::from_iter(exact(name)),
            Self::Pattern(regex) => all
                .filter(|name| regex.find(name).is_some_and(|found| found.start() == 0))
                .collect(),
        }
    }
}

/// `*`, `?`, `[a-c]` and `[!a-c]` as a regular expression.
fn wildcard_expression(wildcard: &str) -> String {
    let mut expression = String::from("^");
    let mut rest = wildcard;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '*' => expression.push_str(".*"),
            '?' => expression.push('.'),
            '[' if let Some((class, after)) = character_class(rest) => {
                expression.push_str(&class);
                rest = after;
            }
            _ => expression.push_str(&regex::escape(c.encode_utf8(&mut [0; 4]))),
        }
    }
    expression + "$"
}

/// `text` follows a `[`. A `]` that comes first is a member.
fn character_class(text: &str) -> Option<(String, &str)> {
    let (negation, text) = text
        .strip_prefix('!')
        .map_or(("", text), |rest| ("^", rest));
    let (end, _) = text.char_indices().skip(1).find(|(_, c)| *c == ']')?;
    let members: Vec<char> = text[..end].chars().collect();
    let mut members = &members[..];
    // An empty class to start from, since a backward range adds nothing.
    let mut class = format!("[{negation}[a&&b]");
    while let [first, '-', last, rest @ ..] | [first @ last, rest @ ..] = members {
        if first <= last {
            class += &format!(
                r"\x{{{:x}}}-\x{{{:x}}}",
                u32::from(*first),
                u32::from(*last)
            );
        }
        members = rest;
    }
    Some((class + "]", &text[end + 1..]))
}

pub(super) enum Subscript {
    All,
    /// Negative from the end.
    Index(isize),
    /// Both ends are included.
    Slice(usize, usize),
}

impl Subscript {
    /// `None` if an index is out of range.
    pub(super) fn apply<T: Copy>(&self, items: Vec<T>) -> Option<Vec<T>> {
        match *self {
            Self::Index(index) if !items.is_empty() => {
                let origin = if index < 0 { items.len() } else { 0 };
                Some(vec![*items.get(origin.checked_add_signed(index)?)?])
            }
            Self::Slice(first, last) => {
                Some(items.into_iter().take(last + 1).skip(first).collect())
            }
            _ => Some(items),
        }
    }
}
