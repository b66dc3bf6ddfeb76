//! Tells `host:port` from an IPv6 address, a range, or a name that merely has a colon.

use std::net::Ipv6Addr;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;

static RANGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\[(?:[a-z]:[a-z]|\d+:\d+)(?::\d+)?\]"));
static HEX_RANGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\[[a-f\d]+:[a-f\d]+(?::\d+)?\]"));

#[derive(Debug, PartialEq, Eq)]
pub struct Address<'a> {
    pub host: &'a str,
    pub port: Option<i64>,
}

impl<'a> Address<'a> {
    pub fn verbatim(host: &'a str) -> Self {
        Self { host, port: None }
    }

    /// `None` unless this is a host name or IP address, with optional ranges and port.
    pub fn parse(text: &'a str) -> Option<Self> {
        if let Some((host, digits)) = text.rsplit_once(':')
            && digits.bytes().all(|byte| byte.is_ascii_digit())
            && let Ok(port) = digits.parse()
        {
            let port = Some(port);
            let bracketed = host
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']'));
            if let Some(host) = bracketed {
                return (is_name(host) || is_ipv6(host)).then_some(Self { host, port });
            }
            if is_name(host) {
                return Some(Self { host, port });
            }
        }
        (is_name(text) || is_ipv6(text)).then(|| Self::verbatim(text))
    }
}

fn is_name(text: &str) -> bool {
    RANGE.replace_all(text, "0").split('.').all(|label| {
        label
            .chars()
            .all(|c| c.is_alphanumeric() || c == '_' || c == '-')
            && !label.starts_with('-')
            && label.ends_with(char::is_alphanumeric)
    })
}

fn is_ipv6(text: &str) -> bool {
    // A range stands for a whole part of the address.
    let marked = HEX_RANGE.replace_all(text, "*");
    let parts: Vec<&str> = marked
        .split(':')
        .map(|part| if part == "*" { "0" } else { part })
        .collect();
    !text.contains('*') && parts.join(":").parse::<Ipv6Addr>().is_ok()
}
