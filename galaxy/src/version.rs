//! Semantic versions, and Ansible's ranges of them.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::fmt;

pub(crate) use semver::Version;

use crate::error::{Error, Result};

const LONGEST: usize = 128;

/// Longest first, with the orderings that each accepts.
const OPERATORS: [(&str, &[Ordering]); 8] = [
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("!=", &[Less, Greater]),
    ("==", &[Equal]),
    (">", &[Greater]),
    ("<", &[Less]),
    ("=", &[Equal]),
    ("", &[Equal]),
];

/// As in Ansible, `1.5` is `1.5.0`.
pub(crate) fn parse(text: &str) -> Result<Version> {
    let (numbers, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let padding = ".0".repeat(2_usize.saturating_sub(numbers.matches('.').count()));
    Version::parse(&format!("{numbers}{padding}{rest}"))
        .ok()
        .filter(|_| text.len() <= LONGEST)
        .ok_or_else(|| Error::new(format!("'{text:.LONGEST$}' is not a version such as 1.2.3")))
}

/// A collection in a folder need not have a version.
pub(crate) fn shown(version: Option<&Version>) -> String {
    version.map_or_else(|| "*".into(), ToString::to_string)
}

/// Comparisons that must all hold, such as `>=1.0.0,!=1.2.0`.
#[derive(Clone, Debug)]
pub(crate) struct Range {
    text: String,
    bounds: Vec<(&'static [Ordering], Version)>,
}

impl Range {
    pub(crate) fn any() -> Self {
        Self {
            text: "*".into(),
            bounds: Vec::new(),
        }
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.is_empty() {
            return Ok(Self::any());
        }
        let mut bounds = Vec::new();
        for part in text.split(',').map(str::trim) {
            let (accepted, operand) = OPERATORS
                .iter()
                .find_map(|(sign, accepted)| Some((*accepted, part.strip_prefix(sign)?.trim())))
                .unwrap_or((&[Equal], part));
            if operand != "*" {
                let version = parse(operand).map_err(|_| {
                    Error::new(format!("'{text:.LONGEST$}' is not a range of versions")).with_hint(
                        "Use *, a version, or ==, !=, >=, >, <= and < joined by commas: >=1.0.0,<2.0.0",
                    )
                })?;
                bounds.push((accepted, version));
            }
        }
        Ok(Self {
            text: text.into(),
            bounds,
        })
    }

    /// An unknown version is in every range.
    pub(crate) fn contains(&self, version: Option<&Version>) -> bool {
        version.is_none_or(|version| {
            let mut bounds = self.bounds.iter();
            bounds.all(|(accepted, bound)| accepted.contains(&version.cmp_precedence(bound)))
        })
    }

    /// The one version that this asks for.
    pub(crate) fn pin(&self) -> Option<&Version> {
        let exact = self
            .bounds
            .iter()
            .find(|(accepted, _)| *accepted == [Equal]);
        exact.map(|(_, version)| version)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_select_versions() {
        let versions = ["1.0.0", "1.5.0+build", "1.10.0", "2.0.0-rc.1", "2.0.0"];
        for (range, expected) in [
            ("*", "11111"),
            ("", "11111"),
            ("1.5", "01000"),
            ("=1.0.0", "10000"),
            ("==2.0.0-rc.1", "00010"),
            (">=1.5,<2", "01110"),
            (" > 1.0.0 , != 1.10.0", "01011"),
            ("<=1.10.0", "11100"),
        ] {
            let range = Range::parse(range).unwrap();
            let mark = |it| u8::from(range.contains(Some(&parse(it).unwrap()))).to_string();
            assert_eq!(versions.map(mark).concat(), expected, "{range}");
        }
    }

    #[test]
    fn other_syntaxes_and_paths_are_refused() {
        for text in [
            "~=1.0",
            "^1",
            "1.*",
            "latest",
            ">=1,",
            "1.0.0-a/../b",
            "1.2.3.4",
        ] {
            assert!(Range::parse(text).is_err(), "{text}");
        }
    }
}
