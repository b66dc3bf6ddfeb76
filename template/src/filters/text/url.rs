//! `urlsplit` and `urldecode`. Python only cuts a URL up, where a URL library would normalise it.

use std::net::Ipv6Addr;

use percent_encoding::percent_decode_str;

use crate::call::PluginCall;
use crate::{Error, Result, Value};

/// Characters whose compatibility forms hold one of `/?#@:`.
const DISGUISED_DELIMITERS: &str = "⁇⁈⁉℀℁℅℆⩴︓︖﹕﹖﹟﹫＃／：？＠";

pub(crate) struct Url {
    pub(crate) scheme: String,
    pub(crate) netloc: String,
    path: String,
    query: String,
    fragment: String,
}

impl Url {
    pub(crate) fn split(text: &str) -> Result<Self> {
        let text = text
            .trim_start_matches(|one| one <= ' ')
            .replace(['\t', '\r', '\n'], "");
        let (scheme, rest) = match text.split_once(':') {
            Some((scheme, rest)) if is_scheme(scheme) => (scheme, rest),
            _ => ("", &*text),
        };
        let (rest, fragment) = cut(rest, '#');
        let (rest, query) = cut(rest, '?');
        let (netloc, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", rest),
        };
        if netloc.contains(|one| DISGUISED_DELIMITERS.contains(one)) {
            return Err(Error::new("the URL's host holds a disguised delimiter"));
        }
        if netloc.contains(['[', ']']) && !has_valid_brackets(netloc) {
            return Err(Error::new(
                "the URL's brackets must enclose an IPv6 address",
            ));
        }
        Ok(Self {
            scheme: scheme.to_ascii_lowercase(),
            netloc: netloc.to_owned(),
            path: path.to_owned(),
            query: query.to_owned(),
            fragment: fragment.to_owned(),
        })
    }

    fn components(&self) -> Result<[(&'static str, Value); 9]> {
        let user = self.netloc.rsplit_once('@').map(|(user, _)| user);
        let password = user.and_then(|user| Some(user.split_once(':')?.1));
        let (host, port) = match address(&self.netloc).split_once('[') {
            Some((_, rest)) => (cut(rest, ']').0, cut(cut(rest, ']').1, ':').1),
            None => cut(address(&self.netloc), ':'),
        };
        let port = match port.parse::<u16>() {
            _ if port.is_empty() => None,
            Ok(number) if !port.starts_with('+') => Some(i32::from(number)),
            _ => return Err(Error::new("the port is not a number from 0 to 65535")),
        };
        let (name, zone) = host.split_at(host.find('%').unwrap_or(host.len()));
        let hostname = (!host.is_empty()).then(|| name.to_lowercase() + zone);
        Ok([
            ("fragment", self.fragment.as_str().into()),
            ("hostname", hostname.into()),
            ("netloc", self.netloc.as_str().into()),
            ("password", password.into()),
            ("path", self.path.as_str().into()),
            ("port", port.into()),
            ("query", self.query.as_str().into()),
            ("scheme", self.scheme.as_str().into()),
            ("username", user.map(|user| cut(user, ':').0).into()),
        ])
    }
}

fn cut(text: &str, delimiter: char) -> (&str, &str) {
    text.split_once(delimiter).unwrap_or((text, ""))
}

/// The host and port.
fn address(netloc: &str) -> &str {
    netloc.rsplit('@').next().unwrap_or_default()
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|one: char| one.is_ascii_alphabetic())
        && text
            .chars()
            .all(|one| one.is_ascii_alphanumeric() || "+-.".contains(one))
}

fn has_valid_brackets(netloc: &str) -> bool {
    let bracketed = address(netloc).strip_prefix('[');
    let Some((host, rest)) = bracketed.and_then(|rest| rest.split_once(']')) else {
        return false;
    };
    let is_address = match host.strip_prefix('v').map(|future| cut(future, '.')) {
        Some((version, name)) => {
            !version.is_empty()
                && !name.is_empty()
                && version.chars().all(|one| one.is_ascii_hexdigit())
        }
        None => !host.ends_with('%') && cut(host, '%').0.parse::<Ipv6Addr>().is_ok(),
    };
    is_address && (rest.is_empty() || rest.starts_with(':'))
}

pub(super) fn urlsplit(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [query, _] = call.bind(["query", "alias"], 0)?;
    let query = query.unwrap_or_default();
    let components = Url::split(input.need_str()?)?.components()?;
    if !query.is_true()? {
        return Ok(Value::dict(components));
    }
    let names = components.each_ref().map(|(name, _)| *name);
    let found = components
        .into_iter()
        .find(|(name, _)| query.as_str() == Some(name));
    found.map(|(_, value)| value).ok_or_else(|| {
        Error::new("unknown URL component").with_hint(format!("use one of {}", names.join(", ")))
    })
}

pub(super) fn urldecode(input: &Value, call: &mut PluginCall<'_>) -> Result {
    let [encoding, errors] = call.bind(["encoding", "errors"], 0)?;
    let or = |given: Option<Value>, default: &str| {
        given
            .filter(|value| !value.is_none())
            .unwrap_or_else(|| default.into())
    };
    let options = vec![or(encoding, "utf-8"), or(errors, "replace")];
    let text = input.need_str()?.replace('+', " ");
    let mut decoded = String::new();
    let mut rest = &*text;
    // Characters beyond ASCII are text already, whatever the escapes' encoding.
    while !rest.is_empty() {
        let (ascii, more) =
            rest.split_at(rest.find(|one: char| !one.is_ascii()).unwrap_or(rest.len()));
        let bytes = Value::Bytes(percent_decode_str(ascii).collect());
        decoded += call.method(&bytes, "decode", options.clone())?.need_str()?;
        let end = more.find(|one: char| one.is_ascii()).unwrap_or(more.len());
        decoded += &more[..end];
        rest = &more[end..];
    }
    Ok(decoded.into())
}
