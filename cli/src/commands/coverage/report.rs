//! Merged coverage, as every format sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

pub(super) struct Report {
    /// The current folder, from which relative paths start.
    pub(super) root: PathBuf,
    pub(super) hosts: BTreeSet<String>,
    pub(super) data_files: usize,
    /// Files by path, then built-in ones by name.
    pub(super) sources: Vec<ReportedFile>,
    pub(super) warnings: Vec<String>,
}

/// A module or util.
pub(super) struct ReportedFile {
    /// `None` if it is built in.
    pub(super) path: Option<PathBuf>,
    /// The path from the report's root, if the file is below it.
    pub(super) relative: Option<PathBuf>,
    pub(super) name: String,
    /// With LF between its lines.
    pub(super) text: String,
    pub(super) hits: BTreeMap<u32, u64>,
}

/// Lines that ran, of those that can. Displayed as a percentage.
#[derive(Clone, Copy, Default)]
pub(super) struct LineCounts {
    pub(super) covered: usize,
    pub(super) lines: usize,
}

/// Missed lines with no hit between them. Displayed as `4` or `4-9`.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub(super) first: u32,
    pub(super) last: u32,
}

impl Report {
    pub(super) fn tally(&self) -> LineCounts {
        LineCounts::of(&self.sources)
    }

    /// The sources that other tools can open, each with its [`ReportedFile::tool_path`].
    pub(super) fn for_tools(&self) -> impl Iterator<Item = (&str, &ReportedFile)> {
        let sources = self.sources.iter();
        sources.filter_map(|source| Some((source.tool_path()?, source)))
    }

    /// Such as `3 data files from 2 hosts`.
    pub(super) fn origin(&self) -> String {
        let files = counted(self.data_files, "data file");
        format!("{files} from {}", counted(self.hosts.len(), "host"))
    }
}

impl ReportedFile {
    /// What people see, on one line.
    pub(super) fn label(&self) -> String {
        match self.short_path() {
            Some(path) => printable(&path.to_string_lossy()),
            None => format!("{} (built in)", printable(&self.name)),
        }
    }

    pub(super) fn short_path(&self) -> Option<&Path> {
        self.relative.as_deref().or(self.path.as_deref())
    }

    /// The short path, unless LCOV or XML has no way to spell it.
    pub(super) fn tool_path(&self) -> Option<&str> {
        let path = self.short_path()?.to_str()?;
        (!path.contains(is_unprintable)).then_some(path)
    }

    pub(super) fn tally(&self) -> LineCounts {
        LineCounts::of([self])
    }

    pub(super) fn gaps(&self) -> Vec<Gap> {
        let lines = Vec::from_iter(self.hits.iter().map(|(&line, &hits)| (line, hits == 0)));
        let runs = lines.chunk_by(|one, next| one.1 == next.1);
        runs.filter(|run| run[0].1)
            .map(|run| Gap {
                first: run[0].0,
                last: run[run.len() - 1].0,
            })
            .collect()
    }
}

impl LineCounts {
    pub(super) fn of<'a>(sources: impl IntoIterator<Item = &'a ReportedFile>) -> Self {
        let hits = sources.into_iter().flat_map(|source| source.hits.values());
        hits.fold(Self::default(), |tally, &hits| Self {
            covered: tally.covered + usize::from(hits > 0),
            lines: tally.lines + 1,
        })
    }

    pub(super) fn missed(self) -> usize {
        self.lines - self.covered
    }

    /// A file without statements has nothing left to cover.
    pub(super) fn percent(self) -> f64 {
        match self.lines {
            0 => 100.0,
            lines => (self.covered * 100) as f64 / lines as f64,
        }
    }
}

impl fmt::Display for LineCounts {
    /// Rounds down, so that 100.0% means every line.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let tenths = (self.covered * 1000).checked_div(self.lines);
        let tenths = tenths.unwrap_or(1000);
        write!(out, "{}.{}%", tenths / 10, tenths % 10)
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.first == self.last {
            write!(out, "{}", self.first)
        } else {
            write!(out, "{}-{}", self.first, self.last)
        }
    }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Spells control characters as the console does, line breaks too.
pub(super) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) && character != '\t' {
            let _ = write!(shown, "\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// XML also forbids the last two, even as references.
fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_full_coverage_is_shown_as_100_percent() {
        let shown = |covered, lines| LineCounts { covered, lines }.to_string();
        assert_eq!(shown(9_999, 10_000), "99.9%");
        assert_eq!(shown(2, 3), "66.6%");
        assert_eq!(shown(0, 3), "0.0%");
        assert_eq!(shown(3, 3), "100.0%");
        assert_eq!(shown(0, 0), "100.0%");
    }
}
