//! The summary on stdout.

use serde_json::{Value, json};
use textwrap::core::display_width;

use super::report::{LineCounts, Report, ReportedFile};

pub(super) fn as_table(report: &Report) -> String {
    let row = |label: String, tally: LineCounts, gaps: String| {
        let (lines, missed) = (tally.lines.to_string(), tally.missed().to_string());
        [label, lines, missed, tally.to_string(), gaps]
    };
    let mut rows = vec![["FILE", "LINES", "MISSED", "COVERED", "MISSED LINES"].map(String::from)];
    rows.extend(report.sources.iter().map(|source| {
        let gaps: Vec<String> = source.gaps().iter().map(ToString::to_string).collect();
        row(source.label(), source.tally(), gaps.join(", "))
    }));
    rows.push(row("TOTAL".into(), report.tally(), String::new()));

    let [labels, counts, misses, shares] = [0, 1, 2, 3].map(|column| {
        let widths = rows.iter().map(|row| display_width(&row[column]));
        widths.max().unwrap_or(0)
    });
    let lines = rows.iter().map(|[label, count, missed, share, gaps]| {
        let padding = " ".repeat(labels - display_width(label));
        let line = format!(
            "{label}{padding}  {count:>counts$}  {missed:>misses$}  {share:>shares$}  {gaps}"
        );
        format!("{}\n", line.trim_end())
    });
    format!("{}\n{}", String::from_iter(lines), report.origin())
}

pub(super) fn as_json(report: &Report) -> Value {
    let describe = |source: &ReportedFile| {
        let gaps = source.gaps().into_iter().map(|gap| [gap.first, gap.last]);
        json!({
            "name": source.name,
            "path": source.path.as_ref().map(|path| path.to_string_lossy()),
            "total": figures(source.tally()),
            "missed_ranges": Vec::from_iter(gaps),
            "hits": Vec::from_iter(&source.hits),
        })
    };
    json!({
        "hosts": report.hosts,
        "data_files": report.data_files,
        "total": figures(report.tally()),
        "files": Vec::from_iter(report.sources.iter().map(describe)),
        "warnings": report.warnings,
    })
}

fn figures(tally: LineCounts) -> Value {
    json!({"lines": tally.lines, "covered": tally.covered, "percent": tally.percent()})
}
