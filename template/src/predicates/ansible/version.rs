//! `version`, with its four schemes.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;
use winvoke_conventions::pattern;

use crate::call::PluginCall;
use crate::{Error, Result, Value};

pub(super) fn version(input: &Value, call: &mut PluginCall<'_>) -> Result<bool> {
    let [other, operator, strict, scheme] =
        call.bind(["version", "operator", "strict", "version_type"], 1)?;
    let [other, strict, scheme] = [other, strict, scheme].map(Option::unwrap_or_default);
    if !strict.is_none() && !scheme.is_none() {
        return Err(Error::new("give 'strict' or 'version_type', not both"));
    }
    if !input.is_true()? {
        return Err(Error::new("the version value cannot be empty"));
    }
    if !other.is_true()? {
        return Err(Error::new("the version to compare against cannot be empty"));
    }
    let holds = match operator.as_ref().map_or(Ok("eq"), Value::need_str)? {
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        _ => {
            return Err(Error::new("invalid operator")
                .with_hint("use ==, =, eq, !=, <>, ne, <, lt, <=, le, >, gt, >= or ge"));
        }
    };
    let scheme = if strict.is_true()? {
        "strict"
    } else if scheme.is_true()? {
        scheme.need_str()?
    } else {
        "loose"
    };
    let (left, right) = (input.to_text()?, other.to_text()?);
    let order = match scheme {
        "loose" => return compare_loose(&left, &right).map(holds),
        "strict" => compare(&left, &right, parse_strict),
        "semver" | "semantic" => compare(&left, &right, parse_semantic),
        "pep440" => compare(&left, &right, |text| {
            text.parse::<pep440_rs::Version>().ok()
        }),
        _ => {
            return Err(Error::new(
                "version_type must be loose, strict, semver, semantic or pep440",
            ));
        }
    };
    let invalid = || Error::new(format!("a version is not valid in the {scheme} scheme"));
    order.map(holds).ok_or_else(invalid)
}

fn compare<'a, T: Ord>(
    left: &'a str,
    right: &'a str,
    parse: fn(&'a str) -> Option<T>,
) -> Option<Ordering> {
    Some(parse(left)?.cmp(&parse(right)?))
}

/// Sorts as the number does, however long it is.
type Number<'a> = (usize, &'a str);

fn number(digits: &str) -> Number<'_> {
    let digits = digits.trim_start_matches('0');
    (digits.len(), digits)
}

/// Runs of digits, of small letters and of anything else are compared in turn. Dots only divide.
fn compare_loose(left: &str, right: &str) -> Result<Ordering> {
    static PART: LazyLock<Regex> = LazyLock::new(|| pattern("[0-9]+|[a-z]+|[^0-9a-z.]+"));
    let parts = |text| Vec::from_iter(PART.find_iter(text).map(|part| part.as_str()));
    let is_number = |part: &str| part.starts_with(|one: char| one.is_ascii_digit());
    let (left, right) = (parts(left), parts(right));
    for (left, right) in left.iter().zip(&right) {
        let order = match (is_number(left), is_number(right)) {
            (true, true) => number(left).cmp(&number(right)),
            (false, false) => left.cmp(right),
            _ => {
                return Err(Error::new(
                    "one version has a number where the other has text",
                ));
            }
        };
        if order.is_ne() {
            return Ok(order);
        }
    }
    Ok(left.len().cmp(&right.len()))
}

fn parse_strict(text: &str) -> Option<[Number<'_>; 5]> {
    static FORM: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^([0-9]+)\.([0-9]+)(?:\.([0-9]+))?(?:([ab])([0-9]+))?\n?$"));
    let found = FORM.captures(text)?;
    // A release comes after its alphas and betas.
    let parts = [(1, ""), (2, ""), (3, ""), (4, "r"), (5, "")];
    Some(parts.map(|(group, absent)| number(found.get(group).map_or(absent, |part| part.as_str()))))
}

fn parse_semantic(text: &str) -> Option<semver::Version> {
    let mut version = semver::Version::parse(text.strip_suffix('\n').unwrap_or(text)).ok()?;
    version.build = semver::BuildMetadata::EMPTY;
    Some(version)
}
