//! The findings in collections' sources that have been reviewed, and may share a worker.

use std::collections::HashMap;
use std::sync::LazyLock;

const COLLECTIONS: &str = "ansible_collections.";
const EXCEPTIONS: &str = include_str!("reviewed.txt");

static BY_SOURCE: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut sources = HashMap::<_, Vec<_>>::new();
    let mut source = "";
    for line in EXCEPTIONS.lines() {
        match line.trim() {
            "" => {}
            comment if comment.starts_with('#') => {}
            finding if line.starts_with(' ') => sources.entry(source).or_default().push(finding),
            name => source = name,
        }
    }
    sources
});

/// `source` is a unit's name.
pub(super) fn findings(source: &str) -> Option<&'static [&'static str]> {
    BY_SOURCE
        .get(source.strip_prefix(COLLECTIONS)?)
        .map(Vec::as_slice)
}

/// Whether a unit's name is that of a collection's module or util.
pub(super) fn is_in_a_collection(source: &str) -> bool {
    source.starts_with(COLLECTIONS)
}
