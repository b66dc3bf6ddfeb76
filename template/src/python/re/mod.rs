//! Python's `re`, on fancy-regex.

mod classes;
mod escapes;
mod replacement;
mod syntax;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use fancy_regex::{CompileError, Regex, RegexBuilder, RegexInput};
use winvoke_conventions::lock;

pub(crate) use self::replacement::Replacement;
use crate::{Error, Result, Value};

const MAX_BACKTRACKS: usize = 20_000_000;
const MAX_CACHED: usize = 512;

pub(crate) type Captures<'a> = fancy_regex::Captures<'a, str>;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Flags {
    ignore_case: bool,
    multiline: bool,
    dot_all: bool,
    verbose: bool,
    ascii: bool,
}

impl Flags {
    /// From the options that Ansible's filters and tests share.
    pub(crate) fn from_options(
        ignore_case: Option<Value>,
        multiline: Option<Value>,
    ) -> Result<Self> {
        Ok(Self {
            ignore_case: ignore_case.unwrap_or_default().is_true()?,
            multiline: multiline.unwrap_or_default().is_true()?,
            ..Self::default()
        })
    }
}

/// What is known of the text to search. For most texts, `$` and `\b` need no look-around, so the
/// search needs no backtracking.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Subject {
    ascii: bool,
    empty: bool,
    ends_line: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RegexAnchor {
    /// `re.search`
    Nowhere,
    /// `re.match`
    Start,
    /// `re.fullmatch`
    Both,
}

pub(crate) struct Pattern {
    regex: Regex,
    names: HashMap<String, usize>,
    whole: OnceLock<Result<Regex>>,
    not_empty: OnceLock<Result<Option<Regex>>>,
}

impl Pattern {
    /// The pattern is good only for searching `text`.
    pub(crate) fn new(source: &str, flags: Flags, text: &str) -> Result<Arc<Self>> {
        type Cache = HashMap<(String, Flags, Subject), Arc<Pattern>>;
        static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
        let cache = || lock(&CACHE);
        let subject = Subject {
            ascii: text.is_ascii(),
            empty: text.is_empty(),
            ends_line: text.ends_with('\n'),
        };
        let key = (source.to_owned(), flags, subject);
        if let Some(known) = cache().get(&key) {
            return Ok(Arc::clone(known));
        }
        let (translated, names) = syntax::translate(source, flags, subject)?;
        let pattern = Arc::new(Self {
            regex: builder(&translated).build().map_err(unsupported)?,
            names,
            whole: OnceLock::new(),
            not_empty: OnceLock::new(),
        });
        let mut cache = cache();
        if cache.len() == MAX_CACHED {
            cache.clear();
        }
        cache.insert(key, Arc::clone(&pattern));
        Ok(pattern)
    }

    pub(crate) fn groups(&self) -> usize {
        self.regex.captures_len() - 1
    }

    pub(crate) fn group_named(&self, name: &str) -> Option<usize> {
        self.names.get(name).copied()
    }

    pub(crate) fn find<'a>(
        &self,
        text: &'a str,
        anchor: RegexAnchor,
    ) -> Result<Option<Captures<'a>>> {
        let whole = || {
            builder(&format!(r"(?:{})\z", self.regex.as_str()))
                .build()
                .map_err(unsupported)
        };
        let regex = match anchor {
            RegexAnchor::Both => self
                .whole
                .get_or_init(whole)
                .as_ref()
                .map_err(Error::clone)?,
            _ => &self.regex,
        };
        run(
            regex,
            RegexInput::new(text).anchored(anchor != RegexAnchor::Nowhere),
        )
    }

    /// `re.finditer`. Unlike in Rust, an empty match may touch the matches before and after it.
    pub(crate) fn find_all<'a>(&self, text: &'a str) -> impl Iterator<Item = Result<Captures<'a>>> {
        let first = self.find(text, RegexAnchor::Nowhere).transpose();
        let mut pending = Some(first);
        let mut last = None;
        std::iter::from_fn(move || {
            let found = pending
                .take()
                .or_else(|| Some(self.find_after(text, last.take()?).transpose()))??;
            last = found
                .as_ref()
                .ok()
                .and_then(|found| found.get(0))
                .map(|all| all.range());
            Some(found)
        })
    }

    fn find_after<'a>(&self, text: &'a str, last: Range<usize>) -> Result<Option<Captures<'a>>> {
        let from = |start| RegexInput::new(text).from_pos(start);
        if !last.is_empty() {
            return run(&self.regex, from(last.end));
        }
        let Some(next) = text[last.end..].chars().next() else {
            return Ok(None);
        };
        if let Some(regex) = self.not_empty()?
            && let Some(found) = run(regex, from(last.end).anchored(true))?
        {
            return Ok(Some(found));
        }
        run(&self.regex, from(last.end + next.len_utf8()))
    }

    fn not_empty(&self) -> Result<&Option<Regex>> {
        let build = || match builder(self.regex.as_str()).find_not_empty(true).build() {
            Err(fancy_regex::Error::CompileError(error))
                if matches!(*error, CompileError::PatternCanNeverMatch) =>
            {
                Ok(None)
            }
            built => built.map(Some).map_err(unsupported),
        };
        self.not_empty
            .get_or_init(build)
            .as_ref()
            .map_err(Error::clone)
    }
}

fn builder(translated: &str) -> RegexBuilder {
    let mut builder = RegexBuilder::new(translated);
    builder
        .backtrack_limit(MAX_BACKTRACKS)
        .delegate_size_limit(100 << 20)
        .optimize(false)
        .backref_fold(Some(|one| one.to_lowercase().next().unwrap_or(one)));
    builder
}

fn run<'a>(regex: &Regex, input: RegexInput<'a, str>) -> Result<Option<Captures<'a>>> {
    regex.captures_input(input).map_err(|_| {
        Error::new("the regular expression backtracks too much on this text")
            .with_hint("Avoid repeating a repetition, as in (a+)+, or search less text at once.")
    })
}

fn unsupported(_: fancy_regex::Error) -> Error {
    Error::new("the regular expression is too large or too intricate to compile")
}

/// `re.escape`.
pub(crate) fn escape(text: &str) -> String {
    escape_these(text, "\t\n\x0b\x0c\r #$&()*+-.?[\\]^{|}~")
}

pub(crate) fn escape_these(text: &str, special: &str) -> String {
    let each = |one| {
        special
            .contains(one)
            .then_some('\\')
            .into_iter()
            .chain([one])
    };
    text.chars().flat_map(each).collect()
}

/// The text that a filter or test searches, for an input of any type.
pub(crate) fn subject(input: &Value) -> Result<String> {
    match input {
        Value::Bytes(bytes) => Ok(String::from_utf8_lossy(bytes).into()),
        other => other.to_text(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_backtracking_is_an_error() {
        let text = "a".repeat(40);
        let pattern = Pattern::new(r"(a|a)+\1b", Flags::default(), &text).unwrap();
        let error = pattern.find(&text, RegexAnchor::Start).unwrap_err();
        assert!(error.cause().contains("backtracks too much"));
    }
}
