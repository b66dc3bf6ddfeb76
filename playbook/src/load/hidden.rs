//! The source lines that `no_log` covers, which a fault found while loading must not show.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Mutex;

use winvoke_conventions::lock;
use winvoke_template::Value;
use winvoke_yaml::Node;

use super::keywords::entries;
use crate::model::{Keyword, Level};
use crate::{Error, value};

pub(super) struct HiddenLines {
    /// By file.
    lines: Mutex<HashSet<(String, RangeInclusive<usize>)>>,
    /// `no_log` is the default.
    hides_all: bool,
}

/// A template counts as true.
fn hides(no_log: &Value) -> bool {
    value::flag(no_log, "no_log").unwrap_or(true)
}

fn last_line(node: &Node) -> usize {
    let own = node.position().line() + node.as_str().map_or(0, |text| text.matches('\n').count());
    let values = entries(node).map(|(.., value)| value);
    let children = values.chain(node.as_sequence().unwrap_or_default());
    children.map(last_line).fold(own, usize::max)
}

impl HiddenLines {
    pub(super) fn new(hides_all: bool) -> Self {
        let lines = Mutex::default();
        Self { lines, hides_all }
    }

    /// `level` was read from `node`.
    pub(super) fn hide_if_no_log(&self, level: &Level, node: &Node) {
        if level.own(Keyword::NoLog).is_some_and(hides) {
            let start = node.position();
            let lines = start.line()..=last_line(node);
            lock(&self.lines).insert((start.origin().to_owned(), lines));
        }
    }

    /// The file's tasks come below `parent`.
    pub(super) fn hide_file_if_no_log(&self, parent: &Level, path: &Path) {
        if parent.inherited(Keyword::NoLog).next().is_some_and(hides) {
            lock(&self.lines).insert((path.display().to_string(), 0..=usize::MAX));
        }
    }

    pub(super) fn apply(&self, error: Error) -> Error {
        let is_hidden = error.position().is_some_and(|place| {
            lock(&self.lines)
                .iter()
                .any(|(file, lines)| lines.contains(&place.line()) && file == place.origin())
        });
        match is_hidden || self.hides_all {
            true => error.hiding_source(),
            false => error,
        }
    }
}
