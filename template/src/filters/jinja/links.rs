//! Filters for URLs.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use regex::Regex;
use winvoke_conventions::pattern;

use super::html::escaped;
use super::{entries, flag, given, is_space, members};
use crate::call::PluginCall;
use crate::engine::check_size;
use crate::{Error, Result, Value};

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

fn quote(value: &Value, reserved: &'static AsciiSet) -> Result<String> {
    Ok(match value {
        Value::Bytes(bytes) => percent_encode(bytes, reserved).to_string(),
        other => percent_encode(other.to_text()?.as_bytes(), reserved).to_string(),
    })
}

pub(super) fn urlencode(input: &Value, call: &mut PluginCall<'_>) -> Result {
    call.need([])?;
    let as_pair = |item: &Value| {
        let pair = members(item)?.into_iter().collect_tuple();
        pair.ok_or_else(|| Error::new("each item must be a pair of a name and a value"))
    };
    let fields = match input {
        Value::Dict(_) => entries(input)?,
        Value::List(_) | Value::Tuple(_) | Value::Bytes(_) => {
            input.iterate()?.iter().map(as_pair).try_collect()?
        }
        other => return Ok(quote(other, IN_PATH)?.into()),
    };
    let field = |(name, value): &(Value, Value)| {
        Ok(format!(
            "{}={}",
            quote(name, IN_QUERY)?,
            quote(value, IN_QUERY)?
        ))
    };
    let fields = fields.iter().map(field).collect::<Result<Vec<_>>>()?;
    Ok(fields.join("&").replace("%20", "+").into())
}

static WEB: LazyLock<Regex> = LazyLock::new(|| {
    let named = r"(https?://|www\.)([\w%-]+\.)*([a-z]{2,63}|xn--[a-z0-9_%]{2,59})";
    let bare = r"([\w%-][\w%-]+\.)+(com|edu|gov|info|int|mil|net|org)";
    let numeric =
        r"https?://([0-9]{1,3}(\.[0-9]{1,3}){3}|\[([0-9a-f]{0,4}:){2}([0-9a-f]{0,4}:?){1,6}\])";
    pattern(&format!(
        r"(?i)^({named}|{bare}|{numeric})(:[0-9]{{1,5}})?([/?#].*)?$"
    ))
});
static MAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^.+@\w[\w.-]*\.\w+$"));
static SCHEME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w.+-][\w.+-]+:/{0,2}$"));

struct Linker {
    label_limit: Option<usize>,
    attributes: String,
    schemes: Vec<String>,
}

pub(super) fn urlize(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let names = [
        "trim_url_limit",
        "nofollow",
        "target",
        "rel",
        "extra_schemes",
    ];
    let [limit, nofollow, target, rel, schemes] = call.bind(names, 0)?;
    let rel = given(rel);
    let mut relations = BTreeSet::from(["noopener"]);
    relations.extend(
        rel.as_ref()
            .map_or(Ok(""), Value::need_str)?
            .split_whitespace(),
    );
    relations.extend(flag(nofollow, false)?.then_some("nofollow"));
    let mut attributes = format!(" rel=\"{}\"", escaped(&relations.iter().join(" ")));
    if let Some(target) = target
        && target.is_true()?
    {
        attributes += &format!(" target=\"{}\"", escaped(&target.to_text()?));
    }
    let schemes = given(schemes).map_or(Ok(Vec::new()), |schemes| members(&schemes))?;
    let linker = Linker {
        label_limit: given(limit)
            .map(|limit| super::at_least(&limit, 0, names[0]))
            .transpose()?,
        attributes,
        schemes: schemes.iter().map(Value::to_text).try_collect()?,
    };
    if !linker.schemes.iter().all(|scheme| SCHEME.is_match(scheme)) {
        return Err(Error::new(
            "each of 'extra_schemes' must look like 'ftp://' or 'tel:'",
        ));
    }
    let mut linked = String::new();
    for spaced in escaped(&input.to_text()?).split_inclusive(is_space) {
        let word = spaced.trim_end_matches(is_space);
        let span = without_punctuation(word);
        let link = linker.link(&word[span.clone()]);
        linked.extend([&spaced[..span.start], &link, &spaced[span.end..]]);
        check_size(linked.len() as u128)?;
    }
    Ok(linked.into())
}

/// The part of an escaped word within its brackets and punctuation. It keeps closing brackets
/// that it has opened itself.
fn without_punctuation(word: &str) -> std::ops::Range<usize> {
    let mut core = word;
    while let Some(rest) = ["(", "&lt;"]
        .iter()
        .find_map(|mark| core.strip_prefix(mark))
    {
        core = rest;
    }
    let start = word.len() - core.len();
    while let Some(rest) = [")", "&gt;", ".", ","]
        .iter()
        .find_map(|mark| core.strip_suffix(mark))
    {
        core = rest;
    }
    let mut end = start + core.len();
    for (open, close) in [("(", ")"), ("&lt;", "&gt;")] {
        let count = |mark| word[start..end].matches(mark).count();
        let unclosed = count(open).saturating_sub(count(close));
        let last = word[end..].match_indices(close).take(unclosed).last();
        end += last.map_or(0, |(at, _)| at + close.len());
    }
    start..end
}

impl Linker {
    fn link(&self, word: &str) -> String {
        let attributes = &self.attributes;
        if WEB.is_match(word) {
            let complete = word.starts_with("http://") || word.starts_with("https://");
            let scheme = if complete { "" } else { "https://" };
            let label = match self
                .label_limit
                .and_then(|limit| word.char_indices().nth(limit))
            {
                Some((end, _)) => format!("{}...", &word[..end]),
                None => word.to_owned(),
            };
            return format!("<a href=\"{scheme}{word}\"{attributes}>{label}</a>");
        }
        let plain = !word.contains(':') && !word.starts_with('@') && !word.starts_with("www.");
        let address = word.strip_prefix("mailto:").or(plain.then_some(word));
        if let Some(address) = address.filter(|address| MAIL.is_match(address)) {
            return format!("<a href=\"mailto:{address}\">{address}</a>");
        }
        match self
            .schemes
            .iter()
            .any(|scheme| word != scheme && word.starts_with(scheme))
        {
            true => format!("<a href=\"{word}\"{attributes}>{word}</a>"),
            false => word.to_owned(),
        }
    }
}
