//! One page, with no script and nothing to fetch: an index, then each file's source.

use std::io;

use minijinja::{Environment, Value, context};

use super::report::{LineCounts, Report, ReportedFile, printable};

pub(super) fn render(report: &Report) -> io::Result<Vec<u8>> {
    let values = context! {
        style => Value::from_safe_string(include_str!("page.css").to_owned()),
        origin => report.origin(),
        hosts => Vec::from_iter(report.hosts.iter().map(|host| printable(host))).join(", "),
        warnings => report.warnings.clone(),
        total => figures(report.tally()),
        files => Vec::from_iter(report.sources.iter().map(file)),
    };
    // The name's extension turns on HTML escaping of every value.
    let page = Environment::new().render_named_str("page.html", include_str!("page.html"), values);
    page.map(String::into_bytes).map_err(io::Error::other)
}

fn file(source: &ReportedFile) -> Value {
    let lines = source.text.lines().zip(1..).map(|(text, number)| {
        let hits = source.hits.get(&number).copied();
        context! { number, hits, text => printable(text) }
    });
    let gaps = source.gaps().into_iter();
    let gaps = gaps.map(|gap| context! { first => gap.first, text => gap.to_string() });
    context! {
        label => source.label(),
        total => figures(source.tally()),
        gaps => Vec::from_iter(gaps),
        lines => Vec::from_iter(lines),
    }
}

fn figures(tally: LineCounts) -> Value {
    context! {
        lines => tally.lines,
        covered => tally.covered,
        missed => tally.missed(),
        percent => tally.to_string(),
    }
}
