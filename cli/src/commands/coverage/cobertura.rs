//! Cobertura's XML: a package for each folder, and a class for each file.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::time::UNIX_EPOCH;

use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::{ElementWriter, Writer};

use super::report::{LineCounts, Report, ReportedFile, printable};

type Xml = Writer<Vec<u8>>;

pub(super) fn render(report: &Report) -> io::Result<Vec<u8>> {
    let mut folders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, source) in report.for_tools() {
        let folder = Path::new(path).parent().and_then(Path::to_str);
        let folder = folder.filter(|it| !it.is_empty()).unwrap_or(".");
        folders.entry(folder).or_default().push((path, source));
    }
    let total = LineCounts::of(report.for_tools().map(|(_, source)| source));
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    let root = printable(&report.root.to_string_lossy());

    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    rated(&mut xml, "coverage", total)
        .with_attributes([
            ("lines-covered", &*total.covered.to_string()),
            ("lines-valid", &total.lines.to_string()),
            ("branches-covered", "0"),
            ("branches-valid", "0"),
            ("version", env!("CARGO_PKG_VERSION")),
            ("timestamp", &now.as_millis().to_string()),
        ])
        .write_inner_content(|xml| {
            nest(xml.create_element("sources"), [&root], |xml, root| {
                let source = xml.create_element("source");
                source.write_text_content(BytesText::new(root)).map(drop)
            })?;
            nest(xml.create_element("packages"), folders, package)
        })?;
    let mut bytes = xml.into_inner();
    bytes.push(b'\n');
    Ok(bytes)
}

fn package(xml: &mut Xml, (folder, files): (&str, Vec<(&str, &ReportedFile)>)) -> io::Result<()> {
    let tally = LineCounts::of(files.iter().map(|(_, source)| *source));
    rated(xml, "package", tally)
        .with_attribute(("name", folder))
        .write_inner_content(|xml| nest(xml.create_element("classes"), files, class))
        .map(drop)
}

fn class(xml: &mut Xml, (path, source): (&str, &ReportedFile)) -> io::Result<()> {
    // Tools merge classes of one name, and two folders may each have a win_ping.
    rated(xml, "class", source.tally())
        .with_attributes([("name", path), ("filename", path)])
        .write_inner_content(|xml| {
            xml.create_element("methods").write_empty()?;
            nest(xml.create_element("lines"), &source.hits, line)
        })
        .map(drop)
}

fn line(xml: &mut Xml, (number, hits): (&u32, &u64)) -> io::Result<()> {
    xml.create_element("line")
        .with_attributes([
            ("number", &*number.to_string()),
            ("hits", &hits.to_string()),
            ("branch", "false"),
        ])
        .write_empty()
        .map(drop)
}

/// The format requires a branch rate and a complexity, which are not measured.
fn rated<'a>(xml: &'a mut Xml, name: &'a str, tally: LineCounts) -> ElementWriter<'a, Vec<u8>> {
    xml.create_element(name).with_attributes([
        ("line-rate", &*format!("{:.6}", tally.percent() / 100.0)),
        ("branch-rate", "0"),
        ("complexity", "0"),
    ])
}

fn nest<T>(
    parent: ElementWriter<Vec<u8>>,
    children: impl IntoIterator<Item = T>,
    write: impl Fn(&mut Xml, T) -> io::Result<()>,
) -> io::Result<()> {
    let mut children = children.into_iter();
    parent
        .write_inner_content(|xml| children.try_for_each(|child| write(xml, child)))
        .map(drop)
}
